"""A synthetic data set, with its true coefficients beside the least-squares estimates."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.design.terms import INTERCEPT
from regsel.analysis.job import Job
from regsel.analysis.model import fit_terms
from regsel.analysis.output.blocks import Cell, Chart, Heading, Section, Series, Table
from regsel.analysis.plan import Plan, SplitSettings, TermSettings
from regsel.analysis.scores import whitener
from regsel.analysis.simulation.results import StudyResult
from regsel.analysis.simulation.runs import fixed_generator
from regsel.analysis.simulation.settings import SyntheticSettings
from regsel.data.dataset import Dataset
from regsel.data.load import from_frame
from regsel.data.synthetic import RESPONSE, SPLIT_COLUMN, Synthetic, synthesise

_CELLS_IN_A_PIECE = 50_000
_HEADINGS = (
    Heading("Term", "term"),
    Heading("True", "true", "g"),
    Heading("Estimate", "estimate", ".4f"),
    Heading("SE", "standard_error", ".4f"),
    Heading("Error / SE", "error_in_se", ".2f"),
)


@dataclass(frozen=True, eq=False)
class DataResult(StudyResult):
    """A result with a data set to open or save."""

    data: Synthetic
    design: Design

    @property
    def dataset(self) -> Dataset:
        return self.design.rows.source.dataset

    @property
    def plan(self) -> Plan:
        """The response and the split to open the data set with."""
        return self.design.plan

    def csv_pieces(self) -> Iterator[str]:
        frame = self.data.frame
        step = max(_CELLS_IN_A_PIECE // frame.shape[1], 1)
        for start in range(0, len(frame), step):
            yield frame.iloc[start : start + step].to_csv(index=False, header=not start, lineterminator="\n")

    def csv(self) -> str:
        return "".join(self.csv_pieces())

    @property
    def true_coefficients(self) -> dict[str, float]:
        return {INTERCEPT: self.data.intercept} | self.data.slopes

    @property
    def description(self) -> str:
        informative = sum(map(bool, self.data.slopes.values()))
        return (
            f"{self.dataset.row_count:,} rows, {informative:,} informative and "
            f"{len(self.data.slopes) - informative:,} noise predictors, σ = {self.data.sigma:g}."
        )


@dataclass(frozen=True, eq=False)
class SyntheticData(DataResult):
    seed: int

    @cached_property
    def table(self) -> Table:
        truth, title = self.true_coefficients, "True coefficients and least-squares estimates"
        notes = [f"{self.description} Seed {self.seed}."]
        if self.design.n <= len(truth):
            notes.append("Least squares needs more rows than coefficients, so there are no estimates.")
            return Table(title, _HEADINGS, [[*known, None, None, None] for known in truth.items()], notes)
        model = fit_terms(self.design)
        errors = model.sigma * np.linalg.norm(model.to_shown(whitener(model).T), axis=0)
        rows: list[list[Cell]] = [
            [name, true, fitted, se, (fitted - true) / se if se else None]
            for (name, true), fitted, se in zip(
                truth.items(), model.estimates.tolist(), errors.tolist(), strict=True
            )
        ]
        return Table(title, _HEADINGS, rows, notes)

    def sections(self) -> tuple[Section, ...]:
        coefficients = Section("Coefficients", [self.table])
        estimates = [row[2] for row in self.table.rows[1:] if isinstance(row[2], float)]
        if not estimates:
            return (coefficients,)
        true = list(self.data.slopes.values())
        ends = [min(true + estimates), max(true + estimates)]
        series = Series(ends, ends, "equal", "faint"), Series(true, estimates, "slopes")
        return coefficients, Section(
            "Plot", [Chart("Estimated against true slopes", series, "true", "estimate")]
        )


def design_of(data: Synthetic, name: str, seed: int, job: Job) -> Design:
    split = SplitSettings(test_column=SPLIT_COLUMN if SPLIT_COLUMN in data.frame else None)
    plan = Plan(terms=TermSettings(response=RESPONSE), split=split, seed=seed)
    design = build_design(from_frame(data.frame, name), plan)
    design.summarise(job)
    return design


def simulate(settings: SyntheticSettings, job: Job, design: Design | None = None) -> SyntheticData:
    data = synthesise(
        settings.rows, settings.informative, settings.noise_predictors, settings.correlation,
        settings.intercept, settings.sigma, fixed_generator(settings.seed), job,
    )  # fmt: skip
    job.check()
    return SyntheticData(data, design_of(data, "synthetic", settings.seed, job), settings.seed)
