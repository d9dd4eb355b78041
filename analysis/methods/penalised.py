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
from regsel.analysis.shrinkage.penalties import Fits, Grid, automatic_lambdas, fit_grid, null_penalty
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


def _grids(
    problem: Problem, given: Floats, mixes: tuple[float, ...], relaxations: tuple[float, ...]
) -> tuple[list[Grid], float]:
    """A grid for each mix, and the penalty of the null model if that had to be added to the last."""
    top = null_penalty(problem, mixes[-1])
    if not top and not len(given):
        return [Grid(np.array([math.inf]), 0.0)], math.inf
    count = GRID_SIZE if len(mixes) == 1 else SHORT_GRID_SIZE
    lambdas = [given if len(given) else automatic_lambdas(problem, mix, count) for mix in mixes]
    added = top > lambdas[-1][0]
    if added:
        lambdas[-1] = np.concatenate([[top], lambdas[-1]])
    grids = [Grid(values, mix, relaxations) for values, mix in zip(lambdas, mixes, strict=True)]
    return grids, top if added else math.nan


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
    grids, top = _grids(problem, given, mixes, relaxations)
    places = [(v, g.mix, kept) for g in grids for v in g.lambdas.tolist() for kept in g.relaxations]
    require_memory(
        40 * len(places) * len(problem.x), f"a path of {len(places):,} fits", "Give fewer penalties."
    )
    fits: list[Fits] = []
    for grid in grids:
        job.report(Update("Fitting the path", len(fits) / len(grids)))
        fits.append(fit_grid(problem, grid, job, with_df=True))

    df = np.concatenate([fit.df for fit in fits])
    failed = np.isnan(df)
    if failed.any() and len(given):
        raise RegselError(
            f"The fit at {_label(settings, *places[failed.argmax()]).detail} did not converge.",
            "Use a larger penalty, or drop predictors that nearly repeat others.",
        )
    penalties, _, kept = np.array(places).T
    repeats_null = (penalties == top) & (kept != grids[-1].relaxations[0])
    order = np.argsort(-penalties, kind="stable")
    order = order[~(failed | repeats_null)[order]]
    columns, values = Slopes.stacked([fit.slopes for fit in fits])
    slopes = Slopes(columns, values[order])
    models = problem.models(slopes, df[order], [_label(settings, *places[i]) for i in order.tolist()])

    single = len(given) == len(mixes) == len(relaxations) == 1
    finite = _falling(penalties[penalties < math.inf].tolist())
    return ModelPath(
        models,
        models[-1].detail if single else _summary(grids, int(failed.sum())),
        "lambda",
        final=len(models) - 1 if single else None,
        fold_settings=SearchSettings(settings.method, lambdas=finite, mix=mixes, relax=relaxations),
        fold_errors=partial(_fold_errors, grids, order),
        details=partial(penalty_sections, settings.method, models, slopes, problem.response_sd),
    )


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
    if math.isinf(grids[0].lambdas[-1]):
        return "nothing to shrink: no free predictor is correlated with the response"
    text = f"{len(grids[-1].lambdas)} penalties"
    if len(grids) > 1:
        text += f" for each of {len(grids)} mixes"
    if len(grids[0].relaxations) > 1:
        text += f" with {len(grids[0].relaxations)} relaxations"
    return text + (f"; {failed} fits did not converge and are left out" if failed else "")


def _fold_errors(grids: Sequence[Grid], order: Ints, fold: Fold, job: Job) -> Floats:
    problem = problem_of(fold.train)
    errors = [problem.held_out_errors(fit_grid(problem, grid, job).slopes, fold) for grid in grids]
    return np.concatenate(errors)[order]
