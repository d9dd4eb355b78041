"""The exact search as a whole: a warm start, then rounds of tasks until no node is open.

Tasks are measured in work, not in seconds, and their number does not depend on the workers. So every
executor visits the same nodes and gives the same answer, ties included.
"""

from collections.abc import Callable

import numpy as np

from regsel.analysis.job import Job
from regsel.analysis.subset.frontier import Nodes, Shared, descend, flags_of, search_slice
from regsel.analysis.subset.incumbents import Goal, make_incumbents, merge
from regsel.analysis.subset.problem import Problem
from regsel.analysis.subset.stack import workspace_for
from regsel.analysis.subset.swaps import walk
from regsel.data.arrays import Floats

_FIRST_SLICE = 3e6  # work is counted in rough nanoseconds
_LONGEST_SLICE = 5e7


class Search:
    def __init__(self, problem: Problem, goal: Goal) -> None:
        self.problem, self.goal = problem, goal
        self.best = make_incumbents(goal, problem.terms.root.size)
        self.open = [Nodes(problem.terms.root[None], np.zeros((1, goal.largest + 1)))]
        self.work = 0.0
        self.visited = 0

    @property
    def finished(self) -> bool:
        return not any(nodes.number for nodes in self.open)

    def lower_bounds(self) -> Floats:
        """By size: no model that has yet to be ruled out has a lower RSS."""
        return np.asarray(Nodes.joined(self.open).bounds.min(axis=0, initial=np.inf))

    def run(self, job: Job, out_of_time: bytearray, on_progress: Callable[[], None]) -> None:
        """Search until done, cancelled or out of time. Another call goes on from there."""
        problem, flags = self.problem, flags_of(job, out_of_time)
        if not self.work:
            space = workspace_for(problem)
            turns = np.array([self.goal.largest, 0])
            walk(problem, space.factor, self.best, space.tableau, problem.terms.root, turns, 8, flags)
            self.open = [descend(problem, space, self.best, self.open[0], _FIRST_SLICE, flags)]
            self.work, self.visited = (
                float(space.factor.state[0]["work"]),
                int(space.factor.state[0]["nodes"]),
            )
        while not (self.finished or job.cancelled or out_of_time[0]):
            hands, waiting = Nodes.joined(self.open).still_open(self.best.limit).deal(16)
            self.open = [*hands, waiting]
            budget = min(max(self.work / 50, _FIRST_SLICE), _LONGEST_SLICE)
            shared = Shared(problem, self.best.copy(), budget, out_of_time)
            for i, outcome in enumerate(job.map(search_slice, shared, hands)):
                merge(self.best, outcome.best, problem.rss_floor)
                self.open[i] = outcome.unfinished
                self.work += outcome.work
                self.visited += outcome.visited
                on_progress()
