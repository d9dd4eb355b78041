"""The rank rule, and least squares under it.

Columns are centred and scaled to unit length, and each has a tolerance t: `RANK_TOLERANCE` plus its own
rounding error. A column is aliased with others when its residual on them, with weights w, is no longer
than sqrt(t² + Σ (w_i t_i)²): when errors within the tolerances could explain the whole residual.
"""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import inline_kernel, kernel, lean_kernel
from regsel.analysis.linalg.factor import merge
from regsel.data.arrays import Floats, Ints, Mask

RANK_TOLERANCE = 1e-11
_ROTATE_FROM = 64  # models; for so many, one blocked QR of all their columns repays itself


class Reduced(NamedTuple):
    """A regression with the rows reduced away: all inner products are those of the centred, scaled data."""

    x: Floats  # (p, m), C order. Row j is column j, of length 1 (0 if constant), in m <= p + 1 coordinates
    y: Floats  # (m,), of length 1, so an RSS here is a share of the total sum of squares
    tolerance: Floats  # (p,)
    rss_floor: float  # an RSS at or below this is a perfect fit, and all such fits tie


@lean_kernel
def project_out(basis: Floats, rank: int, vector: Floats, coordinates: Floats) -> float:
    """Replace `vector` by its residual on basis[:rank], fill `coordinates`, and return the residual's SS."""
    m = vector.size
    for i in range(rank):
        coordinates[i] = 0.0
    for _ in range(2):  # the second pass restores orthogonality to rounding error
        for i in range(rank):
            dot = 0.0
            for r in range(m):
                dot += basis[i, r] * vector[r]
            for r in range(m):
                vector[r] -= dot * basis[i, r]
            coordinates[i] += dot
    total = 0.0
    for r in range(m):
        total += vector[r] * vector[r]
    return total


@lean_kernel
def back_substitute(triangle: Floats, rank: int, coordinates: Floats, weights: Floats) -> None:
    """Solve R·weights = coordinates, where triangle[i] holds column i of R."""
    for i in range(rank):
        weights[i] = coordinates[i]
    for i in range(rank - 1, -1, -1):
        weight = weights[i] / triangle[i, i]
        weights[i] = weight
        for j in range(i):
            weights[j] -= weight * triangle[i, j]


@inline_kernel
def _admit(
    basis: Floats, triangle: Floats, tolerances: Floats, rank: int, residual: float, tolerance: float,
    weights: Floats,
) -> bool:  # fmt: skip
    """The rank rule, for a column whose residual is in basis[rank] and its coordinates in triangle[rank]."""
    back_substitute(triangle, rank, triangle[rank], weights)
    allowed = tolerance * tolerance
    for i in range(rank):
        allowed += (weights[i] * tolerances[i]) ** 2
    if residual <= allowed:
        return False
    length = np.sqrt(residual)
    for r in range(basis.shape[1]):
        basis[rank, r] /= length
    triangle[rank, rank] = length
    tolerances[rank] = tolerance
    return True


@lean_kernel
def append_column(
    basis: Floats, triangle: Floats, tolerances: Floats, rank: int, column: Floats, tolerance: float,
    weights: Floats,
) -> bool:  # fmt: skip
    """Extend a QR factorisation of `rank` columns by one, unless that one is aliased with them.

    The arrays need room for rank + 1 rows. `weights` gets the column's regression on the others.
    """
    vector = basis[rank]
    for r in range(column.size):
        vector[r] = column[r]
    residual = project_out(basis, rank, vector, triangle[rank])
    return _admit(basis, triangle, tolerances, rank, residual, tolerance, weights)


@inline_kernel
def _residual(
    basis: Floats, axes: int, rank: int, column: Floats, vector: Floats, coordinates: Floats
) -> float:
    """`project_out` of a copy, where the first `axes` rows of the basis are ± the coordinate axes."""
    for r in range(column.size):
        vector[r] = column[r]
    for i in range(axes):
        coordinates[i], vector[i] = vector[i] * basis[i, i], 0.0
    return project_out(basis[axes:], rank - axes, vector, coordinates[axes:])


@inline_kernel
def _is_axis(vector: Floats, axis: int) -> bool:
    others = 0
    for r in range(vector.size):
        others += r != axis and vector[r] != 0
    return others == 0


@kernel
def fit_subsets(
    x: Floats, y: Floats, tolerance: Floats, rss_floor: float, order: Ints, wanted: Mask, estimable: Mask,
    slopes: Floats, rss: Floats,
) -> bool:  # fmt: skip
    """Fit the columns wanted[i] for each i, taking them in `order`, and return whether any was aliased.

    Fills row i of `estimable`, `slopes` (both zero on entry) and `rss`. Work on the leading columns that
    a subset shares with the one before is not repeated, and those that form a triangle take little.
    """
    m = y.size
    room = min(order.size, m) + 1
    basis = np.empty((room, m))
    triangle = np.empty((room, room))
    tolerances = np.empty(room)
    weights = np.empty(room)
    coordinates = np.empty(room)
    vector = np.empty(m)
    kept = np.empty(room, np.int64)
    axes, any_aliased = 0, False
    for model in range(wanted.shape[0]):
        rank = 0
        shared = model > 0
        for j in order:
            shared = shared and wanted[model, j] == wanted[model - 1, j]
            if not wanted[model, j]:
                continue
            if shared:
                estimable[model, j] = estimable[model - 1, j]
            elif rank < m:  # else the columns so far span everything
                axes = min(axes, rank)
                residual = _residual(basis, axes, rank, x[j], basis[rank], triangle[rank])
                if _admit(basis, triangle, tolerances, rank, residual, tolerance[j], weights):
                    estimable[model, j] = True
                    axes += axes == rank and _is_axis(basis[rank], rank)
            if estimable[model, j]:
                kept[rank] = j
                rank += 1
            else:
                any_aliased = True
        residual = _residual(basis, min(axes, rank), rank, y, vector, coordinates)
        rss[model] = 0.0 if residual <= rss_floor else residual
        back_substitute(triangle, rank, coordinates, weights)
        for i in range(rank):
            slopes[model, kept[i]] = weights[i]
    return any_aliased


def _rotated(reduced: Reduced, order: Ints) -> Reduced:
    """The same inner products, in coordinates in which these columns form a triangle. Others become zero."""
    triangle = merge(np.vstack([reduced.x[order], reduced.y]).T).T
    x = np.zeros((len(reduced.x), triangle.shape[1]))
    x[order] = triangle[:-1]
    return reduced._replace(x=x, y=triangle[-1].copy())


def _fit(reduced: Reduced, wanted: Mask, order: Ints) -> tuple[Mask, Floats, Floats, bool]:
    estimable, slopes, rss = np.zeros(wanted.shape, np.bool_), np.zeros(wanted.shape), np.empty(len(wanted))
    return estimable, slopes, rss, fit_subsets(*reduced, order, wanted, estimable, slopes, rss)


def least_squares(reduced: Reduced, wanted: Mask) -> tuple[Mask, Floats, Floats]:
    """Estimable columns, slopes and RSS of each row of `wanted`. Of aliased columns, the first stay."""
    if len(wanted) == 1:
        return _fit(reduced, wanted, np.arange(wanted.size))[:3]
    # Taking the most used columns first lets the models of a path share their work.
    uses = wanted.sum(axis=0)
    order, rotated = (-uses).argsort(kind="stable"), reduced
    if len(wanted) >= _ROTATE_FROM and 0 < (used := np.count_nonzero(uses)) <= min(
        len(wanted), reduced.y.size
    ):
        rotated = _rotated(reduced, order[:used])
    estimable, slopes, rss, any_aliased = _fit(rotated, wanted, order)
    if any_aliased:
        rows = (estimable != wanted).any(axis=1)
        estimable[rows], slopes[rows], rss[rows], _ = _fit(reduced, wanted[rows], np.arange(len(order)))
    return estimable, slopes, rss
