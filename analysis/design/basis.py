"""The linear map between working columns and the columns that users see (raw units, orthogonal poly)."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from regsel.analysis.design.terms import Candidates
from regsel.analysis.linalg.factor import merge
from regsel.data.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class SparseMap:
    """A square matrix over [1, columns] that is mostly diagonal, as (row, column, value) triples."""

    size: int
    rows: Ints
    columns: Ints
    values: Floats

    def apply(self, vectors: Floats) -> Floats:
        """M·v for each v along the last axis."""
        result = np.zeros(vectors.shape)
        np.add.at(result.T, self.rows, (vectors[..., self.columns] * self.values).T)
        return result

    @property
    def transposed(self) -> "SparseMap":
        return SparseMap(self.size, self.columns, self.rows, self.values)


@dataclass(frozen=True, eq=False)
class Basis:
    """Both act on coefficient vectors, intercept first. Shown columns = working columns · to_working."""

    to_shown: SparseMap
    to_working: SparseMap


def learn_basis(candidates: Candidates, factor: Floats) -> Basis:
    """The basis for these rows. Only poly() takes anything from the factor."""
    highest: dict[int, int] = {}
    for column in candidates.columns:
        for index, power in column.parts:
            variable = candidates.variables[index]
            if variable.shift or variable.kind == "poly":
                highest[index] = max(power, highest.get(index, 0))
    to_shown, to_working = {}, {}
    for index, degree in highest.items():
        variable = candidates.variables[index]
        if variable.kind == "poly":
            powers = [0, *(candidates.column_index[((index, k),)] for k in range(1, degree + 1))]
            triangle = _orthogonal_polynomials(factor[:, powers])
            to_shown[index], to_working[index] = triangle.tolist(), np.linalg.inv(triangle).tolist()
        else:
            to_shown[index] = _binomial(degree, -variable.shift)
            to_working[index] = _binomial(degree, variable.shift)
    return Basis(_product_map(candidates, to_shown), _product_map(candidates, to_working))


def _binomial(degree: int, offset: float) -> list[list[float]]:
    """Entry [i][k] is the coefficient of x^i in (x + offset)^k."""
    span = range(degree + 1)
    return [[math.comb(k, i) * offset ** (k - i) if i <= k else 0.0 for k in span] for i in span]


def _orthogonal_polynomials(powers: Floats) -> Floats:
    """T with powers = [1, orthonormal polynomials]·T, signed as R signs them."""
    size = powers.shape[1]
    triangle = np.eye(size)
    found = merge(powers)
    triangle[0] = found[0] / found[0, 0]
    for k in range(1, len(found)):
        if abs(found[k, k]) > 1e-13 * np.linalg.norm(found[:, k]):  # else too few distinct values
            triangle[k] = found[k] * np.sign(found[k, k])
    return triangle


def _product_map(candidates: Candidates, tables: dict[int, list[list[float]]]) -> SparseMap:
    """Multiply out the one-variable maps in `tables` for each column."""
    entries = [(0, 0, 1.0)]
    for j, column in enumerate(candidates.columns, 1):
        expansions = [
            [(((index, i),) if i else (), tables[index][i][k]) for i in range(k + 1)]
            if index in tables
            else [(((index, k),), 1.0)]
            for index, k in column.parts
        ]
        for choice in itertools.product(*expansions):
            parts = tuple(part for kept, _ in choice for part in kept)
            entries.append((candidates.column_index[parts], j, math.prod(value for _, value in choice)))
    rows, columns, values = zip(*entries, strict=True)
    return SparseMap(len(candidates.columns) + 1, np.array(rows), np.array(columns), np.array(values))
