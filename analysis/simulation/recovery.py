"""How often whole selection procedures, tuning included, find a true model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regsel.analysis.design.split import evenly_spaced
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Cell, Heading, Paragraph, Section, Table
from regsel.analysis.output.cells import format_seconds
from regsel.analysis.plan import Plan
from regsel.analysis.run import select_model
from regsel.analysis.simulation.predictors import from_design, rows_to_simulate
from regsel.analysis.simulation.procedures import Procedure
from regsel.analysis.simulation.results import RunsResult, estimate, only_columns
from regsel.analysis.simulation.runs import noise_levels, repeat
from regsel.analysis.simulation.settings import RecoverySettings
from regsel.analysis.simulation.studies import checked
from regsel.analysis.simulation.world import World, design_on
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError

_FIGURES = (
    estimate("Found", "found", ".3f"),
    estimate("All true terms", "contains_true", ".3f"),
    estimate("False", "false_terms", ".2f"),
    estimate("Missed", "missed_terms", ".2f"),
    estimate("Size", "size", ".2f"),
    estimate("RMSE", "prediction_rmse"),
)
_HEADINGS = (
    Heading("Method", "method"),
    Heading("σ", "sigma", ".4g"),
    Heading("Runs", "runs"),
    *(heading for pair in _FIGURES for heading in pair),
)
_LEGEND = (
    "Found: the share of runs with exactly the true terms. False, Missed: terms per run. "
    "RMSE: for new responses; σ at best."
)


class Contest(NamedTuple):
    world: World
    true_terms: frozenset[str]
    procedures: tuple[Procedure, ...]
    sigmas: tuple[float, ...]
    test: World | None = None  # for a procedure that chooses on test rows
    test_share: float = 0.5  # of the rows, held out for such a procedure where there are no others


@dataclass(frozen=True, eq=False)
class Recovery(RunsResult):
    """The tally holds, by σ and procedure, the figures of the table and then whether each term was chosen."""

    contest: Contest
    note: str

    @cached_property
    def table(self) -> Table:
        figures = np.stack([self.tally.mean, self.tally.se], axis=-1)[:, :, : len(_FIGURES)]
        rows: list[list[Cell]] = [
            [procedure.label, sigma, self.tally.runs, *figures[level, k].ravel().tolist()]
            for level, sigma in enumerate(self.contest.sigmas)
            for k, procedure in enumerate(self.contest.procedures)
        ]
        return Table(
            "How often the true model is found", _HEADINGS, rows, (_LEGEND, self.note, self.runs_note)
        )

    def sections(self) -> tuple[Section, ...]:
        shown = ("found", "false_terms", "missed_terms", "prediction_rmse")
        keys = [key + ending for key in shown for ending in ("", "_se")]
        summary = only_columns(self.table, "method", "sigma", *keys)
        sigmas = self.contest.sigmas
        terms = (
            Section("Terms" + (f" σ={sigma:.3g}" if len(sigmas) > 1 else ""), [self._terms(level)])
            for level, sigma in enumerate(sigmas)
        )
        return Section("Summary", [*self._verdict(), summary]), *terms

    def _verdict(self) -> list[Paragraph]:
        if len(self.table.rows) > 1:
            return []
        (found, contains), se = self.tally.mean[0, 0, :2], self.tally.se[0, 0, 0]
        text = f"The search finds exactly this model in {found:.1%} ± {se:.1%} of the runs, "
        return [Paragraph(text + f"and keeps all its terms in {contains:.1%}.")]

    def _terms(self, level: int) -> Table:
        contest = self.contest
        shares, errors = (figure[level, :, len(_FIGURES) :] for figure in (self.tally.mean, self.tally.se))
        rows: list[list[Cell]] = [
            [term.label, term.label in contest.true_terms, *shares[:, t].tolist(), float(errors[:, t].max())]
            for t, term in enumerate(contest.world.candidates.terms)
        ]
        rows.sort(key=lambda row: not row[1])
        headings = [Heading("Term", "term"), Heading("True", "true")]
        headings += [Heading(procedure.label, format=".3f") for procedure in contest.procedures]
        headings += [Heading("± at most" if len(shares) > 1 else "±", "largest_se", ".3f")]
        title = f"How often each term is chosen, at σ = {contest.sigmas[level]:.4g}"
        return Table(title, headings, rows, (self.runs_note,))


def hold_contest(contest: Contest, note: str, runs: int, seed: int, job: Job) -> Recovery:
    # One run to a task, as a search may take any time.
    return repeat(
        _draw, contest, lambda tally: Recovery(tally, contest, note), job, runs=runs, seed=seed, batch=1
    )


def recovery(
    model: Model, plan: Plan, settings: RecoverySettings | None = None, job: Job | None = None
) -> Recovery:
    """If this model were true, with normal noise of its residual standard error, would the plan find it?"""
    settings, design = checked(settings or RecoverySettings()), model.design
    if not model.sigma > 0:
        raise RegselError("This model fits exactly, so it has no noise to simulate.", "Choose a smaller one.")
    sigmas = tuple(scale * model.sigma for scale in noise_levels(settings.noise_scales))
    predictors = from_design(design, settings.seed)
    procedure = Procedure(METHODS[plan.search.method].title, plan)
    test = None
    if procedure.needs_test_rows and design.test is not None:
        test = World.of(rows_to_simulate(design.test, settings.seed), model.solution, plan)
    world = World.of(predictors.design.rows, model.solution, plan)
    contest = Contest(world, frozenset(model.labels), (procedure,), sigmas, test)
    note = f"The truth is this model's fit with normal noise, on {predictors.origin}."
    if model.selected:
        note += " Selection inflates coefficients, so the real odds tend to be lower."
    if plan.search.time_limit is not None:
        note += f" Each search is given at most {format_seconds(plan.search.time_limit)}."
    return hold_contest(contest, note, settings.runs, settings.seed, job or Job())


def _draw(contest: Contest, runs: int, rng: np.random.Generator, job: Job) -> Floats:
    return np.array(
        [[_one_sample(contest, sigma, rng, job) for sigma in contest.sigmas] for _ in range(runs)]
    )


def _one_sample(contest: Contest, sigma: float, rng: np.random.Generator, job: Job) -> list[list[float]]:
    """All procedures see the same response, folds and split, whichever others take part."""
    world, true = contest.world, contest.true_terms
    rows = world.draw(sigma, rng)
    seed, order = int(rng.integers(2**31)), rng.permutation(len(rows))
    test = None if contest.test is None else contest.test.draw(sigma, rng)
    whole = design_on(contest.procedures[0].plan, rows, test)
    whole.summarise(job)
    outcomes = []
    for procedure in contest.procedures:
        plan, design = replace(procedure.plan, seed=seed), whole
        if procedure.needs_test_rows and whole.test is None:
            held = evenly_spaced(order, contest.test_share)
            design = design_on(plan, rows.take(np.flatnonzero(~held)), rows.take(np.flatnonzero(held)))
        model = select_model(design, plan, job)
        job.check()
        chosen = frozenset(model.labels)
        figures = chosen == true, chosen >= true, len(chosen - true), len(true - chosen), model.size
        error = world.prediction_rmse(model, rows, sigma)
        outcomes.append([*figures, error, *(term.label in chosen for term in world.candidates.terms)])
    return outcomes
