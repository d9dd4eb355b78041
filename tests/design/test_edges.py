import numpy as np
import pytest
import statsmodels.formula.api as smf
from model_helpers import design_of, fitted, noise

from regsel import analysis
from regsel.data.errors import RegselError


@pytest.fixture
def frame():
    frame = noise(60, "y a b").assign(g=np.resize(["u", "v", "w"], 60), h=np.resize(["p", "q"], 60))
    return frame.assign(y=frame.y + 5 + 3 * (frame.h == "q"))


@pytest.mark.parametrize("reference", ["h=p", "h=q"])
def test_without_an_intercept_each_subset_is_the_model_that_its_formula_names(frame, reference):
    run = analysis.search(frame, "y ~ 0 + g + h + a", nbest=5, reference=reference)
    assert run.chosen.labels == ("h",)
    assert len(run.models) == 8
    for model in run.models[1:]:
        expected = smf.ols(model.formula, frame).fit()
        assert (model.rss, model.size) == (pytest.approx(expected.ssr), len(expected.params))


def test_without_an_intercept_the_full_model_has_the_usual_coefficients(frame):
    expected = smf.ols("y ~ 0 + g + h", frame).fit().params
    found = fitted(frame, "y ~ 0 + g + h").coefficients
    assert found == pytest.approx({name.replace("T.", ""): value for name, value in expected.items()})


def test_without_an_intercept_two_factors_are_no_dependency(frame):
    found = analysis.check_collinearity(frame, "y ~ 0 + g + h + h:a")
    assert not found.aliases
    assert min(found.vif.values()) >= 1


@pytest.mark.parametrize("right", ["0 + one + a", "0 + .", "one:a", "one * a"])
def test_a_constant_stays_where_it_changes_the_model(frame, right):
    table = frame[["y", "a"]].assign(one=2.0)
    assert fitted(table, f"y ~ {right}").rss == pytest.approx(smf.ols("y ~ a", frame).fit().ssr)


def test_only_columns_that_were_asked_for_are_called_set_aside(frame):
    table = frame.assign(one=1.0)
    assert design_of(table, "y ~ a").account.set_aside == {}
    assert list(design_of(table, "y ~ .^2").account.set_aside) == ["one"]


def test_split_factors_are_forced_and_dropped_by_their_own_terms(frame):
    design = design_of(frame, "y ~ g * a", split_factors=True, force=["g"])
    assert [design.terms[t].label for t in design.forced] == ["g[v]", "g[w]"]
    design = design_of(frame, "y ~ g * a", split_factors=True, drop=["g[v]"])
    assert [term.label for term in design.terms] == ["g[w]", "a", "g[w]:a"]


def test_a_term_is_dropped_as_a_formula_spells_it(frame):
    table = frame.assign(k=np.resize([1, 2, 3, 5], 60))
    assert analysis.fit(table, "y ~ a * factor(k)", drop="factor(k)").labels == ("a",)


def test_values_too_small_to_square_do_not_pass_for_a_constant(frame):
    with pytest.raises(RegselError, match="values of a are too small"):
        fitted(frame.assign(a=frame.a * 1e-170))


@pytest.mark.parametrize("seed", range(10))
def test_the_intercept_alone_explains_exactly_nothing(seed):
    scores = analysis.search(noise(30, "y a", seed), "y", method="full").scores
    assert (scores["r2"][0], scores["adj_r2"][0]) == (0, 0)
