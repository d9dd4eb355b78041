import numpy as np
import pandas as pd
import pytest
from model_helpers import blocks, column, design_of, fitted, noise, text_of
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import OLSInfluence
from statsmodels.stats.stattools import durbin_watson

from regsel.analysis.inference import residuals as residuals_module
from regsel.analysis.inference.assumptions import assumption_tests
from regsel.analysis.inference.coefficients import coefficients
from regsel.analysis.inference.curve import curve_choices, fitted_curve
from regsel.analysis.inference.residuals import examine_residuals
from regsel.analysis.inference.views import model_sections
from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Chart
from regsel.analysis.run import run_search
from regsel.data.errors import RegselError, Stopped
from regsel.data.load import load
from regsel.data.source import ReadOptions, Source

pytestmark = pytest.mark.filterwarnings("error")


def table(rows=90):
    frame = noise(rows, "a b y") + np.array([3, 0, 0])
    return frame.assign(y=frame.y * frame.a + 2 * frame.b, w=1.0 + np.arange(rows) % 3)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weights", [None, "w"])
def test_rows_and_tests_against_direct_formulas(intercept, weights, monkeypatch):
    monkeypatch.setattr(residuals_module, "_STEP_PRODUCTS", 1)  # several pieces
    frame = table()
    roots = np.sqrt(frame.w.to_numpy()) if weights else np.ones(90)
    plain = np.column_stack([np.ones(90), frame.a, frame.b])
    x = plain[:, 1 - intercept :] * roots[:, None]
    fit = OLS(frame.y.to_numpy() * roots, x).fit()
    influence = OLSInfluence(fit)
    found = examine_residuals(fitted(frame, "y ~ a + b" + ("" if intercept else " - 1"), weights=weights))
    np.testing.assert_allclose(found.sample.fitted, fit.fittedvalues / roots)
    np.testing.assert_allclose(found.sample.leverage, influence.hat_matrix_diag)
    np.testing.assert_allclose(found.sample.standardised, influence.resid_studentized_internal)
    np.testing.assert_allclose(found.influential.cooks, np.sort(influence.cooks_distance[0])[::-1][:15])

    variance, normality, serial = assumption_tests(found)
    statistic = 90 * OLS(fit.resid**2, plain).fit().rsquared
    assert (variance.statistic, variance.p) == pytest.approx((statistic, stats.chi2.sf(statistic, 2)))
    assert (normality.statistic, normality.p) == pytest.approx(tuple(stats.shapiro(fit.resid)))
    steps = np.diff(np.eye(90), axis=0) @ (np.eye(90) - x @ np.linalg.pinv(x))
    values = np.linalg.eigvalsh(steps.T @ steps)[x.shape[1] :]
    z = (durbin_watson(fit.resid) - values.mean()) / np.sqrt(2 * values.var() / (len(values) + 2))
    assert (serial.statistic, serial.p) == pytest.approx(
        (durbin_watson(fit.resid), 2 * stats.norm.sf(abs(z)))
    )


def test_breusch_pagan_with_many_columns():
    frame = noise(1200, 140)
    x = frame.drop(columns="y").assign(constant=1.0)
    found = assumption_tests(examine_residuals(fitted(frame)))[0]
    assert (found.statistic, found.p) == pytest.approx(het_breuschpagan(OLS(frame.y, x).fit().resid, x)[:2])


def test_a_factor_without_an_intercept_gives_the_same_tests():
    frame = table().assign(g=list("pqr") * 30)
    first, second = (
        assumption_tests(examine_residuals(fitted(frame, f))) for f in ("y ~ g + a", "y ~ 0 + g + a")
    )
    assert [test.p for test in second] == pytest.approx([test.p for test in first])


@pytest.mark.parametrize("hold", ["auto", "stream"])
def test_influential_rows_have_their_line_in_the_file(tmp_path, hold):
    frame = table()
    frame.loc[3, "a"], frame.loc[40, "y"] = np.nan, 500
    frame.to_csv(tmp_path / "t.csv", index=False)
    model = fitted(load(Source(str(tmp_path / "t.csv"), read=ReadOptions(hold=hold))), "y ~ a + b")
    (rows,) = blocks(model_sections(model), "Influence")
    assert rows.rows[0][:2] == (42, 500)


def test_many_rows_are_sampled_only_where_they_must_be(monkeypatch):
    model = fitted(table(6000), "y ~ a + b")
    whole = examine_residuals(model)
    monkeypatch.setattr(residuals_module, "_SAMPLE_ROWS", 5000)
    sampled = examine_residuals(model)
    np.testing.assert_array_equal(sampled.robust.errors, whole.robust.errors)
    np.testing.assert_array_equal(sampled.influential.lines, whole.influential.lines)
    assert assumption_tests(sampled)[2] == assumption_tests(whole)[2]
    text = text_of(model_sections(model))
    assert "Breusch-Pagan: on a sample of 5,000 rows" in text
    assert "The points are a sample of 5,000 of the 6,000 rows" in text


def test_a_row_of_leverage_one_comes_first_and_spoils_nothing():
    frame = table().assign(g=["p", "q"] * 44 + ["p", "alone"])
    model = fitted(frame, "y ~ a + g")
    found = examine_residuals(model)
    assert (found.full_leverage, found.influential.lines[0]) == (1, 90)
    without = examine_residuals(fitted(frame[:-1], "y ~ a + g"))
    assert found.robust.standard_errors["a"] == pytest.approx(without.robust.standard_errors["a"])
    assert "leverage 1" in text_of(model_sections(model))


@pytest.mark.parametrize(
    ("frame", "formula", "expected"),
    [
        (table().assign(y=lambda f: f.a - f.b), "y ~ a + b", "The model fits exactly"),
        (table(), "y ~ 1", "Breusch-Pagan: the model has no predictor"),
        (table(), "y ~ 0", "y = 0"),
        (table(3), "y ~ a + b", "as many coefficients as rows"),
        (table(3), "y ~ a", "the residuals are too few"),
        (table(), "log(abs(y)) ~ poly(a, 3) + sqrt(abs(b))", "along a"),
        (table() * 1e-9, "y ~ a + b", "doubtful"),
    ],
)
def test_awkward_models(frame, formula, expected):
    assert expected in text_of(model_sections(fitted(frame, formula)))


def test_the_four_plots():
    sections = model_sections(fitted(table()))
    charts = blocks(sections, "Residuals", Chart) + blocks(sections, "Spread", Chart)
    assert [chart.title for chart in charts] == [
        "Residuals against fitted", "Normal Q-Q", "Scale-location", "Residuals against leverage",
    ]  # fmt: skip
    points = charts[1].series[-1]
    np.testing.assert_allclose(points.x, stats.norm.ppf((np.arange(90) + 0.5) / 90))
    np.testing.assert_allclose(points.y, np.sort(examine_residuals(fitted(table())).sample.standardised))


@pytest.mark.parametrize("method", ["ridge", "lasso", "pls"])
def test_shrunk_models_leave_out_what_does_not_apply(method):
    design = design_of(table(), "y ~ a*b", method=method)
    model = run_search(design, design.plan).chosen
    sections = model_sections(model)
    (found,) = blocks(sections, "Coefficients")
    assert [heading.key for heading in found.headings] == ["coefficient", "estimate", "standardised"]
    assert column(found, "estimate") == list(model.coefficients.values())
    assert "Robust" not in [section.title for section in sections]
    assert "hold for least squares" in text_of(sections)
    assert (examine_residuals(model).sample.residuals ** 2).sum() == pytest.approx(model.rss)


def test_the_curve_over_the_data():
    frame = table()
    curve = fitted_curve(fitted(frame, "y ~ poly(a, 2)"), "a", level=0.9)
    expected = OLS(frame.y, np.vander(frame.a, 3)).fit().get_prediction(np.vander(curve.grid, 3))
    np.testing.assert_allclose(curve.y, frame.y)
    np.testing.assert_allclose(curve.fitted, expected.predicted_mean)
    np.testing.assert_allclose(curve.fitted + curve.margin, expected.conf_int(alpha=0.1)[:, 1])


def test_other_predictors_are_held_at_typical_values():
    frame = noise(61, "a b").assign(g=["p"] * 20 + ["q"] * 41)
    frame["y"] = frame.a * frame.b + 4 * (frame.g == "q")
    model = fitted(frame, "y ~ g + a*b")
    assert curve_choices(model) == ("a", "b", "g")
    curve = fitted_curve(model, "a")
    np.testing.assert_allclose(curve.y, frame.a * frame.b.median() + 4)
    np.testing.assert_allclose(curve.fitted, curve.grid * frame.b.median() + 4)
    by_level = fitted_curve(model, "g")
    assert by_level.levels == ("p", "q")
    assert np.diff(by_level.fitted) == pytest.approx(4)
    with pytest.raises(RegselError, match="nope"):
        model_sections(model, curve="nope")


def test_stop():
    model, job = fitted(table()), Job()
    job.cancel()
    with pytest.raises(Stopped):
        examine_residuals(model, job)


def test_energy(shared, reference):
    frame = pd.read_csv(shared / "data" / "ENB2012_train.csv")
    for expected in reference("energy")["models"]:
        model = fitted(frame, expected["formula"])
        found = examine_residuals(model)
        keys = "breusch_pagan_studentised", "shapiro_wilk", "durbin_watson", "max_cooks_distance", "sigma"
        values = [test.statistic for test in assumption_tests(found)] + [
            found.influential.cooks[0],
            model.sigma,
        ]
        assert values == pytest.approx([expected[key] for key in keys], rel=1e-8)
        np.testing.assert_allclose(coefficients(model).errors, [*expected["standard_errors"].values()], 1e-8)


def test_the_default_curve_is_along_a_predictor_that_can_vary_alone():
    frame = noise(200, "y a e c")
    frame = frame.assign(b=frame.a + 1e-3 * frame.e, y=frame.y + 2 * frame.e + frame.c)
    model = fitted(frame, "y ~ a + b + c")
    assert fitted_curve(model, "a").leaves_data
    curve = fitted_curve(model, None)
    assert (curve.predictor, curve.leaves_data) == ("c", False)
    assert frame.y.min() < curve.fitted.min() < curve.fitted.max() < frame.y.max()
