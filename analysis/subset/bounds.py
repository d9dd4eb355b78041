"""Lower bounds on the RSS of a node's models of each size. docs/exact-search.md proves them.

A model of size `fixed + free − m` drops m free columns, and so costs at least

- the m-th smallest single cost β_j² / H_jj, and
- for any v, the sum of the m smallest (β + Pv)_j² / d_j, less v'Pv, where P = diag(d) − H.

The best v gives the perspective relaxation. A few steps towards it are enough, as any v is valid.
"""

import numpy as np

from regsel.analysis.linalg.compiled import inline_kernel, inner_kernel
from regsel.analysis.subset.inverse import BETA, CAP, DIAGONAL, DUAL, SHARE, Node, safe_bound
from regsel.analysis.subset.lanes import (
    WIDTH,
    greater,
    if_less,
    largest,
    lesser,
    load,
    magnitude,
    positions,
    root,
    splat,
    store,
    total,
)  # fmt: skip
from regsel.analysis.subset.problem import EPSILON
from regsel.data.arrays import Floats

# Rows of the scratch array.
COST, RELAXED, _VALUES, _RANKS, _SORTED, _REACH, _SLOPE, _OWN, _INVERSE, SPARE = range(10)
SCRATCH_ROWS = SPARE + 2

_NEWTON_STEPS, _SHARE_TOLERANCE = 4, 0.1
_DAMPING = 0.8  # full steps overshoot, since the price moves between sweeps


@inline_kernel
def narrow(node: Node, bound: Floats, limit: Floats) -> bool:
    """Close the window on the sizes that cannot improve, and return whether any are left."""
    while node.low <= node.high and bound[node.high] >= limit[node.high]:
        node.high -= 1
    while node.low <= node.high and bound[node.low] >= limit[node.low]:
        node.low += 1
    return bool(node.low <= node.high)


@inner_kernel
def raise_bound(bound: Floats, size: int, value: float) -> None:
    if value > bound[size]:
        bound[size] = value


@inner_kernel
def _sort(scratch: Floats, row: int, f: int) -> None:
    """Sort by counting smaller values, which takes no branches. Equal values leave zeros after them."""
    for c in range(0, f, WIDTH):
        values, even, odd = load(scratch, (row, c)), splat(0.0), splat(0.0)
        for i in range(0, f, 2):
            even = if_less(scratch[row, i], values, even + 1.0, even)
            odd = if_less(scratch[row, i + 1], values, odd + 1.0, odd)
        store(scratch, (_RANKS, c), even + odd)
        store(scratch, (_SORTED, c), 0.0)
    for i in range(f):
        scratch[_SORTED, np.uint64(scratch[_RANKS, i])] = scratch[row, i]


@inner_kernel
def find_costs(vectors: Floats, f: int, scratch: Floats) -> None:
    for c in range(0, f, WIDTH):
        beta = load(vectors, (BETA, c))
        store(
            scratch, (COST, c), if_less(positions(c), f, beta * beta / load(vectors, (DIAGONAL, c)), np.inf)
        )


@inner_kernel
def bound_by_costs(node: Node, scratch: Floats, bound: Floats) -> None:
    _sort(scratch, COST, node.free)
    full, cost = node.fixed + node.free, 0.0
    for size in range(full, node.low - 1, -1):
        if size < full:
            cost = max(cost, scratch[_SORTED, full - size - 1])
        if size <= node.high:
            raise_bound(bound, size, safe_bound(node, cost))


@inner_kernel
def start_relaxation(h: Floats, vectors: Floats, f: int, scratch: Floats) -> None:
    """Find the relaxed coefficients b = β − Hv, and what the steps need of the caps."""
    for c in range(0, f, WIDTH):
        store(vectors, (DUAL, c), if_less(positions(c), f, load(vectors, (DUAL, c)), 0.0))
    for c in range(0, f, WIDTH):
        even, odd = load(vectors, (BETA, c)), splat(0.0)
        for i in range(1, f, 2):
            even -= vectors[DUAL, i - 1] * load(h, (i - 1, c))
            odd -= vectors[DUAL, i] * load(h, (i, c))
        if f % 2:
            even -= vectors[DUAL, f - 1] * load(h, (f - 1, c))
        store(scratch, (RELAXED, c), even + odd)
        cap, diagonal = load(vectors, (CAP, c)), load(vectors, (DIAGONAL, c))
        store(scratch, (_REACH, c), root(cap))
        store(scratch, (_SLOPE, c), 1.0 / (cap - diagonal))
        store(scratch, (_INVERSE, c), 1.0 / diagonal)


@inner_kernel
def bound_by_relaxation(vectors: Floats, node: Node, scratch: Floats, bound: Floats) -> None:
    f = node.free
    offset, scale = splat(0.0), splat(0.0)
    for c in range(0, f, WIDTH):
        cap, dual = load(vectors, (CAP, c)), load(vectors, (DUAL, c))
        shifted = load(scratch, (RELAXED, c)) + cap * dual  # β + Pv
        store(scratch, (_VALUES, c), if_less(positions(c), f, shifted * shifted / cap, np.inf))
        offset += if_less(positions(c), f, dual * (shifted - load(vectors, (BETA, c))), 0.0)
        scale += if_less(positions(c), f, cap * dual * dual, 0.0)
    _sort(scratch, _VALUES, f)
    cost, value = -total(offset) - 8 * f * EPSILON * node.loss * total(scale), 0.0
    for drops in range(1, node.fixed + f - node.low + 1):
        value = max(value, scratch[_SORTED, drops - 1])
        cost += value
        if node.fixed + f - drops <= node.high and cost > 0:
            raise_bound(bound, node.fixed + f - drops, safe_bound(node, cost))
    if node.price == 0:
        node.price = np.sqrt(value) + 1e-100


@inner_kernel
def _set_price(vectors: Floats, node: Node, scratch: Floats, drops: int) -> None:
    """Newton steps on the price λ, until the shares z_j = (1 − |a_j| / (λ √d_j)) d_j / P_jj sum to `drops`.

    Here a_j = b_j + H_jj v_j, and each share is clipped to [0, 1].
    """
    f = node.free
    for c in range(0, f, WIDTH):
        own = load(scratch, (RELAXED, c)) + load(vectors, (DIAGONAL, c)) * load(vectors, (DUAL, c))
        store(scratch, (_OWN, c), magnitude(own) * load(scratch, (_REACH, c)) * load(scratch, (_SLOPE, c)))
    inverse = 1 / node.price
    for _ in range(_NEWTON_STEPS):
        shares, slope = splat(0.0), splat(0.0)
        for c in range(0, f, WIDTH):
            own = load(scratch, (_OWN, c))
            share = load(vectors, (CAP, c)) * load(scratch, (_SLOPE, c)) - own * inverse
            share = if_less(positions(c), f, greater(lesser(share, 1.0), 0.0), 0.0)
            store(vectors, (SHARE, c), share)
            shares += share
            slope += if_less(0.0, share * (1.0 - share), own, 0.0)
        surplus = total(shares) - drops
        if abs(surplus) < _SHARE_TOLERANCE:
            break
        inverse = min(max(inverse + surplus / (total(slope) + 1e-100), 0.6 * inverse), 1.6 * inverse)
    node.price = min(max(1 / inverse, 1e-100), 1e100)


@inner_kernel
def improve_relaxation(h: Floats, vectors: Floats, node: Node, scratch: Floats, drops: int) -> None:
    """One sweep of coordinate ascent on v, for the bound on this number of drops."""
    _set_price(vectors, node, scratch, drops)
    f, price = node.free, node.price
    for j in range(f):
        dual = vectors[DUAL, j]
        own = scratch[RELAXED, j] + vectors[DIAGONAL, j] * dual
        dropped = abs(own) * scratch[_INVERSE, j]
        undecided = (price * scratch[_REACH, j] - abs(own)) * scratch[_SLOPE, j]
        step = (np.copysign(max(0.0, min(dropped, undecided)), own) - dual) * _DAMPING
        if step != 0:
            vectors[DUAL, j] = dual + step
            for c in range(0, f, WIDTH):
                store(scratch, (RELAXED, c), load(scratch, (RELAXED, c)) - step * load(h, (j, c)))


@inner_kernel
def most_needed(vectors: Floats, f: int, scratch: Floats, relaxed: bool) -> int:
    """The free column to branch on.

    That is the one that the relaxed fit needs most, with a bonus for a loose cap and for collinearity:
    deciding such a column tightens the caps of the others too.
    """
    needs, places = splat(-1.0), splat(0.0)
    for c in range(0, f, WIDTH):
        need = load(scratch, (COST, c))
        if relaxed:
            inverse = load(scratch, (_INVERSE, c))
            own = load(scratch, (RELAXED, c)) + load(vectors, (DIAGONAL, c)) * load(vectors, (DUAL, c))
            need = own * own * load(vectors, (CAP, c)) * inverse * root(inverse)
        need = if_less(positions(c), f, need, -1.0)
        places = if_less(needs, need, positions(c), places)
        needs = greater(need, needs)
    return int(largest(if_less(needs, largest(needs), 0.0, places)))
