"""The sizes at the two ends of a node, whose few models are examined directly."""

import numpy as np

from regsel.analysis.linalg.compiled import inline_kernel, inner_kernel
from regsel.analysis.subset.bounds import COST
from regsel.analysis.subset.factor import (
    ALIASED,
    GAIN_ERROR,
    GAIN_NOISE,
    RECOMPUTE_BELOW,
    Factor,
    current_rss,
    find_gains,
    fit_model,
    inner_products,
    try_column,
)  # fmt: skip
from regsel.analysis.subset.incumbents import Incumbents, offer
from regsel.analysis.subset.inverse import Node, safe_bound
from regsel.analysis.subset.lanes import WIDTH, if_less, largest, load, store
from regsel.analysis.subset.problem import Problem
from regsel.analysis.subset.stack import Stack
from regsel.analysis.subset.terms import FREE, IN, OUT, Status, copy_status, needs_met
from regsel.data.arrays import Ints


@inline_kernel
def settle_largest(
    problem: Problem,
    factor: Factor,
    best: Incumbents,
    stack: Stack,
    node: Node,
    status: Status,
    columns: Ints,
) -> None:
    """The model with every free column, and those that lack one."""
    full, model = node.fixed + node.free, stack.model
    copy_status(status, model, IN)
    if node.high == full and safe_bound(node, 0.0) < best.limit[full]:
        offer(problem, factor, best, model, full)
    if node.low < full:
        for j in range(node.free):
            term = problem.terms.owner[columns[j]]
            alone = problem.terms.widest == 1 or stack.widths[term] == 1
            if alone and safe_bound(node, stack.scratch[COST, j]) < best.limit[full - 1]:
                model[term] = OUT
                offer(problem, factor, best, model, full - 1)
                model[term] = IN
    node.high = full - 2


@inline_kernel
def settle_smallest(
    problem: Problem, factor: Factor, best: Incumbents, stack: Stack, node: Node, status: Status
) -> None:
    """The model with no free column, and those with one."""
    terms, model, k = problem.terms, stack.model, node.fixed
    fit_model(problem, factor, status)
    rss = current_rss(factor)
    margin = 2 * GAIN_NOISE * np.sqrt(rss)
    copy_status(status, model, OUT)
    if node.high > k:
        find_gains(problem, factor, status)
    if node.low <= k and rss - margin < best.limit[k]:
        offer(problem, factor, best, model, k)
    if node.high > k:
        for j in range(factor.gains.size):
            term, gain = terms.owner[j], factor.gains[j]
            if status[term] != FREE or gain == ALIASED:
                continue
            promising = rss - margin - gain * (1 + GAIN_ERROR) < best.limit[k + 1]
            alone = terms.widest == 1 or stack.widths[term] == 1
            if promising and alone and needs_met(terms, status, term, False):
                model[term] = IN
                offer(problem, factor, best, model, k + 1)
                model[term] = OUT
    node.low = k + 2


@inner_kernel
def settle_pairs(
    problem: Problem, factor: Factor, best: Incumbents, stack: Stack, node: Node, status: Status
) -> None:
    """The models with two free columns, where each term is one column. `find_gains` has just run."""
    k, model, p = node.fixed, stack.model, status.size
    lengths, products, overlaps = factor.spare[0], factor.spare[1], factor.spare[2]
    for c in range(0, lengths.size, WIDTH):
        store(lengths, c, load(factor.lengths, (k, c)))
        store(products, c, load(factor.products, c))
    rss = current_rss(factor)
    lowest = rss - 2 * GAIN_NOISE * np.sqrt(rss) - 1e-14 * rss
    copy_status(status, model, OUT)
    for j in range(p):
        if status[j] != FREE or not try_column(problem, factor, j):
            continue
        effect, first = factor.effects[k], j // WIDTH * WIDTH
        inner_products(problem, factor.basis[k], overlaps, first)
        factor.state[0].work += (p - first) * (0.1 * problem.y.size + 0.3)
        needed = (lowest - effect * effect - best.limit[k + 2]) / (1 + GAIN_ERROR)
        for c in range(first, p, WIDTH):
            overlap = load(overlaps, c)
            length, product = load(lengths, c) - overlap * overlap, load(products, c) - overlap * effect
            surplus = if_less(length, RECOMPUTE_BELOW, 1.0, product * product - needed * length)
            if largest(surplus) <= 0:
                continue
            store(overlaps, c, surplus)
            for i in range(max(c, j + 1), min(c + WIDTH, p)):
                if overlaps[i] > 0 and status[i] == FREE:
                    model[i] = model[j] = IN
                    offer(problem, factor, best, model, k + 2)
                    model[i] = model[j] = OUT
                    fit_model(problem, factor, status)
