"""Kernels that keep every candidate column as its residual on the model, in each fold.

state[f, j] is column j of [1, columns, response] in fold f: first its train[f] training coordinates, then the
held-out ones, then zeros. Regressions use the training part and are applied to all, so the rest of the
response's row is the fold's prediction error, and trying or adding a column costs one pass over each row.
`own` holds each column's squared rank tolerance, and `allowed` that plus what it inherits by regression.
"""

import numpy as np
from numpy.typing import NDArray

from regsel.analysis.linalg.compiled import inner_kernel, lean_kernel
from regsel.data.arrays import Floats, Ints


@inner_kernel
def _dot(a: Floats, b: Floats, count: int) -> float:
    total = 0.0
    for r in range(count):
        total += a[r] * b[r]
    return total


@inner_kernel
def _subtract(target: Floats, slope: float, column: Floats) -> None:
    for r in range(target.size):
        target[r] -= slope * column[r]


@inner_kernel
def _copy(source: Floats, target: Floats) -> None:
    for r in range(target.size):
        target[r] = source[r]


@lean_kernel
def lay_out(whole: Floats, runs: Ints, fold: Floats) -> None:
    """Fill a fold's state with the rows from runs[i, 0] to runs[i, 1] - 1 for each i, and then zeros."""
    for j in range(whole.shape[0]):
        at = 0
        for i in range(runs.shape[0]):
            stop = at + runs[i, 1] - runs[i, 0]
            _copy(whole[j, runs[i, 0] :], fold[j, at:stop])
            at = stop
        for r in range(at, fold.shape[1]):
            fold[j, r] = 0.0


@lean_kernel
def squared_tolerances(
    state: Floats, train: Ints, intercept: bool, relative: float, rounding: float, own: Floats
) -> None:
    """Fill `own` with (relative · centred length + rounding · length)², over the training part."""
    for f in range(state.shape[0]):
        constant, count = state[f, 0], train[f]
        weight = _dot(constant, constant, count)
        for j in range(state.shape[1]):
            column = state[f, j]
            mean = _dot(constant, column, count) / weight if intercept else 0.0
            centred = 0.0
            for r in range(count):
                deviation = column[r] - mean * constant[r]
                centred += deviation * deviation
            tolerance = relative * np.sqrt(centred) + rounding * np.sqrt(centred + mean * mean * weight)
            own[f, j] = tolerance * tolerance


@lean_kernel
def enter(
    state: Floats, train: Ints, own: Floats, allowed: Floats, columns: Ints, count: int, squares: Floats,
    flag: NDArray[np.uint8],
) -> None:  # fmt: skip
    """Add columns[:count] to the model, by taking each out of all the later `columns`.

    A column that is aliased in a fold's training rows gets no coefficient in that fold.
    """
    for f in range(state.shape[0]):
        for place in range(columns.size):
            if flag[0]:
                return
            j = columns[place]
            for i in range(place if place < count else count):
                pivot = columns[i]
                if squares[i] > allowed[f, pivot]:
                    slope = _dot(state[f, j], state[f, pivot], train[f]) / squares[i]
                    _subtract(state[f, j], slope, state[f, pivot])
                    allowed[f, j] += slope * slope * own[f, pivot]
            if place < count:
                squares[place] = _dot(state[f, j], state[f, j], train[f])
        for i in range(count):
            allowed[f, columns[i]] = np.inf  # it can add nothing more


@lean_kernel
def try_groups(
    state: Floats, train: Ints, allowed: Floats, starts: Ints, columns: Ints, groups: Ints, scratch: Floats,
    squares: Floats, errors: Floats, flag: NDArray[np.uint8],
) -> None:  # fmt: skip
    """Fill errors[f, i] with fold f's squared held-out error after adding group g = groups[i].

    That group is columns[starts[g]:starts[g + 1]]. `scratch` has one row more than the largest has columns.
    """
    for f in range(state.shape[0]):
        response, count = state[f, state.shape[1] - 1], train[f]
        held = scratch[scratch.shape[0] - 1, count:]
        for i in range(groups.size):
            _copy(response[count:], held)
            rank, stop = 0, starts[groups[i] + 1]
            for at in range(starts[groups[i]], stop):
                if flag[0]:
                    return
                column = state[f, columns[at]]
                if rank or at + 1 < stop:
                    _copy(column, scratch[rank])
                    column = scratch[rank]
                for k in range(rank):
                    _subtract(column, _dot(column, scratch[k], count) / squares[k], scratch[k])
                squares[rank] = _dot(column, column, count)
                if squares[rank] > allowed[f, columns[at]]:
                    _subtract(held, _dot(column, response, count) / squares[rank], column[count:])
                    rank += 1
            errors[f, i] = _dot(held, held, held.size)
