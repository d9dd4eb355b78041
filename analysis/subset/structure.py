"""What whole terms and hierarchy add to the bounds of a regular node."""

import numpy as np

from regsel.analysis.linalg.compiled import inner_kernel
from regsel.analysis.subset.inverse import Node
from regsel.analysis.subset.terms import FREE, OUT, Status, Terms, needs_met
from regsel.data.arrays import Floats, Ints


@inner_kernel
def count_widths(terms: Terms, columns: Ints, f: int, widths: Ints) -> None:
    for j in range(f):
        widths[terms.owner[columns[j]]] = 0
    for j in range(f):
        widths[terms.owner[columns[j]]] += 1


@inner_kernel
def close_unreachable(
    terms: Terms, node: Node, status: Status, widths: Ints, reachable: Status, bound: Floats
) -> None:
    """Rule out the sizes that no choice of whole terms adds up to. They have no incumbent to prune by."""
    singles = 0
    for term in range(status.size):
        singles += status[term] == FREE and widths[term] == 1
    if singles >= terms.widest - 1:
        return
    most = node.high - node.fixed
    for added in range(most + 1):
        reachable[added] = added <= singles
    for term in range(status.size):
        if status[term] == FREE and widths[term] > 1:
            for added in range(most, widths[term] - 1, -1):
                reachable[added] |= reachable[added - widths[term]]
    for size in range(node.low, node.high + 1):
        if not reachable[size - node.fixed]:
            bound[size] = np.inf


@inner_kernel
def share_costs(terms: Terms, status: Status, columns: Ints, f: int, costs: Floats, by_term: Floats) -> None:
    """Raise each column's cost to that of any column that must leave with it."""
    for term in range(status.size):
        by_term[term] = 0.0
    for j in range(f):
        term = terms.owner[columns[j]]
        by_term[term] = max(by_term[term], costs[j])
    for term in range(status.size - 1, -1, -1):
        if status[term] == FREE:
            for group in range(terms.group_start[term], terms.group_start[term + 1]):
                if terms.member_start[group + 1] == terms.member_start[group] + 1:
                    parent = terms.members[terms.member_start[group]]
                    by_term[parent] = max(by_term[parent], by_term[term])
    for j in range(f):
        costs[j] = by_term[terms.owner[columns[j]]]


@inner_kernel
def costliest_parent(
    terms: Terms, status: Status, columns: Ints, f: int, costs: Floats, wanted: Status
) -> int:
    """The place in H of the costliest column whose term another still needs, or -1.

    The bounds know little of hierarchy, so they are tight only once such terms are decided.
    """
    for term in range(status.size):
        wanted[term] = False
    for child in range(status.size):
        if status[child] != OUT and not needs_met(terms, status, child, False):
            first, end = terms.group_start[child], terms.group_start[child + 1]
            for i in range(terms.member_start[first], terms.member_start[end]):
                wanted[terms.members[i]] = True
    chosen, top = -1, -1.0
    for j in range(f):
        if wanted[terms.owner[columns[j]]] and costs[j] > top:
            chosen, top = j, costs[j]
    return chosen
