"""Cut a model loose from its training rows."""

import math
from dataclasses import replace

import numpy as np

from regsel.analysis.design.encoding import numbers
from regsel.analysis.design.terms import Candidates, DesignColumn, Term
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.model import Model, fit_terms
from regsel.analysis.scores import whitener
from regsel.analysis.storage.models import Alias, SavedModel, Uncertainty
from regsel.data.arrays import Floats, Mask
from regsel.data.progress import Update
from regsel.data.source import ReadOptions


def method_name(model: Model) -> str:
    if model.recipe is None:
        return "Least squares" if model.design.rows.source.weights is None else "Weighted least squares"
    return f"{METHODS[model.recipe.method].title} ({model.detail})"


def portable(model: Model, job: Job | None = None) -> SavedModel:
    """Passes over the training rows, to learn what would count as extrapolation."""
    job = job or Job()
    design = model.design
    source, read = design.rows.source, design.plan.source.read
    kept = np.concatenate([[True], model.members[design.candidates.owner]]) | (model.solution != 0)
    candidates = _only(design.candidates, kept[1:])
    weights = [source.weights] if source.weights else []
    uncertainty, aliases = (
        _uncertainty(model, kept, job) if model.is_least_squares else (None, _aliases(model, kept, job))
    )
    return SavedModel(
        formula=model.formula,
        method=method_name(model),
        coefficients=model.coefficients,
        trained_on=source.dataset.name,
        rows_used=design.n,
        selected=model.selected,
        weights=source.weights,
        read=ReadOptions(missing=read.missing, not_missing=read.not_missing, date_order=read.date_order),
        inputs=tuple(source.dataset.columns[name] for name in dict.fromkeys([*candidates.sources, *weights])),
        ranges=_ranges(model, candidates, job),
        candidates=candidates,
        solution=tuple(model.solution[kept].tolist()),
        uncertainty=uncertainty,
        aliases=aliases,
        shrunk=not model.is_least_squares,
    )


def _only(candidates: Candidates, kept: Mask) -> Candidates:
    """These columns, each a term of its own, and the variables that they are made of."""
    columns = [candidates.columns[j] for j in np.flatnonzero(kept)]
    used = sorted({index for column in columns for index, _ in column.parts})
    place = {index: i for i, index in enumerate(used)}
    return replace(
        candidates,
        variables=tuple(candidates.variables[index] for index in used),
        columns=tuple(DesignColumn(c.name, tuple((place[i], k) for i, k in c.parts)) for c in columns),
        terms=tuple(Term(column.name, column.name, j, j + 1) for j, column in enumerate(columns)),
        forced=(),
    )


def _ranges(model: Model, candidates: Candidates, job: Job) -> dict[str, tuple[float, float]]:
    numeric = [variable for variable in candidates.variables if variable.kind != "factor"]
    ranges = {name: (math.inf, -math.inf) for variable in numeric for name in variable.sources}
    for frame in model.design.rows.frames(list(ranges)) if ranges else ():
        job.check()
        for name, (low, high) in ranges.items():
            values = numbers(frame, name)
            ranges[name] = float(values.min(initial=low)), float(values.max(initial=high))
    return ranges


def _aliases(model: Model, kept: Mask, job: Job) -> tuple[Alias, ...]:
    """The dependencies among a shrinkage model's columns, unless the columns outnumber the rows."""
    if model.size + 1 >= model.design.n:
        return ()
    unshrunk = fit_terms(model.design, model.terms)
    complete = unshrunk.aliased and kept[1:].sum() == unshrunk.size + len(unshrunk.aliased)
    return _uncertainty(unshrunk, kept, job)[1] if complete else ()


def _uncertainty(model: Model, kept: Mask, job: Job) -> tuple[Uncertainty | None, tuple[Alias, ...]]:
    design = model.design
    in_use = model.in_use[kept]
    factor = design.factor[:, :-1][:, kept]
    whiten = np.zeros((len(in_use), np.count_nonzero(in_use)))
    whiten[in_use] = whitener(model)
    aliased = np.flatnonzero(~in_use[1:]) + 1
    relations: Floats = np.eye(len(in_use))[:, aliased] - whiten @ ((factor @ whiten).T @ factor[:, aliased])

    leverage, done = 0.0, 0
    slack = np.zeros(len(aliased))
    for block in design.rows.blocks():
        job.check()
        job.report(Update("Measuring the training rows", done / design.n))
        matrix = block.matrix[:, :-1][:, kept]
        leverage = float(np.square(matrix @ whiten).sum(axis=1).max(initial=leverage))
        misfit = 10 * np.abs(matrix @ relations) + 1e-8 * np.abs(matrix[:, aliased])
        slack = np.maximum(slack, misfit.max(axis=0, initial=0.0))
        done += len(matrix)

    aliases = tuple(map(Alias, model.aliased, map(tuple, relations.T.tolist()), slack.tolist()))
    if model.residual_df < 1:
        return None, aliases
    rows = tuple(map(tuple, whiten.tolist()))
    return Uncertainty(model.sigma, float(model.residual_df), rows, leverage), aliases
