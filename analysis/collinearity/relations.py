"""Find the linear relations among a design's columns and its response, on the scale of `Design.reduced`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from regsel.analysis.collinearity.independent import Independent, independent_columns
from regsel.analysis.design.design import Design
from regsel.analysis.linalg.factor import merge
from regsel.data.arrays import Floats, Ints
from regsel.data.progress import Progress

NEAR_TOLERANCE = 1e-3  # of a column's spread: R² above 0.999999

_LARGEST_REFIT = 60
_CLEAR = 5  # standard errors
_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Relation:
    """column = Σ weights · members, up to a residual. The response is the column after the last."""

    column: int
    members: Ints
    weights: Floats
    errors: Floats  # how far each weight may be from its true value
    residual: float
    exact: bool


@dataclass(frozen=True, eq=False)
class Findings:
    independent: Independent
    relations: list[Relation]  # exact ones in column order, then near ones
    exact_fit: Relation | None
    too_wide: bool  # some columns are aliased only because there are so few rows


def find_relations(design: Design, progress: Progress) -> Findings:
    finder = _Finder(design, progress)
    count = len(design.reduced.tolerance)
    independent = independent_columns(finder.columns, design.reduced.tolerance, progress)
    aliased = np.setdiff1d(np.arange(count), independent.kept)
    saturated = independent.rank >= design.n - design.intercept
    longest = max(independent.rank // 2, min(independent.rank - 1, 2)) if saturated else count
    relations = list(finder.relations(independent, aliased, longest, exact=True))
    too_wide = len(relations) < len(aliased)
    if too_wide:
        unexplained = np.setdiff1d(aliased, [relation.column for relation in relations])
        relations = sorted([*relations, *finder.copies(unexplained)], key=lambda relation: relation.column)
    relations += finder.near_relations(independent, longest)

    response = np.array([count])
    fits = independent.regress(response)[1][0] ** 2 <= design.reduced.rss_floor
    exact_fit = next(finder.relations(independent, response, longest, exact=True), None) if fits else None
    return Findings(independent, relations, exact_fit, too_wide)


class _Finder:
    def __init__(self, design: Design, progress: Progress) -> None:
        self.design, self.progress = design, progress
        reduced = design.reduced
        self.columns = np.vstack([reduced.x, reduced.y]).T
        self.tolerance = np.append(reduced.tolerance, np.sqrt(reduced.rss_floor))

    def relations(self, basis: Independent, columns: Ints, longest: int, exact: bool) -> Iterator[Relation]:
        """Each column in terms of the basis, without members whose weight is within its uncertainty."""
        spread = np.linalg.norm(basis.inverse, axis=1)
        for start in range(0, len(columns), 256):
            batch = columns[start : start + 256]
            for column, weights, residual in zip(batch.tolist(), *basis.regress(batch), strict=True):
                self.progress.check()
                if exact:
                    slack = np.hypot(
                        self.tolerance[column], np.linalg.norm(weights * self.tolerance[basis.kept])
                    )
                elif residual <= NEAR_TOLERANCE:
                    slack = residual * max(1, self._noise_share(basis.rank))
                else:
                    continue
                # Leaving member i out adds |weight| / spread to the residual.
                needed = np.abs(weights) > slack * spread
                if np.count_nonzero(needed) > longest:
                    continue
                members = basis.kept[needed]
                if len(members) > _LARGEST_REFIT:
                    yield self._relation(column, members, weights[needed], spread[needed], residual, exact)
                elif (short := self.fitted(column, members, exact)).residual <= 3 * slack:
                    yield short
                elif basis.rank <= longest:  # members that can stand in for each other, but not all go
                    yield self._relation(column, basis.kept, weights, spread, residual, exact)

    def fitted(self, column: int, members: Ints, exact: bool) -> Relation:
        size = len(members)
        factor = merge(self.columns[:, [*members, column]])
        inverse = lapack.dtrtri(factor[:size, :size])[0] if size else np.empty((0, 0))
        residual = float(np.linalg.norm(factor[size:, -1]))
        spread = np.linalg.norm(inverse, axis=1)
        return self._relation(column, members, inverse @ factor[:size, -1], spread, residual, exact)

    def _relation(
        self, column: int, members: Ints, weights: Floats, spread: Floats, residual: float, exact: bool
    ) -> Relation:
        noise = residual * self._noise_share(len(members)) + 64 * _EPSILON * (1 + np.abs(weights).sum())
        return Relation(column, members, weights, noise * spread, float(residual), exact)

    def _noise_share(self, size: int) -> float:
        """How much of a residual's length can, by chance, lie along one more direction."""
        return float(_CLEAR / np.sqrt(max(self.design.n - self.design.intercept - size, 1)))

    def copies(self, columns: Ints) -> Iterator[Relation]:
        """Columns that are multiples of earlier ones: they have the same projection on any direction."""
        direction = np.random.default_rng(0).normal(size=len(self.columns))
        keys = np.abs(direction @ self.columns[:, columns])
        order = np.argsort(keys)
        for group in np.split(columns[order], np.flatnonzero(np.diff(keys[order]) > 1e-8) + 1):
            for column in np.sort(group)[1:].tolist():
                self.progress.check()
                relation = self.fitted(column, group.min(keepdims=True), exact=True)
                if relation.residual <= np.hypot(self.tolerance[column], self.tolerance[group.min()]):
                    yield relation

    def near_relations(self, independent: Independent, longest: int) -> list[Relation]:
        """The same rule with a looser tolerance, on the columns that the strict one keeps."""
        if (np.linalg.norm(independent.inverse, axis=0) * NEAR_TOLERANCE < 1).all():
            return []
        candidates = self.design.candidates
        kept = independent.kept
        among = independent_columns(
            independent.coordinates[: len(kept), kept], np.full(len(kept), NEAR_TOLERANCE), self.progress
        )
        coordinates = np.zeros((len(kept), len(candidates.columns)))
        coordinates[:, kept] = among.coordinates
        loose = Independent(kept[among.kept], among.inverse, coordinates)
        if loose.rank + 2 >= self.design.n - self.design.intercept:  # so few rows make anything fit
            longest = min(longest, loose.rank // 2)
        # Higher orders of poly() are close to each other only before they are made orthogonal.
        suspects = [
            j
            for j in np.setdiff1d(independent.kept, loose.kept).tolist()
            if not any(
                k > 1 and candidates.variables[i].kind == "poly" for i, k in candidates.columns[j].parts
            )
        ]
        return list(self.relations(loose, np.array(suspects, np.int64), longest, exact=False))
