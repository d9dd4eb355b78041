"""Regression on components: PCR and PLS."""

from collections.abc import Callable
from functools import partial

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.folds import Fold
from regsel.analysis.job import Job
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan, SearchSettings
from regsel.analysis.shrinkage.latent import (
    Components,
    partial_least_squares,
    pls_degrees_of_freedom,
    principal_components,
)
from regsel.analysis.shrinkage.problem import Label, Problem, Slopes, problem_of
from regsel.analysis.shrinkage.views import component_sections
from regsel.data.arrays import Floats
from regsel.data.progress import Progress, Update

Extractor = Callable[[Problem, int, Progress], Components]


def pcr(design: Design, plan: Plan, job: Job) -> ModelPath:
    return _component_path(design, plan.search, job, principal_components)


def pls(design: Design, plan: Plan, job: Job) -> ModelPath:
    return _component_path(design, plan.search, job, partial_least_squares)


def _component_path(design: Design, settings: SearchSettings, job: Job, extract: Extractor) -> ModelPath:
    job.report(Update("Extracting components"))
    problem = problem_of(design)
    limit = max(design.largest_size - len(problem.forced), 0)
    components = extract(problem, limit if settings.max_size is None else min(limit, settings.max_size), job)
    count = len(components.scores)
    df = np.arange(count + 1.0)
    if extract is partial_least_squares and count:
        df[1:] = pls_degrees_of_freedom(problem, components.scores)
    labels = [
        Label(k, 0.0, SearchSettings(settings.method, max_size=k) if k else None, _counted(k))
        for k in range(count + 1)
    ]
    models = problem.models(_from_none(components), df, labels)
    return ModelPath(
        models,
        f"up to {_counted(count)}",
        "components",
        fold_settings=SearchSettings(settings.method, max_size=count),
        fold_errors=partial(_fold_errors, extract, count),
        details=partial(component_sections, problem, models, components.scores),
    )


def _counted(count: int) -> str:
    return "1 component" if count == 1 else f"{count} components"


def _from_none(components: Components) -> Slopes:
    return Slopes.dense(np.vstack([np.zeros(components.slopes.shape[1]), components.slopes]))


def _fold_errors(extract: Extractor, count: int, fold: Fold, job: Job) -> Floats:
    problem = problem_of(fold.train)
    errors = problem.held_out_errors(_from_none(extract(problem, count, job)), fold)
    # A fold with fewer components than the path goes on with all that it has.
    return errors[np.minimum(np.arange(count + 1), len(errors) - 1)]
