"""One model that moves a term at a time, and the RSS and size that each possible move leads to."""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import inner_kernel, lean_kernel
from regsel.analysis.subset.factor import (
    ALIASED,
    Factor,
    append_term,
    current_rss,
    every_term_adds,
    find_gains,
    fit_model,
    keep_terms,
    make_factor,
    reset_factor,
    try_column,
)  # fmt: skip
from regsel.analysis.subset.inverse import (
    BETA,
    NO_INVERSE,
    NODE,
    Inverses,
    build_inverse,
    eliminate,
    make_inverses,
    remove_decided,
)  # fmt: skip
from regsel.analysis.subset.problem import TIE, Problem
from regsel.analysis.subset.terms import FREE, IN, OUT, Status, is_removable, needs_met
from regsel.data.arrays import Floats, Ints

_MOST_LOSS = 1e4  # these numbers decide a step, and so must keep more digits than a bound


class Moves(NamedTuple):
    """By term, the model that adding or removing it gives. The RSS is infinite where it cannot move."""

    rss: Floats
    size: Ints


@lean_kernel
def _fit(problem: Problem, factor: Factor, model: Status) -> tuple[int, float, bool]:
    admissible = fit_model(problem, factor, model) == 0 or every_term_adds(problem, factor, model)
    return factor.state[0].rank, current_rss(factor), admissible


@lean_kernel
def _additions(problem: Problem, factor: Factor, model: Status, status: Status, moves: Moves) -> None:
    terms, state = problem.terms, factor.state[0]
    fit_model(problem, factor, model)
    for term in range(model.size):
        status[term] = FREE if model[term] == OUT and needs_met(terms, model, term, False) else OUT
    find_gains(problem, factor, status)
    rss, held = current_rss(factor), state.terms
    for term in range(model.size):
        if status[term] != FREE:
            continue
        gain = factor.gains[terms.start[term]]
        if terms.start[term + 1] - terms.start[term] > 1 or gain > 0.99 * rss:
            if append_term(problem, factor, term):
                moves.rss[term], moves.size[term] = current_rss(factor), state.rank
            keep_terms(factor, held)
        elif gain != ALIASED:
            moves.rss[term], moves.size[term] = rss - gain, state.rank + 1


@inner_kernel
def _block_cost(inverses: Inverses, width: int, places: Ints, start: int) -> float:
    """β' H⁻¹ β over a term's columns, or -1 if that would lose digits."""
    h, block = inverses.matrices[0], inverses.square
    block[0, 0] = 0.0
    for a in range(width):
        block[0, a + 1] = block[a + 1, 0] = inverses.vectors[0, BETA, places[start + a]]
        for b in range(width):
            block[a + 1, b + 1] = h[places[start + a], places[start + b]]
    for a in range(width, 0, -1):
        if block[a, a] * _MOST_LOSS < h[places[start + a - 1], places[start + a - 1]]:
            return -1.0
        eliminate(block, block, a)
    return float(-block[0, 0])


@lean_kernel
def _removals(
    problem: Problem, factor: Factor, inverses: Inverses, nodes: np.ndarray, model: Status, status: Status,
    places: Ints, moves: Moves,
) -> None:  # fmt: skip
    """The inverse in slot 0 is that of a model that contains this one, unless there is none."""
    terms, node = problem.terms, nodes[0]
    for term in range(model.size):
        status[term] = FREE if model[term] == IN else OUT
    remove_decided(terms, inverses, 0, node, status)
    aliased = 0
    if node.free == NO_INVERSE or node.loss > _MOST_LOSS:
        aliased = fit_model(problem, factor, model)
        build_inverse(factor, inverses, 0, node)
    for j in range(places.size):
        places[j] = -1
    for i in range(node.free):
        places[inverses.columns[0, i]] = i
    if aliased:  # an aliased column may take over from a term that leaves: mark such terms for a refit
        for j in range(places.size):
            if model[terms.owner[j]] == IN and places[j] < 0:
                try_column(problem, factor, j)
                status[terms.owner[j]] = IN
                for i in range(node.free):
                    if abs(factor.weights[i]) > 1e-10:
                        status[terms.owner[factor.columns[i]]] = IN
    for term in range(model.size):
        if not is_removable(terms, model, term):
            continue
        start, width = terms.start[term], terms.start[term + 1] - terms.start[term]
        cost = -1.0 if status[term] == IN else _block_cost(inverses, width, places, start)
        moves.rss[term], moves.size[term] = node.rss + cost, node.free - width
        if cost < 0:
            model[term] = OUT
            fit_model(problem, factor, model)
            moves.rss[term], moves.size[term] = current_rss(factor), factor.state[0].rank
            model[term] = IN
    if aliased:
        node.free = NO_INVERSE


@lean_kernel
def _confine(rss: Floats, size: Ints, floor: float, ceiling: int) -> None:
    for term in range(rss.size):
        rss[term] = np.inf if size[term] > ceiling else max(rss[term], floor)


@lean_kernel
def best_move(rss: Floats, size: Ints, model: Status, scale: Floats, offset: Floats, to_beat: float) -> int:
    """The term whose move has the lowest RSS · scale + offset, or -1 if none is below `to_beat`."""
    lowest = np.inf
    for term in range(rss.size):
        if rss[term] < np.inf:
            lowest = min(lowest, rss[term] * scale[size[term]] + offset[size[term]])
    if lowest >= to_beat:
        return -1
    first = last = -1
    for term in range(rss.size):
        if rss[term] < np.inf and rss[term] * scale[size[term]] + offset[size[term]] <= lowest * (1 + TIE):
            first, last = term if first < 0 else first, term
    return last if model[last] == IN else first  # in a tie, the earliest terms stay


class Stepper:
    """Starts at the forced terms. An RSS is a share of the total, and no less than the floor."""

    def __init__(self, problem: Problem) -> None:
        (p, m), term_count = problem.x.shape, problem.terms.root.size
        self.problem = problem
        self.model = (problem.terms.root == IN).astype(np.int8)
        self._factor, self._inverses = make_factor(p, m, term_count), make_inverses(min(p, m), 1)
        self._node = np.zeros(1, NODE)
        self._free = self._node["free"]
        self._status, self._places = np.zeros(term_count, np.int8), np.zeros(p, np.int64)
        self._moves = Moves(np.empty(term_count), np.zeros(term_count, np.int64))
        self.size, self.rss = 0, 1.0
        reset_factor(problem, self._factor)
        self._refit()
        self._is_plain = problem.terms.widest == 1

    def _refit(self) -> bool:
        size, rss, admissible = _fit(self.problem, self._factor, self.model)
        if admissible:
            self.size, self.rss = size, max(rss, self.problem.rss_floor)
            self._free[0] = NO_INVERSE
        return admissible

    def moves(self, adding: bool, removing: bool, ceiling: int) -> Moves:
        """Those that end at a size within the ceiling. The next call overwrites them."""
        problem, factor, model, moves = self.problem, self._factor, self.model, self._moves
        moves.rss.fill(np.inf)
        if adding:
            _additions(problem, factor, model, self._status, moves)
        if removing:
            _removals(problem, factor, self._inverses, self._node, model, self._status, self._places, moves)
        _confine(moves.rss, moves.size, problem.rss_floor, ceiling)
        return moves

    def fill(self) -> bool:
        """Go to the model with all terms, unless it has aliased columns."""
        before = self.model.copy()
        self.model[:] = IN
        if self._refit() and self.size == len(self.problem.x):
            return True
        self.model[:] = before
        self._refit()
        return False

    def add(self, term: int, moves: Moves | None = None) -> bool:
        """Add a term, unless that would leave some term with no rank to add."""
        self.model[term] = IN
        if moves is not None and self._is_plain:  # a single column that adds rank takes none from another
            self.size, self.rss = int(moves.size[term]), float(moves.rss[term])
            self._free[0] = NO_INVERSE
            return True
        self.model[term] = self._refit()
        return bool(self.model[term])

    def remove(self, term: int, moves: Moves) -> None:
        self.model[term] = OUT
        self.size, self.rss = int(moves.size[term]), float(moves.rss[term])
