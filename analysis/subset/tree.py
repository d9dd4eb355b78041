"""Branch and bound, depth first.

A node has terms that are IN, OUT and FREE, and a window of sizes that it may still improve. It branches on
one term. The child that drops the term goes on top of the stack, and the child that fixes it takes the
parent's place, and so the parent's matrix.
"""

from regsel.analysis.linalg.compiled import inline_kernel, lean_kernel
from regsel.analysis.subset import bounds
from regsel.analysis.subset.bounds import COST, SPARE, narrow, raise_bound
from regsel.analysis.subset.caps import fit_caps
from regsel.analysis.subset.census import Census, is_sampled
from regsel.analysis.subset.factor import Factor
from regsel.analysis.subset.incumbents import Incumbents
from regsel.analysis.subset.inverse import (
    NO_INVERSE,
    Inverses,
    Node,
    drop_last,
    move_last,
    remove_decided,
    safe_bound,
)
from regsel.analysis.subset.problem import Flag, Problem
from regsel.analysis.subset.rebuild import FINISHED, HALTED, REGULAR, rebuild
from regsel.analysis.subset.settle import settle_largest, settle_smallest
from regsel.analysis.subset.stack import Stack
from regsel.analysis.subset.structure import close_unreachable, costliest_parent, count_widths, share_costs
from regsel.analysis.subset.terms import FREE, Terms, copy_status, drop_term, fix_term
from regsel.data.arrays import Floats

_REFIT_EVERY = 4  # levels between two fits of the caps
_TRIES = 3  # sweeps of the relaxation that may pass without closing a size


@inline_kernel
def _relax(inverses: Inverses, slot: int, node: Node, scratch: Floats, bound: Floats, limit: Floats) -> float:
    """Close the window from above while the relaxation makes headway, and return the work done."""
    h, vectors, f = inverses.matrices[slot], inverses.vectors[slot], int(node.free)
    work = 0.0
    if node.tuned_at == 0 or node.tuned_at - f >= _REFIT_EVERY:
        work += fit_caps(inverses, slot, node, scratch[SPARE:])
    bounds.start_relaxation(h, vectors, f, scratch)
    tries = 0
    while True:
        work += f * (10 + 0.1 * f)
        high = node.high
        bounds.bound_by_relaxation(vectors, node, scratch, bound)
        if not narrow(node, bound, limit):
            return work
        tries = tries + 1 if node.high == high else 1
        if tries > _TRIES:
            return work
        bounds.improve_relaxation(h, vectors, node, scratch, node.fixed + f - node.high)


@inline_kernel
def _examine(
    problem: Problem, factor: Factor, best: Incumbents, stack: Stack, inverses: Inverses, top: int
) -> int:
    """Bound a regular node. Returns the place in H of the column to branch on, or FINISHED."""
    node, status, bound, scratch = stack.nodes[top], stack.status[top], stack.bounds[top], stack.scratch
    terms, slot = problem.terms, top % len(inverses.matrices)
    vectors, columns, k, f = inverses.vectors[slot], inverses.columns[slot], node.fixed, node.free
    factor.state[0].work += 100 + f * (4 + 0.1 * f)
    node.low, node.high = max(node.low, k), min(node.high, k + f)
    bounds.find_costs(vectors, f, scratch)
    if terms.widest > 1:
        count_widths(terms, columns, f, stack.widths)
        close_unreachable(terms, node, status, stack.widths, stack.reachable, bound)
    if terms.widest > 1 or terms.members.size:
        share_costs(terms, status, columns, f, scratch[COST], stack.costs)
    bounds.bound_by_costs(node, scratch, bound)
    if not narrow(node, bound, best.limit):
        return FINISHED
    if node.high >= k + f - 1:
        settle_largest(problem, factor, best, stack, node, status, columns)
    relaxed = f >= (problem.relax_from // 2 if node.tuned_at else problem.relax_from)
    if relaxed and narrow(node, bound, best.limit):
        factor.state[0].work += _relax(inverses, slot, node, scratch, bound, best.limit)
    if narrow(node, bound, best.limit) and node.low <= k + 1:
        settle_smallest(problem, factor, best, stack, node, status)
    if not narrow(node, bound, best.limit):
        return FINISHED
    j = costliest_parent(terms, status, columns, f, scratch[COST], stack.model) if terms.members.size else -1
    return j if j >= 0 else bounds.most_needed(vectors, f, scratch, relaxed)


@inline_kernel
def _branch(
    terms: Terms, stack: Stack, inverses: Inverses, limit: Floats, top: int, term: int, cost: float
) -> bool:
    """Fix the term in the top node, and put above it the node that drops it, if that can improve.

    In a regular node, one of the term's columns is the last in H, and dropping it costs at least `cost`.
    """
    node, child, slots = stack.nodes[top], stack.nodes[top + 1], len(inverses.matrices)
    stack.nodes[top + 1] = node
    least = 0.0 if node.free == NO_INVERSE else safe_bound(node, cost)
    for size in range(node.low, node.high + 1):
        stack.bounds[top + 1, size] = stack.bounds[top, size]
        raise_bound(stack.bounds[top + 1], size, least)
    alive = narrow(child, stack.bounds[top + 1], limit)
    # Without a matrix to hand down, fixing goes first: that keeps the stack short on wide data.
    dropping, fixing = (top, top + 1) if node.free == NO_INVERSE else (top + 1, top)
    if alive:
        copy_status(stack.status[top], stack.status[top + 1], FREE)
        alive = drop_term(terms, stack.status[dropping], term)
        if not alive:
            copy_status(stack.status[fixing], stack.status[top], FREE)
    fix_term(terms, stack.status[fixing if alive else top], term)
    if alive and top + 1 >= slots:
        stack.nodes[top + 1 - slots].free = NO_INVERSE
    if node.free != NO_INVERSE:
        if alive:
            drop_last(inverses, top % slots, (top + 1) % slots, child)
        node.fixed, node.free = node.fixed + 1, node.free - 1
    return alive


@lean_kernel
def explore(
    problem: Problem, factor: Factor, best: Incumbents, stack: Stack, inverses: Inverses, depth: int,
    budget: float, stop: Flag, census: Census,
) -> int:  # fmt: skip
    """Work on the `depth` nodes of the stack until the budget is spent, and return how many are left."""
    terms, state, top = problem.terms, factor.state[0], depth - 1
    end = state.work + budget
    while top >= 0 and state.work < end and not stop[0]:
        node, slot = stack.nodes[top], top % len(inverses.matrices)
        state.nodes += 1
        alive = narrow(node, stack.bounds[top], best.limit)
        if not alive or (census.met.size and not is_sampled(census, node, stack.status[top])):
            top -= 1
            continue
        work_before = state.work
        if terms.widest > 1 or terms.members.size:
            remove_decided(terms, inverses, slot, node, stack.status[top])
        term, cost = REGULAR, 0.0
        if node.free == NO_INVERSE:
            term = rebuild(problem, factor, best, stack, inverses, top, stop)
        if term == REGULAR:
            term = j = _examine(problem, factor, best, stack, inverses, top)
            if j != FINISHED:
                term, cost = terms.owner[inverses.columns[slot, j]], stack.scratch[COST, j]
                move_last(inverses, slot, j, node.free)
        if census.met.size:
            census.totals[0] += node.weight * (state.work - work_before)
        if term == FINISHED:
            top -= 1
        elif term != HALTED:
            top += _branch(terms, stack, inverses, best.limit, top, term, cost)
    return top + 1
