"""What one pass over the rows tells about a model: residuals, influence and robust errors.

Sums use every row. What needs rows side by side, such as a plot, gets a seeded sample of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regsel.analysis.design.rows import RowBlock
from regsel.analysis.inference.coefficients import Coefficients, covariance_root, why_no_errors
from regsel.analysis.model import Model, fit_terms
from regsel.analysis.scores import whitener
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.progress import Progress, Update

INFLUENTIAL_ROWS = 15
_FULL_LEVERAGE = 1 - 1e-10
_STEP_PRODUCTS = 5e8  # multiplications between two looks at the stop flag
_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 3_000_000


class RowFits(NamedTuple):
    """One entry for each row. Leverage and what follows from it are NaN outside least squares."""

    lines: Ints
    observed: Floats
    fitted: Floats
    residuals: Floats  # times the root of the weight
    leverage: Floats
    standardised: Floats
    cooks: Floats

    def take(self, index: Ints | Mask) -> "RowFits":
        return RowFits._make(values[index] for values in self)

    @staticmethod
    def joined(*parts: "RowFits") -> "RowFits":
        return RowFits._make(np.concatenate(values) for values in zip(*parts, strict=True))

    def most_influential(self, count: int) -> "RowFits":
        """By Cook's distance, after rows of leverage 1; outside least squares, by the residual."""
        influence = np.where(np.isnan(self.cooks), np.abs(self.residuals), self.cooks)
        influence[self.leverage > _FULL_LEVERAGE] = np.inf
        cut = np.partition(influence, -count)[-count] if len(influence) > count else -1.0
        top = np.flatnonzero(influence >= cut)
        return self.take(top[np.argsort(-influence[top], kind="stable")[:count]])


class SerialSums:
    """For the Durbin-Watson statistic e'Ae / e'e and its moments, where A = D'D and D takes differences."""

    def __init__(self, width: int) -> None:
        self.squared_steps = 0.0  # e'Ae
        self.first = np.zeros((width, width))  # Q'AQ, for the model's orthonormal columns Q
        self._second = 0.0
        self._row = np.empty((0, width + 1))
        self._step = np.zeros((1, width))

    def add(self, orthonormal: Floats, residuals: Floats) -> None:
        rows = np.vstack([self._row, np.column_stack([orthonormal, residuals])])
        steps = np.diff(rows, axis=0)
        self.squared_steps += float(steps[:, -1] @ steps[:, -1])
        self.first += steps[:, :-1].T @ steps[:, :-1]
        steps = np.vstack([self._step, steps[:, :-1]])
        self._second += float((np.diff(steps, axis=0) ** 2).sum())
        self._row, self._step = rows[-1:], steps[-1:]

    @property
    def second(self) -> float:
        """The trace of Q'A²Q."""
        return self._second + float((self._step**2).sum())


@dataclass(frozen=True, eq=False)
class Residuals:
    model: Model
    sample: RowFits  # all rows, unless they are very many
    regressors: Floats  # of the sample, for the test of constant variance
    on_fitted: bool  # the one regressor is the fitted values
    influential: RowFits
    full_leverage: int  # how many rows the model fits exactly, whatever their response
    robust: Coefficients  # with HC3 errors
    serial: SerialSums

    @property
    def sampled(self) -> bool:
        return len(self.sample.lines) < self.model.design.n


def examine_residuals(model: Model, job: Progress | None = None) -> Residuals:
    progress = job or Progress()
    design = model.design
    plain = not why_no_errors(model)
    whiten = whitener(model) if plain else np.empty((int(model.in_use.sum()), 0))
    width = whiten.shape[1]
    spanned = model if plain else _unshrunk(model)
    to_regressors = whiten if plain or spanned is None else whitener(spanned)
    tested = to_regressors.shape[1]
    limit = int(max(min(_SAMPLE_ROWS, _SAMPLE_CELLS / max(tested, 1)), 5000, 3 * tested))
    wanted = sample_places(design.n, limit, design.plan.seed)

    meat, serial = np.zeros((width, width)), SerialSums(width)
    sample, regressors, influential = [], [], []
    done = full_leverage = 0
    for block in _pieces(model, max(int(_STEP_PRODUCTS / (3 * width**2 + 20_000)), 16)):
        progress.check()
        progress.report(Update("Examining residuals", done / design.n))
        columns = block.matrix[:, :-1][:, model.in_use] @ whiten
        roots = np.ones(len(columns)) if block.weights is None else np.sqrt(block.weights)
        orthonormal = columns if block.weights is None else columns * roots[:, None]
        leverage = np.einsum("ij,ij->i", orthonormal, orthonormal) if plain else np.full(len(roots), np.nan)
        fits = _row_fits(model, block, roots, leverage)
        alone = leverage > _FULL_LEVERAGE
        full_leverage += int(alone.sum())
        # A row that is fitted exactly shows nothing of its own variance, so it gets the pooled one.
        left_out = np.where(alone, model.sigma, fits.residuals / np.where(alone, 1, 1 - leverage))
        scores = orthonormal * left_out[:, None]
        meat += scores.T @ scores
        serial.add(orthonormal, fits.residuals)
        here = wanted[wanted.searchsorted(done) : wanted.searchsorted(done + len(roots))] - done
        sample.append(fits.take(here))
        if plain:
            regressors.append(columns[here])
        elif spanned is None:
            regressors.append(fits.fitted[here, None])
        else:
            regressors.append(block.matrix[here, :-1][:, spanned.in_use] @ to_regressors)
        influential.append(fits.most_influential(INFLUENTIAL_ROWS))
        done += len(roots)

    errors = np.full(len(whiten), np.nan)
    if width:
        progress.check()
        root = covariance_root(model, whiten)
        errors = np.sqrt(np.einsum("ij,ij->j", root, meat @ root).clip(0))
    robust = Coefficients(tuple(model.coefficients), model.estimates[model.in_use], errors, model.residual_df)
    top = RowFits.joined(*influential).most_influential(INFLUENTIAL_ROWS)
    return Residuals(
        model,
        RowFits.joined(*sample),
        np.vstack(regressors),
        spanned is None,
        top,
        full_leverage,
        robust,
        serial,
    )


def _unshrunk(model: Model) -> Model | None:
    """Least squares on a shrinkage model's terms, where there are rows enough to test against its columns."""
    if model.is_least_squares or not 0 < 2 * model.size < model.design.n:
        return None
    return fit_terms(model.design, model.terms)


def sample_places(count: int, limit: int, seed: int) -> Ints:
    """All places below `count`, or a sorted, seeded sample of `limit` of them."""
    if count <= limit:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, limit, replace=False))


def _pieces(model: Model, rows: int) -> Iterator[RowBlock]:
    for block in model.design.rows.blocks():
        yield from (block.take(slice(at, at + rows)) for at in range(0, len(block.lines), rows))


def _row_fits(model: Model, block: RowBlock, roots: Floats, leverage: Floats) -> RowFits:
    shift = model.design.candidates.response.shift
    observed, fitted = block.matrix[:, -1], block.matrix[:, :-1] @ model.solution
    residuals = (observed - fitted) * roots * (model.rss > 0)
    residuals[leverage > _FULL_LEVERAGE] = 0.0
    spare = np.where(leverage > _FULL_LEVERAGE, np.nan, 1 - np.nan_to_num(leverage))
    standardised = residuals / ((model.sigma or np.nan) * np.sqrt(spare))
    cooks = standardised**2 * leverage / spare / max(int(model.in_use.sum()), 1)
    return RowFits(
        block.lines, observed + shift, fitted + shift, residuals, leverage.clip(0, 1), standardised, cooks
    )
