"""The power of the two-sided t test of a slope, simulated and exact."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.roles import require_known
from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Cell, Chart, Heading, Paragraph, Section, Series, Table
from regsel.analysis.simulation.ftest import FTest, chance_above, critical_f
from regsel.analysis.simulation.predictors import from_design
from regsel.analysis.simulation.results import RunsResult, estimate
from regsel.analysis.simulation.runs import noise_levels, repeat, runs_per_batch
from regsel.analysis.simulation.settings import PowerSettings
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError

MAX_SLOPES = 1001
MAX_SIZES = 12
_MOST_ROWS_NEEDED = 2.0**40
_HEADINGS = (
    Heading("n", "n"),
    Heading("σ", "sigma", "g"),
    Heading("Slope", "slope", "g"),
    Heading("Runs", "runs"),
    *estimate("Power", "power", ".3f"),
    Heading("Exact", "exact_power", ".3f"),
    Heading("n needed", "n_needed"),
)

Sample = tuple[FTest, Floats]  # the test, and the tested column


@dataclass(frozen=True, eq=False)
class Power(RunsResult):
    """The tally holds the share of rejections, by sample size, σ and slope."""

    settings: PowerSettings
    samples: tuple[Sample, ...]
    sigmas: tuple[float, ...]
    slopes: Floats
    spread: Callable[[Floats], Floats]  # from n to the tested column's sum of squares, given the others
    note: str

    def exact(self, n: Floats | float) -> Floats:
        """The power by σ and slope, from the non-central t."""
        residual_df = np.asarray(n) - self.samples[0][0].basis.shape[1]
        noncentrality = np.outer(np.reciprocal(self.sigmas), self.slopes) ** 2 * self.spread(np.asarray(n))
        return chance_above(critical_f(self.settings.alpha, 1, residual_df), 1, residual_df, noncentrality)

    @cached_property
    def needed(self) -> Floats:
        """The fewest rows that reach the target power, by σ and slope; NaN where none do."""
        target = self.settings.target_power
        short = np.full((len(self.sigmas), len(self.slopes)), float(self.samples[0][0].basis.shape[1]))
        enough = short + 1
        while (
            lacking := (self.exact(enough) < target) & (enough < _MOST_ROWS_NEEDED) & (self.slopes != 0)
        ).any():
            short, enough = np.where(lacking, enough, short), np.where(lacking, 4 * enough, enough)
        reached = self.exact(enough) >= target
        while (reached & (enough - short > 1)).any():
            middle = np.ceil((short + enough) / 2)
            suffices = self.exact(middle) >= target
            short, enough = np.where(suffices, short, middle), np.where(suffices, middle, enough)
        return np.where(reached, enough, np.nan)

    def _needed_cell(self, level: int, j: int) -> int | None:
        return None if math.isnan(self.needed[level, j]) else int(self.needed[level, j])

    @cached_property
    def table(self) -> Table:
        tally, slopes = self.tally, self.slopes.tolist()
        rows: list[list[Cell]] = []
        for i, (test, _) in enumerate(self.samples):
            for (level, j), exact in np.ndenumerate(self.exact(test.rows)):
                power, se = float(tally.mean[i, level, j]), float(tally.se[i, level, j])
                cell = test.rows, self.sigmas[level], slopes[j], tally.runs
                rows.append([*cell, power, se, float(exact), self._needed_cell(level, j)])
        return Table(f"Power at α = {self.settings.alpha:g}", _HEADINGS, rows, (self.note, self.runs_note))

    def sections(self) -> tuple[Section, ...]:
        curves = (Section(f"σ={sigma:g}", self._curves(level)) for level, sigma in enumerate(self.sigmas))
        return *curves, Section("Rows needed", [self._needed_table()]), Section("Table", [self.table])

    def _curves(self, level: int) -> tuple[Chart, Paragraph]:
        slopes, sizes = self.slopes.tolist(), [test.rows for test, _ in self.samples]
        exact = [Series(slopes, self.exact(n)[level].tolist(), style="faint") for n in sizes]
        points = [Series(slopes, self.tally.mean[i, level].tolist(), f"n = {n}") for i, n in enumerate(sizes)]
        chart = Chart(f"Power at σ = {self.sigmas[level]:g}", [*exact, *points], "true slope", "power")
        largest = self.tally.se[:, level].max()
        return chart, Paragraph(
            f"Lines are exact; points are from {self.tally.runs:,} runs, ± {largest:.2g} at most."
        )

    def _needed_table(self) -> Table:
        sizes, places = np.unique(np.abs(self.slopes), return_index=True)
        levels = range(len(self.sigmas))
        rows: list[list[Cell]] = [
            [size, *(self._needed_cell(level, j) for level in levels)]
            for size, j in zip(sizes.tolist(), places, strict=True)
            if size
        ]
        headings = [Heading(f"σ = {sigma:g}", f"n_at_sigma_{sigma:g}") for sigma in self.sigmas]
        title = f"Rows needed for power {self.settings.target_power:g} at α = {self.settings.alpha:g}"
        return Table(title, [Heading("Slope (±)", "slope", "g"), *headings], rows, (self.note,))


def simulate(settings: PowerSettings, job: Job, design: Design | None = None) -> Power:
    sigmas, slopes = noise_levels(settings.sigmas), _slope_grid(settings)
    samples, spread, note = _evenly_spaced(settings) if design is None else _of_design(settings, design)
    strengths = np.outer(np.reciprocal(sigmas), slopes)
    return repeat(
        _draw,
        (samples, strengths, settings.alpha),
        lambda tally: Power(tally, settings, samples, sigmas, slopes, spread, note),
        job,
        runs=settings.runs,
        seed=settings.seed,
        batch=runs_per_batch(strengths.size * sum(test.rows for test, _ in samples)),
    )


def _slope_grid(settings: PowerSettings) -> Floats:
    low, high, step = settings.slope_from, settings.slope_to, settings.slope_step
    if low == high:
        return np.array([low])
    if not step or not 0 < (high - low) / step < MAX_SLOPES:
        raise RegselError(
            f"Slopes from {low:g} to {high:g} by {step:g} make no usable grid.",
            f"Go from the lower to the higher, with at most {MAX_SLOPES:,} slopes.",
        )
    # Rounding makes the slope 0.3, and not 0.30000000000000004.
    digits = 9 - math.floor(math.log10(step))
    return np.array([round(low + k * step, digits) + 0.0 for k in range(int((high - low) / step + 1e-9) + 1)])


_Layout = tuple[tuple[Sample, ...], Callable[[Floats], Floats], str]


def _evenly_spaced(settings: PowerSettings) -> _Layout:
    sizes, width = tuple(dict.fromkeys(settings.sizes)), settings.x_to - settings.x_from
    if not 0 < len(sizes) <= MAX_SIZES:
        raise RegselError(f"There are {len(sizes)} sample sizes.", f"Give 1 to {MAX_SIZES}.")
    if settings.tested is not None:
        raise RegselError("A tested column needs a data set.", "Use one, or leave the column out.")
    if not width:
        raise RegselError("x is constant, so it has no slope to test.", "Give it two different ends.")
    columns = [np.linspace(-width / 2, width / 2, n) for n in sizes]
    samples = tuple((FTest.of(np.column_stack([np.ones(len(x)), x]), 1), x) for x in columns)
    note = f"x is evenly spaced on [{settings.x_from:g}, {settings.x_to:g}]."
    return samples, lambda n: width**2 * n * (n + 1) / (12 * (n - 1)), note


def _of_design(settings: PowerSettings, design: Design) -> _Layout:
    """The test of one coefficient in the model with all candidates."""
    predictors = from_design(design, settings.seed)
    predictors.require_residual_df()
    design = predictors.design
    names = [column.name for column in design.candidates.columns]
    name = names[0] if settings.tested is None else settings.tested
    require_known(name, names)
    place = names.index(name) + 1
    in_use = np.concatenate([[design.intercept], design.full_fit[0]])
    if not in_use[place]:
        raise RegselError(f"'{name}' is aliased, so its slope cannot be tested.", "Test another column.")
    in_use[place] = False
    shown = design.basis.to_working.transposed.apply(predictors.block.weighted[:, :-1])
    test = FTest.of(np.column_stack([shown[:, in_use], shown[:, place]]), 1)
    per_row = test.signal(shown[:, place]) / test.rows
    note = f"The slope of {name}, given the other predictors, on {predictors.origin} or more rows like them."
    return ((test, shown[:, place]),), lambda n: per_row * n, note


def _draw(
    shared: tuple[tuple[Sample, ...], Floats, float], runs: int, rng: np.random.Generator, job: Job
) -> Floats:
    samples, strengths, alpha = shared
    strengths = np.broadcast_to(strengths, (runs, *strengths.shape))
    rejected = [
        test.simulated(x, strengths, rng, job) > critical_f(alpha, 1, test.residual_df) for test, x in samples
    ]
    return np.stack(rejected, axis=1, dtype=np.float64)
