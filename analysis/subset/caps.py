"""Caps: a vector d with diag(d) − H positive semidefinite, as small as can be found quickly.

The smallest such d solves a semidefinite program whose dual is that of MAX-CUT. A few coordinate sweeps
over a rank-8 factor of the dual (`directions`) come close. A Cholesky factorisation then raises d wherever
it falls short, so the caps are valid however poor the sweeps were. They stay valid in every descendant.
"""

import numpy as np

from regsel.analysis.linalg.compiled import inline_kernel, inner_kernel
from regsel.analysis.subset.inverse import CAP, DIAGONAL, DUAL, SHARE, Inverses, Node
from regsel.analysis.subset.lanes import (
    WIDTH,
    greater,
    if_less,
    largest,
    load,
    positions,
    splat,
    store,
    total,
)
from regsel.analysis.subset.problem import EPSILON
from regsel.data.arrays import Floats

_FIRST_SWEEPS, _SWEEPS = 8, 3  # from random directions, and from the parent's
_LEAST_WEIGHT = 0.06
_ALLOWANCE = 0.05  # added to each d_j − H_jj, as a share of it, for what the sweeps have not yet found
_SCATTER = np.random.default_rng(0).standard_normal((256, WIDTH))


@inline_kernel
def _sweep(h: Floats, vectors: Floats, directions: Floats, f: int) -> None:
    """Turn each direction u_j towards g = Σ_{i≠j} H_ij u_i, with d_j = H_jj + |g| / |u_j|.

    The length |u_j|² = w_j / d_j minimises Σ w_j log d_j. A cap matters most where the relaxation is
    undecided, so w_j grows with z_j (1 − z_j).
    """
    for j in range(f):
        store(directions, (j, 0), 0.0)
        g0 = g1 = g2 = g3 = splat(0.0)
        for i in range(0, f, 4):
            g0 += h[j, i] * load(directions, (i, 0))
            g1 += h[j, i + 1] * load(directions, (i + 1, 0))
            g2 += h[j, i + 2] * load(directions, (i + 2, 0))
            g3 += h[j, i + 3] * load(directions, (i + 3, 0))
        g = (g0 + g1) + (g2 + g3)
        share = vectors[SHARE, j]
        weight = share * (1 - share) + _LEAST_WEIGHT
        pull = total(g * g) / weight + 1e-28 * vectors[DIAGONAL, j]
        excess = 0.5 * pull + np.sqrt(pull * (0.25 * pull + vectors[DIAGONAL, j]))
        vectors[CAP, j] = vectors[DIAGONAL, j] + excess
        store(directions, (j, 0), g * (1 / excess))


@inner_kernel
def _certify(h: Floats, vectors: Floats, rest: Floats, scratch: Floats, f: int, loss: float) -> None:
    """Factorise diag(d) − H from its last row up, raising d_j where pivot j would be too small."""
    diagonal, least = scratch[0], scratch[1]
    for j in range(f):
        excess = vectors[CAP, j] - vectors[DIAGONAL, j] + 4 * EPSILON * h[j, j]
        least[j], diagonal[j] = _ALLOWANCE * excess, (1 + _ALLOWANCE) * excess
        vectors[CAP, j] = h[j, j] + diagonal[j]
    for j in range(f - 1, -1, -1):
        # Row j of `rest` becomes the negated row of the Schur complement; `diagonal` keeps its pivots.
        needed = splat(least[j])
        for c in range(0, j, WIDTH):
            even, odd = load(h, (j, c)), splat(0.0)
            for i in range(j + 1, f - 1, 2):
                even += (rest[i, j] * diagonal[i]) * load(rest, (i, c))
                odd += (rest[i + 1, j] * diagonal[i + 1]) * load(rest, (i + 1, c))
            if (f - j) % 2 == 0:
                even += (rest[f - 1, j] * diagonal[f - 1]) * load(rest, (f - 1, c))
            row = if_less(positions(c), j, even + odd, 0.0)
            store(rest, (j, c), row)
            room = greater(load(diagonal, c), load(least, c))
            needed = greater(needed, if_less(positions(c), j, row * row / room, 0.0))
        pivot = max(diagonal[j], largest(needed))
        vectors[CAP, j] += pivot - diagonal[j]
        for c in range(0, j, WIDTH):
            store(diagonal, c, load(diagonal, c) - load(rest, (j, c)) * load(rest, (j, c)) * (1 / pivot))
        diagonal[j] = 1 / pivot
    for j in range(f):
        vectors[CAP, j] *= 1 + 64 * f * EPSILON * loss


@inner_kernel
def fit_caps(inverses: Inverses, slot: int, node: Node, scratch: Floats) -> float:
    """Fit the node's caps, and return the work done."""
    h, vectors, directions, f = (
        inverses.matrices[slot],
        inverses.vectors[slot],
        inverses.directions[slot],
        node.free,
    )
    sweeps = _SWEEPS
    if node.tuned_at == 0:
        sweeps = _FIRST_SWEEPS
        for j in range(f):
            vectors[SHARE, j], vectors[DUAL, j] = 0.5, 0.0
            for i in range(WIDTH):
                directions[j, i] = 0.1 * _SCATTER[j % len(_SCATTER), i] / np.sqrt(vectors[DIAGONAL, j])
        node.price = 0.0
    for j in range(f, (f + 3) // 4 * 4):
        store(directions, (j, 0), 0.0)
    for _ in range(sweeps):
        _sweep(h, vectors, directions, f)
    _certify(h, vectors, inverses.square, scratch, f, node.loss)
    node.tuned_at = f
    return float(f * (sweeps * (20 + 0.3 * f) + 20 + 0.02 * f * f))
