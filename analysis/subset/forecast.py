"""How much work a running search has left, from censuses of its open nodes."""

import numpy as np

from regsel.analysis.subset.census import make_census
from regsel.analysis.subset.frontier import Nodes, load_stack
from regsel.analysis.subset.problem import Flag, Problem
from regsel.analysis.subset.search import State
from regsel.analysis.subset.stack import MOST_NODES_GIVEN, new_workspace
from regsel.analysis.subset.terms import FREE
from regsel.analysis.subset.tree import explore

_GENEROSITY = 2.0, 4.0, 8.0  # of the first census, the second and the rest
_REMEMBERED = 3  # censuses
_OUTDATED = 3.0  # a total this many times the latest came from worse incumbents


class Forecast:
    """Takes one census after another, a little at a time. It changes nothing in the search."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._space = problem, new_workspace(problem)
        self._totals: list[float] = []  # the work of the whole search, by each finished census
        self._waiting: Nodes | None = None
        self._depth = 0
        self._work_before = 0.0
        self._census = make_census(0, 1.0)

    @property
    def is_confirmed(self) -> bool:
        """Whether a second census has finished. The first may come before good incumbents."""
        return len(self._totals) > 1

    def work_left(self, state: State) -> float:
        totals = [total for total in self._totals[-_REMEMBERED:] if total < _OUTDATED * self._totals[-1]]
        totals = totals or [self._work_before + self._census.totals[0]]
        # A census that the search has already outrun says nothing about what is left.
        left = [total - state.work for total in totals if total > state.work]
        return float(np.mean(left)) if left else 0.05 * state.work

    def work_on(self, state: State, budget: float, stop: Flag) -> None:
        space = self._space
        if self._waiting is None:
            nodes = Nodes.joined(state.open).still_open(state.best.limit)
            self._waiting = nodes.take(np.argsort((nodes.status == FREE).sum(axis=1), kind="stable"))
            self._best, self._work_before = state.best.copy(), state.work
            self._census = make_census(len(self._totals), _GENEROSITY[min(len(self._totals), 2)])
        end = space.factor.state[0]["work"] + budget
        while (left := end - space.factor.state[0]["work"]) > 0 and not stop[0]:
            if self._depth == 0:
                if not self._waiting.number:
                    self._totals.append(self._work_before + float(self._census.totals[0]))
                    self._waiting = None
                    return
                self._depth = load_stack(space.stack, self._waiting.take(slice(-MOST_NODES_GIVEN, None)))
                self._waiting = self._waiting.take(slice(-MOST_NODES_GIVEN))
            self._depth = explore(
                self._problem, space.factor, self._best, space.stack, space.inverses, self._depth, left, stop,
                self._census,
            )  # fmt: skip
