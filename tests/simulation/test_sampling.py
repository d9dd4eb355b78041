import numpy as np
import pytest
from scipy import stats

from regsel.data.errors import RegselError


def test_preset_has_the_true_share_and_its_standard_error(study):
    population, bootstrap = study("sampling", runs=4000).rows
    assert population["value"] == pytest.approx(0.6, abs=1e-12)
    assert abs(population["mean"] - 0.6) < 4 * population["mean_se"]
    # The share is the slope of y on y - x, whose variance is det(Σ) / var(y - x)² / (n - 3).
    assert abs(population["sd"] - np.sqrt(1 / 1.25**2 / 97)) < 4 * population["sd_se"]
    assert bootstrap["sd"] == pytest.approx(population["sd"], rel=0.35)
    assert abs(bootstrap["mean"] - bootstrap["value"]) < 0.01


def test_a_variance_follows_the_chi_squared_law(study):
    result = study("sampling", statistic="var(h)", variables=("h",), variances=(4,), means=(170,), rows=10)
    law, row = stats.chi2(9, scale=4 / 9), result.rows[0]
    assert stats.kstest(result.values(0), law.cdf).pvalue > 0.001
    for key, exact in {"mean": 4, "sd": law.std(), "lower": law.ppf(0.025), "upper": law.ppf(0.975)}.items():
        assert abs(row[key] - exact) < 4 * row[f"{key}_se"]


def test_monte_carlo_errors_are_the_spread_over_seeds(study):
    rows = [study("sampling", rows=12, runs=1000, seed=seed).rows[0] for seed in range(60)]
    for key in ("mean", "sd", "lower", "upper"):
        stated = np.mean([row[f"{key}_se"] for row in rows])
        assert np.std([row[key] for row in rows]) == pytest.approx(stated, rel=0.3)


def test_covariances_go_to_their_pairs(study):
    settings = {
        "variables": ("a", "b", "c"),
        "variances": (1, 4, 9),
        "covariances": (0.1, -0.2, 3),
        "runs": 2,
    }
    for statistic, value in {"cov(a, b)": 0.1, "cov(a, c)": -0.2, "cor(b, c)": 0.5, "median(c)": 0}.items():
        assert study("sampling", statistic=statistic, **settings).rows[0]["value"] == pytest.approx(value)


def test_a_statistic_that_grows_with_the_rows_has_no_true_value(study):
    for statistic in ("max(x)", "sum(x)"):
        assert study("sampling", statistic=statistic, means=(1,)).rows[0]["value"] is None


def test_the_population_can_come_from_the_data_set(study, design_of, frame):
    row = study("sampling", design=design_of("y ~ c"), statistic="mean(a - b)").rows[0]
    assert row["value"] == pytest.approx((frame.a - frame.b).mean())
    assert abs(row["sd"] - (frame.a - frame.b).sem()) < 4 * row["sd_se"]


def test_undefined_values_are_counted_and_left_out(study):
    result = study("sampling", statistic="log(mean(x))", means=(0.15, 0), seed=3)
    assert result.rows[0]["undefined"] == pytest.approx(1000 * stats.norm.cdf(-1.5), abs=30)
    assert "undefined" in result.table.notes[-1]
    assert result.sections()[0].title == "Distributions"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"covariances": (2,)}, "No distribution"),
        ({"variances": (1, 2, 3)}, "3 variances"),
        ({"variances": (1, 0)}, "no variance"),
        ({"variables": ("x", "x")}, "different names"),
        ({"statistic": "mean(z)"}, "no variable 'z'"),
        ({"statistic": "mean(log(x))"}, "undefined"),
    ],
)
def test_impossible_populations_are_refused(study, changes, message):
    with pytest.raises(RegselError, match=message):
        study("sampling", **changes)
