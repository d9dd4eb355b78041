"""The cross-validated error of a growing model with each of many candidates added, on fixed folds."""

from collections.abc import Sequence

import numpy as np

from regsel.analysis.design.design import ROUNDING
from regsel.analysis.design.terms import Parts
from regsel.analysis.job import Job
from regsel.analysis.linalg.rank import RANK_TOLERANCE, append_column
from regsel.analysis.validation.pool import Pool
from regsel.analysis.validation.sweep import enter, squared_tolerances, try_groups
from regsel.data.arrays import Floats, Ints


class Steering:
    """Starts from the intercept alone, and overwrites the pool. The products of a group enter together."""

    def __init__(
        self, pool: Pool, groups: Sequence[Sequence[Parts]], intercept: bool, pooled: bool, job: Job
    ) -> None:
        self._pool, self._intercept, self._pooled, self._job = pool, intercept, pooled, job
        self._flag = np.frombuffer(job.flag, np.uint8)
        _, width, length = pool.state.shape
        self._own = self._tolerances(pool.state, pool.train)
        self._allowed = self._own.copy()
        self._weights = (pool.state[:, 0] ** 2).sum(axis=1, where=np.arange(length) >= pool.train[:, None])
        members = [[j for parts in group for j in pool.columns[parts]] for group in (*groups, ())]
        self._starts = np.cumsum([0, *map(len, members)])
        self._members = np.array([j for group in members for j in group], np.int64)
        self._scratch = np.empty((max(map(len, members)) + 1, length))
        self._squares = np.empty(width)

        # The rank rule on all rows has the last word on what is aliased.
        length = pool.whole.shape[1]
        self._whole_tolerance = np.sqrt(self._tolerances(pool.whole[None], np.array([length]))[0])
        room = min(width, length) + 1
        self._qr = np.empty((room, length)), np.empty((room, room)), np.empty(room)
        self._outside = dict.fromkeys(range(1, width))
        self.rank = 0
        if intercept:
            self.rank = int(self._adds_rank(0, 0))
            self._enter([0])

    def ranks_added(self, products: Sequence[Parts]) -> list[int]:
        """How many estimable columns each product would add, after those before it."""
        rank, added = self.rank, []
        for parts in products:
            self._job.check()
            before = rank
            for j in self._pool.columns[parts]:
                rank += j in self._outside and self._adds_rank(j, rank)
            added.append(rank - before)
        return added

    def add(self, products: Sequence[Parts]) -> tuple[Parts, ...]:
        """Add products to the model, and return those that are not wholly aliased."""
        added = self.ranks_added(products)
        kept = tuple(parts for parts, rank in zip(products, added, strict=True) if rank)
        self.rank += sum(added)
        self._enter([j for parts in kept for j in self._pool.columns[parts]])
        return kept

    def errors(self, groups: Ints) -> Floats:
        """The CV RMSE with each of these groups added."""
        squares = np.empty((len(self._weights), len(groups)))
        try_groups(
            self._pool.state, self._pool.train, self._allowed, self._starts, self._members, groups,
            self._scratch, self._squares, squares, self._flag,
        )  # fmt: skip
        self._job.check()
        if self._pooled:
            return np.asarray(np.sqrt(squares.sum(axis=0) / self._weights.sum()))
        return np.asarray(np.sqrt(squares / self._weights[:, None]).sum(axis=0) / len(squares))

    def error(self) -> float:
        """The CV RMSE of the model as it is."""
        return float(self.errors(np.array([len(self._starts) - 2]))[0])

    def _tolerances(self, state: Floats, train: Ints) -> Floats:
        own = np.empty(state.shape[:2])
        for start in range(0, len(state), step := max(10_000_000 // state[0].size, 1)):
            self._job.check()
            part = slice(start, start + step)
            squared_tolerances(state[part], train[part], self._intercept, RANK_TOLERANCE, ROUNDING, own[part])
        return own

    def _adds_rank(self, j: int, rank: int) -> bool:
        column = self._pool.whole[j]
        return rank < len(column) and append_column(
            *self._qr, rank, column, self._whole_tolerance[j], self._squares
        )

    def _enter(self, columns: list[int]) -> None:
        for j in columns:
            self._outside.pop(j, None)
        pool, order = self._pool, np.array([*columns, *self._outside])
        enter(
            pool.state, pool.train, self._own, self._allowed, order, len(columns), self._squares, self._flag
        )
        self._job.check()
