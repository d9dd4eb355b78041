"""The pieces of work that an executor runs. Each depends on its arguments alone, unless it is halted."""

from typing import NamedTuple

import numpy as np

from regsel.analysis.job import Job
from regsel.analysis.subset.frontier import Nodes, descend
from regsel.analysis.subset.incumbents import Incumbents
from regsel.analysis.subset.problem import Flag, Problem
from regsel.analysis.subset.stack import MOST_NODES_GIVEN, Workspace, workspace_for
from regsel.analysis.subset.swaps import walk
from regsel.analysis.subset.terms import FREE, IN, OUT
from regsel.data.arrays import Ints

_REACH = 4  # sizes that a restart walks to each side


class Shared(NamedTuple):
    """What all the tasks of a round start from."""

    problem: Problem
    best: Incumbents
    budget: float  # of work, for each task


class Restart(NamedTuple):
    """Local search from incumbents that were changed at random."""

    seed: int
    sizes: Ints


Task = Nodes | Restart


class Outcome(NamedTuple):
    best: Incumbents
    unfinished: Nodes
    work: float
    visited: int


def stop_flag(job: Job) -> Flag:
    return np.frombuffer(job.flag, np.int8)


def swap_limit(problem: Problem) -> int:
    """The size up to which it pays to swap. Larger models stay nested, and so are quick to refit."""
    return int((1e8 / problem.y.size) ** (1 / 3))


def warm_start(problem: Problem, space: Workspace, best: Incumbents, largest: int, stop: Flag) -> None:
    """Walk up to the largest size and, if that is small enough for swaps, back down."""
    limit = swap_limit(problem)
    down_to = 0 if largest <= limit else largest
    if best.entries.size == 1 and len(problem.x) < problem.relax_from:
        limit = 0  # so small a tree finds its one model sooner than swaps would
    walk(problem, space.factor, best, space.tableau, problem.terms.root, largest, down_to, limit, stop)
    if best.entries.shape[1] > 1:
        _offer_neighbours(problem, space, best, stop)


def _offer_neighbours(problem: Problem, space: Workspace, best: Incumbents, stop: Flag) -> None:
    """Offer the models one term away from an incumbent: until a pool is full, it prunes nothing."""
    kept = np.isfinite(best.entries["score"]) & (best.entries["size"] <= swap_limit(problem))
    models, sizes = best.models[kept], best.entries["size"][kept]
    larger = np.where(models == IN, IN, FREE)
    smaller = np.where(models == IN, problem.terms.root, OUT)
    bounds = np.where(np.r_[sizes + 1, sizes - 1][:, None] == np.arange(best.limit.size), 0.0, np.inf)
    nodes = Nodes(np.vstack([larger, smaller]).astype(np.int8), bounds)
    for first in range(0, nodes.number, MOST_NODES_GIVEN):
        descend(problem, space, best, nodes.take(slice(first, first + MOST_NODES_GIVEN)), 1e7, stop)


def _restart(shared: Shared, space: Workspace, best: Incumbents, task: Restart, stop: Flag) -> None:
    problem, random = shared.problem, np.random.default_rng(task.seed)
    limit, forced = swap_limit(problem), problem.terms.root == IN
    sizes = task.sizes[task.sizes <= limit]
    while sizes.size and space.factor.state[0]["work"] < shared.budget and not stop[0]:
        size = int(random.choice(sizes))
        model = best.models[min(size, len(best.models) - 1), 0]
        change, draws = random.uniform(0.2, 0.8), random.random(model.size)
        inside = np.where(model == IN, draws > change, draws < change * model.mean() / (1.001 - model.mean()))
        start = np.where(inside | forced, IN, OUT).astype(np.int8)
        top = min(size + _REACH, best.limit.size - 1)
        walk(problem, space.factor, best, space.tableau, start, top, max(size - _REACH, 0), limit, stop)
        space.factor.state[0]["work"] += 3e4


def run_task(shared: Shared, task: Task, job: Job) -> Outcome:
    problem, best, stop = shared.problem, shared.best.copy(), stop_flag(job)
    space = workspace_for(problem)
    if isinstance(task, Restart):
        _restart(shared, space, best, task, stop)
        unfinished = Nodes(np.zeros((0, problem.terms.root.size), np.int8), np.zeros((0, best.limit.size)))
    else:  # only the top of a tall stack is loaded
        waiting, given = task.take(slice(-MOST_NODES_GIVEN)), task.take(slice(-MOST_NODES_GIVEN, None))
        unfinished = Nodes.joined([waiting, descend(problem, space, best, given, shared.budget, stop)])
    state = space.factor.state[0]
    return Outcome(best, unfinished, float(state["work"]), int(state["nodes"]))
