"""Centre and scale the columns of a factor, and judge how much of each is rounding error."""

import numpy as np

from regsel.analysis.linalg.compiled import kernel
from regsel.analysis.linalg.rank import RANK_TOLERANCE
from regsel.data.arrays import Floats, Ints


@kernel
def to_unit_length(
    columns: Floats, skip: int, shifted: Ints, lowers: Ints, amounts: Floats, rounding: float,
    norms: Floats, lengths: Floats, unit: Floats, tolerance: Floats,
) -> tuple[float, float]:  # fmt: skip
    """Fill the last four arrays, and return the smallest norm and the RSS of a perfect fit.

    `columns` is a transposed factor of [1, X, y], which skipping its first coordinate centres. Only `norms`
    has a place for the constant. Column shifted[i] lost amounts[i] times column lowers[i] to a shift.
    """
    count, m = unit.shape
    smallest = np.inf
    for j in range(count + 1):
        squares = 0.0
        for r in range(m):
            squares += columns[j, skip + r] ** 2
        norms[j] = np.sqrt(squares + skip * columns[j, 0] ** 2)
        smallest = min(smallest, norms[j])
        if j:
            lengths[j - 1], tolerance[j - 1] = np.sqrt(squares), norms[j]
    # The size of the numbers before they were shifted sets their rounding error.
    for i in range(shifted.size):
        tolerance[shifted[i] - 1] += amounts[i] * norms[lowers[i]]
    noise = worst = 0.0
    for j in range(count):
        worst = max(worst, noise)  # of the columns before, so the response is left out
        error = rounding * tolerance[j]
        varies = lengths[j] > error + 1e-13 * norms[j + 1]
        if not varies:
            lengths[j] = 1.0
        scale = 1 / lengths[j] if varies else 0.0
        for r in range(m):
            unit[j, r] = columns[j + 1, skip + r] * scale
        noise = error * scale
        tolerance[j] = RANK_TOLERANCE + noise
    return smallest, (RANK_TOLERANCE + noise + min(worst, 1e-7)) ** 2


@kernel
def from_unit_length(slopes: Floats, means: Floats, lengths: Floats, solutions: Floats) -> None:
    """Fill in coefficients, intercept first, for rows of slopes on the scaled columns. y comes last."""
    for i in range(len(slopes)):
        explained = 0.0
        for j in range(means.size - 1):
            solutions[i, j + 1] = slopes[i, j] * (lengths[-1] / lengths[j])
            explained += solutions[i, j + 1] * means[j]
        solutions[i, 0] = means[-1] - explained
