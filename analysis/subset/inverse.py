"""A node's view from its largest model: the inverse Gram matrix H and the coefficients β of the free columns.

Dropping the set D from that model raises its RSS by β_D' (H_DD)⁻¹ β_D. Fixing a column deletes its row and
column from H, and dropping one is a pivot on it. Pivots cancel digits, so each column carries the scale of
its accumulated error, and H is rebuilt from the QR factor once too many are gone.
"""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import inner_kernel
from regsel.analysis.subset.factor import Factor, current_rss
from regsel.analysis.subset.lanes import (
    WIDTH,
    greater,
    if_less,
    largest,
    load,
    padded,
    positions,
    splat,
    store,
)
from regsel.analysis.subset.problem import EPSILON, aligned
from regsel.analysis.subset.terms import FREE, IN, Status, Terms
from regsel.data.arrays import Floats, Ints

MOST_LOSS = 1e8  # the largest accepted ratio of a diagonal's error scale to its value
_MEMORY = 64e6  # bytes of matrices for one worker

# Rows of `vectors`. The last three belong to the relaxation, which a child takes over from its parent.
BETA, DIAGONAL, ERROR, CAP, DUAL, SHARE = range(6)
_ROWS = 6

NODE = np.dtype(
    [
        ("low", "i8"),  # the window of sizes that may still improve
        ("high", "i8"),
        ("fixed", "i8"),  # the rank of the terms that are IN
        ("free", "i8"),  # the order of H, or NO_INVERSE
        ("tuned_at", "i8"),  # what `free` was when the caps were last fitted, or 0
        ("rss", "f8"),  # of the largest model
        ("loss", "f8"),
        ("noise", "f8"),  # bounds the error of the square root of an RSS
        ("price", "f8"),  # the relaxation's multiplier on the number of drops
        ("weight", "f8"),  # how many nodes it stands for in a census
    ]
)
NO_INVERSE = -1
Node = np.record


class Inverses(NamedTuple):
    """One slot for each level of the stack; the slots form a ring if there is no room for that many."""

    matrices: Floats
    vectors: Floats
    directions: Floats  # see `caps`
    columns: Ints
    square: Floats  # scratch


def make_inverses(order: int, levels: int) -> Inverses:
    width = padded(order + 1)
    slots = max(2, min(levels, int(_MEMORY / (8 * width * width))))
    return Inverses(
        aligned(slots, width, width),
        aligned(slots, _ROWS, width),
        aligned(slots, width, WIDTH),
        np.zeros((slots, width), np.int64),
        aligned(width, width),
    )


@inner_kernel
def build_inverse(factor: Factor, inverses: Inverses, slot: int, node: Node) -> None:
    """H = R⁻¹ R⁻ᵀ and β = R⁻¹ Q'y, for the columns of the factor that follow the fixed ones."""
    h, vectors, w = inverses.matrices[slot], inverses.vectors[slot], inverses.square
    k = node.fixed
    f = factor.state[0].rank - k
    for row in range(_ROWS):
        for c in range(0, f + 1, WIDTH):
            store(vectors, (row, c), 0.0)
    for j in range(f):  # row j of w is column j of R⁻¹
        for c in range(0, f, WIDTH):
            store(w, (j, c), if_less(positions(c), j, 0.0, if_less(j, positions(c), 0.0, 1.0)))
        for i in range(j):
            r = factor.triangle[k + j, k + i]
            for c in range(0, i + 1, WIDTH):
                store(w, (j, c), load(w, (j, c)) - r * load(w, (i, c)))
        for c in range(0, j + 1, WIDTH):
            column = load(w, (j, c)) / factor.triangle[k + j, k + j]
            store(w, (j, c), column)
            store(vectors, (BETA, c), load(vectors, (BETA, c)) + factor.effects[k + j] * column)
    for i in range(f):
        for c in range(0, f, WIDTH):
            store(h, (i, c), 0.0)
        for j in range(i, f):
            for c in range(0, j + 1, WIDTH):
                store(h, (i, c), load(h, (i, c)) + w[j, i] * load(w, (j, c)))
    spread = 0.0
    for j in range(f):
        inverses.columns[slot, j] = factor.columns[k + j]
        vectors[DIAGONAL, j] = vectors[ERROR, j] = h[j, j]
        spread += vectors[BETA, j] ** 2
    node.free, node.tuned_at, node.rss, node.loss = f, 0, current_rss(factor), 1.0
    node.noise = 16 * EPSILON * (1 + np.sqrt(spread))
    factor.state[0].work += 200 + f * f * (2 + 0.05 * f)


@inner_kernel
def move_last(inverses: Inverses, slot: int, j: int, f: int) -> None:
    """Exchange free column j with the last."""
    h, vectors, last = inverses.matrices[slot], inverses.vectors[slot], f - 1
    for c in range(0, f, WIDTH):
        row = load(h, (j, c))
        store(h, (j, c), load(h, (last, c)))
        store(h, (last, c), row)
    for i in range(f):
        h[i, j], h[i, last] = h[i, last], h[i, j]
    for i in range(_ROWS):
        vectors[i, j], vectors[i, last] = vectors[i, last], vectors[i, j]
    columns = inverses.columns[slot]
    columns[j], columns[last] = columns[last], columns[j]
    store(inverses.directions, (slot, j, 0), load(inverses.directions, (slot, last, 0)))


@inner_kernel
def eliminate(source: Floats, target: Floats, last: int) -> None:
    """The Schur complement of a symmetric matrix on its row `last`. The target may be the source."""
    reciprocal = 1 / source[last, last]
    for c in range(0, last, WIDTH):
        scaled = if_less(positions(c), last, load(source, (last, c)) * reciprocal, 0.0)
        for i in range(last):
            store(target, (i, c), load(source, (i, c)) - source[last, i] * scaled)


@inner_kernel
def drop_last(inverses: Inverses, source: int, target: int, node: Node) -> None:
    """Drop the node's last free column, from slot `source` into slot `target`."""
    last = node.free - 1
    h, old, new = inverses.matrices[source], inverses.vectors[source], inverses.vectors[target]
    pivot, beta, error = h[last, last], old[BETA, last], old[ERROR, last]
    loss = splat(node.loss)
    for c in range(0, last, WIDTH):
        row = if_less(positions(c), last, load(h, (last, c)), 0.0)
        multiple = row * (1 / pivot)
        diagonal = load(old, (DIAGONAL, c)) - multiple * row
        errors = load(old, (ERROR, c)) + multiple * multiple * error
        store(new, (BETA, c), load(old, (BETA, c)) - multiple * beta)
        store(new, (DIAGONAL, c), diagonal)
        store(new, (ERROR, c), errors)
        for i in range(CAP, _ROWS):
            store(new, (i, c), load(old, (i, c)))
        loss = greater(loss, if_less(positions(c), last, errors / greater(diagonal, 1e-30), 0.0))
    node.rss += beta * beta / pivot
    node.loss = largest(loss)
    if node.loss > MOST_LOSS:
        node.free = NO_INVERSE
        return
    node.free = last
    eliminate(h, inverses.matrices[target], last)
    if source != target:
        for i in range(last):
            inverses.columns[target, i] = inverses.columns[source, i]
            store(inverses.directions, (target, i, 0), load(inverses.directions, (source, i, 0)))


@inner_kernel
def remove_decided(terms: Terms, inverses: Inverses, slot: int, node: Node, status: Status) -> None:
    """Take out of H the columns whose terms are no longer FREE."""
    for j in range(node.free - 1, -1, -1):
        state = status[terms.owner[inverses.columns[slot, j]]]
        if state != FREE and node.free != NO_INVERSE:
            move_last(inverses, slot, j, node.free)
            if state == IN:
                node.fixed, node.free = node.fixed + 1, node.free - 1
            else:
                drop_last(inverses, slot, slot, node)


@inner_kernel
def safe_bound(node: Node, cost: float) -> float:
    """The node's RSS plus a cost, less all that rounding may have added."""
    rss = node.rss + cost
    return float(rss * (1 - 256 * EPSILON * node.loss) - 2 * node.noise * np.sqrt(rss))
