"""Do again the work that a plan file records."""

import math
import time
from dataclasses import replace

import numpy as np

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.model import Model, fit_members, fit_terms
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.analysis.run import Run, finish_run, run_search
from regsel.analysis.storage.designs import DataChanged, Designs, Tell
from regsel.analysis.storage.plan_tables import StampedPlan
from regsel.analysis.storage.plans import ModelRecord, SavedPlan, SearchRecord, StoppedPath
from regsel.analysis.validation.cross import Folds
from regsel.analysis.work import Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError

__all__ = ["DataChanged", "reproduce"]


def reproduce(
    saved: SavedPlan,
    job: Job,
    dataset: Dataset | None = None,
    accept_changes: bool = False,
    tell: Tell | None = None,
    file: str | None = None,
) -> tuple[Dataset, Work]:
    """The current plan's table, and the work. `dataset` is that table, where it is loaded already.

    `file` stands in for the plan's own. `tell` hears of accepted changes and of results that differ.
    """
    tell = tell or (lambda remark: None)
    designs = Designs(job, file, tell if accept_changes else None)
    plan = designs.plan(saved.current)
    if dataset is not None:
        designs.datasets[plan.source] = dataset
    dataset = designs.dataset(saved.current)
    runs: list[Run] = []
    for number, (stamped, search) in enumerate(saved.searches, 1):
        job.check()
        runs.append(_run(designs, stamped, search))
        if search.chose not in (None, formula := runs[-1].chosen.formula):
            tell(f"Search {number} now chooses {formula}; the plan records {search.chose}.")
    pinned: list[Entry] = []
    for stamped, record in saved.pinned:
        model = _model(designs, stamped, record, runs)
        method = designs.plan(stamped) if record.by_method else None
        pinned.append(Entry(record.name or f"Model {len(pinned) + 1}", model, method))
    chosen = None if saved.chosen is None else _model(designs, *saved.chosen, runs)
    return dataset, Work(plan, tuple(runs), tuple(pinned), chosen)


def _run(designs: Designs, stamped: StampedPlan, search: SearchRecord) -> Run:
    plan, job, stopped = designs.plan(stamped), designs.job, search.stopped
    if stopped is None:
        return run_search(designs.design(stamped), plan, job)
    design = designs.design(stamped, stopped.candidates)
    start = time.perf_counter()
    design.summarise(job)
    path = _refitted(design, stopped, same_data=not designs.changes)
    cv = Folds(design, plan, job).of_path(path) if stopped.cross_validated else None
    return finish_run(plan, path, cv, time.perf_counter() - start, job)


def _refitted(design: Design, stopped: StoppedPath, same_data: bool) -> ModelPath:
    found = stopped.models
    models = fit_members(
        design,
        np.array([design.candidates.mask(_terms(design, model.terms)) for model in found]),
        [model.proved and same_data for model in found],
        [model.variant for model in found],
        [model.position for model in found],
    )
    models = tuple(replace(model, detail=saved.detail) for model, saved in zip(models, found, strict=True))
    summary = stopped.summary if same_data else "the models that a stopped search found in other data"
    return ModelPath(models, summary, stopped.axis, stopped=True, final=stopped.final)


def _terms(design: Design, labels: tuple[str, ...]) -> tuple[int, ...]:
    known = {term.label: t for t, term in enumerate(design.terms)}
    terms = {known[label] if label in known else design.candidates.find(label) for label in labels}
    complete = design.candidates.with_needs(terms)
    if missing := [design.terms[t].label for t in complete if t not in terms]:
        raise RegselError(
            f"A model in the plan lacks {', '.join(missing)}, which its other terms need.",
            'Add that to its terms, or set hierarchy = "none".',
        )
    return complete


def _model(designs: Designs, stamped: StampedPlan, record: ModelRecord, runs: list[Run]) -> Model:
    if record.from_search is None:
        design = designs.design(stamped, record.candidates)
    else:
        run = runs[record.from_search - 1]
        design = run.path.design
        for model in (run.chosen, *run.models):
            if _is_recorded(model, record):
                return model
    design.summarise(designs.job)
    if (recipe := record.recipe_settings) is None:
        return fit_terms(design, _terms(design, record.members), record.selected)
    path = METHODS[recipe.method](design, Plan(search=recipe, seed=stamped.plan.seed), designs.job)
    return path.at(record.position or 0, record.variant)


def _is_recorded(model: Model, record: ModelRecord) -> bool:
    return (
        record.position is not None
        and math.isclose(model.position, record.position)
        and model.variant == record.variant
        and model.labels == record.members
    )
