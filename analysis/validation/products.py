"""The products of powers of the predictors that the search by degree tries."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.expansion import expand_terms, product_name
from regsel.analysis.design.terms import Candidates, Parts, Variable


class Products:
    """Products of the variables behind a design's terms. A factor has no power above 1."""

    def __init__(self, design: Design, max_power: int) -> None:
        self._candidates, self._dropped = design.candidates, set(design.plan.terms.drop)
        plain = [
            replace(variable, kind="numeric", scale=1.0) if variable.kind == "poly" else variable
            for variable in design.candidates.variables
        ]
        distinct = {variable.code: variable for variable in plain}
        self.variables: list[Variable] = list(distinct.values())
        self.highest = [1 if variable.kind == "factor" else max_power for variable in self.variables]
        place = {code: i for i, code in enumerate(distinct)}
        forced = [product_of(design.candidates, term) for term in design.forced]
        self.forced: list[Parts] = list(
            dict.fromkeys(tuple(sorted((place[plain[i].code], k) for i, k in parts)) for parts in forced)
        )

    def of_degree(self, degree: int) -> list[Parts]:
        """Those whose powers add up to this, less any that the user dropped."""
        products = self._from(0, degree)
        if not self._dropped:
            return list(products)
        return [parts for parts in products if self._dropped.isdisjoint(self._spellings(parts))]

    def columns_of(self, parts: Parts) -> int:
        return math.prod(len(self.variables[index].levels) or 1 for index, _ in parts)

    def columns_of_degree(self, degree: int) -> int:
        """How many columns its products have at most, without listing them."""
        counts = np.ones(1)
        for variable, highest in zip(self.variables, self.highest, strict=True):
            counts = np.convolve(counts, [1] + [len(variable.levels) or 1] * highest)[: degree + 1]
        return int(counts[degree]) if degree < len(counts) else 0

    def candidates(self, products: Sequence[Parts]) -> Candidates:
        """Raw products with no hierarchy among them."""
        source = self._candidates
        made = expand_terms(source.response, source.intercept, self.variables, products, "none")
        return replace(made, forced=tuple(sorted(map(term_index(made).__getitem__, self.forced))))

    def label(self, parts: Parts) -> str:
        return product_name(self.variables, parts, quoted=False)

    def _spellings(self, parts: Parts) -> tuple[str, str]:
        return self.label(parts), self.label(parts[::-1])

    def _from(self, first: int, degree: int) -> Iterator[Parts]:
        for index in range(first, len(self.variables)):
            if degree <= self.highest[index]:
                yield ((index, degree),)
            for power in range(min(self.highest[index], degree - 1), 0, -1):
                yield from (((index, power), *rest) for rest in self._from(index + 1, degree - power))


def product_of(candidates: Candidates, term: int) -> Parts:
    parts = candidates.columns[candidates.terms[term].start].parts
    return tuple((i, 1 if candidates.variables[i].kind == "factor" else k) for i, k in parts)


def term_index(candidates: Candidates) -> dict[Parts, int]:
    return {product_of(candidates, term): term for term in range(len(candidates.terms))}


def sub_products(parts: Parts) -> list[Parts]:
    """The products that divide this one, itself aside, lower degrees first."""
    powers = sorted(itertools.product(*(range(k + 1) for _, k in parts)), key=sum)[1:-1]
    return [tuple((i, k) for (i, _), k in zip(parts, row, strict=True) if k) for row in powers]
