"""Cross-validation of any method, with the search redone inside each fold."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.folds import NEVER_HELD, Fold, in_pieces, make_folds, unseen_rows
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.analysis.validation.errors import CvErrors, within_one_se
from regsel.analysis.validation.schemes import Scheme
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.errors import RegselError, Stopped
from regsel.data.progress import Update

__all__ = ["CvErrors", "Folds", "Outcome", "Split", "scored_assignment", "within_one_se"]

S = TypeVar("S")

Split = list[Fold]  # with the same training rows: one fold, or the pieces of a single train/test split
Outcome = tuple[list[Floats], bool]  # squared errors for each fold of a split; whether time ran out


class Folds:
    """The folds of a plan. Making them reduces the rows, which then need no other pass."""

    def __init__(self, design: Design, plan: Plan, job: Job) -> None:
        self.design, self.plan, self.job = design, plan, job
        self.scheme = Scheme(design, plan.cv)
        self.count = self.scheme.folds * self.scheme.repeats
        self._unseen = np.zeros(design.n, np.bool_)
        self._first: Iterator[Split] | None = self._splits(0)

    def errors(self, task: Callable[[S, Fold, Job], Floats], shared: S, message: str) -> CvErrors:
        """Run `task`, which gives each model's `Fold.squared_errors`, on every fold.

        A stop keeps the repeats that are complete, and raises `Stopped` if there are too few.
        """
        return self.collect(_on_each_fold, (task, shared), message)

    def of_path(self, path: ModelPath) -> CvErrors:
        """The errors of the path's models, each standing for the model in its place on a fold's own path."""
        plan = replace(self.plan, search=path.fold_settings or self.plan.search)
        return self.collect(_search_in_split, (plan, path), "Cross-validating")

    def _splits(self, repeat: int) -> Iterator[Split]:
        assignment, unseen = scored_assignment(self.scheme, self.plan.seed, repeat, self.job)
        self._unseen |= unseen
        folds = make_folds(self.design, assignment, self.job, unseen)
        if self.count > 1:
            return ([fold] for fold in folds if fold.held.n)
        pieces = self.scheme.pieces(np.where(unseen, NEVER_HELD, assignment))
        return iter([in_pieces(self.design, next(folds), pieces, self.job)])

    def collect(
        self,
        task: Callable[[S, Split, Job], Outcome],
        shared: S,
        message: str,
        watch: Callable[[CvErrors], None] | None = None,
    ) -> CvErrors:
        """As `errors`, for a task on whole splits. `watch` sees the errors so far after each."""
        job, share = self.job, self.plan.cv.holdout
        squares: list[Floats] = []
        weights: list[float] = []
        repeats: list[int] = []
        ends: list[int] = []  # the number of folds up to the end of each repeat
        unproved = 0

        def splits() -> Iterator[Split]:
            first, self._first = self._first, None
            for repeat in range(self.scheme.repeats):
                for split in first if first and not repeat else self._splits(repeat):
                    job.check()
                    weights.extend(fold.held.total_weight for fold in split)
                    repeats.extend([repeat] * len(split))
                    yield split
                ends.append(len(weights))

        def errors_of(kept: int, stopped: bool = False) -> CvErrors:
            return CvErrors(
                np.array(squares[:kept]),
                np.array(weights[:kept]),
                np.array(repeats[:kept]),
                pooled=self.plan.cv.cv_average == "pooled" or self.count == 1,
                unseen=int(np.count_nonzero(self._unseen)),
                scheme=self.scheme.description,
                overlap=share / (1 - share) if share and self.count > 1 else 0.0,
                unproved=unproved,
                stopped=stopped,
            )

        start = time.monotonic()
        job.announce(Update(f"{message}: fold 1 of {self.count:,}", 0.0))
        try:
            for done, (errors, timed_out) in enumerate(job.map(task, shared, splits()), 1):
                job.check()
                squares += errors
                unproved += timed_out
                if watch is not None:
                    watch(errors_of(len(squares)))
                if job.due:
                    left = (time.monotonic() - start) * (self.count - done) / done
                    job.report(Update(f"{message}: fold {done:,} of {self.count:,}", done / self.count, left))
        except Stopped:
            complete = max((end for end in ends if end <= len(squares)), default=0)
            if complete < 2:
                raise
            return errors_of(complete, stopped=True)
        return errors_of(len(squares))


def scored_assignment(scheme: Scheme, seed: int, repeat: int, job: Job) -> tuple[Ints, Mask]:
    """Each row's fold, and the held-out rows that cannot be scored. Refuses folds that score no row."""
    design = scheme.design
    assignment = scheme.assign(seed, repeat)
    unseen = unseen_rows(design, assignment, job)
    if (unseen | (assignment == NEVER_HELD)).all():
        factor = max(design.candidates.factors, key=lambda variable: len(variable.levels))
        raise RegselError(
            "Every held-out row has a level that its training rows lack, so none can be predicted.",
            f"Drop the factors whose levels follow the folds (such as '{factor.label}'), or use other folds.",
        )
    return assignment, unseen


def _on_each_fold(shared: tuple[Callable[[S, Fold, Job], Floats], S], split: Split, job: Job) -> Outcome:
    task, argument = shared
    return [task(argument, fold, job) for fold in split], False


def _search_in_split(shared: tuple[Plan, ModelPath], split: Split, job: Job) -> Outcome:
    plan, path = shared
    if path.fold_errors is not None:
        return [path.fold_errors(fold, job) for fold in split], False
    found = METHODS[plan.search.method](split[0].train, plan, job)
    job.check()
    models = path.counterparts(found)
    return [fold.squared_errors(models) for fold in split], found.stopped
