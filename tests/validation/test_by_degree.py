import itertools

import numpy as np
import pandas as pd
import pytest
from model_helpers import blocks, column, design_of, noise, text_of

from regsel.analysis.design import rows as rows_module
from regsel.analysis.job import SERIAL, Job
from regsel.analysis.methods import by_degree
from regsel.analysis.methods.by_degree import forward_by_degree
from regsel.analysis.run import run_search
from regsel.analysis.validation import pool
from regsel.analysis.validation.schemes import assign_folds
from regsel.data import progress
from regsel.data.errors import RegselError


def search(frame, formula="y ~ .", job=None, **settings):
    design = design_of(frame, formula, method="cv-forward", **settings)
    return forward_by_degree(design, design.plan, job or Job(executor=SERIAL))


def steps(path, key):
    return column(blocks(path.details(), "Steps")[0], key)


def curved(rows=150, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"a": rng.normal(1, 1, rows), "b": rng.normal(2, 1, rows), "f": rng.choice(list("pqr"), rows)}
    )
    mean = frame.a * frame.b + frame.a**2 * frame.b + 3 * frame.b * (frame.f == "q")
    return frame.assign(y=mean + rng.normal(size=rows), w=rng.uniform(0.5, 3, rows))


def brute_force(frame, assignments, pooled, with_sub_products):
    """The steps' errors, refitting every candidate in every fold. The powers are of a, b and f."""
    root = np.sqrt(frame.w.to_numpy())
    levels, y = pd.get_dummies(frame.f).to_numpy(float), frame.y.to_numpy() * root

    def columns(powers):
        numeric = (frame.a ** powers[0] * frame.b ** powers[1] * root).to_numpy()[:, None]
        return numeric * levels if powers[2] else numeric

    every = {powers: columns(powers) for powers in itertools.product(range(4), range(4), range(2))}
    held = [folds == k for folds in assignments for k in range(folds.max() + 1)]
    weights = np.array([frame.w[h].sum() for h in held])

    def error(model):
        x = np.hstack([every[powers] for powers in model])
        squares = np.array(
            [np.sum((y[h] - x[h] @ np.linalg.lstsq(x[~h], y[~h], 1e-11)[0]) ** 2) for h in held]
        )
        return np.sqrt(squares.sum() / weights.sum()) if pooled else np.sqrt(squares / weights).mean()

    def adding(powers):
        return {p for p in every if p == powers or (with_sub_products and np.less_equal(p, powers).all())}

    model = {powers for powers in every if sum(powers) <= 1}
    errors = [error(model)]
    for degree in range(2, 8):
        before = len(errors)
        while pool := [model | adding(p) for p in every if sum(p) == degree and p not in model]:
            best = min(pool, key=error)
            if error(best) > errors[-1] * (1 - 1e-9):
                break
            model = best
            errors.append(error(best))
        if len(errors) == before:
            break
    return errors


def test_auto_matches_r(shared, reference):
    frame = pd.read_csv(shared / "data" / "Auto.csv").dropna()
    path = search(
        frame.assign(fold=np.arange(len(frame)) % 10), "mpg ~ horsepower + weight + acceleration + year",
        fold_column="fold", cv_average="folds",
    )  # fmt: skip
    wanted = reference("auto")["cv_forward"]
    errors = [wanted["start_cv_rmse"], *(step["cv_rmse_mean_of_folds"] for step in wanted["steps"])]
    assert steps(path, "steering_cv_rmse")[1:] == pytest.approx(errors, rel=1e-10)
    assert steps(path, "added")[2:] == [
        ":".join(name if k == 1 else f"I({name}^{k})" for name, k in step["powers"].items() if k)
        for step in wanted["steps"]
    ]


@pytest.mark.parametrize("reduced", [False, True])
@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (0, {"cv": "5"}),
        (1, {"cv": "3", "repeats": 2, "cv_average": "folds"}),
        (2, {"holdout": 0.3, "repeats": 3}),
        (3, {"cv": "4", "sub_products": True}),
    ],
)
def test_steps_match_brute_force(monkeypatch, seed, settings, reduced):
    if reduced:
        monkeypatch.setattr(pool, "_FEW_CELLS", 0)
    frame = curved(seed=seed)
    path = search(frame, weights="w", **settings)
    plan = path.design.plan
    assignments = [assign_folds(path.design, plan.cv, 1, r) for r in range(plan.cv.repeats)]
    wanted = brute_force(frame, assignments, plan.cv.cv_average == "pooled", plan.search.sub_products)
    assert steps(path, "steering_cv_rmse")[1:] == pytest.approx(wanted, rel=1e-8)


def test_the_path_and_its_labels():
    frame = curved()
    path = search(frame, "y ~ a + b")
    assert (path.axis, path.final, path.models[0].size) == ("step", len(path.models) - 1, 0)
    assert [model.position for model in path.models] == list(range(len(path.models)))
    assert path.models[1].labels == ("a", "b")
    assert "optimistic" in text_of(path.details())
    final = path.models[-1]
    x = [frame.eval(name.replace("I(", "(").replace("^", "**").replace(":", "*")) for name in final.labels]
    wanted = np.linalg.lstsq(np.column_stack([np.ones(150), *x]), frame.y)[0]
    assert list(final.coefficients.values()) == pytest.approx(wanted)


def test_sub_products_enter_only_when_asked():
    frame = noise(200, "a b c y")
    frame["y"] = frame.a * frame.b * frame.c + frame.a**2 + 0.01 * frame.y
    plain, closed = (search(frame, sub_products=flag).models[-1].labels for flag in (False, True))
    assert "a:b:c" in plain and not {"a:b", "a:c", "b:c"} <= set(plain)
    assert {"a:b:c", "a:b", "a:c", "b:c"} <= set(closed)


def test_highest_power_forced_and_dropped_terms():
    frame = curved()
    assert not any("^" in label for label in search(frame, "y ~ a + b", max_power=1).models[-1].labels)
    path = search(frame, "y ~ a * b + poly(w, 2)", force="poly(w, 2)", drop="a:b")
    assert path.models[0].labels == ("w", "I(w^2)")
    assert "a:b" not in path.models[-1].labels


def test_without_an_intercept():
    frame = curved()
    path = search(frame, "y ~ 0 + a + b", cv="loo")
    x = frame[["a", "b"]].to_numpy()
    hat = x @ np.linalg.pinv(x)
    deleted = (frame.y - hat @ frame.y) / (1 - np.diag(hat))
    assert steps(path, "steering_cv_rmse")[1] == pytest.approx(np.sqrt(np.mean(deleted**2)))
    assert "Intercept" not in path.models[-1].coefficients


def test_aliased_candidates_are_skipped():
    frame = curved().assign(flag=np.arange(150) % 2.0)
    frame["total"] = frame.a + frame.b
    frame.loc[0, "f"] = "once"
    path = search(frame, "y ~ a + b + total + flag + f")
    assert "total" not in path.models[1].labels
    assert "I(flag^2)" not in path.models[-1].labels
    assert (np.diff([model.size for model in path.models]) > 0).all()


@pytest.mark.parametrize(("offset", "scale"), [(1e5, 1), (1.7e9, 1e5), (0, 1e-20), (0, 1e30)])
def test_offsets_and_units_change_no_step_of_degree_two(offset, scale):
    def second_degree(frame):
        path = search(frame, "y ~ a + b")
        assert (np.diff([model.size for model in path.models]) == [2] + [1] * (len(path.models) - 2)).all()
        rows = zip(steps(path, "added"), steps(path, "steering_cv_rmse"), steps(path, "degree"), strict=True)
        return {added: error for added, error, degree in rows if degree == 2}

    frame = curved()
    moved = frame.assign(a=frame.a * scale + offset, b=frame.b * scale + offset)
    assert second_degree(moved) == pytest.approx(second_degree(frame), rel=1e-5)


def test_an_extreme_row_is_cross_validated_correctly():
    frame = curved().assign(w=1.0)
    frame.loc[3, "a"] = 1e12
    path = search(frame, "y ~ a + b", cv="5")
    full = design_of(frame, "y ~ a + b", method="full", cv="5")
    assert steps(path, "steering_cv_rmse")[1] == pytest.approx(
        run_search(full, full.plan).cv.rmse[1], rel=1e-9
    )


def test_an_exact_fit_ends_the_search():
    frame = curved()
    path = search(frame.assign(y=frame.a * frame.b), "y ~ a + b + w")
    assert path.models[-1].labels == ("a", "b", "w", "a:b")
    assert "exact" in path.summary


def test_twenty_predictors_stop_at_the_stated_limit(monkeypatch):
    monkeypatch.setattr(by_degree, "MAX_CELLS", 1_000_000)
    frame = noise(300, 20)
    path = search(frame.assign(y=frame.y + 2 * frame.x3 * frame.x7))
    assert steps(path, "added")[2] == "x3:x7"
    assert "degree 3 was not tried" in path.summary


def test_few_rows():
    assert search(noise(14, "y a b c d"), cv="loo").models[-1].residual_df >= 2
    with pytest.raises(RegselError, match="main effects use up"):
        search(noise(8, "y a b c d e f g h i"))


def test_overflow_ends_the_search_and_too_many_predictors_are_refused():
    frame = curved()
    assert "degree 3 was not tried" in search(frame.assign(a=frame.a * 1e60), "y ~ a + b").summary
    with pytest.raises(RegselError, match="the limit is 50,000"):
        search(noise(50, 400))


def test_the_nested_error_is_honest_on_noise():
    design = design_of(noise(60, "y a b c d e", seed=1), method="cv-forward", cv="5")
    run = run_search(design, design.plan)
    assert run.chosen is run.models[-1]
    assert steps(run.path, "steering_cv_rmse")[-1] < run.cv.rmse[1] < run.cv.rmse[-1]


def test_rows_that_are_not_kept_give_the_same_path(monkeypatch):
    frame = curved(1500)
    wanted = search(frame, weights="w").models[-1].coefficients
    monkeypatch.setattr(rows_module, "_KEPT_CELLS", 0)
    assert search(frame, weights="w").models[-1].coefficients == pytest.approx(wanted, rel=1e-7)


def test_steps_are_shown_live_and_a_stop_keeps_them(monkeypatch):
    monkeypatch.setattr(progress, "REPORT_INTERVAL", 0)
    seen = []

    def listener(update):
        if update.partial is not None:
            seen.append(update.partial())
            if len(seen) == 3:
                job.cancel()

    job = Job(listener, SERIAL)
    path = search(curved(), job=job, weights="w")
    assert [len(partial.models) for partial in seen] == [2, 3, 4]
    assert path.stopped
    assert steps(path, "added") == steps(search(curved(), weights="w"), "added")[:4]
    assert path.final == 3
