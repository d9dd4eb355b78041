"""Prediction errors of several models on the same held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.comparison.joint import Joint
from regsel.analysis.comparison.scales import squared_row_errors
from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.design.folds import Fold
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.model import Model
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import COMPONENTS, PENALISED, SUBSET, Plan
from regsel.analysis.run import has_fixed_penalty, inner_plan, refit, select_model
from regsel.analysis.validation.cross import Folds
from regsel.analysis.validation.errors import CvErrors
from regsel.data.arrays import Floats
from regsel.data.progress import Update

# What each fold does with a model. The last two keep a choice that the fold's held-out rows helped to make.
Treatment = Literal["refitted", "search redone", "tuning redone", "tuning kept", "optimistic"]


@dataclass(frozen=True, eq=False)
class HeldOut:
    common: CvErrors  # on the scale that all models share
    own: CvErrors  # on the scale of each model's response


def errors_on_test_rows(models: Sequence[Model], scales: Sequence[str], job: Job) -> HeldOut | None:
    """Each test row counts as a fold, so standard errors and paired differences are those of the rows."""
    tests = [model.design.test for model in models if model.design.test is not None]
    if not tests:
        return None
    blocks = tests[0].blocks()
    weights = np.concatenate([np.ones(len(b.lines)) if b.weights is None else b.weights for b in blocks])

    def errors(undone: Sequence[str]) -> CvErrors:
        squares = [squared_row_errors(*each, job) for each in zip(models, tests, undone, strict=True)]
        return CvErrors(np.column_stack(squares), weights, np.zeros(len(weights), np.int64), True, 0)

    common = errors(scales)
    return HeldOut(common, errors([""] * len(models)) if any(scales) else common)


def treatment(entry: Entry, job: Job) -> Treatment:
    model, plan = entry.model, entry.plan
    if plan is None or plan.search.method not in (*PENALISED, *COMPONENTS):
        return _treatment_of_terms(entry) if model.is_least_squares else "tuning kept"
    if has_fixed_penalty(plan.search):
        return "refitted"
    if not model.design.rows.source.dataset.in_memory:  # each fold would take a pass of its own
        return "tuning kept"
    job.report(Update(f"Repeating the tuning for {entry.name}"))
    chosen = select_model(model.design, plan, job.silent())
    same = np.allclose([chosen.position, chosen.variant], [model.position, model.variant], rtol=1e-9, atol=0)
    return "tuning redone" if same else "tuning kept"


def _treatment_of_terms(entry: Entry) -> Treatment:
    model = entry.model
    if not model.selected:
        return "refitted"
    method = None if entry.plan is None else entry.plan.search.method
    # An exact search that was cut short cannot be repeated, and might never end in a fold.
    if method not in (*SUBSET, "cv-forward") or (method == "best" and not model.proved):
        return "optimistic"
    return "search redone"


def searched_designs(entries: Sequence[Entry]) -> list[Design]:
    """The design on which each model's search began: the search by degree ends on one with more terms."""
    built: dict[Design, Design] = {}
    for entry in entries:
        design, plan = entry.model.design, entry.plan
        if plan and plan.search.method == "cv-forward" and design not in built:
            start = build_design(
                design.rows.source.dataset, replace(plan, split=replace(plan.split, test_file=None))
            )
            start.test = None if design.test is None else design.test.recoded(start.candidates)
            built[design] = start
    return [
        built.get(e.model.design, e.model.design)
        if e.model.is_least_squares and _treatment_of_terms(e) == "search redone"
        else e.model.design
        for e in entries
    ]


@dataclass(frozen=True, eq=False)
class _Contestant:
    model: Model  # as it was pinned
    member: int  # of the joint design
    scale: str
    search: Plan | None  # to redo in each fold
    final: bool  # it is the model at which that search ends by its own rule
    tuning: Plan | None  # chooses its penalty or components again in each fold


def cross_validate(
    entries: Sequence[Entry],
    treatments: Sequence[Treatment],
    starts: Sequence[Design],
    scales: Sequence[str],
    joint: Joint,
    plan: Plan,
    job: Job,
) -> HeldOut:
    """On the plan's folds. `starts` are the entries' `searched_designs`."""
    folds = Folds(joint.design, plan, job)
    paths: dict[tuple[int, Plan], ModelPath] = {}
    contestants = []
    for entry, treated, start, scale in zip(entries, treatments, starts, scales, strict=True):
        member = joint.originals.index(start)
        search = entry.plan if treated == "search redone" else None
        tuning = inner_plan(entry.plan) if entry.plan and treated == "tuning redone" else None
        final = False
        if search is not None and _has_own_rule(search):
            job.report(Update(f"Repeating the search for {entry.name}"))
            path = _path(paths, member, search, start, job)
            final = path.final is not None and path.models[path.final].labels == entry.model.labels
        elif search is not None and search.search.method != "backward":
            largest = max(other.model.size for other in entries if other.plan == search)
            search = replace(search, search=replace(search.search, max_size=largest, min_size=None))
        contestants.append(_Contestant(entry.model, member, scale, search, final, tuning))
    errors = folds.errors(_errors_in_fold, (joint, contestants), "Cross-validating")
    return HeldOut(*(replace(errors, squares=errors.squares[:, k]) for k in range(2)))


def _has_own_rule(plan: Plan) -> bool:
    search = plan.search
    if search.method == "best":
        return search.only_best
    return search.method in ("stepwise", "cv-forward") or search.stop_rule is not None


def _path(
    known: dict[tuple[int, Plan], ModelPath], member: int, plan: Plan, design: Design, job: Job
) -> ModelPath:
    if (member, plan) not in known:
        known[member, plan] = METHODS[plan.search.method](design, plan, job.silent())
        job.check()
    return known[member, plan]


def _errors_in_fold(shared: tuple[Joint, list[_Contestant]], joint_fold: Fold, job: Job) -> Floats:
    """Two rows of squared errors: on the common scale, and on each model's own."""
    joint, contestants = shared
    folds = {member: joint.fold_of(member, joint_fold) for member in {c.member for c in contestants}}
    paths: dict[tuple[int, Plan], ModelPath] = {}
    squares = np.empty((2, len(contestants)))
    for i, contestant in enumerate(contestants):
        job.check()
        fold, model = folds[contestant.member], contestant.model
        if contestant.tuning is not None:
            model = select_model(fold.train, contestant.tuning, job.silent())
        elif contestant.search is None:
            model = refit(model, fold.train, job)
        else:
            path = _path(paths, contestant.member, contestant.search, fold.train, job)
            ended = contestant.final and path.final is not None
            model = path.models[path.final or 0] if ended else path.at(model.position, model.variant)
        squares[:, i] = fold.squared_errors([model])
        if contestant.scale:
            squares[0, i] = squared_row_errors(model, fold.held_rows, contestant.scale, job).sum()
    return squares
