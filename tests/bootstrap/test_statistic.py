from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from model_helpers import blocks, column, text_of
from scipy import stats

from regsel.analysis.bootstrap.draws import Jackknife, resample_indices
from regsel.analysis.bootstrap.intervals import acceleration, intervals
from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.bootstrap.statistic import bootstrap_statistic
from regsel.analysis.job import Job, Threads
from regsel.analysis.output.blocks import Chart
from regsel.data.errors import RegselError
from regsel.data.load import from_frame

SHARE = "(var(Y) - cov(X, Y)) / (var(X) + var(Y) - 2*cov(X, Y))"


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x = rng.exponential(size=50)
    return pd.DataFrame({"X": x, "Y": x + rng.normal(size=50), "floor area": x * 2, "kind": list("ab") * 25})


def boot(table, statistic, resamples=50, **settings):
    return bootstrap_statistic(table, statistic, BootstrapSettings(resamples, **settings))


def test_portfolio_matches_r(shared, reference):
    found = boot(pd.read_csv(shared / "data" / "Portfolio.csv"), SHARE, 40_000)
    wanted, (ours,) = reference("portfolio"), found.intervals.values()
    assert found.estimates[0] == pytest.approx(wanted["estimate"], rel=1e-12)
    # Four Monte Carlo standard errors of each.
    assert ours.standard_error == pytest.approx(wanted["standard_error"], abs=0.0015)
    assert ours.percentile == pytest.approx(wanted["percentile_95"], abs=0.006)


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("mean(X) / sd(Y)", lambda f: f.X.mean() / f.Y.std()),
        ("cov(X, Y) / var(X)", lambda f: np.polyfit(f.X, f.Y, 1)[0]),
        ("cor(log(X), Y)^2", lambda f: np.log(f.X).corr(f.Y) ** 2),
        ("median(`floor area`) - quantile(Y, 0.9)", lambda f: f["floor area"].median() - f.Y.quantile(0.9)),
        ("mean((X - mean(X))^3)", lambda f: stats.moment(f.X, 3)),
        ("sum(X > 1) + max(Y) - min(Y)", lambda f: (f.X > 1).sum() + np.ptp(f.Y)),
        ("IQR(X) / mad(X)", lambda f: stats.iqr(f.X) / stats.median_abs_deviation(f.X) / 1.4826),
    ],
)
def test_expressions_agree_with_functions(frame, text, function):
    typed, passed = boot(frame, text, 10), boot(frame, function, 10)
    assert typed.estimates[0] == pytest.approx(function(frame))
    assert typed.draws[:, 0] == pytest.approx(
        [function(frame.iloc[i]) for i in resample_indices(1, 50, 0, 10)]
    )
    assert typed.draws == pytest.approx(passed.draws)
    assert typed.jackknife == pytest.approx(passed.jackknife)


@pytest.mark.parametrize(("method", "field"), [("BCa", "bca"), ("percentile", "percentile")])
def test_intervals_match_scipy_on_the_same_draws(frame, method, field):
    found = boot(frame, "var(X)", 2000, level=0.9)

    def run(**options):
        variance = lambda x, axis: x.var(axis=axis, ddof=1)  # noqa: E731
        return stats.bootstrap(
            (frame.X.to_numpy(),), variance, confidence_level=0.9, method=method, **options
        )

    theirs = run(
        n_resamples=0, bootstrap_result=replace(run(n_resamples=99), bootstrap_distribution=found.draws[:, 0])
    )
    ours = found.intervals["var(X)"]
    assert getattr(ours, field) == pytest.approx(tuple(theirs.confidence_interval), rel=1e-10)
    centre = 2 * frame.X.var() - found.draws.mean()
    assert ours.normal == pytest.approx(stats.norm.interval(0.9, centre, theirs.standard_error))
    shown = blocks(found.sections(), "Intervals")[0]
    assert (column(shown, f"{field}_low")[0], column(shown, f"{field}_high")[0]) == getattr(ours, field)
    assert sum(blocks(found.sections(), "Histograms", Chart)[0].series[0].y) == 2000


def test_the_grouped_jackknife_estimates_the_acceleration():
    x = np.random.default_rng(0).exponential(size=1003)
    estimates = [
        acceleration(x[Jackknife(seed, 1003, 200).indices(0, 200)].mean(axis=1)) for seed in range(40)
    ]
    assert np.mean(estimates) == pytest.approx(stats.skew(x) / 6 / np.sqrt(1003), rel=0.15)


def test_intervals_that_are_undefined_or_doubtful():
    draws = np.linspace(1, 2, 20)
    assert np.isnan(intervals(0.0, draws, draws, 0.95).bca).all()
    assert intervals(1.5, draws, draws, 0.95).bca_at_extreme
    assert intervals(1.0, np.ones(20), np.ones(5), 0.95).bca == (1, 1)
    assert intervals(0.0, draws * 1e-200, None, 0.95).standard_error * 1e200 == pytest.approx(
        draws.std(ddof=1)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').getcwd()", "Expected"),
        ("eval(X)", "no function eval"),
        ("X.__class__", "no column"),
        ("X + Y", "for each row"),
        ("mean(x)", "Did you mean 'X'"),
        ("mean(kind)", "holds text"),
        ("1 + 1", "names no column"),
        ("sd(mean(X))", "single number"),
        ("cov(X)", "number of arguments"),
        ("quantile(X, 2)", "from 0 to 1"),
        ("quantile(X, Y)", "from 0 to 1"),
        ("mean(log(-X))", "undefined"),
        ("", "Expected"),
    ],
)
def test_bad_expressions_are_refused(frame, text, cause):
    with pytest.raises(RegselError, match=cause):
        boot(frame, text)


def test_gaps_and_undefined_draws_are_counted(frame):
    gappy = frame.assign(X=frame.X.mask(frame.index < 4))
    found = boot(gappy, f"1 / sum(X == {float(frame.X[9])!r})", 200)
    missed = (resample_indices(1, 46, 0, 200) != 5).all(axis=1).sum()
    assert found.rows == 46 and found.intervals["statistic"].draws == 200 - missed
    assert "missing value: 4 rows" in text_of(found.sections())


def test_a_function_may_return_several_values(frame):
    found = boot(frame, lambda f: f.groupby("kind").X.mean())
    assert found.names == ("a", "b")
    assert boot(frame, lambda f: (f.X.mean(), f.Y.mean())).estimates == pytest.approx(
        frame[["X", "Y"]].mean()
    )
    with pytest.raises(RegselError, match="other than numbers"):
        boot(frame, lambda f: "high")


def test_streams_samples_and_threads(frame):
    dataset = from_frame(frame)
    streamed = replace(dataset, stream=lambda names: iter([dataset.frame[:20], dataset.frame[20:]]))
    threaded = bootstrap_statistic(streamed, SHARE, BootstrapSettings(500), job=Job(executor=Threads(3)))
    assert (threaded.draws == boot(frame, SHARE, 500).draws).all()
    sampled = boot(streamed, SHARE, sample_rows=30)
    assert (sampled.draws == boot(frame, SHARE, sample_rows=30).draws).all()
    assert "sample of 30 of the 50 rows" in text_of(sampled.sections())
