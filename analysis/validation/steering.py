"""The cross-validated error of a growing model with each of many candidates added, on fixed folds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from regsel.analysis.design.design import ROUNDING, Design
from regsel.analysis.design.folds import make_folds
from regsel.analysis.job import Job
from regsel.analysis.linalg.rank import RANK_TOLERANCE, append_column
from regsel.analysis.validation.sweep import enter, squared_tolerances, try_groups
from regsel.data.arrays import Floats, Ints, Mask

Repeat = tuple[Ints, Mask]  # each row's fold, and the held-out rows that are not scored

_FEW_CELLS = 10_000  # rows × folds, up to which reducing the rows costs more than it saves


class _FoldState(NamedTuple):
    """The leading arguments of the kernels in `sweep`."""

    state: Floats
    train: int
    own: Floats
    allowed: Floats


def _uses_rows(rows: int, width: int, folds: int) -> bool:
    return rows <= 2 * width or rows * folds <= _FEW_CELLS


def steering_cells(rows: int, width: int, folds: int, repeats: int) -> int:
    """How many numbers a `Steering` keeps."""
    length = rows if _uses_rows(rows, width, folds) else width + (min(width, rows // folds + 1))
    return folds * repeats * length * width


class Steering:
    """Starts from the intercept alone. `groups` are lists of terms of `design` that would enter together."""

    def __init__(
        self,
        design: Design,
        repeats: Sequence[Repeat],
        groups: Sequence[Sequence[int]],
        pooled: bool,
        job: Job,
    ) -> None:
        self._job, self._pooled, self._intercept = job, pooled, design.intercept
        self._flag = np.frombuffer(job.flag, np.uint8)
        self._columns_of = [range(term.start + 1, term.stop + 1) for term in design.terms]
        width = len(design.candidates.columns) + 2
        direct = _uses_rows(design.n, width, int(repeats[0][0].max()) + 1)
        rows = np.ascontiguousarray(design.rows.gathered().weighted.T) if direct else None
        self._folds, weights = [], []
        for state, train in _reduced(design, repeats, job) if rows is None else _gathered(rows, repeats):
            job.check()
            own = self._tolerances(state, train)
            self._folds.append(_FoldState(state, train, own, own.copy()))
            weights.append(state[0, train:] @ state[0, train:])
        self._weights = np.array(weights)

        # The rank rule on all rows has the last word on what is aliased.
        self._whole = np.ascontiguousarray(design.factor.T) if rows is None else rows
        length = self._whole.shape[1]
        self._whole_tolerance = np.sqrt(self._tolerances(self._whole, length))
        room = min(width, length) + 1
        self._qr = np.empty((room, length)), np.empty((room, room)), np.empty(room)
        self._regression = np.empty(room)
        self._outside = np.ones(width, np.bool_)
        self._outside[0] = False
        self.rank = 0
        if design.intercept:
            self.rank = int(self._adds_rank(0, 0))
            self._enter([0])

        members = [[j for term in group for j in self._columns_of[term]] for group in (*groups, ())]
        self._starts = np.cumsum([0, *map(len, members)])
        self._members = np.array([j for group in members for j in group], np.int64)
        longest = max(fold.state.shape[1] for fold in self._folds)
        self._scratch = np.empty((max(map(len, members)) + 1, longest))

    def ranks_added(self, terms: Sequence[int]) -> list[int]:
        """How many estimable columns each term would add, after those before it."""
        rank, added = self.rank, []
        for term in terms:
            before = rank
            for j in self._columns_of[term]:
                rank += bool(self._outside[j]) and self._adds_rank(j, rank)
            added.append(rank - before)
        return added

    def add(self, terms: Sequence[int]) -> list[int]:
        """Add terms to the model, and return those that are not wholly aliased."""
        added = self.ranks_added(terms)
        kept = [term for term, rank in zip(terms, added, strict=True) if rank]
        self.rank += sum(added)
        self._enter([j for term in kept for j in self._columns_of[term]])
        return kept

    def errors(self, groups: Ints) -> Floats:
        """The CV RMSE with each of these groups added."""
        squares = np.empty((len(self._folds), len(groups)))
        for (state, train, _, allowed), row in zip(self._folds, squares, strict=True):
            try_groups(
                state, train, allowed, self._starts, self._members, groups, self._scratch, row, self._flag
            )
        self._job.check()
        if self._pooled:
            return np.asarray(np.sqrt(squares.sum(axis=0) / self._weights.sum()))
        return np.asarray(np.sqrt(squares / self._weights[:, None]).mean(axis=0))

    def error(self) -> float:
        """The CV RMSE of the model as it is."""
        return float(self.errors(np.array([len(self._starts) - 2]))[0])

    def _tolerances(self, state: Floats, train: int) -> Floats:
        own = np.empty(len(state))
        squared_tolerances(state, train, self._intercept, RANK_TOLERANCE, ROUNDING, own)
        return own

    def _adds_rank(self, j: int, rank: int) -> bool:
        if rank == self._whole.shape[1]:
            return False
        return append_column(*self._qr, rank, self._whole[j], self._whole_tolerance[j], self._regression)

    def _enter(self, columns: list[int]) -> None:
        self._outside[columns] = False
        entering, others = np.array(columns, np.int64), np.flatnonzero(self._outside)
        for fold in self._folds:
            enter(*fold, entering, others, self._flag)
        self._job.check()


def _gathered(rows: Floats, repeats: Sequence[Repeat]) -> Iterator[tuple[Floats, int]]:
    """Each fold's training rows, then its scored rows, and the number of the former."""
    for assignment, unseen in repeats:
        for k in range(int(assignment.max()) + 1):
            held = assignment == k
            train, scored = np.flatnonzero(~held), np.flatnonzero(held & ~unseen)
            if len(scored):
                yield rows.take(np.concatenate([train, scored]), axis=1), len(train)


def _reduced(design: Design, repeats: Sequence[Repeat], job: Job) -> Iterator[tuple[Floats, int]]:
    """The same with factors in place of rows, so that their number costs the search nothing."""
    for assignment, unseen in repeats:
        for fold in make_folds(design, assignment, job, unseen):
            if fold.held.n:
                stacked = np.concatenate([fold.train.factor, fold.held.factor])
                yield np.ascontiguousarray(stacked.T), len(fold.train.factor)
