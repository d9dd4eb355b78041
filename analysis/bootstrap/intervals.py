"""Standard errors and confidence intervals from bootstrap draws."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from regsel.data.arrays import Floats

Interval = tuple[float, float]

_NONE: Interval = (math.nan, math.nan)
_NORMAL = NormalDist()


class Intervals(NamedTuple):
    standard_error: float
    bias: float
    percentile: Interval
    normal: Interval  # about the estimate less the bias, as R's boot.ci has it
    bca: Interval
    draws: int  # that were finite, and so were used
    bca_at_extreme: bool = False  # an end of the BCa interval would lie beyond the draws


def intervals(estimate: float, draws: Floats, jackknife: Floats | None, level: float) -> Intervals:
    """For one statistic. `jackknife` holds its leave-out values, without which there is no BCa interval."""
    draws = np.sort(draws[np.isfinite(draws)])
    count = len(draws)
    if count < 2 or not math.isfinite(estimate):
        return Intervals(math.nan, math.nan, _NONE, _NONE, _NONE, count)
    unit = max(-draws[0], draws[-1]) or 1.0  # squares of tiny or huge values keep their digits
    error, bias = float((draws / unit).std(ddof=1) * unit), float(draws.mean() - estimate)
    z = _NORMAL.inv_cdf((1 + level) / 2)
    normal = estimate - bias - z * error, estimate - bias + z * error
    percentile = _quantiles(draws, ((1 - level) / 2, (1 + level) / 2))
    shares = None if jackknife is None else _bca_shares(estimate, draws, acceleration(jackknife), z)
    if shares is None:
        return Intervals(error, bias, percentile, normal, _NONE, count)
    extreme = min(shares[0], 1 - shares[1]) * (count + 1) < 1 and error > 0
    return Intervals(error, bias, percentile, normal, _quantiles(draws, shares), count, bool(extreme))


def acceleration(jackknife: Floats) -> float:
    """Efron's a = Σu³ / (6 (Σu²)^1.5), where u is the mean of the leave-out values less each."""
    values = jackknife[np.isfinite(jackknife)]
    if len(values) < 2:
        return math.nan
    influence = values.mean() - values
    if not (largest := np.abs(influence).max()):
        return 0.0
    influence /= largest
    squares = influence * influence
    return float(squares @ influence / (6 * squares.sum() ** 1.5))


def _bca_shares(estimate: float, ordered: Floats, a: float, z: float) -> Interval | None:
    """The shares of the draws below each end. Draws that equal the estimate count half."""
    below = (ordered.searchsorted(estimate) + ordered.searchsorted(estimate, "right")) / (2 * len(ordered))
    if not 0 < below < 1 or math.isnan(a):
        return None
    z0 = _NORMAL.inv_cdf(below)
    if max(a * (z0 - z), a * (z0 + z)) >= 1:
        return None
    low, high = (_NORMAL.cdf(z0 + end / (1 - a * end)) for end in (z0 - z, z0 + z))
    return low, high


def _quantiles(ordered: Floats, shares: Interval) -> Interval:
    places = np.arange(len(ordered))
    low, high = np.interp(np.multiply(shares, places[-1]), places, ordered).tolist()
    return low, high
