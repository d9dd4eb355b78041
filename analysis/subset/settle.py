"""The sizes at the two ends of a node, whose few models are examined directly."""

import numpy as np

from regsel.analysis.linalg.compiled import inline_kernel
from regsel.analysis.subset.bounds import COST
from regsel.analysis.subset.factor import (
    ALIASED,
    GAIN_ERROR,
    GAIN_NOISE,
    Factor,
    current_rss,
    find_gains,
    fit_model,
)  # fmt: skip
from regsel.analysis.subset.incumbents import Incumbents, offer
from regsel.analysis.subset.inverse import Node, safe_bound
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
