"""Variance inflation, condition indices and correlations, of the columns as users see them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from regsel.analysis.collinearity.independent import Independent
from regsel.analysis.design.basis import SparseMap
from regsel.analysis.design.design import Design
from regsel.analysis.linalg.factor import merge
from regsel.data.arrays import Floats, Ints
from regsel.data.progress import Progress, Update

LARGEST_INDICES = 20  # how many are found where there are too many columns for all
_ALL_INDICES_UP_TO = 300
_STEP_PRODUCTS = 1e9  # multiplications between two looks at the stop flag
_MOST_PRODUCTS = 1e11


@dataclass(frozen=True, eq=False)
class ConditionIndex:
    index: float
    eigenvalue: float  # of the correlation matrix
    shares: dict[str, float]  # of each coefficient's variance that is due to this direction


def as_matrix(mapping: SparseMap) -> csr_array:
    return csr_array((mapping.values, (mapping.rows, mapping.columns)), shape=(mapping.size,) * 2)


class ShownColumns:
    """The columns in original units, in the coordinates of the design's factor."""

    def __init__(self, design: Design) -> None:
        self.design = design
        factor = (design.factor[:, :-1] @ as_matrix(design.basis.to_working))[:, 1:]
        self.means: Floats = factor[0] / design.factor[0, 0]
        self.values: Floats = factor[int(design.intercept) :]
        self.lengths: Floats = np.linalg.norm(self.values, axis=0)
        # Correlations are centred even where the model has no intercept.
        centred = np.column_stack([factor[1:], design.factor[1:, -1]])
        spreads = np.linalg.norm(centred, axis=0)
        varies = spreads > 1e-14 * np.abs(np.append(factor[0], design.factor[0, -1]))
        unit = centred / np.where(varies, spreads, np.inf)
        self.unit: Floats = unit[:, :-1]
        self.response: Floats = unit[:, -1]

    def covariance_root(self, independent: Independent) -> Floats:
        """L, with a row for each column, such that L·L' inverts the inner products of the unit columns."""
        working = independent.inverse / self.design.scaling.lengths[independent.kept, None]
        to_shown = as_matrix(self.design.basis.to_shown)[1:, 1:][:, independent.kept]
        return np.asarray(to_shown @ working * self.lengths[:, None])

    def inflation(self, root: Floats, term: int) -> float:
        """Fox and Monette's generalised VIF, det(R₁₁)·det((R⁻¹)₁₁), which for one column is its VIF."""
        own = slice(self.design.terms[term].start, self.design.terms[term].stop)
        if own.stop - own.start == 1:
            return max(float(root[own.start] @ root[own.start]), 1.0)
        diagonals = merge(self.values[:, own] / self.lengths[own]).diagonal() * merge(root[own].T).diagonal()
        with np.errstate(over="ignore"):
            return max(float(np.exp(2 * np.log(np.abs(diagonals)).sum())), 1.0)

    def r2_alone(self, term: int) -> float:
        columns = self.unit[:, self.design.terms[term].start : self.design.terms[term].stop]
        if columns.shape[1] == 1:
            return min(float(self.response @ columns[:, 0]) ** 2, 1.0)
        fitted = columns @ np.linalg.lstsq(columns, self.response, rcond=1e-10)[0]
        return min(float(fitted @ fitted), 1.0)

    def closest(self, progress: Progress) -> tuple[Ints, Floats] | None:
        """For each column, the one of another term that it is most correlated with, and the correlation."""
        height, count = self.unit.shape
        if len(self.design.terms) < 2 or height * count**2 > _MOST_PRODUCTS:
            return None
        owner = self.design.candidates.owner
        partners, values = np.empty(count, np.int64), np.empty(count)
        step = max(int(_STEP_PRODUCTS / (count * max(height, 500))), 1)
        for start in range(0, count, step):
            progress.check()
            progress.report(Update("Computing correlations", start / count))
            own = slice(start, start + step)
            products = self.unit[:, own].T @ self.unit
            partners[own] = np.where(owner[own, None] == owner, -1, np.abs(products)).argmax(axis=1)
            values[own] = products[np.arange(len(products)), partners[own]]
        return partners, values.clip(-1, 1)

    def correlations(self, columns: Sequence[int]) -> Floats:
        """Among these columns and, last, the response; NaN for a constant column."""
        unit = np.column_stack([self.unit[:, columns], self.response])
        unit[:, ~unit.any(axis=0)] = np.nan
        return np.asarray((unit.T @ unit).clip(-1, 1))

    def condition_indices(self, independent: Independent, progress: Progress) -> tuple[ConditionIndex, ...]:
        """Of the unaliased columns, largest first."""
        kept = independent.kept
        if not len(kept):
            return ()
        working = independent.coordinates[: len(kept), :-1] * self.design.scaling.lengths[:-1]
        triangle = working @ as_matrix(self.design.basis.to_working)[1:, 1:][:, kept] / self.lengths[kept]
        if len(kept) <= _ALL_INDICES_UP_TO:
            _, values, directions = np.linalg.svd(triangle)
            largest, values = values[0], np.maximum(values, 1e-17 * values[0])
            variances = ((directions / values[:, None]) ** 2).sum(axis=0)
        else:
            inverse = lapack.dtrtri(np.triu(triangle))[0]
            largest = _leading(triangle, 1, progress)[0][0]
            reciprocals, directions = _leading(inverse, LARGEST_INDICES, progress)
            values, variances = 1 / reciprocals, (inverse**2).sum(axis=1)
        names = [self.design.candidates.columns[j].name for j in kept]
        shares = ((directions / values[:, None]) ** 2 / variances).tolist()
        return tuple(
            ConditionIndex(
                float(largest / values[k]), float(values[k] ** 2), dict(zip(names, shares[k], strict=True))
            )
            for k in np.argsort(values, kind="stable")
        )


def _leading(matrix: Floats, count: int, progress: Progress) -> tuple[Floats, Floats]:
    """The largest singular values of a square matrix, and their left vectors as rows."""
    from scipy.sparse.linalg import LinearOperator, svds

    def times(vector: Floats) -> Floats:
        progress.check()
        return matrix @ vector

    operator = LinearOperator(matrix.shape, times, matrix.T.dot, dtype=np.float64)
    vectors, values, _ = svds(operator, count, tol=1e-2, rng=0)
    return values, vectors.T
