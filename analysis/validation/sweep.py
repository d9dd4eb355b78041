"""Kernels that keep every candidate column as its residual on the model, within one fold.

Row j of `state` is column j of [1, columns, response]: first its `train` training coordinates, then the
held-out ones. Regressions use the training part and are applied to both, so the held-out part of the
response's row is the fold's prediction error, and trying or adding a column costs one pass over each row.
`own` holds each column's squared rank tolerance, and `allowed` that plus what it inherits by regression.
"""

import numpy as np
from numpy.typing import NDArray

from regsel.analysis.linalg.compiled import kernel
from regsel.data.arrays import Floats, Ints


@kernel
def _dot(a: Floats, b: Floats, count: int) -> float:
    total = 0.0
    for r in range(count):
        total += a[r] * b[r]
    return total


@kernel
def _subtract(target: Floats, slope: float, column: Floats) -> None:
    for r in range(target.size):
        target[r] -= slope * column[r]


@kernel
def squared_tolerances(
    state: Floats, train: int, intercept: bool, relative: float, rounding: float, own: Floats
) -> None:
    """Fill `own` with (relative · centred length + rounding · length)², over the training part."""
    weight = _dot(state[0], state[0], train)
    for j in range(state.shape[0]):
        mean = _dot(state[0], state[j], train) / weight if intercept else 0.0
        centred = 0.0
        for r in range(train):
            centred += (state[j, r] - mean * state[0, r]) ** 2
        own[j] = (relative * np.sqrt(centred) + rounding * np.sqrt(_dot(state[j], state[j], train))) ** 2


@kernel
def enter(
    state: Floats, train: int, own: Floats, allowed: Floats, columns: Ints, others: Ints,
    flag: NDArray[np.uint8],
) -> None:  # fmt: skip
    """Add `columns` to the model: take them out of `others`, and then leave them zero.

    A column that is aliased in the training rows gets no coefficient in this fold.
    """
    count = columns.size
    squares = np.empty(count)
    for place in range(count + others.size):
        if flag[0]:
            return
        j = columns[place] if place < count else others[place - count]
        for i in range(min(place, count)):
            pivot = columns[i]
            if squares[i] > allowed[pivot]:
                slope = _dot(state[j], state[pivot], train) / squares[i]
                _subtract(state[j], slope, state[pivot])
                allowed[j] += slope * slope * own[pivot]
        if place < count:
            squares[place] = _dot(state[j], state[j], train)
    for j in columns:
        for r in range(state.shape[1]):
            state[j, r] = 0.0


@kernel
def try_groups(
    state: Floats, train: int, allowed: Floats, starts: Ints, columns: Ints, groups: Ints, scratch: Floats,
    errors: Floats, flag: NDArray[np.uint8],
) -> None:  # fmt: skip
    """Fill errors[i] with the squared held-out error after adding group g = groups[i].

    That group is columns[starts[g]:starts[g + 1]]. `scratch` has a row for each column of the largest.
    """
    length = state.shape[1]
    response = state[state.shape[0] - 1]
    held = np.empty(length - train)
    squares = np.empty(scratch.shape[0])
    for i in range(groups.size):
        for r in range(held.size):
            held[r] = response[train + r]
        rank = 0
        for at in range(starts[groups[i]], starts[groups[i] + 1]):
            if flag[0]:
                return
            column = state[columns[at]]
            if rank or at + 1 < starts[groups[i] + 1]:
                for r in range(length):
                    scratch[rank, r] = column[r]
                column = scratch[rank]
            for k in range(rank):
                _subtract(column, _dot(column, scratch[k], train) / squares[k], scratch[k])
            squares[rank] = _dot(column, column, train)
            if squares[rank] > allowed[columns[at]]:
                _subtract(held, _dot(column, response, train) / squares[rank], column[train:])
                rank += 1
        errors[i] = _dot(held, held, held.size)
