"""The best models found so far, and the RSS that a model of each size must beat to join them.

Models compete within a pool by score = RSS · scale[size] + offset[size]. With one pool for each size this
finds the best of every size; with a single pool, and a criterion's scale and offset, the best by it.
"""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import inner_kernel, lean_kernel
from regsel.analysis.subset.factor import Factor, current_rss, fit_model, has_idle_term
from regsel.analysis.subset.problem import TIE, Problem
from regsel.analysis.subset.terms import IN, Status, is_hierarchical
from regsel.data.arrays import Floats, Ints, Mask

CLOSED = -1.0  # the limit of a size that no model can enter

# Tied models go to the fewest and earliest terms. A balanced design or a perfect fit can have billions,
# so a pool that has met this many looks only for better ones.
_TIES_EXAMINED = 64

_ENTRY = np.dtype([("score", "f8"), ("rss", "f8"), ("size", "i8"), ("is_new", "i8")])


class Goal(NamedTuple):
    smallest: int
    largest: int
    keep: int  # models in each pool
    scale: Floats | None = None  # by size, from 0 to `largest`; None for the best of every size
    offset: Floats | None = None


class Incumbents(NamedTuple):
    entries: np.ndarray  # (pools, keep), in no order; an empty place has an infinite score
    models: Status  # (pools, keep, terms)
    last: Ints  # the place of each pool's worst entry
    ties: Ints
    scale: Floats
    offset: Floats
    limit: Floats  # by size

    def copy(self) -> "Incumbents":
        """In the copy, no entry is new."""
        entries = self.entries.copy()
        entries["is_new"] = 0
        models, last, ties, limit = self.models.copy(), self.last.copy(), self.ties.copy(), self.limit.copy()
        return Incumbents(entries, models, last, ties, self.scale, self.offset, limit)


def make_incumbents(goal: Goal, term_count: int) -> Incumbents:
    sizes = goal.largest + 1
    pools = sizes if goal.scale is None else 1
    entries = np.zeros((pools, goal.keep), _ENTRY)
    entries["score"] = np.inf
    limit = np.full(sizes, np.inf)
    limit[: goal.smallest] = CLOSED
    return Incumbents(
        entries,
        np.zeros((pools, goal.keep, term_count), np.int8),
        np.zeros(pools, np.int64),
        np.zeros(pools, np.int64),
        np.ones(sizes) if goal.scale is None else goal.scale,
        np.zeros(sizes) if goal.offset is None else goal.offset,
        limit,
    )


@inner_kernel
def _precedes(score: float, model: Status, other_score: float, other: Status) -> bool:
    if score < other_score * (1 - TIE) or other_score < score * (1 - TIE):
        return score < other_score
    surplus, first = 0, 0
    for term in range(model.size - 1, -1, -1):
        if model[term] != other[term]:
            first = 1 if model[term] == IN else -1
            surplus += first
    return surplus < 0 or (surplus == 0 and first > 0)


@inner_kernel
def _is_kept(best: Incumbents, pool: int, model: Status) -> bool:
    for place in range(best.entries.shape[1]):
        term = 0
        while term < model.size and best.models[pool, place, term] == model[term]:
            term += 1
        if term == model.size and best.entries[pool, place].score < np.inf:
            return True
    return False


@inner_kernel
def _pool_of(best: Incumbents, size: int) -> int:
    return min(size, best.last.size - 1)


@inner_kernel
def _tighten(best: Incumbents, pool: int, floor: float) -> None:
    entries, models, last = best.entries[pool], best.models[pool], 0
    for place in range(1, entries.size):
        if _precedes(entries[last].score, models[last], entries[place].score, models[place]):
            last = place
    best.last[pool] = last
    cutoff = entries[last].score * (1 + TIE if best.ties[pool] < _TIES_EXAMINED * entries.size else 1 - TIE)
    for size in range(pool, best.limit.size if best.last.size == 1 else pool + 1):
        limit = (cutoff - best.offset[size]) / best.scale[size]
        best.limit[size] = min(best.limit[size], limit if limit > floor else CLOSED)


@inner_kernel
def _score(best: Incumbents, size: int, rss: float) -> float:
    return float(rss * best.scale[size] + best.offset[size])


@inner_kernel
def _would_enter(best: Incumbents, model: Status, size: int, rss: float) -> bool:
    pool = _pool_of(best, size)
    last = best.last[pool]
    beats = _precedes(_score(best, size, rss), model, best.entries[pool, last].score, best.models[pool, last])
    return beats and not _is_kept(best, pool, model)


@inner_kernel
def _enter(best: Incumbents, model: Status, size: int, rss: float, floor: float) -> None:
    pool = _pool_of(best, size)
    entry = best.entries[pool, best.last[pool]]
    entry.score, entry.rss, entry.size, entry.is_new = _score(best, size, rss), rss, size, 1
    for term in range(model.size):
        best.models[pool, best.last[pool], term] = model[term]
    _tighten(best, pool, floor)


@inner_kernel
def offer(problem: Problem, factor: Factor, best: Incumbents, model: Status, expected_size: int) -> None:
    """Keep a model if it is admissible and its RSS, found by QR, is good enough."""
    if not is_hierarchical(problem.terms, model) or _is_kept(best, _pool_of(best, expected_size), model):
        return
    aliased = fit_model(problem, factor, model)
    size, rss = factor.state[0].rank, max(current_rss(factor), problem.rss_floor)
    if size >= best.limit.size or rss >= best.limit[size]:
        return
    pool = _pool_of(best, size)
    if _score(best, size, rss) >= best.entries[pool, best.last[pool]].score * (1 - TIE):
        best.ties[pool] += 1
    if _would_enter(best, model, size, rss) and not (aliased and has_idle_term(problem, factor, model)):
        _enter(best, model, size, rss, problem.rss_floor)
    else:
        _tighten(best, pool, problem.rss_floor)


@lean_kernel
def merge(best: Incumbents, other: Incumbents, floor: float) -> bool:
    """Take in what is new in a worker's copy, and return whether any of it was good enough."""
    improved = False
    for pool in range(best.last.size):
        if other.ties[pool] > best.ties[pool]:
            best.ties[pool] = other.ties[pool]
            _tighten(best, pool, floor)
        for place in range(best.entries.shape[1]):
            entry, model = other.entries[pool, place], other.models[pool, place]
            if entry.is_new and _would_enter(best, model, entry.size, entry.rss):
                _enter(best, model, entry.size, entry.rss, floor)
                improved = True
    return improved


@lean_kernel
def _rank(
    best: Incumbents, root: Status, members: Mask, sizes: Ints, ranks: Ints, order: Ints
) -> tuple[int, int]:
    pools, keep = best.entries.shape
    count = 0
    for i in range(pools * keep):  # an insertion sort, as each pool is small
        entry, model = best.entries[i // keep, i % keep], best.models[i // keep, i % keep]
        if entry.score == np.inf:
            continue
        at, count = count, count + 1
        while at > 0:
            pool, place = divmod(order[at - 1], keep)
            other = best.entries[pool, place]
            if other.size < entry.size or (
                other.size == entry.size
                and _precedes(other.score, best.models[pool, place], entry.score, model)
            ):
                break
            order[at], at = order[at - 1], at - 1
        order[at] = i
    for term in range(root.size):
        members[0, term] = root[term] == IN
    sizes[0], ranks[0] = -1, 0
    rows, winner, lowest = 1, -1, np.inf
    for i in range(count):
        pool, place = divmod(order[i], keep)
        entry, is_forced_only = best.entries[pool, place], True
        for term in range(root.size):
            members[rows, term] = best.models[pool, place, term] == IN
            is_forced_only &= members[rows, term] == members[0, term]
        row = 0 if is_forced_only else rows
        sizes[row] = entry.size
        ranks[row] = ranks[row - 1] + 1 if row and sizes[row - 1] == entry.size else 0
        rows += not is_forced_only
        if entry.score < lowest * (1 - TIE):
            winner, lowest = row, entry.score
    return rows, winner


def ranked(best: Incumbents, root: Status) -> tuple[Mask, list[int], list[int], int]:
    """The models by size and score, their sizes, their ranks within a size, and the best row or -1.

    The first row has the forced terms alone, with the size -1 if that model was not kept.
    """
    room = best.entries.size + 1
    members, (sizes, ranks, order) = np.empty((room, root.size), np.bool_), np.empty((3, room), np.int64)
    rows, winner = _rank(best, root, members, sizes, ranks, order)
    return members[:rows], sizes[:rows].tolist(), ranks[:rows].tolist(), winner
