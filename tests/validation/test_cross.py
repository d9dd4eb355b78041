import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from model_helpers import design_of, noise

from regsel.analysis.design import folds as folds_module
from regsel.analysis.design.build import build_design
from regsel.analysis.design.folds import make_folds
from regsel.analysis.job import SERIAL, Job, Threads
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.model import fit_terms
from regsel.analysis.plan import Plan
from regsel.analysis.run import run_search, select_model
from regsel.analysis.scores import press
from regsel.analysis.settings import updated
from regsel.analysis.validation import cross
from regsel.analysis.validation.cross import CvErrors, Folds, within_one_se
from regsel.analysis.validation.schemes import assign_folds
from regsel.data import progress
from regsel.data.errors import RegselError, Stopped
from regsel.data.load import from_frame
from regsel.data.progress import Update


def searched(frame, formula="y ~ .", job=None, **settings):
    design = design_of(frame, formula, **settings)
    return run_search(design, design.plan, job or Job(executor=SERIAL))


def signal(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    return frame.assign(y=2 * frame.a - frame.b + rng.normal(size=rows))


def held_out_squares(x, y, assignment, weights=None):
    """For each fold, by plain least squares on its training rows."""
    root = np.ones(len(y)) if weights is None else np.sqrt(weights)
    x, y = np.column_stack([np.ones(len(y)), x]) * root[:, None], np.asarray(y) * root
    held = [assignment == k for k in range(assignment.max() + 1)]
    return np.array([np.sum((y[h] - x[h] @ np.linalg.lstsq(x[~h], y[~h])[0]) ** 2) for h in held])


def public(shared, name):
    frame = pd.read_csv(shared / "data" / f"{name}.csv").dropna()
    return frame.assign(fold=np.arange(len(frame)) % 10)


@pytest.mark.parametrize(("average", "key"), [("pooled", "pooled"), ("folds", "mean_of_folds")])
def test_hitters_and_auto_match_r(shared, reference, average, key):
    settings = {"fold_column": "fold", "cv_average": average}
    run = searched(public(shared, "Hitters"), "Salary ~ .", **settings)
    assert run.cv.rmse[1:] == pytest.approx([row[key] for row in reference("hitters")["best_cv_rmse"]], 1e-10)
    run = searched(public(shared, "Auto"), "mpg ~ poly(horsepower, 10)", **settings)
    wanted = [row["cv_rmse"][key] for row in reference("auto")["polynomial"]]
    assert run.cv.rmse[1:] == pytest.approx(wanted, 1e-10)


def test_leave_one_out_chooses_the_degree_that_r_does(shared, reference):
    run = searched(public(shared, "Auto"), "mpg ~ poly(horsepower, 10)", cv="loo", criterion="cv")
    wanted = [row["loocv_mse"] for row in reference("auto")["polynomial"]]
    assert run.cv.rmse[1:] ** 2 == pytest.approx(wanted, 1e-9)
    assert run.chosen.size == 7


@pytest.mark.parametrize(
    "settings",
    [{"cv": "7", "repeats": 3}, {"blocks": True}, {"holdout": 0.3, "repeats": 4}, {"groups": "g", "cv": "4"}],
)
def test_weighted_errors_match_refitting(settings):
    frame = signal().assign(w=np.linspace(0.2, 5, 80), g=np.arange(80) ** 2 // 400)
    run = searched(frame, "y ~ a + b + c", method="full", weights="w", **settings)
    design, plan = run.path.design, run.plan
    assignments = [assign_folds(design, plan.cv, plan.seed, r) for r in range(plan.cv.repeats)]
    squares = np.array(
        [held_out_squares(frame[list("abc")], frame.y, a, frame.w.to_numpy()) for a in assignments]
    )
    weights = np.array([frame.w[a >= 0].sum() for a in assignments])
    assert run.cv.squares[:, 1] == pytest.approx(squares.ravel())
    assert run.cv.by_repeat[:, 1] == pytest.approx(np.sqrt(squares.sum(axis=1) / weights))
    assert run.cv.rmse[1] == pytest.approx(np.sqrt(squares.sum() / weights.sum()))


def errors(squares, weights, repeat=None, pooled=True, **more):
    repeat = np.zeros(len(weights), int) if repeat is None else np.array(repeat)
    return CvErrors(np.array(squares, float), np.array(weights, float), repeat, pooled, 0, **more)


@pytest.mark.parametrize("pooled", [True, False])
def test_standard_errors_match_the_spread_over_samples(pooled):
    rng = np.random.default_rng(0)
    sizes = np.array([4, 6, 10, 20, 30, 40, 50, 60, 80, 100])
    common = rng.normal(size=(3000, 400, 1))
    rows = (common + [0.2, 0.6] * rng.normal(size=(3000, 400, 2))) ** 2
    samples = [errors(s, sizes, pooled=pooled) for s in np.add.reduceat(rows, sizes.cumsum() - sizes, axis=1)]
    for pairs in ([(cv.rmse, cv.se) for cv in samples], [cv.difference(0) for cv in samples]):
        values, claimed = np.array(pairs)[:, :, 1].T
        assert np.sqrt(np.mean(claimed**2)) == pytest.approx(values.std(), rel=0.06)


def test_repeats_do_not_shrink_the_standard_error():
    squares = [[9, 8], [14, 15], [11, 9]]
    once, twice = errors(squares, [10] * 3), errors(squares * 2, [10] * 6, [0, 0, 0, 1, 1, 1])
    assert twice.se == pytest.approx(once.se)
    assert once.se == pytest.approx(np.std(squares, axis=0, ddof=1) / 10 / np.sqrt(3) / (2 * once.rmse))
    assert twice.degrees_of_freedom == 2
    assert [part[0] for part in twice.difference(0)] == [0, 0]


def test_repeated_splits_use_the_corrected_variance():
    cv = searched(signal(), method="full", holdout=0.25, repeats=8, cv_average="folds").cv
    assert cv.se == pytest.approx(cv.by_repeat.std(axis=0, ddof=1) * np.sqrt(1 / 8 + 20 / 60))


def test_a_single_split_has_a_standard_error():
    frame = signal(2000)
    run = searched(frame, method="full", holdout=0.5)
    assignment = assign_folds(run.path.design, run.plan.cv, 1)
    assert run.cv.squares[:, 1].sum() == pytest.approx(
        held_out_squares(frame[list("abcd")], frame.y, assignment)[0]
    )
    assert run.cv.se[1] == pytest.approx(1 / np.sqrt(2 * 1000), rel=0.5)  # of normal errors with sd 1
    assert run.cv.by_repeat.shape == (1, 2)


def test_one_se_rule_takes_the_simplest():
    assert within_one_se(np.array([1.05, 1.0, 1.05, 1.2]), np.full(4, 0.1), [3, 2, 1, 0]) == 2


@pytest.mark.parametrize("lonely", ["a", "z"])  # the reference level, and another
def test_a_level_seen_once_is_scored_for_no_model(lonely):
    frame = signal(50).assign(f=[lonely] + ["m", "n"] * 24 + ["m"])
    frame.loc[0, "y"] = 1e3
    run = searched(frame, "y ~ a + f", cv="5", repeats=2)
    assert run.cv.unseen == 1
    assert "1 row has a level" in " ".join(run.cv.notes)
    assert run.cv.weights.sum() == pytest.approx(2 * 49)
    assignment = assign_folds(run.path.design, run.plan.cv, 1)
    held = assignment == assignment[0]
    x = np.column_stack([np.ones(50), frame.a, frame.f == "n"])
    residuals = frame.y - x @ np.linalg.lstsq(x[~held], frame.y[~held])[0]
    assert run.cv.squares[assignment[0], -1] == pytest.approx((residuals[held][1:] ** 2).sum())


def test_folds_that_score_no_row_are_refused():
    frame = signal().assign(site=np.repeat(list("pqrs"), 20), g=np.arange(80) // 20)
    with pytest.raises(RegselError, match=r"Every held-out row.*'site'"):
        searched(frame, groups="g")


def test_selection_from_noise_shows_no_predictive_power():
    run = searched(noise(50, 1000), method="forward", max_size=10, cv="5")
    assert run.scores["r2"][-1] > 0.85
    assert run.cv.rmse[-1] > run.cv.rmse[0]


@pytest.mark.parametrize("column", ["a", "y"])
@pytest.mark.parametrize(
    "settings", [{"method": "best"}, {"method": "lasso", "lambdas": 0.1}, {"method": "pls"}]
)
def test_an_extreme_held_out_value_leaves_the_fold_alone(column, settings):
    def fold_fit(frame):
        design = design_of(frame, "y ~ poly(a, 2) + b + c", **settings)
        train = next(make_folds(design, np.arange(80) % 5)).train
        return select_model(train, design.plan, Job(executor=SERIAL)).coefficients

    frame = signal()
    spoilt = frame.copy()
    spoilt.loc[5, column] = 1e15
    assert fold_fit(spoilt) == pytest.approx(fold_fit(frame), rel=1e-9)


def test_a_polynomial_predicts_a_point_alone_as_within_a_grid():
    frame = signal().assign(x=np.linspace(0, 6, 80))

    def predictions(points):
        design = design_of(frame, "y ~ poly(x, 4)", test=pd.DataFrame({"x": points, "y": 0.0}))
        return design.test.gathered().matrix[:, :-1] @ fit_terms(design).solution

    assert predictions([3.0])[0] == pytest.approx(predictions([1.0, 2.0, 3.0, 9.0])[2], rel=1e-13)


def test_rounding_error_does_not_rank_exact_fits():
    frame = signal()
    run = searched(frame.assign(y=frame.a + frame.b), criterion="cv")
    assert run.chosen.labels == ("a", "b")
    assert (run.cv.rmse[2:] == 0).all() and (run.cv.se[2:] == 0).all()


def test_ten_folds_read_the_rows_once():
    frame, reads = signal(3000), []
    dataset = from_frame(frame)

    def stream(names):
        for start in range(0, 3000, 500):
            reads.append(500)
            yield dataset.frame.iloc[start : start + 500]

    plan = updated(Plan(), {"response": "y", "cv": "10"})
    design = build_design(replace(dataset, stream=stream), plan)
    reads.clear()
    run = run_search(design, plan)
    assert sum(reads) == 3000
    assert run.cv.rmse == pytest.approx(searched(frame, cv="10").cv.rmse)


def test_leave_one_out_in_batches_equals_press(monkeypatch):
    monkeypatch.setattr(folds_module, "_AT_ONCE", 16)
    run = searched(signal(101).assign(w=np.linspace(1, 3, 101)), method="full", cv="loo", weights="w")
    assert run.cv.squares.sum(axis=0) == pytest.approx(press(run.models, Job()))


def test_leave_one_out_keeps_no_object_for_each_row():
    design = design_of(signal(50_000))
    design.summarise()
    tracemalloc.start()
    fold = next(make_folds(design, np.arange(50_000)))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (fold.train.n, fold.held.n) == (49_999, 1)
    assert kept < 50 * 50_000


def test_threads_and_second_calls_change_nothing():
    run = searched(signal(), cv="5", repeats=3)
    folds = Folds(run.path.design, run.plan, Job(executor=Threads(3)))
    assert all((folds.of_path(run.path).squares == run.cv.squares).all() for _ in range(2))


@pytest.mark.parametrize(("stop_at", "kept"), [(3, 0), (13, 2)])
def test_a_stop_keeps_complete_repeats(monkeypatch, stop_at, kept):
    monkeypatch.setattr(progress, "REPORT_INTERVAL", 0)
    run = searched(signal(), cv="5", repeats=4)
    job = Job(lambda update: f"fold {stop_at} of 20" in update.message and job.cancel(), SERIAL)
    folds = Folds(run.path.design, run.plan, job)
    if not kept:
        with pytest.raises(Stopped):
            folds.of_path(run.path)
        return
    cv = folds.of_path(run.path)
    assert (cv.by_repeat == run.cv.by_repeat[:kept]).all()
    assert "Stopped after 2" in cv.notes[-1]


def test_folds_that_ran_out_of_time_are_counted(monkeypatch):
    best = METHODS["best"]
    monkeypatch.setattr(cross, "METHODS", {"best": lambda d, p, j: replace(best(d, p, j), stopped=d.n == 53)})
    cv = searched(signal(), cv="3").cv
    assert cv.unproved == 2
    assert "time limit in 2 of the folds" in cv.notes[-1]


@pytest.mark.parametrize("criterion", ["cv", "cv-1se"])
@pytest.mark.parametrize("method", ["best", "forward", "lasso", "pcr"])
def test_the_lean_procedure_chooses_as_a_run_does(method, criterion):
    run = searched(signal(), method=method, criterion=criterion)
    lean = select_model(run.path.design, run.plan, Job())
    assert lean.coefficients == pytest.approx(run.chosen.coefficients)
    if criterion == "cv":
        assert run.chosen_index == np.argmin(run.cv.rmse)


def test_folds_and_resamples_choose_by_the_test_rows():
    frame = signal()
    test = signal(40, seed=1).assign(y=0.0)  # on which the intercept alone is best
    design = design_of(frame, test=test, criterion="test_rmse")
    parts = next(make_folds(design, np.arange(80) % 5)).train, design.resample(np.arange(80) // 2 * 2)
    assert [select_model(part, design.plan, Job()).size for part in parts] == [0, 0]
    with pytest.raises(RegselError, match="no test rows"):
        select_model(design_of(frame), design.plan, Job())


def test_the_start_of_the_folds_is_reported_however_recent_the_last_report():
    design, heard = design_of(noise(40, 3)), []
    job = Job(lambda update: heard.append(update.message))
    job.report(Update("Searching"))
    run_search(design, updated(design.plan, {"cv": "3"}), job)
    assert "Cross-validating: fold 1 of 3" in heard
