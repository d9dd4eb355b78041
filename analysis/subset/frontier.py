"""Open nodes outside a worker's stack: plain arrays that can be split, sent away and taken up again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regsel.analysis.subset.census import NO_CENSUS
from regsel.analysis.subset.incumbents import Incumbents
from regsel.analysis.subset.inverse import NO_INVERSE
from regsel.analysis.subset.problem import Flag, Problem
from regsel.analysis.subset.stack import MOST_NODES_GIVEN, Stack, Workspace
from regsel.analysis.subset.terms import FREE, Status
from regsel.analysis.subset.tree import explore
from regsel.data.arrays import Floats, Ints, Mask


class Nodes(NamedTuple):
    status: Status  # (nodes, terms)
    bounds: Floats  # (nodes, sizes); infinite at the sizes that a node has finished with

    def take(self, rows: Ints | Mask | slice) -> "Nodes":
        return Nodes(self.status[rows], self.bounds[rows])

    @staticmethod
    def joined(parts: Sequence["Nodes"]) -> "Nodes":
        return Nodes(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def number(self) -> int:
        return len(self.status)

    def still_open(self, limit: Floats) -> "Nodes":
        return self.take(np.flatnonzero((self.bounds < limit).any(axis=1)))

    def deal(self, hands: int) -> tuple[list["Nodes"], "Nodes"]:
        """Stacks of about equal work, and the nodes that must wait. Small nodes go first, so few pile up."""
        order = np.argsort((self.status == FREE).sum(axis=1), kind="stable")
        dealt, waiting = order[: hands * MOST_NODES_GIVEN][::-1], order[hands * MOST_NODES_GIVEN :]
        return [self.take(dealt[i::hands]) for i in range(min(hands, len(dealt)))], self.take(waiting)


def load_stack(stack: Stack, nodes: Nodes) -> int:
    depth, sizes = nodes.bounds.shape
    stack.status[:depth] = nodes.status
    stack.bounds[:depth, :sizes] = nodes.bounds
    stack.nodes[:depth] = (0, sizes - 1, 0, NO_INVERSE, 0, 0.0, 0.0, 0.0, 0.0, 1.0)
    return nodes.number


def descend(
    problem: Problem, space: Workspace, best: Incumbents, nodes: Nodes, budget: float, stop: Flag
) -> Nodes:
    """Search the nodes, last first, until the budget is spent. Returns what is left of them."""
    stack, sizes = space.stack, best.limit.size
    depth = explore(
        problem, space.factor, best, stack, space.inverses, load_stack(stack, nodes), budget, stop, NO_CENSUS
    )
    if depth == 0:
        return nodes.take(slice(0))
    window, size = stack.nodes[:depth, None], np.arange(sizes)
    inside = (window["low"] <= size) & (size <= window["high"])
    return Nodes(stack.status[:depth].copy(), np.where(inside, stack.bounds[:depth, :sizes], np.inf))
