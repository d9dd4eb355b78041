"""Run a plan's method on a design, validate the path, and choose a model."""

import contextlib
import math
from dataclasses import dataclass, replace

import numpy as np

from regsel.analysis.criteria import CRITERIA, RSS_CRITERIA, best_index, criterion_values, why_no_cp
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.model import Model, fit_terms
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import (
    COMPONENTS,
    PENALISED,
    SUBSET,
    CriterionName,
    CvSettings,
    Plan,
    SearchSettings,
)
from regsel.analysis.scores import PressNeed, Scores, score
from regsel.analysis.stopwatch import stopwatch
from regsel.analysis.validation.cross import CvErrors, Folds, within_one_se
from regsel.data.errors import RegselError, Stopped


@dataclass(frozen=True, eq=False)
class Run:
    """A finished or stopped search. It is stale once `plan.design_key` is no longer the current one."""

    plan: Plan
    path: ModelPath
    cv: CvErrors | None
    scores: Scores
    chosen_index: int
    chosen_by: str  # such as "BIC"
    seconds: float  # to the finished path, with its cross-validation

    @property
    def models(self) -> tuple[Model, ...]:
        return self.path.models

    @property
    def chosen(self) -> Model:
        return self.path.models[self.chosen_index]

    @property
    def title(self) -> str:
        return METHODS[self.plan.search.method].title

    def __repr__(self) -> str:
        return f"<{self.title}: {self.path.summary}. Chosen by {self.chosen_by}: {self.chosen!r}>"


def criterion_of(settings: SearchSettings) -> CriterionName:
    """The criterion that was asked for, or the method's default."""
    if settings.criterion is not None:
        return settings.criterion
    return "cv" if settings.method in (*PENALISED, *COMPONENTS) else "bic"


def is_wide(design: Design) -> bool:
    """Whether some subsets fit any response exactly."""
    return len(design.candidates.columns) >= design.n - design.intercept


def with_defaults(design: Design, plan: Plan) -> Plan:
    """The plan, with the defaults that depend on the design written out.

    On wide data every criterion of the RSS prefers the largest model, which only interpolates. So subset
    methods then add at most n / log n coefficients (Fan and Lv's bound), and choose by the extended BIC.
    """
    settings = plan.search
    if settings.method not in SUBSET or not is_wide(design):
        return plan
    if settings.criterion is None and settings.stop_rule is None:
        settings = replace(settings, criterion="ebic")
    if settings.max_size is None:
        forced = sum(design.terms[t].stop - design.terms[t].start for t in design.forced)
        largest = max(forced + int(design.n / math.log(design.n)), settings.min_size or 0)
        settings = replace(settings, max_size=largest)
    return replace(plan, search=settings)


def has_fixed_penalty(settings: SearchSettings) -> bool:
    variants = {"elastic-net": settings.mix, "relaxed-lasso": settings.relax}.get(settings.method, ())
    return settings.method in PENALISED and len(set(settings.lambdas)) == 1 and len(set(variants)) <= 1


def chooses_by_cv(settings: SearchSettings) -> bool:
    return criterion_of(settings) in ("cv", "cv-1se") and not has_fixed_penalty(settings)


def _require_criterion(design: Design, settings: SearchSettings) -> None:
    if settings.criterion == "test_rmse" and design.test is None:
        raise RegselError("There are no test rows to choose by.", "Set a test set, or use another criterion.")
    if settings.criterion == "press" and settings.method in (*PENALISED, *COMPONENTS):
        raise RegselError("PRESS is defined for least squares only.", "Choose by cv, with loo as the folds.")


def run_search(design: Design, plan: Plan, job: Job | None = None, earlier: Run | None = None) -> Run:
    """Search, or go on with an earlier run that was stopped. A stop keeps whatever path there is."""
    job, plan = job or Job(), with_defaults(design, plan)
    _require_criterion(design, plan.search)
    method = METHODS[plan.search.method].load()
    with stopwatch() as elapsed:
        folds = Folds(design, plan, job) if plan.cv != CvSettings() or chooses_by_cv(plan.search) else None
        design.summarise(job)
        if earlier is not None and earlier.path.resume is not None:
            path = earlier.path.resume(plan, job)
        else:
            path = method(design, plan, job)
        cv = None
        if folds is not None and not job.cancelled:
            with contextlib.suppress(Stopped):
                cv = folds.of_path(path)
    return finish_run(plan, path, cv, elapsed() + (earlier.seconds if earlier else 0.0), job)


def finish_run(
    plan: Plan, path: ModelPath, cv: CvErrors | None, seconds: float, job: Job | None = None
) -> Run:
    """Score a path and choose from it. After a stop, criteria that need more work are left out."""
    stopped = job is not None and job.cancelled
    try:
        scores = score(path.models, job, "never" if stopped else _press_need(plan))
    except Stopped:
        scores = score(path.models, with_press="never")
    if cv is not None:
        scores |= {"cv_rmse": cv.rmse, "cv_se": cv.se}
    return Run(plan, path, cv, scores, *_choose(path, plan.search, scores), seconds)


def _press_need(plan: Plan) -> PressNeed:
    return "always" if plan.search.criterion == "press" else "if quick"


def simplest_within_one_se(path: ModelPath, settings: SearchSettings, scores: Scores) -> int:
    complexity = [model.df for model in path.models]
    if path.axis in ("lambda", "components") and settings.method != "elastic-net":
        complexity = list(range(len(path.models)))  # the largest λ, though df can fall as λ does
    allowed = np.flatnonzero(_large_enough(path, settings))
    rmse, se = scores["cv_rmse"][allowed], scores["cv_se"][allowed]
    return int(allowed[within_one_se(rmse, se, [complexity[i] for i in allowed])])


def _large_enough(path: ModelPath, settings: SearchSettings) -> list[bool]:
    """The base model starts every path, even below the smallest size that was asked for."""
    smallest = min(settings.min_size or 0, path.models[-1].size) if settings.method == "best" else 0
    return [model.size >= smallest for model in path.models]


def _own_choice(path: ModelPath, settings: SearchSettings) -> int | None:
    """The model at which the method ends, unless it ends by another criterion than the one asked for."""
    criterion = settings.criterion
    rule = criterion if settings.method in ("best", "full") else settings.stop_rule
    if settings.method == "stepwise":
        rule = rule or criterion
    return path.final if criterion is None or (criterion == rule and criterion in RSS_CRITERIA) else None


def _choose(path: ModelPath, settings: SearchSettings, scores: Scores) -> tuple[int, str]:
    criterion = criterion_of(settings)
    if has_fixed_penalty(settings):
        return len(path.models) - 1, "the given penalty"
    if (own := _own_choice(path, settings)) is not None:
        return own, CRITERIA[criterion].label if settings.method == "best" else "the method's own rule"
    if criterion == "cv-1se" and "cv_rmse" in scores:
        return simplest_within_one_se(path, settings, scores), "CV, within one SE"
    name = "cv_rmse" if chooses_by_cv(settings) else criterion
    if name not in scores:  # stopped before it was computed
        name = "bic"
    values = scores[name]
    if settings.min_size:
        values = np.where(_large_enough(path, settings), values, np.nan)
    index = best_index(name, values)
    if index is None:
        label = CRITERIA[name].label
        cause = why_no_cp(path.design) if name == "cp" else f"{label} is undefined for so few rows."
        raise RegselError(cause, "Choose by another criterion.")
    return index, CRITERIA[name].label


def inner_plan(plan: Plan) -> Plan:
    """For tuning within a fold, one round of ten folds: repeats at both levels would square the work."""
    return replace(plan, cv=replace(plan.cv, cv=None, repeats=1, holdout=None))


def select_model(design: Design, plan: Plan, job: Job) -> Model:
    """The whole procedure, tuning included, and nothing more: for folds, resamples and simulations."""
    plan = with_defaults(design, plan)
    _require_criterion(design, plan.search)
    folds = Folds(design, plan, job) if chooses_by_cv(plan.search) else None
    path = METHODS[plan.search.method](design, plan, job)
    return choose_model(path, plan, None if folds is None else folds.of_path(path), job)


def choose_model(path: ModelPath, plan: Plan, cv: CvErrors | None, job: Job) -> Model:
    """Choose from a path, with no more scoring than that takes."""
    criterion = criterion_of(plan.search)
    scores: Scores = {}
    if cv is not None:
        scores = {"cv_rmse": cv.rmse, "cv_se": cv.se}
    elif (own := _own_choice(path, plan.search)) is not None and not has_fixed_penalty(plan.search):
        return path.models[own]
    elif criterion in RSS_CRITERIA:
        rss, df = [model.rss for model in path.models], [model.df for model in path.models]
        scores = {criterion: criterion_values(criterion, rss, df, path.design)}
    elif not has_fixed_penalty(plan.search):
        scores = score(path.models, job, _press_need(plan))
    return path.models[_choose(path, plan.search, scores)[0]]


def refit(model: Model, design: Design, job: Job | None = None) -> Model:
    """The same model (its terms, penalty or components) on other rows with the same candidates."""
    if model.recipe is None:
        return fit_terms(design, model.terms, model.selected)
    plan = replace(design.plan, search=model.recipe)
    return METHODS[model.recipe.method](design, plan, job or Job()).at(model.position, model.variant)
