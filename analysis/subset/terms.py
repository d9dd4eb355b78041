"""Terms as flat arrays, and the kernels that keep a choice of terms hierarchical."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regsel.analysis.design.terms import Candidates
from regsel.analysis.linalg.compiled import inline_kernel, inner_kernel
from regsel.data.arrays import Ints

Needs = tuple[tuple[int, ...], ...]
Status = np.ndarray[tuple[int, ...], np.dtype[np.int8]]

# A status holds one of these for each term. A model is a status with no FREE.
OUT, IN, FREE = 0, 1, 2


class Terms(NamedTuple):
    start: Ints  # term t owns the columns from start[t] up to start[t + 1]
    owner: Ints  # the term of each column
    group_start: Ints  # term t needs one member from each of the groups from group_start[t] on
    member_start: Ints  # likewise for the members of each group
    members: Ints
    last_child: Ints  # the last term that names t among its needs, or 0
    root: Status  # IN for forced terms, FREE for the rest
    widest: int


class Structure(NamedTuple):
    """All that a search needs to know of the candidates, in a form that can be hashed."""

    widths: tuple[int, ...]
    needs: tuple[Needs, ...]
    forced: tuple[int, ...]

    @staticmethod
    def of(candidates: Candidates) -> "Structure":
        widths = tuple(term.stop - term.start for term in candidates.terms)
        return Structure(widths, tuple(term.needs for term in candidates.terms), candidates.forced)


def flat_terms(structure: Structure) -> Terms:
    widths, needs, forced = structure
    groups = [group for term in needs for group in term]
    last_child = np.zeros(len(widths), np.int64)
    for child, term in enumerate(needs):
        for group in term:
            last_child[list(group)] = child
    root = np.full(len(widths), FREE, np.int8)
    root[list(forced)] = IN
    return Terms(
        start=_offsets(widths),
        owner=np.repeat(np.arange(len(widths)), np.array(widths, np.int64)),
        group_start=_offsets([len(term) for term in needs]),
        member_start=_offsets([len(group) for group in groups]),
        members=np.array([member for group in groups for member in group], np.int64),
        last_child=last_child,
        root=root,
        widest=max(widths, default=1),
    )


def _offsets(lengths: Sequence[int]) -> Ints:
    return np.cumsum([0, *lengths], dtype=np.int64)


@inline_kernel
def needs_met(terms: Terms, status: Status, term: int, hopeful: bool) -> bool:
    """Whether each group that the term needs has a member IN or, if `hopeful`, still FREE."""
    for group in range(terms.group_start[term], terms.group_start[term + 1]):
        met = False
        for i in range(terms.member_start[group], terms.member_start[group + 1]):
            state = status[terms.members[i]]
            met |= state == IN or (hopeful and state == FREE)
        if not met:
            return False
    return True


@inner_kernel
def is_hierarchical(terms: Terms, status: Status) -> bool:
    """Whether the terms that are IN make a model by themselves."""
    if terms.members.size:
        for term in range(status.size):
            if status[term] == IN and not needs_met(terms, status, term, False):
                return False
    return True


@inline_kernel
def is_removable(terms: Terms, status: Status, term: int) -> bool:
    """Whether a term of a model is neither forced nor needed by another."""
    if status[term] != IN or terms.root[term] == IN:
        return False
    status[term] = OUT
    needed = False
    for child in range(term + 1, terms.last_child[term] + 1):
        if status[child] == IN and not needs_met(terms, status, child, False):
            needed = True
            break
    status[term] = IN
    return not needed


@inner_kernel
def fix_term(terms: Terms, status: Status, term: int) -> None:
    """Put a term IN, and with it each term that is the last hope of a group that it needs."""
    status[term] = IN
    if terms.group_start[term] == terms.group_start[term + 1]:
        return
    for child in range(term, -1, -1):
        if status[child] != IN:
            continue
        for group in range(terms.group_start[child], terms.group_start[child + 1]):
            hopes, hope = 0, 0
            for i in range(terms.member_start[group], terms.member_start[group + 1]):
                if status[terms.members[i]] != OUT:
                    hopes, hope = hopes + 1, terms.members[i]
            if hopes == 1:
                status[hope] = IN


@inner_kernel
def drop_term(terms: Terms, status: Status, term: int) -> bool:
    """Put a term OUT, with all that then cannot enter. False if one of those is IN."""
    status[term] = OUT
    child, last = term, terms.last_child[term]
    while child < last:
        child += 1
        if status[child] != OUT and not needs_met(terms, status, child, True):
            if status[child] == IN:
                return False
            status[child] = OUT
            last = max(last, terms.last_child[child])
    return True


@inner_kernel
def copy_status(source: Status, target: Status, free_as: int) -> None:
    for term in range(source.size):
        target[term] = free_as if source[term] == FREE else source[term]
