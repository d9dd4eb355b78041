import numpy as np
import pandas as pd
import pytest
from shrinkage.tables import PENALISED, path_of, predictors, prepared, search, simulated, standardised
from sklearn.linear_model import ElasticNet, Ridge

from regsel.analysis.job import Job
from regsel.analysis.run import finish_run, run_search
from regsel.analysis.shrinkage import active_set
from regsel.analysis.validation.cross import CvErrors
from regsel.data.errors import RegselError


def assert_optimal(model, x, y, mix, weights=None, forced=()):
    """The subgradient conditions of the stated objective, from the rows and the shown coefficients."""
    w = np.ones(len(y)) / len(y) if weights is None else weights / weights.sum()
    centred = x - w @ x if model.design.intercept else x
    sd = np.sqrt(w @ centred**2)
    residuals = y - model.estimates[0] - x @ model.estimates[1:]
    b = model.estimates[1:] * sd
    penalty = np.where(np.isin(np.arange(len(b)), forced), 0, model.position)
    pull = (w * residuals) @ centred / sd - penalty * (1 - mix) * b
    slack = 1e-7 * model.position * mix + 1e-11 * np.abs(y).max()
    assert np.abs(pull - penalty * mix * np.sign(b))[b != 0].max(initial=0) <= slack
    assert (np.abs(pull) <= penalty * mix + slack).all()
    assert not model.design.intercept or abs(w @ residuals) <= slack


@pytest.mark.parametrize("seed", range(40))
def test_every_fit_on_a_path_is_optimal(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(8, 60), rng.integers(5, 90)
    frame = simulated(n, p, seed, shared=rng.choice([0, 0.5, 0.9999]), noise=rng.choice([0, 0.01, 3]))
    if seed % 3 == 0:
        frame = frame.assign(x3=frame.x0 * 2, x4=frame.x0 - frame.x1)
    mix = rng.choice([1, 1, 0.999999, 0.5, 0.02, 0])
    weights = rng.uniform(0.1, 5, n) if seed % 2 else None
    forced = [2] if seed % 5 == 0 else []
    path = path_of(
        frame if weights is None else frame.assign(w=weights),
        formula="y ~ 0 + ." if seed % 7 == 0 else "y ~ .",
        method="elastic-net",
        mix=mix,
        weights=None if weights is None else "w",
        force=[f"x{j}" for j in forced],
    )
    assert len(path.models) == 100
    assert path.models[0].size == len(forced)
    assert path.models[1].size > len(forced)
    for model in path.models[int(mix == 0) :]:
        assert_optimal(model, predictors(frame), frame.y.to_numpy(), mix, weights, forced)


@pytest.mark.parametrize("seed", range(10))
def test_indicator_columns_that_tie_and_repeat(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, (9, 60)).astype(float)
    x[0], x[1] = 0, 1
    frame = pd.DataFrame(x).add_prefix("x").assign(y=rng.integers(0, 4, 9) + x[:, 0] / 2)
    path = path_of(frame, method="lasso")
    assert len(path.models) == 100
    for model in path.models:
        assert model.size <= 8
        assert_optimal(model, x, frame.y.to_numpy(), 1)


def test_the_stated_mapping_to_scikit_learn():
    frame = simulated(50, 8)
    x = predictors(frame)
    peers = {
        "ridge": Ridge(alpha=50 * 0.2),
        "lasso": ElasticNet(alpha=0.2, l1_ratio=1, tol=1e-14),
        "elastic-net": ElasticNet(alpha=0.2, l1_ratio=0.5, tol=1e-14),
    }
    for method, peer in peers.items():
        found = search(frame, method=method, lambdas=0.2).chosen.estimates[1:] * x.std(axis=0)
        assert found == pytest.approx(peer.fit(standardised(x), frame.y).coef_, abs=1e-10)


@pytest.mark.parametrize(("p", "mix"), [(8, 0), (8, 0.3), (8, 1), (80, 0), (80, 0.05), (80, 1)])
def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix(p, mix):
    frame = simulated(20, p)
    z = standardised(predictors(frame))
    for model in path_of(frame, method="elastic-net", mix=mix).models[1::9]:
        gram = z[:, model.columns].T @ z[:, model.columns] / 20
        hat = np.linalg.solve(gram + model.position * (1 - mix) * np.eye(model.size), gram)
        assert model.df == pytest.approx(np.trace(hat), rel=1e-7)


def test_the_relaxed_lasso_blends_the_lasso_with_least_squares_on_its_columns():
    frame = simulated(40, 12)
    lasso = search(frame, method="lasso", lambdas=0.3).chosen
    rows = np.column_stack([np.ones(40), predictors(frame)])
    refitted = np.zeros(13)
    refitted[lasso.in_use] = np.linalg.lstsq(rows[:, lasso.in_use], frame.y)[0]
    assert 0 < lasso.size < 12
    for relax in (0, 0.25, 1):
        found = search(frame, method="relaxed-lasso", lambdas=0.3, relax=relax).chosen
        assert found.estimates == pytest.approx(relax * lasso.estimates + (1 - relax) * refitted)


@pytest.mark.parametrize("method", PENALISED)
@pytest.mark.parametrize("penalty", [0, 0.1, 1e9])
def test_one_penalty_is_the_chosen_model_without_cross_validation(method, penalty):
    frame = simulated(30, 5)
    run = search(frame, method=method, lambdas=penalty)
    assert run.cv is None
    assert run.chosen.position == penalty
    assert run.models[0].size == 0
    assert search(frame, method=method, lambdas=penalty, cv="3").chosen.position == penalty
    if not penalty:
        assert run.chosen.estimates == pytest.approx(search(frame, method="full").chosen.estimates)


def test_no_penalty_is_refused_where_it_has_many_solutions():
    with pytest.raises(RegselError, match="penalty of 0"):
        search(simulated(10, 20), method="lasso", lambdas=0)


def test_one_penalty_with_several_mixes_is_tuned():
    run = search(simulated(40, 6), method="elastic-net", lambdas=0.5, mix=[0, 0.5, 1])
    assert [model.variant for model in run.models[1:]] == [1, 0.5, 0]
    assert run.chosen_index == np.argmin(run.cv.rmse)


@pytest.mark.parametrize("method", ["ridge", "lasso"])
@pytest.mark.parametrize("grid", [(0.1, 1, 10), (10, 1, 0.1), (1, 10, 0.1)])
def test_one_standard_error_picks_the_largest_close_penalty(method, grid):
    frame = simulated(30, 1)
    frame.y *= 100
    settings = {"method": method, "lambdas": grid, "criterion": "cv-1se"}
    path = path_of(frame, **settings)
    rmse = np.array([{0.1: 1.05, 1: 1.0, 10: 1.05}.get(model.position, 2.0) for model in path.models])
    cv = CvErrors(np.array([rmse - 0.1, rmse + 0.1]) ** 2, np.ones(2), np.zeros(2, int), False, 0)
    assert cv.se == pytest.approx(0.1)
    assert finish_run(prepared(frame, **settings)[1], path, cv, 0).chosen.position == 10


def test_the_grid_goes_further_where_there_is_little_noise():
    frame = simulated(200, 6, noise=1e-4)
    assert search(frame, method="lasso").cv.rmse.min() < 1.2e-4


@pytest.mark.parametrize("method", PENALISED)
def test_the_grid_comes_close_to_least_squares_on_nearly_collinear_columns(method):
    year = np.linspace(1990, 2020, 80)
    frame = pd.DataFrame({"year": year, "y": (year - 2005) ** 2 / 20 + np.sin(7 * year)})
    least = search(frame, method="full", degree=2).chosen.rss
    assert search(frame, method=method, degree=2).chosen.rss < 1.05 * least


def test_fits_that_do_not_converge_are_never_shown(monkeypatch):
    follow = active_set._follow_path
    monkeypatch.setattr(active_set, "_follow_path", lambda *arguments: follow(*arguments) // 2)
    frame = simulated(40, 6)
    run = run_search(*prepared(frame, method="lasso"), Job())
    assert len(run.models) < 60
    assert f"{100 - len(run.models)} fits did not converge" in run.path.summary
    assert all(np.isfinite(model.estimates).all() for model in run.models)
    assert np.isfinite(run.cv.rmse[run.chosen_index])
    with pytest.raises(RegselError, match=r"λ = 0\.01 did not converge"):
        search(frame, method="lasso", lambdas=0.01)
