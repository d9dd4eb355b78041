"""The QR factorisation of one model at a time, and what each other column would add to it.

Every RSS that is reported and every decision on rank comes from here, so none depends on a squared
condition number. Moving to another model keeps the leading terms that the two share.
"""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import inline_kernel, inner_kernel, lean_kernel
from regsel.analysis.linalg.rank import append_column
from regsel.analysis.subset.lanes import WIDTH, load, padded, splat, store
from regsel.analysis.subset.problem import Problem, aligned
from regsel.analysis.subset.terms import FREE, IN, OUT, Status, is_removable
from regsel.data.arrays import Floats, Ints

ALIASED = -1.0  # the gain of a column that adds no rank
RECOMPUTE_BELOW = 1e-6  # a squared length found by subtraction has lost too many digits under this
GAIN_ERROR = 1e-7  # bounds the relative error of a gain
GAIN_NOISE = 1e-12  # bounds the absolute error of its square root

_STATE = np.dtype(
    [
        ("terms", "i8"),  # how many are held
        ("rank", "i8"),
        ("lengths_known", "i8"),  # the rank up to which `lengths` is valid
        ("products_at", "i8"),  # the rank whose residual `products` belongs to, or -1
        ("nodes", "i8"),  # visited by the tree
        ("work", "f8"),  # roughly in nanoseconds; unlike a clock, the same on every run
    ]
)


class Factor(NamedTuple):
    state: np.ndarray
    held: Ints  # the terms, in the order of the factorisation
    rank_before: Ints  # for each of them
    is_held: Status
    columns: Ints  # the estimable columns
    basis: Floats
    triangle: Floats
    tolerances: Floats
    weights: Floats
    dependency: Floats  # the weights of the last column that was aliased
    residuals: Floats  # row k: the residual of y on the first k columns
    effects: Floats  # the coordinates of y in the basis
    lengths: Floats  # row k: the squared length of each column's residual on the first k
    products: Floats
    gains: Floats
    spare: Floats  # three rows like `products`


def make_factor(p: int, m: int, term_count: int) -> Factor:
    room = min(p, m) + 2
    return Factor(
        state=np.zeros(1, _STATE),
        held=np.zeros(term_count, np.int64),
        rank_before=np.zeros(term_count, np.int64),
        is_held=np.zeros(term_count, np.int8),
        columns=np.zeros(room, np.int64),
        basis=np.zeros((room, m)),
        triangle=np.zeros((room, room)),
        tolerances=np.zeros(room),
        weights=np.zeros(room),
        dependency=np.zeros(room),
        residuals=np.zeros((room, m)),
        effects=np.zeros(room),
        lengths=aligned(room, padded(p)),
        products=aligned(padded(p)),
        gains=np.zeros(p),
        spare=aligned(3, padded(p)),
    )


@lean_kernel
def reset_factor(problem: Problem, factor: Factor) -> None:
    keep_terms(factor, 0)
    state = factor.state[0]
    state.products_at, state.nodes, state.work = -1, 0, 0.0
    for r in range(problem.y.size):
        factor.residuals[0, r] = problem.y[r]
    for j in range(problem.x.shape[0]):
        length = 0.0
        for r in range(problem.y.size):
            length += problem.x[j, r] ** 2
        factor.lengths[0, j] = length


@inline_kernel
def keep_terms(factor: Factor, count: int) -> None:
    """Shorten the factorisation to its first `count` terms."""
    state = factor.state[0]
    if count < state.terms:
        for i in range(count, state.terms):
            factor.is_held[factor.held[i]] = OUT
        state.terms, state.rank = count, factor.rank_before[count]
        state.lengths_known = min(state.lengths_known, state.rank)
        if state.products_at > state.rank:
            state.products_at = -1


@inline_kernel
def try_column(problem: Problem, factor: Factor, j: int) -> bool:
    """Orthogonalise column j into the next row of the basis, and find its effect; False if it is aliased."""
    state = factor.state[0]
    k, m = state.rank, problem.y.size
    state.work += 50 + k * (20 + 0.4 * m)
    column, tolerance = problem.x[j], problem.tolerance[j]
    if not append_column(
        factor.basis, factor.triangle, factor.tolerances, k, column, tolerance, factor.weights
    ):
        return False
    effect = 0.0
    for r in range(m):
        effect += factor.basis[k, r] * factor.residuals[k, r]
    factor.effects[k] = effect
    return True


@inner_kernel
def append_term(problem: Problem, factor: Factor, term: int) -> int:
    """Add the term's estimable columns, and return how many there are."""
    state = factor.state[0]
    before = state.rank
    factor.held[state.terms], factor.rank_before[state.terms], factor.is_held[term] = term, before, IN
    state.terms += 1
    for j in range(problem.terms.start[term], problem.terms.start[term + 1]):
        k = state.rank
        if try_column(problem, factor, j):
            for r in range(problem.y.size):
                factor.residuals[k + 1, r] = factor.residuals[k, r] - factor.effects[k] * factor.basis[k, r]
            factor.columns[k] = j
            state.rank += 1
        else:
            for i in range(factor.dependency.size):
                factor.dependency[i] = factor.weights[i] if i < k else 0.0
    return int(state.rank - before)


@inline_kernel
def current_rss(factor: Factor) -> float:
    rss = 0.0
    for value in factor.residuals[factor.state[0].rank]:
        rss += value * value
    return rss


@inner_kernel
def fit_model(problem: Problem, factor: Factor, status: Status) -> int:
    """Factorise the terms that are IN, and return how many of their columns are aliased."""
    state, start = factor.state[0], problem.terms.start
    shared = 0
    while shared < state.terms and status[factor.held[shared]] == IN:
        shared += 1
    keep_terms(factor, shared)
    width = 0
    for term in range(status.size):
        if status[term] == IN:
            width += start[term + 1] - start[term]
            if factor.is_held[term] != IN:
                append_term(problem, factor, term)
    return int(width - state.rank)


@inner_kernel
def every_term_adds(problem: Problem, factor: Factor, status: Status) -> bool:
    """Whether each term that is IN and not forced adds rank to the forced terms and those before it."""
    keep_terms(factor, 0)
    fit_model(problem, factor, problem.terms.root)
    for term in range(status.size):
        if status[term] == IN and factor.is_held[term] != IN and append_term(problem, factor, term) == 0:
            return False
    return True


@inner_kernel
def has_idle_term(problem: Problem, factor: Factor, model: Status) -> bool:
    """Whether a term adds no rank in its place, or could leave with no loss of rank or hierarchy."""
    if not every_term_adds(problem, factor, model):
        return True
    rank = factor.state[0].rank
    for term in range(model.size - 1, -1, -1):
        if is_removable(problem.terms, model, term):
            model[term] = OUT
            fit_model(problem, factor, model)
            model[term] = IN
            if factor.state[0].rank == rank:
                return True
    return False


@inline_kernel
def inner_products(problem: Problem, vector: Floats, products: Floats, first: int) -> None:
    """products[j] = x_j · vector, from j = `first` on, which is a multiple of WIDTH."""
    across, m = problem.across, vector.size
    for c in range(first, products.size, WIDTH):
        store(products, c, vector[m - 1] * load(across, (m - 1, c)))
    for r in range((m - 1) % 4):
        for c in range(first, products.size, WIDTH):
            store(products, c, load(products, c) + vector[r] * load(across, (r, c)))
    for r in range((m - 1) % 4, m - 1, 4):
        v0, v1, v2, v3 = splat(vector[r]), splat(vector[r + 1]), splat(vector[r + 2]), splat(vector[r + 3])
        for c in range(first, products.size, WIDTH):
            part = v0 * load(across, (r, c)) + v1 * load(across, (r + 1, c))
            part += v2 * load(across, (r + 2, c)) + v3 * load(across, (r + 3, c))
            store(products, c, load(products, c) + part)


@inline_kernel
def find_gains(problem: Problem, factor: Factor, status: Status) -> None:
    """For each column of a FREE term, the fall in RSS if it alone were added, or ALIASED."""
    state, lengths, products = factor.state[0], factor.lengths, factor.products
    rank = state.rank
    passes = rank - state.lengths_known + (state.products_at != rank)
    state.work += passes * problem.across.size * 0.1 + 4 * products.size
    for k in range(state.lengths_known, rank):
        inner_products(problem, factor.basis[k], products, 0)
        for c in range(0, products.size, WIDTH):
            store(lengths, (k + 1, c), load(lengths, (k, c)) - load(products, c) * load(products, c))
    if passes:
        inner_products(problem, factor.residuals[rank], products, 0)
    state.lengths_known = state.products_at = rank
    for j in range(factor.gains.size):
        if status[problem.terms.owner[j]] != FREE:
            continue
        if lengths[rank, j] > RECOMPUTE_BELOW:
            factor.gains[j] = products[j] ** 2 / lengths[rank, j]
        else:
            factor.gains[j] = factor.effects[rank] ** 2 if try_column(problem, factor, j) else ALIASED
