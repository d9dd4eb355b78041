"""The significance and power studies, against theory and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Chart
from regsel.analysis.simulation.ftest import FTest, chance_above, critical_f
from regsel.data.errors import RegselError


def test_each_run_is_the_f_test_of_its_own_noise():
    columns = sm.add_constant(np.random.default_rng(0).normal(size=(12, 3)))
    mean, strengths = columns @ [3, 1, -2, 0.5], np.array([0.0, 0.3, 2.0])
    simulated = FTest.of(columns, 3).simulated(mean, strengths, np.random.default_rng(7), Job())
    responses = strengths[:, None] * mean + np.random.default_rng(7).standard_normal((3, 12))
    np.testing.assert_allclose(simulated, [sm.OLS(y, columns).fit().fvalue for y in responses], rtol=1e-10)


@pytest.mark.parametrize("level", range(3))
def test_null_distributions_are_f_uniform_and_beta(study, level):
    result = study("significance")
    assert result.df == (3, 21)
    for statistic, law in {"F": stats.f(3, 21), "p": stats.uniform(), "R²": stats.beta(1.5, 10.5)}.items():
        values = result.values(statistic, 1, level)
        assert len(values) == 2000
        assert stats.kstest(values, law.cdf).pvalue > 0.001


def test_true_model_follows_the_non_central_f_of_weighted_columns(study, frame, design_of):
    design = design_of("y ~ a + b + I(a + b) + g", weights="weight")
    result = study("significance", design=design, slopes=(0.2, -0.1, 0, 0, 0.4), sigmas=(2,), runs=5000)
    mean = 0.2 * frame.a - 0.1 * frame.b + 0.4 * (frame.g == "w")
    shift = frame.weight @ (mean - np.average(mean, weights=frame.weight)) ** 2 / 4
    law, row = stats.ncf(4, 75, shift), result.rows[0]
    assert stats.kstest(result.values("F", 0, 0), law.cdf).pvalue > 0.001
    assert row["exact_mean_f"] == pytest.approx(law.mean())
    assert row["exact_rejected"] == pytest.approx(law.sf(stats.f.isf(0.05, 4, 75)))
    assert row["mean_f_se"] == pytest.approx(law.std() / np.sqrt(5000), rel=0.1)


def test_histograms_match_their_exact_curves(study):
    runs = 20_000
    sections = study("significance", runs=runs).sections()
    charts = [block for section in sections for block in section.blocks if isinstance(block, Chart)]
    assert len(charts) == 18
    for chart in charts:
        bars, curve = chart.series[:2]
        seen, expected = (np.array(s.y) * (bars.x[1] - bars.x[0]) * runs for s in (bars, curve))
        assert expected.sum() > 0.99 * runs
        assert np.all(np.abs(seen - expected) < 4.5 * np.sqrt(expected + 1))


def t_power(slope, sigma, n):
    shift, critical = abs(slope) * np.sqrt(n * np.linspace(0, 5, n).var()) / sigma, stats.t.isf(0.025, n - 2)
    return stats.nct.sf(critical, n - 2, shift) + stats.nct.sf(critical, n - 2, -shift)


def test_power_follows_the_non_central_t(study):
    rows = study("power").rows
    assert len(rows) == 369
    assert sorted({row["slope"] for row in rows}) == [k / 10 for k in range(-20, 21)]
    exact = np.array([t_power(row["slope"], row["sigma"], row["n"]) for row in rows])
    np.testing.assert_allclose([row["exact_power"] for row in rows], exact, atol=1e-9)
    open_cells = (exact > 0.03) & (exact < 0.97)
    errors = np.array([row["power"] for row in rows]) - exact
    scores = errors[open_cells] / np.sqrt(exact * (1 - exact) / 1000 + 1e-12)[open_cells]
    assert np.abs(scores).max() < 4 and 0.85 < scores.std() < 1.15
    assert np.abs(errors[~open_cells]).max() < 0.02


def test_rows_needed_are_the_fewest_that_reach_the_target(study):
    for row in study("power", sizes=(10,), slope_step=0.5, target_power=0.9, runs=2).rows:
        n, cell = row["n_needed"], (row["slope"], row["sigma"])
        assert n is None if row["slope"] == 0 else t_power(*cell, n - 1) < 0.9 <= t_power(*cell, n)


def test_power_of_one_column_given_the_others(study, frame, design_of):
    design = design_of("y ~ a + b + c")
    (row,) = study("power", design=design, tested="b", slope_from=0.3, slope_to=0.3, sigmas=(1,)).rows
    shift = 0.3 * np.sqrt(sm.OLS(frame.b, sm.add_constant(frame[["a", "c"]])).fit().ssr)
    assert row["n"] == 80
    assert row["exact_power"] == pytest.approx(stats.ncf.sf(stats.f.isf(0.05, 1, 76), 1, 76, shift**2))
    assert abs(row["power"] - row["exact_power"]) < 4 * row["power_se"]


@pytest.mark.parametrize("shift", [1e3, 1e6, 1e12, 1e40])
def test_exact_power_holds_for_huge_effects(shift):
    assert chance_above(critical_f(0.05, 3, 21), 3, 21, shift) == pytest.approx(1)
    assert chance_above(shift / 3, 3, 21, shift) == pytest.approx(stats.chi2.cdf(21, 21), abs=0.01)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("significance", {"rows": 4}, "no residual degrees"),
        ("significance", {"sigmas": (0,)}, "noise levels"),
        ("significance", {"slopes": ()}, "0 slopes"),
        ("significance", {"use_data": True}, "No data set"),
        ("power", {"slope_step": 0}, "no usable grid"),
        ("power", {"slope_step": 1e-6}, "no usable grid"),
        ("power", {"slope_from": 3}, "no usable grid"),
        ("power", {"x_to": 0}, "x is constant"),
    ],
)
def test_impossible_settings_are_refused(study, name, changes, message):
    with pytest.raises(RegselError, match=message):
        study(name, **changes)
