"""Local search for good models: add or drop the best term, then swap terms while that helps.

It works on a partly swept Gram matrix, which is quick but loses digits. That does no harm: it only proposes
models, and `offer` refits them.
"""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import inline_kernel, inner_kernel, lean_kernel
from regsel.analysis.subset.factor import Factor, inner_products
from regsel.analysis.subset.incumbents import Incumbents, offer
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
from regsel.analysis.subset.problem import Flag, Problem, aligned
from regsel.analysis.subset.terms import IN, OUT, Status, copy_status, is_removable, needs_met
from regsel.data.arrays import Floats, Ints

_SMALLEST_PIVOT = 1e-11
_MOST_SWAPS = 8  # at each step

# Rows of `vectors`. A column in the model has the diagonal −H_jj and the product β_j. One outside has its
# residual's squared length, and its product with y's residual. Moving either one lowers the RSS by
# product² / diagonal.
_DIAGONAL, _PRODUCT, _PIVOT, _GRAM, _OPEN = range(5)


class Tableau(NamedTuple):
    state: np.ndarray
    rows: Floats  # the swept Gram matrix's row for each column in the model
    columns: Ints  # those columns
    vectors: Floats
    model: Status
    proposals: Status  # the best model met at each size
    proposal_rss: Floats


def make_tableau(p: int, order: int, term_count: int) -> Tableau:
    return Tableau(
        np.zeros(1, [("size", "i8"), ("rss", "f8"), ("work", "f8")]),
        aligned(order + 1, padded(p)),
        np.zeros(order + 1, np.int64),
        aligned(5, padded(p)),
        np.zeros(term_count, np.int8),
        np.zeros((order + 1, term_count), np.int8),
        np.zeros(order + 1),
    )


@inline_kernel
def _sweep(tableau: Tableau, j: int) -> None:
    """Sweep column j in or out, given its row in _PIVOT."""
    state, rows, vectors = tableau.state[0], tableau.rows, tableau.vectors
    diagonal, product = vectors[_DIAGONAL, j], vectors[_PRODUCT, j]
    reciprocal, width = 1 / diagonal, rows.shape[1]
    for i in range(state.size):
        multiple = rows[i, j] * reciprocal
        for c in range(0, width, WIDTH):
            store(rows, (i, c), load(rows, (i, c)) - multiple * load(vectors, (_PIVOT, c)))
        rows[i, j] = multiple if diagonal > 0 else -multiple
    for c in range(0, width, WIDTH):
        pivot = load(vectors, (_PIVOT, c))
        store(vectors, (_DIAGONAL, c), load(vectors, (_DIAGONAL, c)) - pivot * pivot * reciprocal)
        store(vectors, (_PRODUCT, c), load(vectors, (_PRODUCT, c)) - pivot * (product * reciprocal))
        store(rows, (state.size, c), pivot * reciprocal)
    vectors[_DIAGONAL, j] = rows[state.size, j] = -reciprocal
    vectors[_PRODUCT, j] = product * abs(reciprocal)
    state.rss -= product * product * reciprocal
    state.work += 50 + state.size * (4 + 0.15 * width)


@inner_kernel
def _add(problem: Problem, tableau: Tableau, term: int) -> None:
    state, rows, vectors = tableau.state[0], tableau.rows, tableau.vectors
    tableau.model[term] = IN
    for j in range(problem.terms.start[term], problem.terms.start[term + 1]):
        if not vectors[_DIAGONAL, j] > _SMALLEST_PIVOT or state.size + 1 == len(rows):
            continue
        inner_products(problem, problem.x[j], vectors[_GRAM], 0)
        for c in range(0, rows.shape[1], WIDTH):
            store(vectors, (_PIVOT, c), load(vectors, (_GRAM, c)))
        for i in range(state.size):
            weight = vectors[_GRAM, tableau.columns[i]]
            for c in range(0, rows.shape[1], WIDTH):
                store(vectors, (_PIVOT, c), load(vectors, (_PIVOT, c)) - weight * load(rows, (i, c)))
        for i in range(state.size):
            vectors[_PIVOT, tableau.columns[i]] = rows[i, j]
        _sweep(tableau, j)
        tableau.columns[state.size] = j
        state.size += 1
        state.work += 0.1 * problem.across.size


@inner_kernel
def _drop(problem: Problem, tableau: Tableau, term: int) -> None:
    state, rows = tableau.state[0], tableau.rows
    tableau.model[term] = OUT
    for i in range(state.size - 1, -1, -1):
        j = tableau.columns[i]
        if problem.terms.owner[j] == term:
            state.size -= 1
            tableau.columns[i] = tableau.columns[state.size]
            for c in range(0, rows.shape[1], WIDTH):
                store(tableau.vectors, (_PIVOT, c), load(rows, (i, c)))
                store(rows, (i, c), load(rows, (state.size, c)))
            _sweep(tableau, j)


@inline_kernel
def _best_move(problem: Problem, tableau: Tableau, adding: bool) -> int:
    """The term with the best column to add, or the least useful term to drop; -1 if there is none."""
    terms, vectors, model = problem.terms, tableau.vectors, tableau.model
    chosen, top = -1, -np.inf
    for term in range(model.size):
        if (model[term] == OUT) != adding:
            continue
        change = -1.0 if adding else 0.0
        for j in range(terms.start[term], terms.start[term + 1]):
            diagonal = vectors[_DIAGONAL, j]
            if adding and diagonal > _SMALLEST_PIVOT:
                change = max(change, vectors[_PRODUCT, j] ** 2 / diagonal)
            elif not adding and diagonal < -0.5:
                change = min(change, vectors[_PRODUCT, j] ** 2 / diagonal)
        if change <= top or (adding and change < 0):
            continue
        if needs_met(terms, model, term, False) if adding else is_removable(terms, model, term):
            chosen, top = term, change
    return chosen


@inline_kernel
def _swap(problem: Problem, tableau: Tableau) -> bool:
    """Make the best exchange of one single-column term for another, if any lowers the RSS."""
    terms, state, rows, vectors, model = (
        problem.terms,
        tableau.state[0],
        tableau.rows,
        tableau.vectors,
        tableau.model,
    )
    for j in range(terms.owner.size):
        term = terms.owner[j]
        single = model[term] == OUT and terms.start[term + 1] - terms.start[term] == 1
        vectors[_OPEN, j] = single and needs_met(terms, model, term, False)
    leaving, entering, top = -1, -1, 1e-9 * state.rss + 1e-14
    for i in range(state.size):
        j = tableau.columns[i]
        term, reciprocal = terms.owner[j], 1 / vectors[_DIAGONAL, j]
        shift = vectors[_PRODUCT, j] * reciprocal
        cost = -vectors[_PRODUCT, j] * shift
        gains, places = splat(top + cost), splat(-1.0)
        for c in range(0, rows.shape[1], WIDTH):
            weight = load(rows, (i, c))
            product = (load(vectors, (_PRODUCT, c)) - weight * shift) * load(vectors, (_OPEN, c))
            diagonal = load(vectors, (_DIAGONAL, c)) - weight * weight * reciprocal
            gain = product * product / greater(diagonal, 100 * _SMALLEST_PIVOT)
            places = if_less(gains, gain, positions(c), places)
            gains = greater(gain, gains)
        if largest(places) < 0 or terms.start[term + 1] - terms.start[term] > 1:
            continue
        most = largest(gains)
        other = terms.owner[np.int64(largest(if_less(gains, most, 0.0, places)))]
        model[other] = IN
        if is_removable(terms, model, term):
            leaving, entering, top = term, other, most - cost
        model[other] = OUT
    state.work += 50 + state.size * (8 + 0.3 * rows.shape[1])
    if leaving >= 0:
        _drop(problem, tableau, leaving)
        _add(problem, tableau, entering)
    return leaving >= 0


@lean_kernel
def walk(
    problem: Problem, factor: Factor, best: Incumbents, tableau: Tableau, start: Status, up_to: int,
    down_to: int, swap_limit: int, stop: Flag,
) -> None:  # fmt: skip
    """From the terms IN at `start`, step up and then down, and offer the best model met at each size."""
    state, vectors, p = tableau.state[0], tableau.vectors, problem.x.shape[0]
    state.size, state.rss, state.work = 0, 1.0, 0.0
    inner_products(problem, problem.y, vectors[_PRODUCT], 0)
    for j in range(vectors.shape[1]):
        vectors[_DIAGONAL, j] = factor.lengths[0, j] if j < p else 0.0
    for size in range(tableau.proposal_rss.size):
        tableau.proposal_rss[size] = np.inf
    for term in range(start.size):
        tableau.model[term] = OUT
        if start[term] == IN and needs_met(problem.terms, tableau.model, term, False) and not stop[0]:
            _add(problem, tableau, term)
    for adding, turn in ((True, up_to), (False, down_to)):
        while not stop[0]:
            for _ in range(_MOST_SWAPS if state.size <= swap_limit else 0):
                if not _swap(problem, tableau):
                    break
            if state.rss < tableau.proposal_rss[state.size]:
                tableau.proposal_rss[state.size] = state.rss
                copy_status(tableau.model, tableau.proposals[state.size], OUT)
            term = _best_move(problem, tableau, adding)
            if term < 0 or (state.size >= turn if adding else state.size <= turn):
                break
            if adding:
                _add(problem, tableau, term)
            else:
                _drop(problem, tableau, term)
    for size in range(best.limit.size):
        if tableau.proposal_rss[size] < best.limit[size] and not stop[0]:
            offer(problem, factor, best, tableau.proposals[size], size)
    factor.state[0].work += state.work
