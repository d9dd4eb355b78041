"""Coefficients with their standard errors, and the refit on test rows."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy import special

from regsel.analysis.design.design import Design
from regsel.analysis.linalg.rank import least_squares
from regsel.analysis.model import Model
from regsel.analysis.scores import whitener
from regsel.analysis.shrinkage.explanations import NO_INFERENCE
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError
from regsel.data.progress import Progress

_TEST_DESIGNS: WeakKeyDictionary[Design, Design] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Coefficients:
    """In original units, one entry for each coefficient. What does not apply is NaN."""

    names: tuple[str, ...]
    estimates: Floats
    errors: Floats
    residual_df: float

    @property
    def t(self) -> Floats:
        return self.estimates / np.where(self.errors > 0, self.errors, np.nan)

    @property
    def p(self) -> Floats:
        return np.asarray(2 * special.stdtr(self.residual_df, -np.abs(self.t)))

    @property
    def standard_errors(self) -> dict[str, float]:
        return dict(zip(self.names, self.errors.tolist(), strict=True))

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        margin = t_quantile(level, self.residual_df) * self.errors
        return self.estimates - margin, self.estimates + margin


def t_quantile(level: float, df: float) -> float:
    """How many standard errors a two-sided interval reaches on either side."""
    if not 0 < level < 1:
        raise RegselError(f"{level:g} is no confidence level.", "Give a share between 0 and 1, such as 0.95.")
    return float(special.stdtrit(df, (1 + level) / 2))


def why_no_errors(model: Model) -> str:
    """The reason that the model has no standard errors, or nothing."""
    if not model.is_least_squares:
        return NO_INFERENCE
    if model.residual_df < 1:
        return "There are as many coefficients as rows, so nothing is left to estimate their errors from."
    return ""


def covariance_root(model: Model, whiten: Floats) -> Floats:
    """S, with a column for each coefficient in original units, such that S'S = (X'X)⁻¹."""
    padded = np.zeros((len(whiten), len(model.in_use)))
    padded[:, model.in_use] = whiten.T
    return model.to_shown(padded)[:, model.in_use]


def coefficients(model: Model) -> Coefficients:
    """With the classical standard errors. This reads no rows."""
    estimates = model.estimates[model.in_use]
    errors = np.full(len(estimates), np.nan)
    if len(estimates) and not why_no_errors(model):
        errors = model.sigma * np.linalg.norm(covariance_root(model, whitener(model)), axis=0)
    return Coefficients(tuple(model.coefficients), estimates, errors, model.residual_df)


def standardised(model: Model) -> Floats:
    """Each coefficient times its column's standard deviation over the response's; NaN for the intercept."""
    spreads = np.linalg.norm(model.design.shown_factor[int(model.design.intercept) :], axis=0)
    values = model.estimates * spreads[:-1] / spreads[-1]
    values[0] = np.nan
    return np.asarray(values[model.in_use])


def refit_on_test_rows(model: Model, progress: Progress | None = None) -> Model | None:
    """Least squares on the model's columns and the test rows; None if those are absent or too few."""
    design = model.design
    if design.test is None or not model.is_least_squares or len(design.test) <= model.in_use.sum():
        return None
    if design not in _TEST_DESIGNS:
        made = design.on_rows(design.test)
        made.summarise(progress)
        made.basis = design.basis  # so that a coefficient of poly() means the same in both fits
        _TEST_DESIGNS[design] = made
    test = _TEST_DESIGNS[design]
    estimable, slopes, rss = least_squares(test.reduced, model.columns[None])
    size = int(estimable.sum())
    return replace(
        model, design=test, columns=estimable[0], solution=test.solutions(slopes)[0],
        rss=float(rss[0]) * test.tss, size=size, df=size, proved=False, selected=False,
    )  # fmt: skip


def refit_note(model: Model, refit: Model | None) -> str:
    """What a reader must know about the refit on test rows, or nothing."""
    if model.design.test is None or not model.is_least_squares:
        return ""
    if refit is None:
        return f"The {len(model.design.test):,} test rows are too few for a refit."
    if lost := [name for name in model.coefficients if name not in refit.coefficients]:
        return f"The test rows cannot estimate {listed(lost)}, which may change what the others mean."
    return ""


def listed(names: list[str] | tuple[str, ...], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
