"""One fitted model, whichever method made it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.terms import INTERCEPT
from regsel.analysis.linalg.rank import least_squares
from regsel.analysis.plan import SearchSettings
from regsel.data.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Model:
    design: Design
    members: Mask  # of the design's terms
    columns: Mask  # of its columns: those with a coefficient
    solution: Floats  # coefficients of [1, working columns] for the shifted response
    rss: float
    size: int  # coefficients besides the intercept
    df: float  # effective degrees of freedom besides the intercept; the size, for least squares
    position: float  # on its path's axis
    variant: float = 0.0  # tells models at one position apart: rank within a size, mix, relaxation
    proved: bool = False  # as the best of its size, or by its criterion
    selected: bool = True  # its terms were chosen on these rows, so its p-values are too small
    # None for least squares. Otherwise, settings whose path holds this model's position and variant.
    recipe: SearchSettings | None = None
    detail: str = ""  # such as "λ = 2.5" or "3 components"

    def __repr__(self) -> str:
        account = self.design.account
        notes = [self.detail] * bool(self.detail) + [f"{self.design.n:,} of {account.total:,} rows"]
        notes += [f"set aside: {', '.join(account.set_aside)}"] * bool(account.set_aside)
        return f"<{self.formula}; {'; '.join(notes)}>"

    @property
    def is_least_squares(self) -> bool:
        """Whether standard errors, F tests and PRESS apply."""
        return self.recipe is None

    @cached_property
    def terms(self) -> tuple[int, ...]:
        return tuple(self.members.nonzero()[0].tolist())

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(compress(self.design.candidates.labels, self.members.tolist()))

    @property
    def aliased(self) -> tuple[str, ...]:
        """Columns of its terms that have no coefficient."""
        candidates = self.design.candidates
        left_out = self.members[candidates.owner] & ~self.columns
        return tuple(candidates.columns[j].name for j in np.flatnonzero(left_out))

    @property
    def residual_df(self) -> float:
        return self.design.n - self.design.intercept - self.df

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return float(np.sqrt(self.rss / self.residual_df)) if self.residual_df > 0 else float("nan")

    @property
    def typical_sigma(self) -> float:
        """The residual standard error of a row of average weight, which is what an RMSE estimates."""
        return float(self.sigma * np.sqrt(self.design.n / self.design.summarise().total_weight))

    @property
    def formula(self) -> str:
        terms = [self.design.terms[t].code for t in self.terms]
        right = ["0", *terms] if not self.design.intercept else terms or ["1"]
        return f"{self.design.candidates.response.code} ~ {' + '.join(right)}"

    @property
    def in_use(self) -> Mask:
        """Which of [1, columns] have a coefficient."""
        return np.concatenate([[self.design.intercept], self.columns])

    def to_shown(self, working: Floats) -> Floats:
        """Map working coefficients, along the last axis over [1, columns], to the original units."""
        shown = self.design.basis.to_shown.apply(working)
        stray = ~self.in_use & np.atleast_2d(shown).any(axis=0)
        if self.is_least_squares and stray.any():
            # Undoing a shift put weight on aliased columns: pass it on to the columns that they equal.
            factor = self.design.shown_factor[:, :-1]
            lengths = np.linalg.norm(factor[:, self.in_use], axis=0)
            weights = np.linalg.lstsq(factor[:, self.in_use] / lengths, factor[:, stray], rcond=0)[0]
            shown[..., self.in_use] += shown[..., stray] @ weights.T / lengths
        return shown * self.in_use

    @cached_property
    def estimates(self) -> Floats:
        """Coefficients in the original units, over [1, columns]; zero for those not in use."""
        estimates = self.to_shown(self.solution)
        estimates[0] += self.design.candidates.response.shift
        return estimates

    @property
    def coefficients(self) -> dict[str, float]:
        columns = self.design.candidates.columns
        return {
            columns[j - 1].name if j else INTERCEPT: float(self.estimates[j])
            for j in np.flatnonzero(self.in_use)
        }


def fit_members(
    design: Design,
    members: Mask,
    proved: Sequence[bool] | None = None,
    variants: Sequence[float] | None = None,
    positions: Sequence[float] | None = None,
    selected: bool = True,
) -> tuple[Model, ...]:
    """Least squares for each row of `members` (models by terms). The position defaults to the size."""
    estimable, slopes, rss = least_squares(design.reduced, members.take(design.candidates.owner, axis=1))
    sizes = estimable.sum(axis=1).tolist()
    rows = zip(
        members, estimable, design.solutions(slopes), (rss * design.tss).tolist(), sizes, sizes,
        sizes if positions is None else positions,
        [0] * len(sizes) if variants is None else variants,
        [False] * len(sizes) if proved is None else proved,
        [selected] * len(sizes),
        strict=True,
    )  # fmt: skip
    return tuple(Model(design, *row) for row in rows)


def fit_terms(design: Design, terms: Iterable[int] | None = None, selected: bool = False) -> Model:
    """Least squares on these terms, or on all. The terms must respect the design's hierarchy."""
    members = design.candidates.mask(range(len(design.terms)) if terms is None else terms)
    return fit_members(design, members[None], selected=selected)[0]
