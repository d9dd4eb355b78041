"""The standardised regression that every shrinkage method solves, and the way back to a design's models."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.folds import Fold
from regsel.analysis.design.terms import Candidates
from regsel.analysis.linalg.rank import RANK_TOLERANCE, Reduced, least_squares
from regsel.analysis.model import Model
from regsel.analysis.plan import SearchSettings
from regsel.data.arrays import Floats, Ints, Mask

_CANCELLED = 1e-13  # a column this much shorter than the parts that make it up is rounding error
# Forming X·X' squares the condition number; above this ratio of eigenvalues, 11 digits are left.
_WELL_CONDITIONED = 1e-5


class Slopes(NamedTuple):
    """Standardised slopes of several fits, for the columns that any of them uses."""

    columns: Ints
    values: Floats  # (fits, columns); NaN for a fit that did not converge

    @staticmethod
    def dense(values: Floats) -> "Slopes":
        return Slopes(np.arange(values.shape[1]), values)

    @staticmethod
    def stacked(parts: Sequence["Slopes"]) -> "Slopes":
        if len(parts) == 1:
            return parts[0]
        columns = np.unique(np.concatenate([part.columns for part in parts]))
        blocks = [np.zeros((len(part.values), len(columns))) for part in parts]
        for block, part in zip(blocks, parts, strict=True):
            block[:, columns.searchsorted(part.columns)] = part.values
        return Slopes(columns, np.concatenate(blocks))


class Spectrum(NamedTuple):
    """X = U·diag(values)·V' without its null space, largest first."""

    left: Floats  # U', (rank, coordinates)
    values: Floats
    right: Floats | None  # V', (rank, columns), where it cannot be had accurately as U'X / values


class Label(NamedTuple):
    """What a method says of one of its fits."""

    position: float
    variant: float
    recipe: SearchSettings | None
    detail: str


class Problem:
    """The columns as users see them and the response, centred and of length 1, less their forced part.

    `x` and `y` are laid out as in `Reduced`. Forced and constant columns are zero in `x`.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        candidates = design.candidates
        self._same_basis = _only_centred(candidates)
        if self._same_basis:
            self._lengths, self._whole = design.scaling.lengths[:-1], design.reduced
        else:
            self._lengths, self._whole = _shown_columns(design)
        self.x, self.y = self._whole.x, self._whole.y
        self.forced: Ints = np.empty(0, np.int64)  # the estimable columns of the forced terms
        if design.forced:
            self._remove_forced(candidates.mask(design.forced)[candidates.owner])

    def _remove_forced(self, wanted: Mask) -> None:
        x, y, tolerance, floor = self._whole
        self.forced = np.flatnonzero(least_squares(self._whole, wanted[None])[0][0])
        basis, triangle = np.linalg.qr(x[self.forced].T)
        within = np.vstack([x, y]) @ basis
        self._on_forced = np.linalg.solve(triangle, within.T).T  # of each column and, last, the response
        self.x, self.y = x - within[:-1] @ basis.T, y - basis @ within[-1]
        allowed = tolerance**2 + self._on_forced[:-1] ** 2 @ tolerance[self.forced] ** 2
        self.x[wanted | (np.einsum("ij,ij->i", self.x, self.x) <= allowed)] = 0.0
        self.y *= self.y @ self.y > floor

    @property
    def reduced(self) -> Reduced:
        return self._whole._replace(x=self.x, y=self.y)

    @property
    def response_sd(self) -> float:
        """With divisor n. It turns the slopes here into coefficients of columns with unit variance."""
        return float(np.sqrt(self.design.tss / self.design.summarise().total_weight))

    @cached_property
    def unpenalised(self) -> tuple[Mask, Floats, Floats]:
        """`least_squares` on all columns."""
        return least_squares(self.reduced, np.ones((1, len(self.x)), np.bool_))

    @cached_property
    def spectrum(self) -> Spectrum:
        x = self.x
        if x.size and len(x) >= x.shape[1]:
            squares, left = np.linalg.eigh(x.T @ x)
            if squares[0] > _WELL_CONDITIONED * squares[-1]:
                return Spectrum(np.ascontiguousarray(left.T[::-1]), np.sqrt(squares[::-1]), None)
        right, values, left = np.linalg.svd(x, full_matrices=False)
        # The rank rule: a direction is null if errors within the columns' tolerances could explain it.
        kept = values**2 > self._whole.tolerance**2 @ right**2
        return Spectrum(left[kept], values[kept], right.T[kept])

    def from_principal(self, coefficients: Floats) -> Floats:
        """Slopes of the columns, from rows of coefficients on the leading principal directions."""
        left, values, right = self.spectrum
        count = coefficients.shape[1]
        if right is None:
            return coefficients / values[:count] @ left[:count] @ self.x.T
        return coefficients @ right[:count]

    def _with_forced(self, slopes: Slopes) -> Slopes:
        if not len(self.forced):
            return slopes
        free = ~np.isin(slopes.columns, self.forced)
        columns, values = slopes.columns[free], slopes.values[:, free]
        forced = self._on_forced[-1] - values @ self._on_forced[columns]
        return Slopes(np.concatenate([columns, self.forced]), np.hstack([values, forced]))

    def _working(self, slopes: Slopes) -> tuple[Floats, Slopes]:
        """The intercepts and slopes of the design's working columns."""
        means, lengths, _ = self.design.scaling
        columns, values = self._with_forced(slopes)
        values = values * (lengths[-1] / self._lengths[columns])
        if self._same_basis:
            return means[-1] - values @ means[columns], Slopes(columns, values)
        shown = np.zeros((len(values), len(means)))
        shown[:, 1 + columns] = values
        working = self.design.basis.to_working.apply(shown)
        intercepts = means[-1] - working[:, 1:] @ means[:-1] if self.design.intercept else working[:, 0]
        return intercepts, Slopes.dense(working[:, 1:])

    def held_out_errors(self, slopes: Slopes, fold: Fold) -> Floats:
        """`Fold.squared_errors` of these fits, without the cost of making models of them."""
        intercepts, (columns, values) = self._working(slopes)
        held = fold.held.factor
        errors = held[:, -1:] - held[:, :1] * intercepts - held[:, 1 + columns] @ values.T
        return np.asarray(np.einsum("ij,ij->j", errors, errors))

    def models(self, slopes: Slopes, df: Floats, labels: Sequence[Label]) -> tuple[Model, ...]:
        """`df` leaves out the forced columns, which are added here."""
        design, count = self.design, len(labels)
        intercepts, working = self._working(slopes)
        solutions = np.zeros((count, 1 + len(self.x)))
        solutions[:, 0] = intercepts
        solutions[:, 1 + working.columns] = working.values

        used = np.zeros((count, len(self.x)), np.bool_)
        used[:, slopes.columns] = slopes.values != 0
        used[:, self.forced] = True
        members = used.copy()
        if len(design.terms) < len(self.x):
            members = np.logical_or.reduceat(used, [term.start for term in design.terms], axis=1)
        members[:, list(design.forced)] = True

        residuals = self.y - slopes.values @ self.x[slopes.columns]
        rss = np.einsum("ij,ij->i", residuals, residuals)
        rss[rss <= self._whole.rss_floor] = 0.0
        sizes, dfs = used.sum(axis=1).tolist(), (df + len(self.forced)).tolist()
        sums = (rss * design.tss).tolist()
        return tuple(
            Model(
                design, members[i], used[i], solutions[i], sums[i], sizes[i], dfs[i], position, variant,
                recipe=recipe, detail=detail,
            )
            for i, (position, variant, recipe, detail) in enumerate(labels)
        )  # fmt: skip


_in_use: WeakValueDictionary[int, Problem] = WeakValueDictionary()


def problem_of(design: Design) -> Problem:
    """The design's problem. Methods share it, and its spectrum, for as long as someone holds it."""
    problem = _in_use.get(id(design))
    if problem is None:
        problem = _in_use[id(design)] = Problem(design)
    return problem


def _only_centred(candidates: Candidates) -> bool:
    """Whether the working columns differ from those that users see by no more than a constant."""
    return not candidates.shift_links[1].any() and "poly" not in [v.kind for v in candidates.variables]


def _shown_columns(design: Design) -> tuple[Floats, Reduced]:
    """The lengths of the centred columns as users see them, and the regression on them."""
    centred = design.shown_factor[int(design.intercept) :, 1:-1].T
    lengths = np.linalg.norm(centred, axis=1)
    mapping = design.basis.to_working
    parts = np.abs(mapping.values) * np.linalg.norm(design.factor, axis=0)[mapping.rows]
    noise = _CANCELLED * np.bincount(mapping.columns, parts)[1:]
    varies = lengths > noise
    lengths[~varies] = 1.0
    unit = np.multiply(centred, (varies / lengths)[:, None], order="C")
    tolerance = np.maximum(design.reduced.tolerance, RANK_TOLERANCE + noise / lengths * varies / 100)
    return lengths, design.reduced._replace(x=unit, tolerance=tolerance)
