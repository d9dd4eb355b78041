"""Tests of constant variance, normality and independence of the errors."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.linalg import cho_solve, lapack

from regsel.analysis.inference.residuals import Residuals, sample_places
from regsel.data.arrays import Floats

ON_FITTED = "against the fitted values"
_QUICK_PRODUCTS = 2e7
_SHAPIRO_ROWS = 5000  # beyond this its p-value is not known


@dataclass(frozen=True)
class AssumptionTest:
    name: str
    assumption: str
    statistic: float = np.nan
    p: float = np.nan
    df: int | None = None
    note: str = ""  # why there is no result, or what the result rests on

    @property
    def key(self) -> str:
        return self.name.lower().replace("-", "_")


def assumption_tests(residuals: Residuals) -> tuple[AssumptionTest, ...]:
    """Breusch-Pagan, Shapiro-Wilk and Durbin-Watson, in that order."""
    tests = (
        ("Breusch-Pagan", "constant variance", _breusch_pagan),
        ("Shapiro-Wilk", "normality", _shapiro_wilk),
        ("Durbin-Watson", "independence", _durbin_watson),
    )
    model = residuals.model
    if not model.rss or model.residual_df < 2:
        reason = "the residuals are too few" if model.rss else "the fit is exact"
        return tuple(AssumptionTest(name, assumption, note=reason) for name, assumption, _ in tests)
    return tuple(AssumptionTest(name, assumption, *test(residuals)) for name, assumption, test in tests)


_Outcome = tuple[float, float, int | None, str]


def _sample_note(count: int, residuals: Residuals) -> str:
    return f"on a sample of {count:,} rows" if count < residuals.model.design.n else ""


def _breusch_pagan(residuals: Residuals) -> _Outcome:
    """Koenker's studentised form: n·R² of the squared residuals on the model's columns."""
    from statsmodels.stats.diagnostic import het_breuschpagan

    model = residuals.model
    columns, triangle = _varying(residuals.regressors)
    count, df = columns.shape
    if not df:
        return np.nan, np.nan, None, "the model has no predictor"
    errors = residuals.sample.residuals / model.sigma
    if np.ptp(errors**2) < 1e-10:
        return 0.0, 1.0, df, ""
    if columns.size * df > _QUICK_PRODUCTS:
        # Their fit alone gives the same R², and statsmodels takes seconds over many columns.
        columns = columns @ cho_solve((triangle, False), columns.T @ errors**2)[:, None]
    statistic = het_breuschpagan(errors, np.column_stack([np.ones(count), columns]), robust=True)[0]
    notes = _sample_note(count, residuals), ON_FITTED * residuals.on_fitted
    return float(statistic), float(special.chdtrc(df, statistic)), df, ", ".join(filter(None, notes))


def _varying(regressors: Floats) -> tuple[Floats, Floats]:
    """Centred columns that span all but the constant, and their factor; near orthonormal, so it is exact."""
    centred = regressors - regressors.mean(axis=0)
    if not np.ptp(regressors, axis=0).any():
        return centred[:, :0], np.empty((0, 0))
    centred /= np.linalg.norm(centred, axis=0).max()
    triangle, order, rank, _ = lapack.dpstrf(centred.T @ centred, tol=1e-12)
    return centred[:, order[:rank] - 1], triangle[:rank, :rank]


def _shapiro_wilk(residuals: Residuals) -> _Outcome:
    from scipy.stats import shapiro

    errors = residuals.sample.residuals / residuals.model.sigma
    errors = errors[sample_places(len(errors), _SHAPIRO_ROWS, residuals.model.design.plan.seed)]
    if len(errors) < 3 or not np.ptp(errors):
        return np.nan, np.nan, None, "the residuals are too few"
    statistic, p = shapiro(errors)
    return float(statistic), float(p), None, _sample_note(len(errors), residuals)


def _durbin_watson(residuals: Residuals) -> _Outcome:
    """Two-sided, from the normal distribution with the statistic's exact mean and variance."""
    model, sums = residuals.model, residuals.serial
    statistic = sums.squared_steps / model.rss
    if not model.is_least_squares:
        return statistic, np.nan, None, "no p-value outside least squares"
    n, df = model.design.n, model.residual_df
    first = 2 * (n - 1) - np.trace(sums.first)
    second = 2 * (3 * n - 4) - 2 * sums.second + (sums.first**2).sum()
    variance = 2 * (second - first**2 / df) / (df * (df + 2))
    p = 2 * special.ndtr(-abs(statistic - first / df) / np.sqrt(variance)) if variance > 1e-12 else np.nan
    return statistic, float(p), None, "rows in file order"
