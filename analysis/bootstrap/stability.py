"""The stability of a search: the whole procedure, redone on each resample."""

import contextlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regsel.analysis.bootstrap.determined import became_constant, undetermined
from regsel.analysis.bootstrap.draws import at_hand, for_each, resamples_of
from regsel.analysis.bootstrap.frequencies import Stability
from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.criteria import RSS_CRITERIA
from regsel.analysis.design.design import Design
from regsel.analysis.design.terms import INTERCEPT
from regsel.analysis.job import Job
from regsel.analysis.methods.best import best_of_each
from regsel.analysis.model import Model, fit_terms
from regsel.analysis.plan import SUBSET, Plan
from regsel.analysis.run import criterion_of, select_model
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.errors import RegselError
from regsel.data.limits import require_memory
from regsel.data.progress import Update


class _Choice(NamedTuple):
    """What a resample's search chose, without the resample."""

    terms: tuple[str, ...]
    proved: bool
    # Working coefficients of the design's own candidates or, where a method made others, shown ones by name.
    coefficients: Floats | dict[str, float]
    unknown: Mask | None = None


Batch = list[_Choice | RegselError]


def stability(
    design: Design,
    plan: Plan,
    settings: BootstrapSettings = BootstrapSettings(),  # noqa: B008
    job: Job | None = None,
) -> Stability:
    """How often the plan's method and criterion choose each term and each model."""
    job = job or Job()
    width = len(design.candidates.columns) + 1
    require_memory(40 * settings.resamples * width, "keeping the draws", "Use fewer resamples.")
    organisers = plan.cv.strata, plan.cv.groups, plan.cv.fold_column
    sample = at_hand(design, settings.sample_rows, plan.seed, job, organisers)
    draws, on_groups = resamples_of(
        sample.rows, plan.cv.groups, sample.n < design.n, settings.resamples, plan.seed
    )
    search = plan.search
    if search.method == "best" and criterion_of(search) in RSS_CRITERIA:
        plan = replace(plan, search=replace(search, only_best=True, nbest=1))
    job.report(Update("Searching the rows themselves"))
    chosen = select_model(sample, plan, job.preliminary())
    job.check()

    def result(batches: list[Batch], stopped: bool = True) -> Stability:
        outcomes = [outcome for batch in batches for outcome in batch]
        choices = [outcome for outcome in outcomes if isinstance(outcome, _Choice)]
        refusals = [outcome for outcome in outcomes if isinstance(outcome, RegselError)]
        if not choices:
            raise RegselError(f"No resample could be searched. {refusals[0].cause}", refusals[0].remedy)
        remarks = list(on_groups)
        if sample.n < design.n:
            remarks.append(
                f"All of this is for a random sample of {sample.n:,} of the {design.n:,} rows. With them "
                "all, weak terms are chosen more often. Raise --sample-rows to use more."
            )
        if refusals:
            remarks.append(f"{len(refusals):,} more could not be searched. {refusals[0].cause}")
        if search.time_limit is not None and (unproved := sum(not choice.proved for choice in choices)):
            remarks.append(f"In {unproved:,} of them the search ended at its time limit, unproved.")
        names, coefficients = _coefficients(choices, chosen, sample)
        models = tuple(choice.terms for choice in choices)
        return Stability(
            chosen, models, names, coefficients, settings.level, plan.seed, tuple(remarks), stopped
        )

    return result(*for_each(_search, (sample, plan), draws, job, 1, result))


def _search(shared: tuple[Design, Plan], indices: Ints, job: Job) -> Batch:
    design, plan = shared
    indices = np.sort(indices)
    distinct = 1 + np.count_nonzero(np.diff(indices), axis=1)
    resamples = [design.resample(index) for index in indices]  # together, as they share the processor's cache
    is_exact = plan.search.method == "best" and plan.search.only_best
    if is_exact and _within(plan, design, int(distinct.min())) is plan:
        with contextlib.suppress(RegselError):  # they are then searched one by one, to count the refusals
            models = best_of_each(resamples, plan, job)
            job.check()
            return [_choice(model, design) for model in models]
    batch: Batch = []
    for resample, rows in zip(resamples, distinct.tolist(), strict=True):
        try:
            model = select_model(resample, _within(plan, design, rows), job)
            batch.append(_choice(model, design))
        except RegselError as refusal:
            batch.append(refusal)
        job.check()
    return batch


def _within(plan: Plan, design: Design, distinct_rows: int) -> Plan:
    """Copies add no residual degrees of freedom, and a model that passes through every row would win."""
    most = max(distinct_rows - design.intercept - 1, 0)
    search = plan.search
    if search.method not in SUBSET or most >= len(design.candidates.columns):
        return plan
    return replace(
        plan, search=replace(search, max_size=min(most, most if search.max_size is None else search.max_size))
    )


def _choice(model: Model, original: Design) -> _Choice:
    if model.design.candidates is not original.candidates:
        return _Choice(model.labels, model.proved, model.coefficients)
    unknown = None
    if not model.is_least_squares:
        unknown = became_constant(model.design, original)
    elif np.count_nonzero(model.members[original.candidates.owner]) > model.size:
        lost = fit_terms(original, model.terms).columns & ~model.columns
        unknown = undetermined(model, lost, original) if lost.any() else None
    return _Choice(model.labels, model.proved, model.solution, unknown)


def _coefficients(choices: list[_Choice], chosen: Model, design: Design) -> tuple[tuple[str, ...], Floats]:
    """Names and (resamples, names): zero where a column was not chosen, NaN where it is undetermined."""
    named = [choice.coefficients for choice in choices if isinstance(choice.coefficients, dict)]
    if named:
        names = tuple(dict.fromkeys(name for found in (chosen.coefficients, *named) for name in found))
        return names, np.array([[found.get(name, 0.0) for name in names] for found in named])
    values = design.basis.to_shown.apply(np.array([choice.coefficients for choice in choices]))
    values[:, 0] += design.candidates.response.shift
    for row, choice in zip(values, choices, strict=True):
        if choice.unknown is not None:
            row[choice.unknown] = np.nan
    listed = np.flatnonzero(chosen.in_use | (np.abs(values) > 0).any(axis=0))
    columns = design.candidates.columns
    return tuple(columns[j - 1].name if j else INTERCEPT for j in listed), values[:, listed]
