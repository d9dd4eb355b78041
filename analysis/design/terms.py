"""The candidate terms and their columns, as plain values that can be stored and applied to new rows.

Methods work on *working* columns: products of shifted variables, which keep their digits where raw powers
of a timestamp would not. A variable is shifted only where no admissible model's span changes by it.
`basis.py` maps working coefficients to the ones that users see.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from regsel.analysis.design.roles import require_known
from regsel.data.arrays import Floats, Ints, Mask

INTERCEPT = "Intercept"
MISSING_LEVEL = "(missing)"

# (index of a variable, power); in a column, a factor has the index of its level in place of a power.
Parts = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Variable:
    code: str  # as a formula writes its value, such as log(`floor area`)
    label: str
    kind: Literal["numeric", "factor", "poly"]
    sources: tuple[str, ...]  # the data columns that it reads
    levels: tuple[str, ...] = ()  # the reference level first
    shift: float = 0.0
    scale: float = 1.0  # the working value is (value - shift) / scale


@dataclass(frozen=True)
class DesignColumn:
    name: str
    parts: Parts


@dataclass(frozen=True)
class Term:
    """Columns start to stop - 1, which enter or leave together.

    A model with this term needs one term of each group in `needs`. Those always come earlier.
    """

    label: str
    code: str  # as a formula writes it
    start: int
    stop: int
    needs: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True)
class Candidates:
    response: Variable
    intercept: bool
    variables: tuple[Variable, ...]
    columns: tuple[DesignColumn, ...]
    terms: tuple[Term, ...]
    forced: tuple[int, ...] = ()  # with all that they need

    @cached_property
    def owner(self) -> Ints:
        """The term of each column."""
        return np.repeat(np.arange(len(self.terms)), [term.stop - term.start for term in self.terms])

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(term.label for term in self.terms)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The data columns that the terms read."""
        return tuple(dict.fromkeys(name for variable in self.variables for name in variable.sources))

    @cached_property
    def factors(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.kind == "factor")

    @cached_property
    def column_index(self) -> dict[Parts, int]:
        """A column's place among [1, columns]."""
        return {(): 0} | {column.parts: j for j, column in enumerate(self.columns, 1)}

    @cached_property
    def shift_links(self) -> tuple[Ints, Ints, Floats]:
        """(j, i, c): in [1, columns, response], the shift took about c times column i from column j."""
        links = [(len(self.columns) + 1, 0, abs(self.response.shift))]
        for j, column in enumerate(self.columns, 1):
            for index, power in column.parts:
                if shift := self.variables[index].shift:
                    lower = self.column_index[with_power(column.parts, index, power - 1)]
                    links.append((j, lower, power * abs(shift) / self.variables[index].scale))
        columns, lowers, amounts = zip(*links, strict=True)
        return np.array(columns), np.array(lowers), np.array(amounts)

    def term_sources(self, term: int) -> tuple[str, ...]:
        parts = self.columns[self.terms[term].start].parts
        return tuple(dict.fromkeys(name for index, _ in parts for name in self.variables[index].sources))

    def find(self, label: str) -> int:
        """The index of the term with this label, or with this spelling in a formula."""
        known = {term.code: t for t, term in enumerate(self.terms)}
        known |= {term.label: t for t, term in enumerate(self.terms)}
        require_known(label, known, "term")
        return known[label]

    def mask(self, terms: Iterable[int]) -> Mask:
        chosen = np.zeros(len(self.terms), np.bool_)
        chosen[list(terms)] = True
        return chosen

    def with_needs(self, terms: Iterable[int]) -> tuple[int, ...]:
        """The terms and all that the hierarchy asks for; of several that would do, the first."""
        chosen = set(terms)
        for t in reversed(range(len(self.terms))):
            if t in chosen:
                chosen.update([group[0] for group in self.terms[t].needs if chosen.isdisjoint(group)])
        return tuple(sorted(chosen))

    def without_orphans(self, terms: Iterable[int]) -> tuple[int, ...]:
        """The terms, less those whose needs are not met."""
        kept: set[int] = set()
        for t in sorted(terms):
            if not any(kept.isdisjoint(group) for group in self.terms[t].needs):
                kept.add(t)
        return tuple(sorted(kept))


def with_power(parts: Parts, variable: int, power: int) -> Parts:
    """The parts with one variable's power changed; at 0 the variable goes."""
    if len(parts) == 1 and parts[0][0] == variable:
        return ((variable, power),) if power else ()
    return tuple((v, power if v == variable else k) for v, k in parts if v != variable or power)
