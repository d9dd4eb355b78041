"""The rank rule applied to all columns at once, in blocks, so that thousands of columns take a moment."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from regsel.data.arrays import Floats, Ints
from regsel.data.progress import Progress, Update

_BLOCK = 64


@dataclass(frozen=True, eq=False)
class Independent:
    """The columns that the rule keeps, and every column in coordinates whose first `rank` span those."""

    kept: Ints
    inverse: Floats  # of the kept columns' triangular factor
    coordinates: Floats  # (m, p)

    @property
    def rank(self) -> int:
        return len(self.kept)

    def regress(self, columns: Ints) -> tuple[Floats, Floats]:
        """For each of these columns, a row of weights on the kept ones, and the length of its residual."""
        inside, outside = np.split(self.coordinates[:, columns], [self.rank])
        return inside.T @ self.inverse.T, np.linalg.norm(outside, axis=0)


def independent_columns(columns: Floats, tolerance: Floats, progress: Progress) -> Independent:
    """Of aliased columns the first stay, as in `linalg.rank`. Only those with a tolerance are candidates.

    Column j of a factor's inverse is (-w, 1) divided by the residual's length, so the rule calls j aliased
    when that column times the tolerances has a length of 1 or more.
    """
    coordinates = np.array(columns, order="F")
    height, count = len(coordinates), len(tolerance)
    inverse = np.zeros((min(height, count),) * 2)
    triangular = not np.tril(columns, -2).any()  # then each block has few rows that are not zero
    kept: list[int] = []
    for start in range(0, count, _BLOCK):
        rank, stop = len(kept), min(start + _BLOCK, count)
        if rank == height:
            break
        progress.report(Update("Looking for dependencies", (start / count) ** 3))
        active = coordinates[rank : stop + 1 if triangular else height]
        weights = inverse[:rank, :rank] @ coordinates[:rank, start:stop]
        waiting = np.arange(start, stop)
        while len(trial := waiting[: len(active)]):
            progress.check()
            packed, reflectors = lapack.dgeqrf(active[:, trial])[:2]
            triangle = np.triu(packed[: len(trial)])
            np.fill_diagonal(triangle, np.where(triangle.diagonal(), triangle.diagonal(), 1e-100))
            with np.errstate(all="ignore"):  # only columns after the first aliased one can overflow
                corner = lapack.dtrtri(triangle)[0]
                added = np.vstack([-weights[:, trial - start] @ corner, corner])
                passes = np.linalg.norm(added * tolerance[[*kept, *trial], None], axis=0) < 1
            if passes.all():
                inverse[: len(added), rank : len(added)] = added
                rest = active[:, start:]
                rest[:] = lapack.dormqr("L", "T", packed, reflectors, rest, _BLOCK * rest.shape[1])[0]
                kept += trial.tolist()
                break
            waiting = np.delete(waiting, passes.argmin())
    return Independent(np.array(kept, np.int64), inverse[: len(kept), : len(kept)], coordinates)
