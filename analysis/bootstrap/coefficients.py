"""The bootstrap of one model's coefficients, with its terms, penalty or components held fixed."""

from typing import NamedTuple

import numpy as np

from regsel.analysis.bootstrap.determined import became_constant, undetermined
from regsel.analysis.bootstrap.draws import Jackknife, at_hand, for_each, resamples_of
from regsel.analysis.bootstrap.results import Bootstrap
from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.design.roles import require_known
from regsel.analysis.design.terms import INTERCEPT
from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.run import refit
from regsel.analysis.scores import whitener
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.errors import RegselError
from regsel.data.limits import require_memory

_ROWS_AT_ONCE = 4096
_MOST_LEAVE_OUTS = 2000
_RIDGE = 1e-12  # lets the Cholesky factor of a resample that lost rank be found, and so be recognised
_SMALLEST_PIVOT = 1e-3  # squared; below this a resample is refitted under the rank rule

Refits = tuple[Floats, Mask]  # working coefficients, and the shown ones that are undetermined


class _Whitened(NamedTuple):
    """A least-squares fit in coordinates where its columns are orthonormal.

    A resample's cross products are then near the identity, so its normal equations lose no digits.
    """

    model: Model
    rows: Floats  # [orthonormal columns, residuals of length 1], weighted
    to_working: Floats  # from a change in those coordinates to a change in working coefficients

    @staticmethod
    def of(model: Model) -> "_Whitened":
        matrix, inverse = model.design.rows.gathered().weighted, whitener(model)
        columns = matrix[:, :-1][:, model.in_use]
        residuals = (matrix[:, -1] - columns @ model.solution[model.in_use]) * (model.rss > 0)
        length = float(np.linalg.norm(residuals))
        rows = np.ascontiguousarray(np.column_stack([columns @ inverse, residuals / (length or 1.0)]))
        return _Whitened(model, rows, inverse.T * length)

    def solutions(self, changes: Floats) -> Floats:
        solutions = np.tile(self.model.solution, (len(changes), 1))
        # A product for each row, as one matrix product would round differently in batches of other sizes.
        solutions[:, self.model.in_use] += (changes[:, None] @ self.to_working)[:, 0]
        return solutions

    def jackknife(self) -> Floats:
        """Working coefficients without each row, in closed form; rows of leverage 1 are passed over.

        Many rows are left out in random groups, whose effects add up to first order.
        """
        columns, residuals = self.rows[:, :-1], self.rows[:, -1]
        spare = 1 - np.einsum("ij,ij->i", columns, columns)
        usable = np.flatnonzero(spare > 1e-10)
        pulls = -residuals[usable] / spare[usable]
        if len(usable) <= _MOST_LEAVE_OUTS:
            return self.solutions(columns[usable] * pulls[:, None])
        groups = np.array_split(np.random.default_rng(0).permutation(len(usable)), _MOST_LEAVE_OUTS)
        return self.solutions(np.array([pulls[group] @ columns[usable[group]] for group in groups]))


def bootstrap_coefficients(
    model: Model,
    settings: BootstrapSettings = BootstrapSettings(),  # noqa: B008
    seed: int = 1,
    job: Job | None = None,
    groups: str | None = None,
) -> Bootstrap:
    """Refit the model on resamples of its rows. Coefficients keep the model's own units and bases.

    `groups` names a column whose groups are resampled whole, and defaults to that of the model's plan.
    """
    job, design = job or Job(), model.design
    if groups := groups or design.plan.cv.groups:
        require_known(groups, design.rows.source.dataset.columns)
    if model.is_least_squares and (model.residual_df < 1 or not model.in_use.any()):
        raise RegselError(
            "The model has no coefficients, or no residual degrees of freedom, so resamples say nothing.",
            "Choose a model with at least one coefficient, and fewer than there are rows.",
        )
    require_memory(40 * settings.resamples * len(model.solution), "keeping the draws", "Use fewer resamples.")
    sample = at_hand(design, settings.sample_rows, seed, job, [groups])
    draws, on_groups = resamples_of(sample.rows, groups, sample.n < design.n, settings.resamples, seed)
    fitted = model if sample is design else refit(model, sample, job.silent())
    lost = model.columns & ~fitted.columns & model.is_least_squares
    never = undetermined(fitted, lost, design) if lost.any() else np.zeros(len(model.solution), np.bool_)
    names = [INTERCEPT, *(column.name for column in design.candidates.columns)]

    def shown(solutions: Floats) -> Floats:
        if sample.n < design.n:  # errors fall with the root of the number of rows
            solutions = model.solution + (solutions - fitted.solution) * np.sqrt(sample.n / design.n)
        values = (
            model.to_shown(solutions) if model.is_least_squares else design.basis.to_shown.apply(solutions)
        )
        values[:, 0] += design.candidates.response.shift
        return values

    def gathered(batches: list[Refits]) -> Floats:
        solutions, unknown = map(np.concatenate, zip(*batches, strict=True))
        return np.where(unknown | never, np.nan, shown(solutions))

    def result(batches: list[Refits], jackknife: Floats | None = None, stopped: bool = True) -> Bootstrap:
        values = gathered(batches)
        listed = model.in_use | (np.abs(values) > 0).any(axis=0)
        return Bootstrap(
            tuple(names[j] for j in np.flatnonzero(listed)),
            model.estimates[listed],
            values[:, listed],
            None if jackknife is None else jackknife[:, listed],
            settings.level,
            sample.n,
            seed,
            (*on_groups, *_remarks(model, sample.n)),
            stopped,
            shrinks_to_zero=not model.is_least_squares and bool((values[:, listed] == 0).any()),
        )

    if model.is_least_squares:
        whitened = _Whitened.of(fitted)
        batches, stopped = for_each(_solve, whitened, draws, job, whitened.rows.shape[1], result)
        if groups is None:
            return result(batches, None if stopped else shown(whitened.jackknife()), stopped)
    else:
        batches, stopped = for_each(_refit, fitted, draws, job, 1, result)
    left_out, cut_short = for_each(_refit, fitted, Jackknife.beside(draws), job)
    return result(batches, None if cut_short else gathered(left_out), stopped)


def _solve(whitened: _Whitened, indices: Ints, job: Job) -> Refits:
    width = whitened.rows.shape[1]
    products = np.tile(np.diag([_RIDGE] * (width - 1) + [1.0]), (len(indices), 1, 1))
    for start in range(0, indices.shape[1], _ROWS_AT_ONCE):
        job.check()
        rows = whitened.rows.take(indices[:, start : start + _ROWS_AT_ONCE], axis=0)
        products += rows.transpose(0, 2, 1) @ rows
    lower = np.linalg.cholesky(products)
    pivots = np.diagonal(lower, axis1=1, axis2=2)[:, :-1]
    changes = lower[:, -1, :-1].copy()
    for j in reversed(range(width - 1)):
        changes[:, j] /= pivots[:, j]
        changes[:, :j] -= changes[:, j, None] * lower[:, j, :j]
    solutions = whitened.solutions(changes)
    unknown = np.zeros(solutions.shape, np.bool_)
    doubtful = pivots.min(axis=1, initial=1.0) ** 2 < _SMALLEST_PIVOT
    if doubtful.any():
        solutions[doubtful], unknown[doubtful] = _refit(whitened.model, indices[doubtful], job)
    return solutions, unknown


def _refit(model: Model, indices: Ints, job: Job) -> Refits:
    solutions = np.empty((len(indices), len(model.solution)))
    unknown = np.zeros(solutions.shape, np.bool_)
    for i, index in enumerate(np.sort(indices)):
        fitted = refit(model, model.design.resample(index), job)
        job.check()
        solutions[i] = fitted.solution
        if not model.is_least_squares:
            unknown[i] = became_constant(fitted.design, model.design)
        elif (lost := model.columns & ~fitted.columns).any():
            unknown[i] = undetermined(fitted, lost, model.design)
    return solutions, unknown


def _remarks(model: Model, sampled: int) -> tuple[str, ...]:
    remarks = []
    if not model.is_least_squares:
        remarks.append(
            f"The fit is redone at {model.detail or 'the same setting'}. The intervals show how its shrunken "
            "coefficients vary; they need not cover the true ones."
        )
    elif model.selected:
        remarks.append(
            "The terms were selected on these rows and are held fixed, so the intervals are too narrow. "
            "Stability redoes the search."
        )
    if sampled < (total := model.design.n):
        remarks.append(
            f"A random sample of {sampled:,} of the {total:,} rows was resampled, and the spread was scaled "
            f"by √({sampled:,} / {total:,}) to stand for them all."
        )
    return tuple(remarks)
