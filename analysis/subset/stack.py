"""The stack of open nodes, and all else that one worker writes to."""

import threading
from typing import NamedTuple

import numpy as np

from regsel.analysis.subset.bounds import SCRATCH_ROWS
from regsel.analysis.subset.factor import Factor, make_factor, reset_factor
from regsel.analysis.subset.inverse import NODE, Inverses, make_inverses
from regsel.analysis.subset.problem import Problem, aligned
from regsel.analysis.subset.swaps import Tableau, make_tableau
from regsel.analysis.subset.terms import Status
from regsel.data.arrays import Floats, Ints

MOST_NODES_GIVEN = 32  # to a worker at once
_REUSED_UP_TO = 200  # columns; for a larger problem, allocating is a small part of the work


class Stack(NamedTuple):
    nodes: np.ndarray
    status: Status  # (levels, terms)
    bounds: Floats  # (levels, sizes): no model of the node has a lower RSS
    model: Status  # scratch from here on
    widths: Ints  # by term
    costs: Floats  # by term
    reachable: Status  # by size
    scratch: Floats


class Workspace(NamedTuple):
    factor: Factor
    inverses: Inverses
    stack: Stack
    tableau: Tableau


_spare = threading.local()


def new_workspace(problem: Problem) -> Workspace:
    (p, m), term_count = problem.x.shape, problem.terms.root.size
    order = min(p, m)
    levels = MOST_NODES_GIVEN + min(term_count, 2 * order) + 1
    inverses = make_inverses(order, levels)
    stack = Stack(
        np.zeros(levels, NODE),
        np.zeros((levels, term_count), np.int8),
        np.zeros((levels, order + 1)),
        np.zeros(term_count, np.int8),
        np.zeros(term_count, np.int64),
        np.zeros(term_count),
        np.zeros(order + 1, np.int8),
        aligned(SCRATCH_ROWS, len(inverses.square)),
    )
    factor = make_factor(p, m, term_count)
    reset_factor(problem, factor)
    return Workspace(factor, inverses, stack, make_tableau(p, order, term_count))


def workspace_for(problem: Problem) -> Workspace:
    """Working arrays for this thread, which its next call may hand out again."""
    shape = (*problem.x.shape, problem.terms.root.size)
    if getattr(_spare, "shape", None) == shape:
        workspace: Workspace = _spare.workspace
        reset_factor(problem, workspace.factor)
        return workspace
    workspace = new_workspace(problem)
    if shape[0] <= _REUSED_UP_TO:
        _spare.shape, _spare.workspace = shape, workspace
    return workspace
