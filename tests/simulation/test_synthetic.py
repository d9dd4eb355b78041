import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from regsel.analysis.design.build import build_design
from regsel.analysis.job import Job
from regsel.analysis.output.render import FORMATS, render
from regsel.analysis.settings import command_options
from regsel.analysis.simulation.settings import CourseworkSettings
from regsel.analysis.simulation.studies import shareable
from regsel.data.errors import RegselError


def test_the_table_has_what_was_asked_for(study):
    result = study(
        "synthetic", rows=20_000, informative=3, noise_predictors=2, correlation=0.6, intercept=-7, sigma=3
    )
    table = pd.read_csv(io.StringIO(result.csv()))
    np.testing.assert_array_equal(table, result.dataset.frame)
    np.testing.assert_allclose(table.drop(columns="y").corr(), 0.6 + 0.4 * np.eye(5), atol=0.02)
    fit, rows = sm.OLS(table.y, sm.add_constant(table.drop(columns="y"))).fit(), pd.DataFrame(result.rows)
    assert np.sqrt(fit.scale) == pytest.approx(3, rel=0.02)
    np.testing.assert_allclose(rows.estimate, fit.params)
    np.testing.assert_allclose(rows.standard_error, fit.bse)
    assert rows.true[0] == -7 and np.count_nonzero(rows.true[1:]) == 3
    assert rows.error_in_se.abs().max() < 4


def test_wide_exact_and_empty_tables(study):
    wide = study("synthetic", rows=5)
    assert wide.dataset.row_count == 5 and {row["estimate"] for row in wide.rows} == {None}
    assert all(
        row["estimate"] == pytest.approx(row["true"], abs=1e-10) for row in study("synthetic", sigma=0).rows
    )
    with pytest.raises(RegselError, match="no predictors"):
        study("synthetic", informative=0, noise_predictors=0)
    with pytest.raises(RegselError, match="of memory"):
        study("synthetic", rows=10**8, informative=5000)


@pytest.mark.parametrize("identity", ["47281936", "00000000", "99999999"])
def test_an_identity_number_fixes_the_shape(study, identity):
    d1, d2, d3, d4 = map(int, identity[:4])
    result = study("coursework", identity=identity)
    slopes = list(result.data.slopes.values())
    assert (len(slopes) - slopes.count(0), slopes.count(0)) == (10 + d2, d3)
    assert result.data.sigma == 1 + d4 and result.data.intercept != 0
    design = build_design(result.dataset, result.plan)
    assert (design.n, len(design.test), len(design.terms)) == (170 + 10 * d1, 30, len(slopes))


def test_the_whole_number_and_nothing_else_fixes_the_data(study):
    text = study("coursework", identity="47281936").csv()
    assert study("coursework", identity="47.281.936-Z", seed=9).csv() == text
    assert study("coursework", identity="47281937").csv() != text
    drawn = study("coursework", identity="random")
    assert study("coursework", identity=drawn.identity).csv() == drawn.csv()


def test_the_comparison_is_on_the_validation_rows(study):
    result = study("coursework", identity="47281936")
    assert [row["method"] for row in result.rows] == ["Least squares", "Stepwise by p", "Elastic net"]
    table = pd.read_csv(io.StringIO(result.csv())).assign(Intercept=1.0)
    train, held = table[table.set == "train"], table[table.set == "validation"]
    for row, fit in zip(result.rows, result.fits, strict=True):
        coefficients = pd.Series(fit.model.coefficients)
        if fit.model.is_least_squares:
            coefficients = sm.OLS(train.y, train[coefficients.index]).fit().params
        errors = held.y - held[coefficients.index] @ coefficients
        assert row["validation_mse"] == pytest.approx((errors**2).mean())


def test_a_stop_keeps_the_data_set(study):
    job = Job(lambda update: job.cancel())
    result = study("coursework", job, identity="47281936")
    assert result.stopped and result.dataset.row_count == 240 and result.sections()


def test_the_number_goes_nowhere_unless_asked(study):
    settings = CourseworkSettings("47281936")
    result = study("coursework", identity="47281936")
    texts = [render(result.sections(), format) for format in FORMATS] + [result.csv(), result.dataset.name]
    texts += map(repr, (settings, result, result.plan, result.rows, command_options(shareable(settings))))
    assert not any("47281936" in text for text in texts)
    shown = study("coursework", identity="47281936", show_identity=True)
    assert "47281936" in render(shown.sections(), "latex")
    with pytest.raises(RegselError) as refusal:
        study("coursework", identity="number 47281936")
    assert "4728" not in str(refusal.value)
