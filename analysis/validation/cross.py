"""Cross-validation of any method, with the search redone inside each fold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.folds import Fold, make_folds
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.analysis.validation.schemes import assign_folds
from regsel.data.arrays import Floats, Ints
from regsel.data.progress import Update

S = TypeVar("S")


@dataclass(frozen=True, eq=False)
class CvErrors:
    """Held-out errors of several models on shared folds. Rows are the folds of all repeats."""

    squares: Floats  # (folds, models): weighted sums of squared errors
    weights: Floats  # (folds,): of the rows scored
    repeat: Ints  # (folds,)
    pooled: bool
    unseen: int  # rows not scored, as their fold's training rows lack one of their levels

    def _rmse(self, folds: slice | np.ndarray) -> Floats:
        squares, weights = self.squares[folds], self.weights[folds]
        if self.pooled:
            return np.asarray(np.sqrt(squares.sum(axis=0) / weights.sum()))
        return np.asarray(np.sqrt(squares / weights[:, None]).mean(axis=0))

    @cached_property
    def rmse(self) -> Floats:
        return self._rmse(slice(None))

    @property
    def by_repeat(self) -> Floats:
        return np.array([self._rmse(self.repeat == r) for r in np.unique(self.repeat)])

    @cached_property
    def se(self) -> Floats:
        mse = self.squares / self.weights[:, None]
        folds = len(mse) / len(np.unique(self.repeat))
        if self.pooled:
            return np.asarray(mse.std(axis=0, ddof=1) / np.sqrt(folds) / (2 * self.rmse))
        return np.asarray(np.sqrt(mse).std(axis=0, ddof=1) / np.sqrt(folds))


class Folds:
    """The folds of a plan. Making them reduces the rows, which then need no other pass."""

    def __init__(self, design: Design, plan: Plan, job: Job) -> None:
        self.design, self.plan, self.job = design, plan, job
        assignment = assign_folds(design, plan.cv, plan.seed)
        self.count = (int(assignment.max()) + 1) * plan.cv.repeats
        self._first = make_folds(design, assignment, job)

    def errors(self, task: Callable[[S, Fold, Job], Floats], shared: S, message: str) -> CvErrors:
        """Run `task`, which gives each model's `Fold.squared_errors`, on every fold. Call it once."""
        facts: list[tuple[float, int, int]] = []

        def folds() -> Iterator[Fold]:
            for repeat in range(self.plan.cv.repeats):
                made = self._first
                if repeat:
                    made = make_folds(
                        self.design, assign_folds(self.design, self.plan.cv, self.plan.seed, repeat)
                    )
                for fold in made:
                    if fold.held.n:
                        facts.append((fold.held.total_weight, repeat, fold.unseen))
                        yield fold

        squares = []
        for done, result in enumerate(self.job.map(task, shared, folds()), 1):
            self.job.check()
            self.job.report(Update(f"{message}: fold {done} of {self.count}", done / self.count))
            squares.append(result)
        weights, repeats, unseen = map(np.array, zip(*facts, strict=True))
        return CvErrors(
            np.array(squares), weights, repeats, self.plan.cv.cv_average == "pooled", int(unseen.sum())
        )

    def of_path(self, path: ModelPath) -> CvErrors:
        plan = replace(self.plan, search=path.fold_settings or self.plan.search)
        return self.errors(_search_in_fold, (plan, path), "Cross-validating")


def _search_in_fold(shared: tuple[Plan, ModelPath], fold: Fold, job: Job) -> Floats:
    plan, path = shared
    if path.fold_errors is not None:
        return path.fold_errors(fold, job)
    return fold.squared_errors(path.counterparts(METHODS[plan.search.method](fold.train, plan, job)))


def within_one_se(rmse: Floats, se: Floats, complexity: Sequence[float]) -> int:
    """The simplest model whose error is within one standard error of the lowest."""
    best = int(np.nanargmin(rmse))
    close = np.flatnonzero(rmse <= rmse[best] + np.nan_to_num(se[best])).tolist()
    return int(min(close, key=lambda i: complexity[i]))
