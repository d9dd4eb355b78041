"""Open nodes outside a worker's stack, and the task that works on some of them for a while."""

from typing import NamedTuple

import numpy as np

from regsel.analysis.job import Job
from regsel.analysis.subset.incumbents import Incumbents
from regsel.analysis.subset.inverse import NO_INVERSE
from regsel.analysis.subset.problem import Flags, Problem
from regsel.analysis.subset.stack import MOST_NODES_GIVEN, Workspace, workspace_for
from regsel.analysis.subset.terms import FREE, Status
from regsel.analysis.subset.tree import explore
from regsel.data.arrays import Floats, Ints, Mask


class Nodes(NamedTuple):
    status: Status  # (nodes, terms)
    bounds: Floats  # (nodes, sizes); infinite at the sizes that a node has finished with

    def take(self, rows: Ints | Mask | slice) -> "Nodes":
        return Nodes(self.status[rows], self.bounds[rows])

    @staticmethod
    def joined(parts: list["Nodes"]) -> "Nodes":
        return Nodes(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def number(self) -> int:
        return len(self.status)

    def still_open(self, limit: Floats) -> "Nodes":
        return self.take((self.bounds < limit).any(axis=1))

    def deal(self, hands: int) -> tuple[list["Nodes"], "Nodes"]:
        """Stacks of about equal work, and the nodes that must wait. Small nodes go first, so few pile up."""
        order = np.argsort((self.status == FREE).sum(axis=1), kind="stable")
        dealt, waiting = order[: hands * MOST_NODES_GIVEN][::-1], order[hands * MOST_NODES_GIVEN :]
        return [self.take(dealt[i::hands]) for i in range(min(hands, len(dealt)))], self.take(waiting)


class Shared(NamedTuple):
    """What all the tasks of a round start from."""

    problem: Problem
    best: Incumbents
    budget: float  # of work, for each task
    out_of_time: bytearray


class Outcome(NamedTuple):
    best: Incumbents
    unfinished: Nodes
    work: float
    visited: int


def flags_of(job: Job, out_of_time: bytearray) -> Flags:
    return np.frombuffer(job.flag, np.int8), np.frombuffer(out_of_time, np.int8)


def descend(
    problem: Problem, space: Workspace, best: Incumbents, nodes: Nodes, budget: float, flags: Flags
) -> Nodes:
    """Search the nodes, last first, until the budget is spent. Returns what is left of them."""
    stack, (depth, sizes) = space.stack, nodes.bounds.shape
    stack.status[:depth] = nodes.status
    stack.bounds[:depth, :sizes] = nodes.bounds
    stack.nodes[:depth] = (0, sizes - 1, 0, NO_INVERSE, 0, 0.0, 0.0, 0.0, 0.0)
    depth = explore(problem, space.factor, best, stack, space.inverses, depth, budget, flags)
    if depth == 0:
        return nodes.take(slice(0))
    window, size = stack.nodes[:depth, None], np.arange(sizes)
    inside = (window["low"] <= size) & (size <= window["high"])
    return Nodes(stack.status[:depth].copy(), np.where(inside, stack.bounds[:depth, :sizes], np.inf))


def search_slice(shared: Shared, nodes: Nodes, job: Job) -> Outcome:
    """A task for any executor. Its outcome depends on its arguments alone, unless it is halted."""
    best, space = shared.best.copy(), workspace_for(shared.problem)
    unfinished = descend(shared.problem, space, best, nodes, shared.budget, flags_of(job, shared.out_of_time))
    state = space.factor.state[0]
    return Outcome(best, unfinished, float(state["work"]), int(state["nodes"]))
