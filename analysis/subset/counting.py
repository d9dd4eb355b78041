"""How many models a method implies, in all and by size."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.output.blocks import Heading, Table
from regsel.analysis.plan import SUBSET, SearchSettings
from regsel.analysis.subset.terms import Needs, Structure

_EFFORT = 200_000  # steps, a few hundredths of a second; beyond them, hierarchy is ignored

Graph = dict[int, Needs]  # the undecided terms, in order, each with the groups that it still needs
Counts = list[int]  # by size


@dataclass(frozen=True)
class ModelCount:
    total: int
    by_size: dict[int, int]
    is_upper_bound: bool

    @property
    def text(self) -> str:
        """Such as "524,288 models" or "at most 1.1e301 models"."""
        return f"{'at most ' * self.is_upper_bound}{count_text(self.total)} model{'s' * (self.total != 1)}"

    def table(self) -> Table:
        headings = (
            Heading("Size", "size"),
            Heading("Models, at most" if self.is_upper_bound else "Models", "models"),
        )
        rows = [(size, count_text(count)) for size, count in self.by_size.items()]
        return Table("Models by size", headings, rows, (f"In all, {self.text}.",))


def count_text(count: int) -> str:
    if count < 10**15:
        return f"{count:,}"
    exponent, fraction = divmod(math.log10(count), 1)
    return f"{min(10**fraction, 9.9):.1f}e{exponent:.0f}"


def count_models(design: Design, settings: SearchSettings) -> ModelCount | None:
    """The models that a subset method chooses among, by their number of columns; None for other methods.

    It reads no rows. Once they are read, aliased columns make the count an upper bound.
    """
    if settings.method not in SUBSET:
        return None
    structure = Structure.of(design.candidates)
    widths, needs, forced = structure
    largest = min(design.largest_size, sum(widths) if settings.max_size is None else settings.max_size)
    if settings.method in ("best", "stepwise"):
        count = count_subsets(structure, (settings.min_size or 0) * (settings.method == "best"), largest)
        by_size, total = count.by_size, count.total
        is_bound = count.is_upper_bound or settings.method == "stepwise"
    else:
        base, free = sum(widths[t] for t in forced), len(widths) - len(forced)
        is_plain = sum(widths) - base == free
        top = largest if settings.method == "forward" else design.largest_size
        steps = max(min(free, top - base), 0)
        # Each step tries every term that can move. With wider terms, each is tried at most once for a size.
        tried = (
            [1, *range(free, free - steps, -1)] if settings.method == "forward" else [*range(1, steps + 1), 1]
        )
        by_size = dict(enumerate(tried if is_plain else [1] + [free] * (top - base), base))
        total = sum(tried) if is_plain else 1 + free * (free + 1) // 2
        is_bound = not is_plain or any(needs) or settings.stop_rule is not None
    if design.known_summary is not None and sum(widths) <= min(design.largest_size, 300):
        is_bound = is_bound or not design.full_fit[0].all()
    return ModelCount(total, by_size, is_bound)


@lru_cache(maxsize=8)
def count_subsets(structure: Structure, smallest: int, largest: int) -> ModelCount:
    """The hierarchical sets of whole terms that hold the forced ones, and have so many columns."""
    widths, needs, forced = structure
    base = sum(widths[t] for t in forced)
    graph = _decided(dict(enumerate(needs)), set(forced), set())
    counter = _Counter(widths, max(largest - base, 0))
    try:
        counts, is_bound = (
            counter.count(graph) if any(graph.values()) else counter.unconstrained(list(graph)),
            False,
        )
    except _TooHard:
        counts, is_bound = counter.unconstrained(list(graph)), True
    by_size = {size: n for size, n in enumerate(counts, base) if n and smallest <= size <= largest}
    return ModelCount(sum(by_size.values()), by_size, is_bound)


def _decided(graph: Graph, inside: set[int], outside: set[int]) -> Graph:
    """What remains once some terms are in and others out."""
    rest: Graph = {}
    for term, groups in graph.items():
        if term not in inside and term not in outside:
            left = tuple(tuple(t for t in group if t in rest) for group in groups if inside.isdisjoint(group))
            if all(left):
                rest[term] = left
    return rest


def _components(graph: Graph) -> list[Graph]:
    sets = {term: [term] for term in graph}
    for term, groups in graph.items():
        for parent in itertools.chain(*groups):
            small, large = sorted((sets[term], sets[parent]), key=len)
            if small is not large:
                large += small
                sets.update(dict.fromkeys(small, large))
    return [
        {term: graph[term] for term in sorted(terms)} for first, terms in sets.items() if terms[0] == first
    ]


class _TooHard(Exception):
    pass


class _Counter:
    """Decides the terms that need nothing, a class of interchangeable ones at a time, and then the rest."""

    def __init__(self, widths: tuple[int, ...], room: int) -> None:
        self.widths, self.room, self.effort = widths, room, 0

    def _spend(self, steps: int) -> None:
        self.effort += steps
        if self.effort > _EFFORT:
            raise _TooHard

    def _product(self, a: Counts, b: Counts) -> Counts:
        self.effort += len(a) * len(b) // 10
        return list(np.convolve(np.array(a, object), np.array(b, object))[: self.room + 1])

    def unconstrained(self, terms: list[int]) -> Counts:
        counts = [1]
        for width, number in Counter(self.widths[t] for t in terms).items():
            most, ways = min(number, self.room // width), 1
            row = [0] * (most * width + 1)
            for chosen in range(most + 1):
                row[chosen * width], ways = ways, ways * (number - chosen) // (chosen + 1)
            counts = self._product(counts, row)
        return counts

    def count(self, graph: Graph) -> Counts:
        self._spend(len(graph) + 20)
        linked = {t for term, groups in graph.items() if groups for t in (term, *itertools.chain(*groups))}
        counts = self.unconstrained([term for term in graph if term not in linked])
        for component in _components({term: groups for term, groups in graph.items() if term in linked}):
            counts = self._product(counts, self._count_connected(component))
        return counts

    def _count_connected(self, graph: Graph) -> Counts:
        classes = self._interchangeable(graph)
        self._spend(len(graph) * math.prod(len(terms) + 1 for terms in classes))
        roots, counts = (
            set(itertools.chain(*classes)),
            [0] * (min(self.room, sum(self.widths[t] for t in graph)) + 1),
        )
        for numbers in itertools.product(*(range(len(terms) + 1) for terms in classes)):
            inside = {t for terms, number in zip(classes, numbers, strict=True) for t in terms[:number]}
            ways, base = (
                math.prod(map(math.comb, map(len, classes), numbers)),
                sum(self.widths[t] for t in inside),
            )
            if base <= self.room:
                rest = self.count(_decided(graph, inside, roots - inside))
                for size, number in enumerate(rest[: len(counts) - base], base):
                    counts[size] += ways * number
        return counts

    def _interchangeable(self, graph: Graph) -> list[list[int]]:
        """The terms that need nothing, in classes within which an exchange leaves the graph the same."""
        below: dict[int, set[int]] = {term: set() for term in graph}
        for term in reversed(graph):
            for parent in itertools.chain(*graph[term]):
                below[parent] |= below[term] | {term}

        def shapes(terms: list[int], renamed: dict[int, int]) -> Counter[object]:
            self._spend(2 * len(terms))
            shape: dict[int, object] = dict(renamed)
            for term in terms:
                groups = frozenset(frozenset(shape.get(t, t) for t in group) for group in graph[term])
                shape[term] = self.widths[term], groups
            found = Counter(shape[term] for term in terms)
            if any(below[term] and found[shape[term]] > 1 for term in terms):
                return Counter([object()])  # two parents look alike, so equal shapes would prove nothing
            return found

        def alike(a: int, b: int) -> bool:
            terms = sorted(below[a] | below[b])
            return self.widths[a] == self.widths[b] and shapes(terms, {}) == shapes(terms, {a: b, b: a})

        classes: list[list[int]] = []
        for root in (term for term, groups in graph.items() if not groups):
            home = next((terms for terms in classes if alike(terms[0], root)), None)
            if home is None:
                classes.append([root])
            else:
                home.append(root)
        return classes
