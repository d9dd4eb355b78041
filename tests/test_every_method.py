"""Conventions that hold for each method and criterion, through the public API."""

import re
from typing import get_args

import numpy as np
import pytest
import statsmodels.formula.api as smf
from model_helpers import noise

from regsel import analysis
from regsel.analysis.plan import SUBSET, MethodName

METHODS = get_args(MethodName)


@pytest.fixture(scope="module")
def frame():
    frame = noise(90, "y a b c d").assign(g=np.resize(["u", "v", "w"], 90))
    return frame.assign(y=frame.y + frame.a + frame.b * frame.c + 0.2 * frame.d + (frame.g == "v"))


@pytest.mark.parametrize("method", METHODS)
def test_transformed_terms_keep_their_labels(frame, method):
    table = frame.assign(y=np.exp(frame.y + frame.b + frame.c), a=np.exp(frame.a))
    run = analysis.search(table, "log(y) ~ log(a) + b*c", method=method)
    assert run.chosen.formula.startswith("log(y) ~ log(a) + ")
    assert "b:c" in run.chosen.coefficients
    assert run.models[0].size == 0


@pytest.mark.parametrize("method", METHODS)
def test_the_shown_coefficients_give_the_rss_and_the_predictions(frame, method):
    model = analysis.fit(frame, "y ~ a + b*c + g", method=method)

    def column(name):
        code = re.sub(r"g\[(\w)\]", r"(g == '\1')", name).replace("I(", "(").replace("^", "**")
        return 1.0 if name == "Intercept" else frame.eval("1.0 * " + code.replace(":", " * "))

    fitted = sum(value * column(name) for name, value in model.coefficients.items())
    assert ((frame.y - fitted) ** 2).sum() == pytest.approx(model.rss)
    np.testing.assert_allclose(analysis.predict_rows(model, frame).prediction, fitted)


@pytest.mark.parametrize("method", SUBSET)
def test_units_and_offsets_change_no_path(frame, method):
    exact = frame.assign(b=frame.b.mul(64).round() / 64)  # adding 1e12 rounds nothing
    moved = exact.assign(y=exact.y * 1e-60, a=exact.a * 1e60, b=exact.b + 1e12)
    first, second = (analysis.search(t, "y", interactions=2, method=method, cv=5) for t in (exact, moved))
    assert [model.labels for model in first.models] == [model.labels for model in second.models]
    np.testing.assert_allclose(first.scores["cv_rmse"] * 1e-60, second.scores["cv_rmse"], rtol=1e-7)


@pytest.mark.parametrize("criterion", ["aic", "aicc", "bic", "ebic", "cp", "adj_r2"])
@pytest.mark.parametrize("limits", [{}, {"nbest": 3}, {"min_size": 9}, {"max_size": 2}, {"force": "d"}])
def test_only_the_best_is_the_best_of_every_size(frame, criterion, limits):
    options = {"interactions": 2, "criterion": criterion, **limits}
    alone = analysis.search(frame, "y", only_best=True, **options)
    assert alone.chosen.labels == analysis.search(frame, "y", **options).chosen.labels


@pytest.mark.parametrize("method", SUBSET)
def test_each_formula_fits_its_model_again_with_a_factor_counted_by_its_coefficients(frame, method):
    for model in analysis.search(frame, "y", interactions=2, method=method).models:
        expected = smf.ols(model.formula, frame).fit()
        assert (model.size, model.rss) == (expected.df_model, pytest.approx(expected.ssr))
        assert analysis.fit(frame, model.formula).coefficients == pytest.approx(model.coefficients)
        assert all(set(label.split(":")) <= set(model.labels) for label in model.labels)


@pytest.mark.parametrize("method", SUBSET)
def test_more_predictors_than_rows(method):
    run = analysis.search(noise(10, 12), "y", method=method)
    assert min(model.residual_df for model in run.models) >= 1
    assert np.isnan(run.scores["cp"]).all()
    assert "no residual degrees of freedom" in analysis.to_text(run, "table")
    with pytest.raises(analysis.RegselError, match="Cp is unavailable"):
        analysis.search(noise(10, 12), "y", method=method, criterion="cp")


@pytest.mark.parametrize("method", SUBSET)
@pytest.mark.parametrize("better", ["a", "b"])
def test_a_difference_in_aic_of_a_ten_thousandth_decides(method, better):
    columns = noise(50, 3).to_numpy()
    y, first, second, _ = np.linalg.qr(columns - columns.mean(axis=0))[0].T
    table = noise(50, "y").assign(y=y, a=y + first, b=y + second)
    table[better] += 2e-6 * y
    gap = smf.ols("y ~ a", table).fit().aic - smf.ols("y ~ b", table).fit().aic
    assert abs(gap) == pytest.approx(1e-4, rel=0.01)
    assert analysis.fit(table, "y", method=method, criterion="aic", max_size=1).labels == (better,)


@pytest.mark.parametrize("method", METHODS)
def test_with_every_predictor_dropped_the_mean_remains(frame, method):
    model = analysis.fit(frame, "y", method=method, drop=list("abcdg"))
    assert model.coefficients == pytest.approx({"Intercept": frame.y.mean()})
