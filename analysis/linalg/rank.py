"""The rank rule, and least squares under it.

Columns are centred and scaled to unit length, and each has a tolerance t: `RANK_TOLERANCE` plus its own
rounding error. A column is aliased with others when its residual on them, with weights w, is no longer
than sqrt(t² + Σ (w_i t_i)²): when errors within the tolerances could explain the whole residual.
"""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import kernel
from regsel.data.arrays import Floats, Ints, Mask

RANK_TOLERANCE = 1e-11


class Reduced(NamedTuple):
    """A regression with the rows reduced away: all inner products are those of the centred, scaled data."""

    x: Floats  # (p, m), C order. Row j is column j, of length 1 (0 if constant), in m <= p + 1 coordinates
    y: Floats  # (m,), of length 1, so an RSS here is a share of the total sum of squares
    tolerance: Floats  # (p,)
    rss_floor: float  # an RSS at or below this is a perfect fit, and all such fits tie


@kernel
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


@kernel
def back_substitute(triangle: Floats, rank: int, coordinates: Floats, weights: Floats) -> None:
    """Solve R·weights = coordinates, where triangle[i] holds column i of R."""
    for i in range(rank):
        weights[i] = coordinates[i]
    for i in range(rank - 1, -1, -1):
        weight = weights[i] / triangle[i, i]
        weights[i] = weight
        for j in range(i):
            weights[j] -= weight * triangle[i, j]


@kernel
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
    back_substitute(triangle, rank, triangle[rank], weights)
    allowed = tolerance * tolerance
    for i in range(rank):
        allowed += (weights[i] * tolerances[i]) ** 2
    if residual <= allowed:
        return False
    length = np.sqrt(residual)
    for r in range(column.size):
        vector[r] /= length
    triangle[rank, rank] = length
    tolerances[rank] = tolerance
    return True


@kernel
def fit_subsets(
    x: Floats, y: Floats, tolerance: Floats, order: Ints, wanted: Mask, estimable: Mask, slopes: Floats,
    rss: Floats,
) -> None:  # fmt: skip
    """Fit the columns wanted[i] for each i, taking them in `order` and skipping the aliased.

    Fills row i of `estimable`, `slopes` (both zero on entry) and `rss`. Work on the leading columns that
    a subset shares with the one before is not repeated.
    """
    m = y.size
    room = min(order.size, m) + 1
    basis = np.empty((room, m))
    triangle = np.empty((room, room))
    tolerances = np.empty(room)
    weights = np.empty(room)
    coordinates = np.empty(room)
    residual = np.empty(m)
    kept = np.empty(room, np.int64)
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
                estimable[model, j] = append_column(
                    basis, triangle, tolerances, rank, x[j], tolerance[j], weights
                )
            if estimable[model, j]:
                kept[rank] = j
                rank += 1
        for r in range(m):
            residual[r] = y[r]
        rss[model] = project_out(basis, rank, residual, coordinates)
        back_substitute(triangle, rank, coordinates, weights)
        for i in range(rank):
            slopes[model, kept[i]] = weights[i]


def least_squares(reduced: Reduced, wanted: Mask) -> tuple[Mask, Floats, Floats]:
    """Estimable columns, slopes and RSS of each row of `wanted`. Of aliased columns, the first stay."""

    def fit(rows: Mask, order: Ints) -> tuple[Mask, Floats, Floats]:
        result = np.zeros(rows.shape, np.bool_), np.zeros(rows.shape), np.empty(len(rows))
        fit_subsets(reduced.x, reduced.y, reduced.tolerance, order, rows, *result)
        return result

    # Taking the most used columns first lets the models of a path share their work.
    estimable, slopes, rss = fit(wanted, np.argsort(-wanted.sum(axis=0), kind="stable"))
    aliased = (estimable != wanted).any(axis=1)
    if len(wanted) > 1 and aliased.any():
        estimable[aliased], slopes[aliased], rss[aliased] = fit(wanted[aliased], np.arange(wanted.shape[1]))
    rss[rss <= reduced.rss_floor] = 0.0
    return estimable, slopes, rss
