"""Nodes that have no inverse: new ones, those that lost their digits, and those with aliased columns.

A node is regular if each free term adds rank to the fixed ones, and their ranks add up. Only a regular node
has an inverse. Any other branches on a term that stands in the way.
"""

import numpy as np

from regsel.analysis.linalg.compiled import inner_kernel
from regsel.analysis.subset.bounds import narrow, raise_bound
from regsel.analysis.subset.factor import (
    ALIASED,
    GAIN_NOISE,
    Factor,
    append_term,
    current_rss,
    every_term_adds,
    find_gains,
    fit_model,
    keep_terms,
)  # fmt: skip
from regsel.analysis.subset.incumbents import Incumbents
from regsel.analysis.subset.inverse import Inverses, build_inverse
from regsel.analysis.subset.problem import Flag, Problem
from regsel.analysis.subset.settle import settle_pairs, settle_smallest
from regsel.analysis.subset.stack import Stack
from regsel.analysis.subset.terms import FREE, OUT, Status, is_hierarchical
from regsel.data.arrays import Ints

# What `rebuild` returns in place of a term to branch on.
FINISHED, REGULAR, HALTED = -1, -2, -3

_MOST_PAIRS = 1e9  # pairs times coordinates; more could not be stopped in time


@inner_kernel
def _measure_terms(problem: Problem, factor: Factor, status: Status, widths: Ints) -> tuple[int, int, int]:
    """Fill in the rank that each free term adds alone, and drop those that add none and serve no other.

    Returns the sum of the ranks, the term with the best column, and a term that adds none, or -1.
    """
    terms, held = problem.terms, factor.state[0].terms
    find_gains(problem, factor, status)
    total, strongest, top, idle = 0, -1, ALIASED, -1
    for term in range(status.size - 1, -1, -1):
        if status[term] != FREE:
            continue
        width = 0
        for j in range(terms.start[term], terms.start[term + 1]):
            width += factor.gains[j] != ALIASED
            if factor.gains[j] >= top:
                strongest, top = term, factor.gains[j]
        if width > 1:
            width = append_term(problem, factor, term)
            keep_terms(factor, held)
        if width == 0 and terms.last_child[term] == 0:
            status[term] = OUT
        elif width == 0:
            idle = term
        widths[term] = width
        total += width
    return total, strongest, idle


@inner_kernel
def _member_to_branch_on(problem: Problem, factor: Factor, fixed: int, term: int) -> int:
    """Of the free terms in the dependency that `term` has just completed, the one that gains most."""
    top = factor.gains[problem.terms.start[term]]
    for i in range(fixed, factor.state[0].rank):
        j = factor.columns[i]
        if abs(factor.dependency[i]) > 1e-6 and factor.gains[j] >= top:
            term, top = problem.terms.owner[j], factor.gains[j]
    return term


@inner_kernel
def rebuild(
    problem: Problem, factor: Factor, best: Incumbents, stack: Stack, inverses: Inverses, top: int, stop: Flag
) -> int:
    """Work on the node from the QR factor. Returns a term to branch on, FINISHED, REGULAR or HALTED."""
    node, status, bound = stack.nodes[top], stack.status[top], stack.bounds[top]
    if fit_model(problem, factor, status) and not every_term_adds(problem, factor, status):
        return FINISHED
    k = node.fixed = factor.state[0].rank
    width, strongest, idle = _measure_terms(problem, factor, status, stack.widths)
    node.low, node.high = max(node.low, k), min(node.high, k + width)
    if not narrow(node, bound, best.limit):
        return FINISHED
    if idle >= 0:
        return idle
    if node.low <= k + 1 and is_hierarchical(problem.terms, status):
        settle_smallest(problem, factor, best, stack, node, status)
        if not narrow(node, bound, best.limit):
            return FINISHED
        fit_model(problem, factor, status)
    is_quick = problem.terms.widest == 1 and status.size * problem.across.size < _MOST_PAIRS
    if is_quick and node.low == node.high == k + 2:
        find_gains(problem, factor, status)
        settle_pairs(problem, factor, best, stack, node, status)
        return FINISHED
    if k + width > problem.y.size or node.high <= k + 2:  # no inverse exists, or none would pay
        return strongest
    obstacle = REGULAR
    for term in range(status.size):
        if stop[0]:
            return HALTED
        if status[term] == FREE and append_term(problem, factor, term) < stack.widths[term] and obstacle < 0:
            obstacle = _member_to_branch_on(problem, factor, k, term)
    if obstacle == REGULAR:
        build_inverse(factor, inverses, top % len(inverses.matrices), node)
        return REGULAR
    node.high = min(node.high, factor.state[0].rank)
    rss = max(np.sqrt(current_rss(factor)) * (1 - 1e-6) - GAIN_NOISE, 0.0) ** 2
    for size in range(node.low, node.high + 1):
        raise_bound(bound, size, rss)
    return obstacle if narrow(node, bound, best.limit) else FINISHED
