"""From products of variables to terms: their columns, names, hierarchy and shifts."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from regsel.analysis.design.formula import too_many_columns
from regsel.analysis.design.terms import (
    INTERCEPT,
    Candidates,
    DesignColumn,
    Parts,
    Term,
    Variable,
    with_power,
)
from regsel.analysis.plan import Hierarchy
from regsel.data.errors import RegselError
from regsel.data.limits import MAX_DESIGN_COLUMNS


def expand_terms(
    response: Variable,
    intercept: bool,
    variables: Sequence[Variable],
    products: Sequence[Parts],
    hierarchy: Hierarchy,
    split_factors: bool = False,
    dropped_levels: Collection[str] = (),
) -> Candidates:
    """Candidates for the products, lower orders first. A shift that would change a model is taken back."""
    products = sorted(products, key=lambda parts: (sum(power for _, power in parts), len(parts) == 1))
    blocks = _code_factors(variables, products, intercept, split_factors)
    if split_factors:
        single = [column for block in blocks.values() for column in block]
        dropped = [set(c) for c in single if product_name(variables, c, False, True) in dropped_levels]
        goes = set.issubset if hierarchy == "strong" else set.__eq__
        blocks = {c: [c] for c in single if not any(goes(other, set(c)) for other in dropped)}
    columns = [column for block in blocks.values() for column in block]

    names = _distinct_names(variables, columns, by_level=True)
    by_column = split_factors or all(variable.kind != "factor" for variable in variables)
    labels = names if by_column else _distinct_names(variables, list(blocks), by_level=False)
    parents = _Parents(variables, list(blocks))
    terms, start = [], 0
    for (key, block), label in zip(blocks.items(), labels, strict=True):
        lower = parents.of(key)
        needs: tuple[tuple[int, ...], ...]
        if not lower:
            needs = ()
        elif hierarchy == "strong" or _has_poly(variables, key):
            needs = tuple((parent,) for parent in lower)
        else:
            needs = (lower,) if hierarchy == "weak" else ()
        code = product_name(variables, key, quoted=True, by_level=split_factors)
        terms.append(Term(label, code, start, start + len(block), needs))
        start += len(block)

    unshifted = _unshiftable(variables, columns, intercept, hierarchy)
    return Candidates(
        response if intercept else replace(response, shift=0.0),
        intercept,
        tuple(replace(v, shift=0.0) if i in unshifted else v for i, v in enumerate(variables)),
        tuple(map(DesignColumn, names, columns)),
        tuple(terms),
    )


def product_name(variables: Sequence[Variable], parts: Parts, quoted: bool, by_level: bool = False) -> str:
    words = []
    for index, k in parts:
        variable = variables[index]
        word = variable.code if quoted else variable.label
        if variable.kind == "factor":
            words.append(f"{word}[{variable.levels[k]}]" if by_level else word)
        elif variable.kind == "poly":
            words.append(f"poly({word}, {k})")
        else:
            words.append(word if k == 1 else f"I({word}^{k})")
    return ":".join(words)


def _distinct_names(variables: Sequence[Variable], keys: list[Parts], by_level: bool) -> list[str]:
    """Plain labels, with backticks only where a column called a:b would pass for an interaction."""
    names = [product_name(variables, key, False, by_level) for key in keys]
    counts = Counter([INTERCEPT, *names])
    for j, key in enumerate(keys):
        if counts[names[j]] > 1:
            names[j] = (
                f"`{INTERCEPT}`" if names[j] == INTERCEPT else product_name(variables, key, True, by_level)
            )
    return names


def _has_poly(variables: Sequence[Variable], parts: Parts) -> bool:
    return any(variables[index].kind == "poly" for index, _ in parts)


def _code_factors(
    variables: Sequence[Variable], products: Sequence[Parts], intercept: bool, split_factors: bool
) -> dict[Parts, list[Parts]]:
    """As in R, a factor loses its reference level where the term without that factor is a candidate too.

    Without an intercept, the first factor stands in for it, but a search may leave that one out. So later
    factors keep their reference level as a last column, which is aliased wherever R would omit it.
    """
    present = {*products, *([()] if intercept else [])}
    blocks, width = {}, 0
    for product in products:
        choices: list[Sequence[tuple[int, int]]] = []
        for index, power in product:
            if variables[index].kind == "factor":
                margin = with_power(product, index, 0)
                levels = list(range(margin in present, len(variables[index].levels)))
                if not (margin or intercept or split_factors) and margin in present:
                    levels.append(0)
                choices.append([(index, k) for k in levels])
                if not margin:
                    present.add(())  # without an intercept, the first factor's levels add up to one
            else:
                choices.append([(index, power)])
        width += math.prod(map(len, choices))
        if width > MAX_DESIGN_COLUMNS:
            raise too_many_columns()
        blocks[product] = [column[::-1] for column in itertools.product(*choices[::-1])]
    return blocks


def without_spare_levels(candidates: Candidates) -> Candidates:
    """R's columns for the full model: without the reference levels that `_code_factors` put last."""
    columns: list[DesignColumn] = []
    terms = []
    for term in candidates.terms:
        own = candidates.columns[term.start : term.stop]
        if len(own) > 1 and len(own[-1].parts) == 1 and own[-1].parts[0][1] == 0:
            own = own[:-1]
        terms.append(replace(term, start=len(columns), stop=len(columns) + len(own)))
        columns += own
    if len(columns) == len(candidates.columns):
        return candidates
    unshifted = tuple(replace(variable, shift=0.0) for variable in candidates.variables)
    return replace(candidates, variables=unshifted, columns=tuple(columns), terms=tuple(terms))


class _Parents:
    """The nearest lower-order candidates of each term."""

    def __init__(self, variables: Sequence[Variable], keys: list[Parts]) -> None:
        self.variables = variables
        self.index = {key: t for t, key in enumerate(keys)}
        self.known: dict[Parts, tuple[int, ...]] = {(): ()}

    def of(self, key: Parts) -> tuple[int, ...]:
        if key not in self.known:
            found: set[int] = set()
            for index, k in key:
                lower = with_power(key, index, 0 if self.variables[index].kind == "factor" else k - 1)
                found.update([self.index[lower]] if lower in self.index else self.of(lower))
            self.known[key] = tuple(sorted(found))
        return self.known[key]


def _unshiftable(
    variables: Sequence[Variable], columns: list[Parts], intercept: bool, hierarchy: Hierarchy
) -> set[int]:
    """Shifting x adds a multiple of each column's next lower one, so that one must always be there."""
    present = {*columns, *([()] if intercept else [])}
    unshiftable = set()
    for column in columns:
        for index, power in column:
            variable = variables[index]
            if variable.kind == "factor":
                continue
            lower = with_power(column, index, power - 1)
            if lower in present and (not lower or hierarchy == "strong" or _has_poly(variables, column)):
                continue
            if variable.kind == "poly":
                raise RegselError(
                    f"{product_name(variables, column, False)} needs the intercept and lower orders.",
                    "Cross it with * in place of :, or use raw powers such as I(x^2).",
                )
            unshiftable.add(index)
    return unshiftable
