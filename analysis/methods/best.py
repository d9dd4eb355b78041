"""Exact best subset: the best models of every size, or the best by a criterion."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regsel.analysis.criteria import CRITERIA, RSS_CRITERIA
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.model import Model, fit_members
from regsel.analysis.output.blocks import Heading, Section, Table
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan, SearchSettings
from regsel.analysis.subset.counting import count_subsets
from regsel.analysis.subset.incumbents import Goal, ranked
from regsel.analysis.subset.inputs import largest_size, layout_of, linear_score, problem_of
from regsel.analysis.subset.monitor import describe, gaps, watch
from regsel.analysis.subset.near_ties import near_tie_sections, near_ties
from regsel.analysis.subset.search import State, begin, load_kernels
from regsel.data.arrays import Mask
from regsel.data.errors import RegselError
from regsel.data.limits import require_memory


def best_subset(design: Design, plan: Plan, job: Job) -> ModelPath:
    return _Request(design, plan.search, _goal(design, plan.search)).run(None, plan, job)


def best_of_each(designs: Sequence[Design], plan: Plan, job: Job) -> list[Model]:
    """The best model by the plan's criterion on each design, with no path around it.

    Small searches go a stage at a time, as code that stays in the processor's cache runs faster.
    """
    load_kernels()
    goals = [_goal(design, plan.search) for design in designs]
    problems = list(map(problem_of, designs))
    states = [begin(problem, goal, job) for problem, goal in zip(problems, goals, strict=True)]
    models = []
    for design, goal, problem, state in zip(designs, goals, problems, states, strict=True):
        members, _, _, winner = ranked(state.best, problem.terms.root)
        if state.finished and winner >= 0:
            models.append(fit_members(design, members[winner : winner + 1], [True])[0])
        else:
            path = _Request(design, plan.search, goal).run(state, plan, job)
            models.append(path.models[path.final or 0])
    return models


def _goal(design: Design, settings: SearchSettings) -> Goal:
    # Repeated rows can leave fewer dimensions than the number of rows suggests.
    largest = min(largest_size(design, settings.max_size), design.reduced.y.size)
    goal = Goal(settings.min_size or 0, largest, settings.nbest)
    if settings.only_best:
        criterion = settings.criterion or "bic"
        if criterion not in RSS_CRITERIA:
            raise RegselError(
                f"A search cannot prove the best model by {criterion}, which depends on more than the RSS.",
                "Search every size, or choose by aic, aicc, bic, ebic, cp or adj_r2.",
            )
        scale, offset = linear_score(criterion, design, largest)
        goal = Goal(goal.smallest, len(scale) - 1, goal.keep, scale, offset)
    if goal.smallest > goal.largest:
        raise RegselError(
            f"The smallest size is {goal.smallest}, but the largest possible is {goal.largest}.",
            "Lower the smallest size, or raise the largest.",
        )
    kept = goal.keep * (1 if settings.only_best else largest + 1)
    require_memory(
        kept * len(design.candidates.columns) * 40.0,
        f"keeping {kept:,} models",
        "Keep fewer, or cap the size.",
    )
    return goal


@dataclass(frozen=True, eq=False)
class _Request:
    design: Design
    settings: SearchSettings
    goal: Goal

    @property
    def sizes(self) -> Mask:
        return np.arange(self.goal.largest + 1) >= self.goal.smallest

    def run(self, state: State | None, plan: Plan, job: Job) -> ModelPath:
        """Start, or go on from a state. The time limit counts from now."""
        limit = plan.search.time_limit
        if state is not None and replace(self.settings, time_limit=limit) != plan.search:
            return best_subset(self.design, plan, job)
        load_kernels()
        deadline = None if limit is None else time.monotonic() + limit
        problem = problem_of(self.design)
        state = state or begin(problem, self.goal, job)
        if not state.finished:
            state = watch(problem, state, job, deadline, self.sizes, self.path)
        return self.path(state)

    def path(self, state: State) -> ModelPath:
        design, goal, only_best, finished = self.design, self.goal, self.settings.only_best, state.finished
        structure, terms = layout_of(design.candidates)
        members, sizes, ranks, winner = ranked(state.best, terms.root)
        if finished and winner < 0:
            raise RegselError(
                f"No model has from {goal.smallest} to {goal.largest} coefficients.",
                "Widen the range of sizes: factors enter whole, and aliased columns do not count.",
            )
        # The forced terms alone start every path. Where they were not among the best, their size is -1.
        if finished:
            proved = [size >= 0 or not only_best for size in sizes]
            summary = f"proved optimal over {count_subsets(structure, goal.smallest, goal.largest).text}"
        else:
            by_size = state.proved().tolist()
            proved = [not only_best and (i == 0 or by_size[size]) for i, size in enumerate(sizes)]
            summary = f"not proved: {describe(state, self.sizes)}"
        models = fit_members(design, members, proved, ranks)
        return ModelPath(
            models,
            summary,
            proved=finished,
            stopped=not finished,
            final=max(winner, 0) if only_best else None,
            details=partial(self.details, state, models),
            resume=None if finished else partial(self.run, state),
        )

    def details(self, state: State, models: tuple[Model, ...]) -> tuple[Section, ...]:
        wanted = [model for model in models if model.size >= self.goal.smallest] or models
        sections = near_tie_sections(near_ties(wanted, self.settings.criterion), len(wanted))
        return sections if state.finished else (Section("Proof", [self._proof(state, models)]), *sections)

    def _proof(self, state: State, models: tuple[Model, ...]) -> Table:
        found = {model.size: model.rss for model in models if model.variant == 0}
        bounds, proved, gap = state.lower_bounds() * self.design.tss, state.proved(), gaps(state)
        rss_format = CRITERIA["rss"].format
        headings = (
            Heading("Size", "size"),
            Heading("Settled", "settled"),
            Heading("Best RSS found", "rss", rss_format),
            Heading("Lower bound", "lower_bound", rss_format),
            Heading("Gap", "gap", ".2%"),
        )
        rows = [
            (
                size,
                bool(proved[size]),
                found.get(size),
                None if proved[size] else float(bounds[size]),
                float(gap[size]),
            )
            for size in range(self.goal.smallest, self.goal.largest + 1)
        ]
        note = (
            "The gap is the share by which a model not yet ruled out might undercut the RSS it has to beat."
        )
        return Table("What is proved", headings, rows, (note,))
