"""What holds for all six methods."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from shrinkage.tables import ALL, path_of, predictors, prepared, search, simulated

from regsel.analysis.job import Job, Threads
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.output.blocks import Chart
from regsel.analysis.output.records import records
from regsel.analysis.output.render import render
from regsel.analysis.run import refit, run_search, select_model
from regsel.analysis.shrinkage.views import edge_notes
from regsel.analysis.validation.cross import Folds
from regsel.data.errors import Stopped

each_method = pytest.mark.parametrize("method", ALL)


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(5)
    a, b, g = rng.normal(50, 1, 60), rng.normal(-300, 10, 60), np.resize(["u", "v", "w"], 60)
    y = (a - 50) * (b + 300) / 10 + (g == "v") * 2 + a + rng.normal(size=60)
    return pd.DataFrame({"a": a, "b": b, "g": g, "y": y, "w": rng.uniform(0.2, 3, 60)})


def written_out(frame, formula):
    """The formula's columns as users see them, in a plain table."""
    a, b, v, w = frame.a, frame.b, 1.0 * (frame.g == "v"), 1.0 * (frame.g == "w")
    q, r = np.linalg.qr(np.vander(a - 50, 3, increasing=True))
    columns = {
        "y ~ a * b + I(a^2)": [a, b, a * b, a**2],
        "y ~ a * g": [a, v, w, a * v, a * w],
        "y ~ 0 + a * b": [a, b, a * b],
        "y ~ poly(a, 2) + b": [*(q * np.sign(np.diag(r))).T[1:], b],
    }[formula]
    return pd.DataFrame({f"x{j}": column for j, column in enumerate(columns)}).assign(y=frame.y, w=frame.w)


@each_method
@pytest.mark.parametrize(
    "formula", ["y ~ a * b + I(a^2)", "y ~ a * g", "y ~ 0 + a * b", "y ~ poly(a, 2) + b"]
)
@pytest.mark.parametrize("variation", ["plain", "weighted", "forced"])
def test_formulas_give_what_their_written_out_columns_give(mixed, method, formula, variation):
    table = written_out(mixed, formula)
    x = predictors(table)
    weights = "w" if variation == "weighted" and "poly" not in formula else None
    force = prepared(mixed, formula=formula)[0].terms[0].label if variation == "forced" else ()
    path = path_of(mixed, formula=formula, method=method, weights=weights, force=force)
    plain = path_of(
        table,
        formula=f"y ~ {int('0' not in formula)} + " + " + ".join(table.columns[:-2]),
        method=method,
        weights=weights,
        force="x0" if force else (),
    )
    working = path.design.rows.gathered().matrix[:, :-1]
    step = max(len(path.models) // 7, 1)
    for model, expected in list(zip(path.models, plain.models, strict=True))[::step]:
        predictions = working @ model.solution + path.design.candidates.response.shift
        assert predictions == pytest.approx(expected.estimates[0] + x @ expected.estimates[1:], abs=1e-5)
        # The design may list the columns in another order.
        shown = np.array(sorted(model.estimates))
        assert shown == pytest.approx(sorted(expected.estimates), rel=1e-4)
        assert len(model.coefficients) == len(expected.coefficients) == model.size + path.design.intercept
        assert model.rss == pytest.approx(np.sum((mixed.y - predictions) ** 2 * (mixed.w if weights else 1)))


@each_method
def test_intercept_and_coefficients_give_the_predictions(method):
    frame = simulated(30, 3)
    path = path_of(frame, method=method)
    working = path.design.rows.gathered().matrix[:, :-1]
    for model in path.models:
        found = model.coefficients
        by_hand = found.pop("Intercept") + frame[list(found)].to_numpy() @ list(found.values())
        assert by_hand == pytest.approx(working @ model.solution + path.design.candidates.response.shift)


@each_method
def test_units_and_offsets_change_nothing(method):
    frame = simulated(40, 6)
    one = search(frame, method=method)
    other = search(frame.assign(y=frame.y * 1e3 - 7, x0=frame.x0 / 1e6, x1=frame.x1 + 1e6), method=method)
    assert np.sort(other.cv.rmse) == pytest.approx(1e3 * np.sort(one.cv.rmse))
    assert other.chosen.rss == pytest.approx(1e6 * one.chosen.rss)


@each_method
@pytest.mark.parametrize("p", [5, 80])
def test_cross_validation_is_refitting_on_each_fold_alone(method, p):
    frame = simulated(24, p).assign(fold=np.arange(24) % 3)
    frame.loc[0, "x1"] = 1e5  # it must not reach the scaling of the fold that holds it out
    run = search(frame, method=method, fold_column="fold", force="x2")
    for index in (0, 2, len(run.models) // 2):
        errors = []
        for k in range(3):
            held = frame[frame.fold == k]
            train = prepared(frame[frame.fold != k], drop="fold", force="x2")[0]
            b = refit(run.models[index], train).estimates
            errors += list(held.y - b[0] - predictors(held) @ b[1:])
        assert run.cv.rmse[index] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


@each_method
def test_the_quick_fold_errors_pickle_and_equal_those_of_whole_paths(mixed, method):
    design, plan = prepared(mixed, formula="y ~ a * b + g", method=method, cv="3", weights="w")
    path = METHODS[method](design, plan, Job())
    quick = replace(path, fold_errors=pickle.loads(pickle.dumps(path.fold_errors)))
    slow = replace(path, fold_errors=None)
    errors = [Folds(design, plan, Job()).of_path(p).squares for p in (quick, slow)]
    assert errors[0] == pytest.approx(errors[1])


@each_method
def test_threads_and_the_lean_route_choose_the_same_model(method):
    frame = simulated(40, 9)
    run = search(frame, method=method)
    assert (
        run_search(*prepared(frame, method=method), Job(executor=Threads(3))).cv.rmse == run.cv.rmse
    ).all()
    assert select_model(*prepared(frame, method=method), Job()).coefficients == run.chosen.coefficients
    assert not run.chosen.is_least_squares
    assert refit(run.chosen, run.path.design).estimates == pytest.approx(run.chosen.estimates)


@each_method
def test_a_column_that_is_constant_in_some_rows_gets_no_coefficient_there(method):
    frame = simulated(30, 3).assign(x3=np.r_[1.0, np.full(29, 0.1)])
    design, plan = prepared(frame, method=method)
    last = METHODS[method](design.resample(np.arange(1, 30)), plan, Job()).models[-1]
    expected = path_of(frame[1:].drop(columns="x3"), method=method).models[-1]
    assert last.coefficients == pytest.approx(expected.coefficients)


@each_method
@pytest.mark.parametrize("settings", [{"formula": "y ~ 1"}, {"force": ["x0", "x1"]}])
def test_with_nothing_to_shrink_the_path_is_the_base_model(method, settings):
    frame = simulated(20, 2)
    run = search(frame, method=method, **settings)
    assert len(run.models) == 1
    assert run.chosen.estimates == pytest.approx(search(frame, method="full", **settings).chosen.estimates)
    assert render(run.path.details(), "markdown")


@pytest.mark.parametrize("method", ["lasso", "elastic-net", "pls"])
def test_a_stop_reaches_the_kernel(method):
    job = Job()
    job.cancel()
    with pytest.raises(Stopped):
        design, plan = prepared(simulated(30, 5), method=method)
        design.summarise()
        METHODS[method](design, plan, job)


def test_the_views_of_a_lasso_path():
    frame = simulated(200, 8, shared=0, noise=0.3)
    path = path_of(frame, method="lasso")
    paths, freedom, entry = path.details()
    lines = {series.label: series for series in paths.blocks[0].series if series.label}
    assert list(lines)[:3] == ["x0", "x1", "x2"]
    assert lines["x1"].x == pytest.approx(np.log10([model.position for model in path.models]))
    assert lines["x1"].y == pytest.approx([m.estimates[2] * frame.x1.std(ddof=0) for m in path.models])
    assert freedom.blocks[0].series[0].y == [model.size for model in path.models]
    rows = records(entry.blocks[0])
    assert [row["column"] for row in rows[:3]] == ["x0", "x1", "x2"]
    assert rows[1]["enters"] == next(m.position for m in path.models if "x1" in m.labels)


@each_method
def test_charts_hold_only_finite_points(method):
    sections = path_of(simulated(20, 50), method=method).details()
    charts = [block for section in sections for block in section.blocks if isinstance(block, Chart)]
    assert charts
    assert all(np.isfinite([s.x, s.y]).all() for chart in charts for s in chart.series)


def test_a_choice_at_the_end_of_the_grid_is_pointed_out():
    frame = simulated(100, 3)
    for grid, noted in (([0.5, 1], True), ([0.5], False)):
        run = search(frame, method="lasso", lambdas=grid)
        assert bool(edge_notes(run.plan.search, run.models, run.chosen)) == noted
