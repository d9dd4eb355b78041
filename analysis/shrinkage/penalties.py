"""Grids of penalties, and the fits along them.

The objective is RSS / (2n) + λ·(mix·Σ|b| + (1 - mix) / 2·Σb²), on columns with unit variance.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regsel.analysis.shrinkage.active_set import sparse_fits
from regsel.analysis.shrinkage.problem import Problem, Slopes
from regsel.data.arrays import Floats, Ints
from regsel.data.progress import Progress

# The smallest penalty, as a share of the largest. With more rows than columns it is smaller where it takes
# that to come within _EXTRA_RSS of least squares.
_TALL_RANGE = 1e-4
_WIDE_RANGE = 1e-3
_WIDEST_RANGE = 1e-9
_EXTRA_RSS = 0.02
_RIDGE_MARGIN = 100  # beyond the extreme eigenvalues, where ridge is within 1% of its limits
_WARM_STEP = 0.7  # a longer jump in λ is made in several steps


@dataclass(frozen=True, eq=False)
class Grid:
    """Falling penalties at one mix. Each gives one fit for each relaxation."""

    lambdas: Floats
    mix: float
    relaxations: tuple[float, ...] = (1.0,)


class Fits(NamedTuple):
    slopes: Slopes
    df: Floats


def null_penalty(problem: Problem, mix: float) -> float:
    """The smallest λ at which every penalised coefficient is zero; 0 if there is nothing to fit."""
    strongest = float(np.abs(problem.x @ problem.y).max(initial=0.0))
    if strongest <= np.sqrt(problem.reduced.rss_floor):
        return 0.0
    return strongest * problem.response_sd / mix if mix else np.inf


def automatic_lambdas(problem: Problem, mix: float, count: int) -> Floats:
    """Penalties evenly spaced in log λ, from the null model (left out) to nearly no shrinkage."""
    negligible = _negligible_penalty(problem, mix)
    if mix == 0:
        squares = problem.spectrum.values**2
        top, bottom = _RIDGE_MARGIN * squares[0], squares[-1] / _RIDGE_MARGIN
        if negligible is not None:
            bottom = np.clip(negligible, bottom * _TALL_RANGE, bottom)
        return _falling(top, bottom / top, count)[:-1]
    top = null_penalty(problem, mix)
    share = _WIDE_RANGE if negligible is None else np.clip(negligible / top, _WIDEST_RANGE, _TALL_RANGE)
    return _falling(top, share, count)[1:]


def _negligible_penalty(problem: Problem, mix: float) -> float | None:
    """A λ whose fit has nearly the RSS of least squares; None where that would interpolate.

    The fit's objective is no higher than that of least squares, so the latter's penalty bounds the extra RSS.
    """
    if len(problem.x) > problem.design.largest_size:
        return None
    _, slopes, rss = problem.unpenalised
    penalty = mix * np.abs(slopes).sum() / problem.response_sd + (1 - mix) / 2 * np.vdot(slopes, slopes)
    return float(_EXTRA_RSS * rss[0] / (2 * penalty))


def _falling(top: float, share: float, count: int) -> Floats:
    return np.asarray(top * share ** (np.arange(count) / (count - 1)))


def fit_grid(problem: Problem, grid: Grid, progress: Progress, with_df: bool = False) -> Fits:
    """One fit for each penalty and, within it, each relaxation."""
    positive = grid.lambdas[grid.lambdas > 0]
    fits = _ridge(problem, positive) if grid.mix == 0 else _sparse(problem, positive, grid, progress, with_df)
    if len(positive) == len(grid.lambdas):
        return fits
    estimable, slopes, _ = problem.unpenalised
    count = len(grid.relaxations)
    return Fits(
        Slopes.stacked([fits.slopes, Slopes.dense(slopes.repeat(count, axis=0))]),
        np.append(fits.df, [estimable.sum()] * count),
    )


def _ridge(problem: Problem, lambdas: Floats) -> Fits:
    left, values, _ = problem.spectrum
    kept = values**2 / (values**2 + lambdas[:, None])
    return Fits(Slopes.dense(problem.from_principal(kept * (left @ problem.y / values))), kept.sum(axis=1))


def _sparse(problem: Problem, lambdas: Floats, grid: Grid, progress: Progress, with_df: bool) -> Fits:
    l1_per_lambda = grid.mix / problem.response_sd
    steps, wanted = _with_warm_steps(lambdas, 1 / l1_per_lambda)
    relaxed = grid.relaxations != (1.0,)
    (columns, values), refits, df = sparse_fits(
        problem, steps * l1_per_lambda, steps * (1 - grid.mix), progress, with_df, relaxed
    )
    values, df = values[wanted], df[wanted]
    if relaxed:
        kept = np.array(grid.relaxations)[:, None]
        blends = kept * values[:, None] + (1 - kept) * refits[wanted][:, None]
        values, df = blends.reshape(len(values) * len(kept), len(columns)), df.repeat(len(kept))
    return Fits(Slopes(columns, values), df)


def _with_warm_steps(lambdas: Floats, ceiling: float) -> tuple[Floats, Ints]:
    """The penalties with steps in their wide gaps, and their own places. No fit changes above `ceiling`."""
    if not len(lambdas):
        return lambdas, np.empty(0, np.int64)
    ladder = ceiling * _WARM_STEP ** np.arange(1, 100)
    ladder = ladder[ladder > lambdas[-1]]
    next_below = lambdas[(-lambdas).searchsorted(-ladder)]
    steps = np.sort(np.concatenate([lambdas, ladder[next_below < _WARM_STEP * ladder]]))[::-1]
    return steps, (-steps).searchsorted(-lambdas)
