"""A Cholesky factor that grows and shrinks with the active set. Only lower triangles are kept."""

import numpy as np
from numpy.typing import NDArray

from regsel.analysis.linalg.compiled import inner_kernel
from regsel.data.arrays import Floats

Flag = NDArray[np.uint8]

# A column in the span of the active ones gets this pivot. Its step then runs along the null direction until
# another column leaves, which is the exchange that the lasso needs.
_SMALLEST_PIVOT = 1e-15


@inner_kernel
def dot(a: Floats, i: int, v: Floats, count: int) -> float:
    total = 0.0
    for r in range(count):
        total += a[i, r] * v[r]
    return total


@inner_kernel
def row_dot(a: Floats, i: int, j: int, count: int) -> float:
    total = 0.0
    for r in range(count):
        total += a[i, r] * a[j, r]
    return total


@inner_kernel
def add_row(v: Floats, weight: float, a: Floats, i: int, count: int) -> None:
    for r in range(count):
        v[r] += weight * a[i, r]


@inner_kernel
def factor_rows(gram: Floats, l2: float, lower: Floats, start: int, stop: int, flag: Flag) -> None:
    """Rows start to stop - 1 of L, where L·L' = gram + l2·I. The diagonal is kept as its reciprocal."""
    for first in range(start, stop, 4):
        if flag[0]:
            return
        shared = 0
        if first + 4 <= stop:  # four rows at once load each earlier row only once
            shared = first
            for j in range(first):
                a = b = c = d = 0.0
                for r in range(j):
                    a += lower[first, r] * lower[j, r]
                    b += lower[first + 1, r] * lower[j, r]
                    c += lower[first + 2, r] * lower[j, r]
                    d += lower[first + 3, r] * lower[j, r]
                lower[first, j] = (gram[first, j] - a) * lower[j, j]
                lower[first + 1, j] = (gram[first + 1, j] - b) * lower[j, j]
                lower[first + 2, j] = (gram[first + 2, j] - c) * lower[j, j]
                lower[first + 3, j] = (gram[first + 3, j] - d) * lower[j, j]
        for i in range(first, min(first + 4, stop)):
            for j in range(shared, i):
                lower[i, j] = (gram[i, j] - row_dot(lower, i, j, j)) * lower[j, j]
            lower[i, i] = 1 / np.sqrt(max(gram[i, i] + l2 - row_dot(lower, i, i, i), _SMALLEST_PIVOT))


@inner_kernel
def solve(lower: Floats, size: int, v: Floats) -> None:
    """v ← (L·L')⁻¹·v."""
    for i in range(size):
        v[i] = (v[i] - dot(lower, i, v, i)) * lower[i, i]
    for i in range(size - 1, -1, -1):
        v[i] *= lower[i, i]
        add_row(v, -v[i], lower, i, i)


@inner_kernel
def inverse_trace(lower: Floats, size: int, v: Floats, flag: Flag) -> float:
    """tr (L·L')⁻¹, the sum of squares of L⁻¹, one row at a time."""
    total = 0.0
    for row in range(size):
        if flag[0]:
            break
        for i in range(row):
            v[i] = 0.0
        v[row] = 1.0
        for i in range(row, -1, -1):
            weight = v[i] * lower[i, i]
            total += weight * weight
            add_row(v, -weight, lower, i, i)
    return total


@inner_kernel
def delete(gram: Floats, lower: Floats, size: int, gone: int, cosines: Floats, sines: Floats) -> None:
    """Take one row and column out of the matrix, and restore its factor by Givens rotations."""
    for i in range(gone, size - 1):
        for j in range(gone):
            gram[i, j] = gram[i + 1, j]
            lower[i, j] = lower[i + 1, j]
        carried = lower[i + 1, gone]
        for j in range(gone, i):
            gram[i, j] = gram[i + 1, j + 1]
            entry = lower[i + 1, j + 1]
            lower[i, j] = cosines[j] * entry + sines[j] * carried
            carried = cosines[j] * carried - sines[j] * entry
        gram[i, i] = gram[i + 1, i + 1]
        diagonal = 1 / lower[i + 1, i + 1]
        lower[i, i] = 1 / np.sqrt(diagonal * diagonal + carried * carried)
        cosines[i], sines[i] = diagonal * lower[i, i], carried * lower[i, i]


@inner_kernel
def add_outer(gram: Floats, sign: float, x: Floats, j: int) -> None:
    for i in range(x.shape[1]):
        weight = sign * x[j, i]
        for r in range(i + 1):
            gram[i, r] += weight * x[j, r]
