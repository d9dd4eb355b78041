"""Criteria that depend on a model only through its RSS and degrees of freedom.

Each is `scale(df) * f(rss) + offset(df)`, with f the logarithm or the identity, so a value implies an RSS at
every size. That is how one search serves them all.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from regsel.analysis.design.design import Design
from regsel.data.arrays import Floats


@dataclass(frozen=True)
class Criterion:
    label: str
    higher_is_better: bool = False
    format: str = ".5g"


CRITERIA = {
    "rss": Criterion("RSS", format=".6g"),
    "r2": Criterion("R²", True, ".4f"),
    "adj_r2": Criterion("Adj R²", True, ".4f"),
    "cp": Criterion("Cp", format=".2f"),
    "aic": Criterion("AIC", format=".1f"),
    "aicc": Criterion("AICc", format=".1f"),
    "bic": Criterion("BIC", format=".1f"),
    "ebic": Criterion("EBIC", format=".1f"),
    "press": Criterion("PRESS"),
    "cv_rmse": Criterion("CV RMSE"),
    "cv_se": Criterion("CV SE", format=".3g"),
    "train_rmse": Criterion("Train RMSE"),
    "test_rmse": Criterion("Test RMSE"),
    "test_mae": Criterion("Test MAE"),
    "test_r2": Criterion("Test R²", True, ".4f"),
}
LIKELIHOOD_CRITERIA = ("aic", "aicc", "bic", "ebic")
RSS_CRITERIA = ("r2", "adj_r2", "cp", *LIKELIHOOD_CRITERIA)


def why_no_cp(design: Design) -> str:
    """The reason that Cp is unavailable, or nothing."""
    estimable, rss = design.full_fit
    if design.n - design.intercept <= estimable.sum():
        return "Cp is unavailable: the model with all candidates leaves no residual degrees of freedom."
    return "" if rss else "Cp is unavailable: the model with all candidates fits exactly."


def _residual_df(df: Floats, design: Design) -> Floats:
    left = design.n - (df + design.intercept)
    return np.where(left > 0, left, np.nan)


def penalties(name: str, df: ArrayLike, design: Design) -> Floats:
    """What one of LIKELIHOOD_CRITERIA adds to -2 log-likelihood."""
    n, df = design.n, np.asarray(df, np.float64)
    residual_df = _residual_df(df, design)
    parameters = n - residual_df + 1  # R counts the error variance too
    if name == "aic":
        return 2 * parameters
    if name == "aicc":
        return 2 * parameters * n / np.where(residual_df > 2, residual_df - 2, np.nan)
    penalty = math.log(n) * parameters
    if name == "ebic":  # Chen and Chen's, with γ = 1
        p = len(design.candidates.columns)
        log_gamma = np.vectorize(math.lgamma, otypes=[float])
        k = np.minimum(df, p)
        penalty = penalty + 2 * (math.lgamma(p + 1) - log_gamma(k + 1) - log_gamma(p - k + 1))
    return penalty


def _scale_and_offset(name: str, df: Floats, design: Design) -> tuple[Floats | float, Floats | float]:
    n = design.n
    if name == "r2":
        return -1 / design.tss, 1.0
    if name == "adj_r2":
        return -(n - design.intercept) / design.tss / _residual_df(df, design), 1.0
    if name == "cp":
        estimable, rss = design.full_fit
        scale = np.nan if why_no_cp(design) else (n - design.intercept - estimable.sum()) / rss
        return scale, 2 * (df + design.intercept) - n
    offset = n * (math.log(2 * math.pi / n) + 1) - design.summarise().log_weights
    return n, offset + penalties(name, df, design)


def criterion_values(name: str, rss: ArrayLike, df: ArrayLike, design: Design) -> Floats:
    """One of RSS_CRITERIA. NaN where it is undefined; a perfect fit has an AIC of minus infinity."""
    scale, offset = _scale_and_offset(name, np.asarray(df, np.float64), design)
    with np.errstate(divide="ignore"):
        values = scale * (np.log(rss) if name in LIKELIHOOD_CRITERIA else np.asarray(rss)) + offset
    if name in ("r2", "adj_r2"):  # rounding error must not make the intercept-only model's negative
        values = np.where(np.equal(df, 0) & (np.abs(values) < 1e-12), 0.0, values)
    return np.asarray(values)


def rss_threshold(name: str, value: float, df: ArrayLike, design: Design) -> Floats:
    """The RSS at which a model with each `df` reaches this value; NaN where the criterion is undefined."""
    scale, offset = _scale_and_offset(name, np.asarray(df, np.float64), design)
    level = np.asarray((value - offset) / scale)
    return np.exp(level) if name in LIKELIHOOD_CRITERIA else level


def best_index(name: str, values: Floats) -> int | None:
    """The optimum along a path; the first, and so the simplest, of those that tie."""
    if np.isnan(values).all():
        return None
    return int(np.nanargmax(values) if CRITERIA[name].higher_is_better else np.nanargmin(values))
