import re

import numpy as np
import pandas as pd
import pytest
from model_helpers import blocks, column, design_of, fitted, noise, text_of
from statsmodels.regression.linear_model import OLS, WLS

from regsel.analysis.inference.coefficients import coefficients, refit_on_test_rows, standardised
from regsel.analysis.inference.residuals import examine_residuals
from regsel.analysis.inference.toggle import criteria_moved, toggle_term
from regsel.analysis.inference.views import coefficient_sections, equation
from regsel.analysis.model import fit_terms
from regsel.data.errors import RegselError

pytestmark = pytest.mark.filterwarnings("error")


def table(rows=80, seed=0):
    frame = noise(rows, "a b y", seed) + np.array([5, -2, 0])
    return frame.assign(y=frame.y * frame.a + frame.a * frame.b, w=1 + np.arange(rows) % 4 / 2)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weights", [None, "w"])
def test_against_statsmodels(intercept, weights):
    frame = table()
    model = fitted(frame, "y ~ a*b" + ("" if intercept else " - 1"), weights=weights)
    x = np.column_stack([np.ones(80), frame.a, frame.b, frame.a * frame.b])[:, 1 - intercept :]
    expected = WLS(frame.y.to_numpy(), x, frame.w if weights else 1.0).fit()
    found = coefficients(model)
    np.testing.assert_allclose(found.errors, expected.bse, rtol=1e-9)
    np.testing.assert_allclose(found.p, expected.pvalues, rtol=1e-8)
    np.testing.assert_allclose(np.transpose(found.interval(0.9)), expected.conf_int(0.1), rtol=1e-8)
    np.testing.assert_allclose(examine_residuals(model).robust.errors, expected.HC3_se, rtol=1e-9)


def test_standardised_values_are_the_coefficients_of_z_scores():
    frame = table()[["a", "b", "y"]]
    scores = (frame - frame.mean()) / frame.std()
    np.testing.assert_allclose(
        standardised(fitted(frame))[1:], OLS(scores.y, scores[["a", "b"]]).fit().params
    )


def test_aliased_columns_are_named_and_cost_no_degree_of_freedom():
    frame = table().assign(c=lambda f: f.a + f.b)
    model = fitted(frame, "y ~ a + b + c")
    np.testing.assert_allclose(coefficients(model).errors, coefficients(fitted(frame, "y ~ a + b")).errors)
    assert "Aliased, and so left out: c." in text_of(coefficient_sections(model))


def test_selected_models_are_labelled_and_have_their_test_refit():
    design = design_of(table(), "y ~ a*b", test=table(40, 1))
    sections = coefficient_sections(fit_terms(design, selected=True))
    (found,) = blocks(sections, "Coefficients")
    expected = coefficients(fitted(table(40, 1), "y ~ a*b"))
    np.testing.assert_allclose(column(found, "test_estimate"), expected.estimates)
    np.testing.assert_allclose(column(found, "test_p"), expected.p)
    assert "selected on these rows" in text_of(sections)
    assert "selected" not in text_of(coefficient_sections(fit_terms(design)))


def test_the_refit_keeps_the_training_polynomials():
    frame = noise(60, "x").assign(y=lambda f: 1 + f.x - 2 * f.x**2)
    model = fitted(frame[:40], "y ~ poly(x, 2)", test=frame[40:])
    assert refit_on_test_rows(model).coefficients == pytest.approx(model.coefficients)


def test_refits_that_the_test_rows_cannot_give():
    assert "too few for a refit" in text_of(coefficient_sections(fitted(table(), "y ~ a*b", table(4, 1))))
    model = fitted(table(), "y ~ a + b", table(20, 1).assign(b=1.0))
    assert "The test rows cannot estimate b" in text_of(coefficient_sections(model))


def test_equation():
    frame = noise(20, "a b").assign(y=lambda f: -3 + f.a - 0.25 * f.b)
    assert equation(fitted(frame)) == "y = -3 + a - 0.25·b"
    assert equation(fitted(frame.assign(y=frame.y + 3), "y ~ 0 + .")) == "y = a - 0.25·b"


def test_a_level_is_a_share():
    with pytest.raises(RegselError, match="no confidence level"):
        coefficient_sections(fitted(table()), level=95)


def test_toggling_honours_hierarchy_and_forced_terms():
    design = design_of(table(), "y ~ a*b + w", force=("w",))
    start = fit_terms(design, design.forced)
    full = toggle_term(start, "a:b")
    assert full.labels == ("a", "b", "w", "a:b")
    assert toggle_term(full, "a").labels == ("b", "w")
    assert toggle_term(full, 3).rss == pytest.approx(fitted(table(), "y ~ a + b + w").rss)
    with pytest.raises(RegselError, match="forced"):
        toggle_term(full, "w")


def test_toggling_refuses_what_cannot_be_fitted():
    design = design_of(table().assign(c=lambda f: f.a + f.b), "y ~ a + b + c")
    with pytest.raises(RegselError, match="c adds nothing"):
        toggle_term(fit_terms(design, [0, 1]), "c")
    with pytest.raises(RegselError, match="no residual degrees"):
        toggle_term(fit_terms(design_of(noise(4, 5)), [0, 1]), 2)


def test_criteria_moved():
    before = fitted(table(), "y ~ a*b")
    after = toggle_term(before, "b")
    moved = criteria_moved(before, after)
    rows = {row[0]: row[1:] for row in moved.rows}
    assert rows["RSS"] == [before.rss, after.rss, after.rss - before.rss, "worse"]
    assert rows["AIC"][2] == pytest.approx(80 * np.log(after.rss / before.rss) - 4)
    assert rows["R²"][3] == "worse"
    assert moved.notes == ["Removed b, a:b."]


@pytest.mark.parametrize(
    ("name", "degree"),
    [("Norris", 1), ("Pontius", 2), ("NoInt1", 1), ("NoInt2", 1), ("Filip", 10), ("Longley", 1)]
    + [(f"Wampler{k}", 5) for k in range(1, 6)],
)
def test_nist_standard_errors(shared, name, degree):
    lines = (shared / "data" / "nist" / f"{name}.dat").read_text().splitlines()
    certified = [float(line.split()[2]) for line in lines[:60] if re.match(r"\s*B\d+\s+\S+\s+\S+\s*$", line)]
    frame = pd.DataFrame([map(float, line.split()) for line in lines[60:] if line.strip()]).add_prefix("x")
    formula = "x0 ~ " + ("0 + " if "NoInt" in name else "") + " + ".join(frame.columns[1:])
    np.testing.assert_allclose(
        coefficients(fitted(frame, formula, degree=degree)).errors, certified, rtol=1e-8
    )
