"""One outer fold of the race: every method tunes itself on the training rows, and is scored on the rest."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.folds import Fold
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.model import Model
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.analysis.run import choose_model, chooses_by_cv
from regsel.analysis.shrinkage.problem import problem_of
from regsel.analysis.validation.cross import CvErrors, Folds, Outcome, Split
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError


def run_heat(plans: Sequence[Plan], split: Split, job: Job) -> Outcome:
    """Each plan's squared errors on each fold of the split; NaN where it cannot be fitted to these rows."""
    models, timed_out = choose_models(split[0].train, plans, job)
    errors = [[np.nan if m is None else fold.squared_errors([m])[0] for m in models] for fold in split]
    return list(np.array(errors)), timed_out


def choose_models(design: Design, plans: Sequence[Plan], job: Job) -> tuple[list[Model | None], bool]:
    """What `select_model` gives for each plan, and whether a search ran out of time.

    The plans have the same folds. The shrinkage methods share those and each fold's standardised problem.
    """
    with _sharing(design):
        paths: dict[int, ModelPath] = {}
        for i, plan in enumerate(plans):
            with contextlib.suppress(RegselError):
                paths[i] = METHODS[plan.search.method](design, plan, job)
            job.check()
    cv: dict[int, CvErrors] = {}
    if together := {i: path for i, path in paths.items() if path.fold_errors is not None}:
        with contextlib.suppress(RegselError):
            errors = _tune_together(list(together.values()), Folds(design, plans[0], job))
            cv = dict(zip(together, errors, strict=True))
    models: list[Model | None] = [None] * len(plans)
    for i, path in paths.items():
        with contextlib.suppress(RegselError):
            if i not in cv and chooses_by_cv(plans[i].search):
                cv[i] = Folds(design, plans[i], job).of_path(path)
            models[i] = choose_model(path, plans[i], cv.get(i), job)
    return models, any(path.stopped for path in paths.values()) or any(e.unproved for e in cv.values())


def _sharing(design: Design) -> contextlib.AbstractContextManager[object]:
    """Hold the design's problem, so that each method finds it and its spectrum ready."""
    return contextlib.nullcontext(problem_of(design))


def _tune_together(paths: Sequence[ModelPath], folds: Folds) -> list[CvErrors]:
    errors = folds.errors(_errors_of_all, paths, "Tuning")
    edges = np.cumsum([len(path.models) for path in paths])[:-1]
    return [replace(errors, squares=squares) for squares in np.split(errors.squares, edges, axis=1)]


def _errors_of_all(paths: Sequence[ModelPath], fold: Fold, job: Job) -> Floats:
    with _sharing(fold.train):
        return np.concatenate([path.fold_errors(fold, job) for path in paths if path.fold_errors])
