"""Ridge, the lasso, the elastic net and the relaxed lasso."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.folds import Fold
from regsel.analysis.job import Job
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan, SearchSettings
from regsel.analysis.shrinkage.penalties import Grid, automatic_lambdas, fit_grid, null_penalty
from regsel.analysis.shrinkage.problem import Label, Problem, Slopes, problem_of
from regsel.analysis.shrinkage.views import penalty_sections, variant_name
from regsel.data.arrays import Floats, Ints
from regsel.data.errors import RegselError
from regsel.data.limits import require_memory
from regsel.data.progress import Update

GRID_SIZE = 100
SHORT_GRID_SIZE = 50  # for each of several mixes
STANDARD_MIXES = (0.9, 0.5, 0.1)  # for a response with unit variance
RELAXATIONS = (1.0, 0.75, 0.5, 0.25, 0.0)
HALFWAY = (0.5,)  # the mix or relaxation of a single penalty, where nothing is tuned


def ridge(design: Design, plan: Plan, job: Job) -> ModelPath:
    return _penalised_path(problem_of(design), plan.search, job, (0.0,))


def lasso(design: Design, plan: Plan, job: Job) -> ModelPath:
    return _penalised_path(problem_of(design), plan.search, job, (1.0,))


def elastic_net(design: Design, plan: Plan, job: Job) -> ModelPath:
    problem, settings = problem_of(design), plan.search
    mixes = settings.mix or HALFWAY
    if not settings.mix and len(set(settings.lambdas)) != 1:
        # Σ|b| and Σb² scale differently with the response. These mixes give the same fits in any units.
        sd = problem.response_sd
        mixes = tuple(mix * sd / (mix * sd + 1 - mix) for mix in STANDARD_MIXES)
    return _penalised_path(problem, settings, job, _falling(mixes))


def relaxed_lasso(design: Design, plan: Plan, job: Job) -> ModelPath:
    settings = plan.search
    relaxations = settings.relax or (HALFWAY if len(set(settings.lambdas)) == 1 else RELAXATIONS)
    return _penalised_path(problem_of(design), settings, job, (1.0,), _falling(relaxations))


def _falling(values: Sequence[float]) -> tuple[float, ...]:
    return tuple(sorted(set(values), reverse=True))


def _penalised_path(
    problem: Problem,
    settings: SearchSettings,
    job: Job,
    mixes: tuple[float, ...],
    relaxations: tuple[float, ...] = (1.0,),
) -> ModelPath:
    given = np.array(_falling(settings.lambdas))
    if 0 in settings.lambdas and problem.design.full_fit[0].sum() > problem.design.largest_size:
        raise RegselError(
            f"With a penalty of 0, many different fits pass through all {problem.design.n} rows.",
            "Give a positive --lambda.",
        )
    count = GRID_SIZE if len(mixes) == 1 else SHORT_GRID_SIZE
    grids = [
        Grid(given if len(given) else automatic_lambdas(problem, mix, count), mix, relaxations)
        for mix in mixes
    ]
    fit_count = sum(len(grid.lambdas) for grid in grids) * len(relaxations)
    require_memory(40 * fit_count * len(problem.x), f"a path of {fit_count:,} fits", "Give fewer penalties.")

    # The path starts at the null model, unless the first of the given penalties yields that anyway.
    top = null_penalty(problem, mixes[-1])
    labels = [_label(settings, top, mixes[-1], relaxations[0])] if not len(given) or top > given[0] else []
    null_count = len(labels)
    parts, dfs = [_null_fits(null_count)], [np.zeros(null_count)]
    for done, grid in enumerate(grids):
        job.report(Update("Fitting the path", done / len(grids)))
        slopes, df = fit_grid(problem, grid, job, with_df=True)
        parts.append(slopes)
        dfs.append(df)
        labels += [_label(settings, v, grid.mix, kept) for v in grid.lambdas.tolist() for kept in relaxations]

    df = np.concatenate(dfs)
    failed = [labels[i] for i in np.flatnonzero(np.isnan(df))]
    if failed and len(given):
        raise RegselError(
            f"The fit at {failed[0].detail} did not converge.",
            "Use a larger penalty, or drop predictors that nearly repeat others.",
        )
    order = np.argsort([-label.position for label in labels], kind="stable")
    order = order[~np.isnan(df[order])]
    columns, values = Slopes.stacked(parts)
    slopes = Slopes(columns, values[order])
    models = problem.models(slopes, df[order], [labels[i] for i in order])

    single = len(given) == len(mixes) == len(relaxations) == 1
    return ModelPath(
        models,
        models[-1].detail if single else _summary(grids, len(failed)),
        "lambda",
        final=len(models) - 1 if single else None,
        fold_settings=SearchSettings(
            settings.method,
            lambdas=_falling([label.position for label in labels if label.recipe]),
            mix=mixes,
            relax=relaxations,
        ),
        fold_errors=partial(_fold_errors, grids, null_count, order),
        details=partial(penalty_sections, settings.method, models, slopes, problem.response_sd),
    )


def _null_fits(count: int) -> Slopes:
    return Slopes.dense(np.empty((count, 0)))


def _label(settings: SearchSettings, penalty: float, mix: float, relaxation: float) -> Label:
    method = settings.method
    if math.isinf(penalty):
        return Label(penalty, 0.0, None, "λ = ∞")
    detail = f"λ = {penalty:.4g}"
    if method == "elastic-net":
        recipe = SearchSettings(method, lambdas=(penalty,), mix=(mix,))
        return Label(penalty, mix, recipe, f"{detail}, {variant_name(method, mix)}")
    if method == "relaxed-lasso":
        recipe = SearchSettings(method, lambdas=(penalty,), relax=(relaxation,))
        return Label(penalty, relaxation, recipe, f"{detail}, {variant_name(method, relaxation)}")
    return Label(penalty, 0.0, SearchSettings(method, lambdas=(penalty,)), detail)


def _summary(grids: Sequence[Grid], failed: int) -> str:
    if not len(grids[0].lambdas):
        return "nothing to shrink: no free predictor is correlated with the response"
    text = f"{len(grids[0].lambdas)} penalties"
    if len(grids) > 1:
        text += f" for each of {len(grids)} mixes"
    if len(grids[0].relaxations) > 1:
        text += f" with {len(grids[0].relaxations)} relaxations"
    return text + (f"; {failed} fits did not converge and are left out" if failed else "")


def _fold_errors(grids: Sequence[Grid], null_count: int, order: Ints, fold: Fold, job: Job) -> Floats:
    problem = problem_of(fold.train)
    parts = [_null_fits(null_count), *(fit_grid(problem, grid, job).slopes for grid in grids)]
    return np.concatenate([problem.held_out_errors(part, fold) for part in parts])[order]
