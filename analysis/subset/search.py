"""The exact search as a whole: a warm start, then rounds of tasks until no node is open.

Tasks are measured in work, not in seconds, and their number does not depend on the workers. So every
executor visits the same nodes and gives the same answer, ties included.

One tree serves all sizes, and proves most of them only at its very end. So a long search also gives a small
share of its work to the lowest and highest open sizes, each in a tree of its own, and to local search.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from regsel.analysis.job import Job
from regsel.analysis.linalg.rank import RANK_TOLERANCE, Reduced
from regsel.analysis.subset.frontier import Nodes, descend
from regsel.analysis.subset.incumbents import CLOSED, Goal, Incumbents, make_incumbents, merge
from regsel.analysis.subset.problem import Problem, make_problem
from regsel.analysis.subset.stack import workspace_for
from regsel.analysis.subset.tasks import Restart, Shared, Task, run_task, stop_flag, swap_limit, warm_start
from regsel.analysis.subset.terms import Structure, flat_terms
from regsel.data.arrays import Floats, Ints, Mask

# Work is counted in rough nanoseconds.
_FIRST_SLICE = 3e6
_LONGEST_SLICE = 4e8
_LONG_SEARCH = 2e8
_QUICK_START = 100  # up to this many columns, the warm start and the first slice take milliseconds
_FEWEST_HANDS, _MOST_HANDS = 24, 256


class Band(NamedTuple):
    """A tree for a few sizes at one end of those still open."""

    sizes: Ints
    nodes: Nodes
    rounds: int


class State(NamedTuple):
    """A search between two tasks. Nothing in it changes, so it can be shown and continued at any time."""

    best: Incumbents
    open: tuple[Nodes, ...]  # of the main tree
    bands: tuple[Band | None, Band | None] = (None, None)
    work: float = 0.0  # on the main tree
    visited: int = 0
    rounds: int = 0
    improved_at: int = 0  # the last round that found a better model
    is_warm: bool = False

    @property
    def finished(self) -> bool:
        return not any(nodes.still_open(self.best.limit).number for nodes in self.open)

    def lower_bounds(self) -> Floats:
        """By size: no model that has yet to be ruled out has a lower RSS."""
        return np.asarray(Nodes.joined(self.open).bounds.min(axis=0, initial=np.inf))

    def proved(self) -> Mask:
        return self.lower_bounds() >= self.best.limit


def _root(problem: Problem, size_count: int, sizes: Ints | None = None) -> Nodes:
    bounds = np.zeros((1, size_count))
    if sizes is not None:
        bounds[0] = np.inf
        bounds[0, sizes] = 0.0
    return Nodes(problem.terms.root[None], bounds)


def begin(problem: Problem, goal: Goal, job: Job) -> State:
    """Set the search up and, if it is small, do its first milliseconds: most searches end here."""
    best, root = make_incumbents(goal, problem.terms.root.size), _root(problem, goal.largest + 1)
    if len(problem.x) > _QUICK_START:
        return State(best, (root,))
    space, stop = workspace_for(problem), stop_flag(job)
    warm_start(problem, space, best, goal.largest, stop)
    left = descend(problem, space, best, root, _FIRST_SLICE, stop)
    visited = int(space.factor.state["nodes"][0])
    return State(best, (left,) if left.number else (), work=_FIRST_SLICE, visited=visited, is_warm=True)


@cache
def load_kernels() -> None:
    """Compile or load every kernel of the search now, so that no time limit or worker thread pays for it."""
    reduced = Reduced(np.eye(2), np.array([0.6, 0.8]), np.full(2, RANK_TOLERANCE), RANK_TOLERANCE**2)
    problem = make_problem(reduced, flat_terms(Structure((1, 1), ((), ()), ())))
    best = begin(problem, Goal(0, 1, 1), Job()).best
    merge(best.copy(), best, problem.rss_floor)


def advance(problem: Problem, state: State, job: Job) -> Iterator[State]:
    """Yield the state after each task, until the search is done or cancelled."""
    if not state.is_warm:
        largest = state.best.limit.size - 1
        for top in sorted({min(largest, swap_limit(problem)), largest}):
            best = state.best.copy()
            warm_start(problem, workspace_for(problem), best, top, stop_flag(job))
            yield (state := state._replace(best=best, is_warm=top == largest and not job.cancelled))
    while not (job.cancelled or state.finished):
        for state in _round(problem, state, job):  # noqa: B020
            yield state


def _next_band(problem: Problem, state: State, end: int) -> Band:
    """The band at this end. After one that took a single round, the next is twice as wide."""
    band, waiting = state.bands[end], np.flatnonzero(~state.proved())
    if band is not None and band.nodes.still_open(state.best.limit).number:
        return band
    width = 1 if band is None else 2 * len(band.sizes) if band.rounds == 1 else max(len(band.sizes) // 2, 1)
    sizes = waiting[-width:] if end else waiting[:width]
    return Band(sizes, _root(problem, state.best.limit.size, sizes), 0)


def _round(problem: Problem, state: State, job: Job) -> Iterator[State]:
    limit, order = state.best.limit, min(problem.x.shape)
    # A round adds about a quarter to the work so far, in tasks that grow in both number and length.
    count = int(min(max(np.sqrt(state.work / 1e7), _FEWEST_HANDS), _MOST_HANDS))
    # A task starts by factorising its node, which must not be most of its work.
    budget = max(min(state.work / (4 * count), _LONGEST_SLICE), _FIRST_SLICE, 2.0 * order**3)
    hands, waiting = Nodes.joined(state.open).still_open(limit).deal(count)
    is_long = state.work + 10 * order**3 + 1e5 * len(problem.x) > _LONG_SEARCH
    extras: list[Task] = []
    bands: list[Band] = []
    if is_long and state.best.last.size > 1:
        bands = [_next_band(problem, state, end) for end in (0, 1)]
        extras += [band.nodes for band in bands]
    if is_long and (state.rounds < 2 * state.improved_at + 4 or state.rounds % 8 == 0):
        extras.append(Restart(state.rounds, np.flatnonzero(~state.proved())))
    shared = Shared(problem, state.best, budget)
    state = state._replace(open=(*hands, waiting), rounds=state.rounds + 1)
    for i, outcome in enumerate(job.map(run_task, shared, [*extras, *hands])):
        best, place = state.best.copy(), i - len(extras)
        if merge(best, outcome.best, problem.rss_floor):
            state = state._replace(improved_at=state.rounds)
        if i < len(bands):
            band = Band(bands[i].sizes, outcome.unfinished, bands[i].rounds + 1)
            state = state._replace(bands=(state.bands[0], band) if i else (band, state.bands[1]))
            if not band.nodes.number:
                best.limit[band.sizes] = CLOSED
        elif place >= 0:
            opened = (*state.open[:place], outcome.unfinished, *state.open[place + 1 :])
            state = state._replace(open=opened, work=state.work + outcome.work)
        yield (state := state._replace(best=best, visited=state.visited + outcome.visited))
