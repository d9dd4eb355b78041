"""The distributions of the regression F statistic, its p-value and R², under a true and a null model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Cell, Chart, Heading, Paragraph, Section, Table
from regsel.analysis.simulation.ftest import FTest, chance_above, critical_f
from regsel.analysis.simulation.histograms import bin_edges, density, histogram
from regsel.analysis.simulation.predictors import TrueModel, true_model
from regsel.analysis.simulation.results import RunsResult, estimate, only_columns
from regsel.analysis.simulation.runs import noise_levels, repeat, runs_per_batch
from regsel.analysis.simulation.settings import SignificanceSettings
from regsel.data.arrays import Floats, Mask

MODELS = ("true", "null")
_STATISTICS = ("F", "p", "R²")
_HEADROOM = 1.6  # a taller null curve is cut off, or it would flatten the true model's bars
_HEADINGS = (
    Heading("Model", "model"),
    Heading("σ", "sigma", "g"),
    Heading("Runs", "runs"),
    *estimate("Mean F", "mean_f"),
    Heading("Exact F", "exact_mean_f", ".4g"),
    *estimate("Mean p", "mean_p", ".3f"),
    *estimate("Mean R²", "mean_r2", ".3f"),
    *estimate("Rejected", "rejected", ".3f"),
    Heading("Exact", "exact_rejected", ".3f"),
)


@dataclass(frozen=True, eq=False)
class Significance(RunsResult):
    """The tally keeps each run's F, by model and σ."""

    truth: TrueModel
    test: FTest
    sigmas: tuple[float, ...]
    alpha: float

    @property
    def df(self) -> tuple[int, int]:
        return self.test.tested, self.test.residual_df

    @cached_property
    def noncentrality(self) -> Floats:
        return np.outer([self.test.signal(self.truth.weighted_mean), 0.0], np.power(self.sigmas, -2.0))

    def values(self, statistic: str, model: int, level: int) -> Floats:
        """Each run's F, p or R², for places in MODELS and `sigmas`."""
        f, (tested, residual) = self.tally.values[:, model, level], self.df
        if statistic == "p":
            return np.asarray(special.fdtrc(tested, residual, f))
        return f if statistic == "F" else f / (f + residual / tested)

    @cached_property
    def table(self) -> Table:
        (tested, residual), runs = self.df, self.tally.runs
        critical = critical_f(self.alpha, *self.df)

        def mean_and_se(values: Floats | Mask) -> tuple[float, float]:
            return float(values.mean()), float(values.std() / np.sqrt(runs - 1 or np.nan))

        rows: list[list[Cell]] = []
        for (model, level), shift in np.ndenumerate(self.noncentrality):
            f, p, r2 = (self.values(statistic, model, level) for statistic in _STATISTICS)
            exact = float(residual * (1 + shift / tested) / (residual - 2)) if residual > 2 else None
            rows.append([
                MODELS[model], self.sigmas[level], runs, *mean_and_se(f), exact, *mean_and_se(p),
                *mean_and_se(r2), *mean_and_se(f > critical), float(chance_above(critical, *self.df, shift)),
            ])  # fmt: skip
        notes = self.truth.note, self.runs_note
        title = f"F test on {tested} and {residual} degrees of freedom, at α = {self.alpha:g}"
        return Table(title, _HEADINGS, rows, notes)

    def sections(self) -> tuple[Section, ...]:
        summary = only_columns(
            self.table, "model", "sigma", "mean_f", "mean_f_se", "exact_mean_f", "rejected", "rejected_se",
            "exact_rejected",
        )  # fmt: skip
        histograms = (
            Section(
                f"{statistic} σ={sigma:g}",
                [
                    *(self._chart(statistic, model, level) for model in (0, 1)),
                    self._caption(statistic, level),
                ],
            )
            for statistic in _STATISTICS
            for level, sigma in enumerate(self.sigmas)
        )
        return Section("Summary", [summary]), *histograms

    def _caption(self, statistic: str, level: int) -> Paragraph:
        (tested, residual), key = self.df, f"mean_{statistic.lower().replace('²', '2')}"
        true, null = (
            f"{row[key]:.3g} ± {row[key + '_se'] or 0:.2g}" for row in self.rows[level :: len(self.sigmas)]
        )
        law = {
            "F": f"F({tested}, {residual})",
            "p": "uniform",
            "R²": f"beta({tested / 2:g}, {residual / 2:g})",
        }
        return Paragraph(f"Mean {statistic}: true {true}, null {null}. The null curve is {law[statistic]}.")

    def _chart(self, statistic: str, model: int, level: int) -> Chart:
        values = self.values(statistic, model, level)
        edges = bin_edges(0.0, 1.0 if statistic == "p" else float(np.quantile(values, 0.995)))
        series = [histogram(values, edges)]
        null = self._shares(statistic, edges, 0.0)
        if not model:
            exact = self._shares(statistic, edges, self.noncentrality[model, level])
            series.append(density(edges, exact, "exact", "line"))
            null = np.minimum(null, _HEADROOM * exact.max())
        series.append(density(edges, null, "exact null", "line" if model else "faint"))
        title = f"{MODELS[model].capitalize()} model, σ = {self.sigmas[level]:g}"
        return Chart(title, series, statistic, "density")

    def _shares(self, statistic: str, edges: Floats, noncentrality: float) -> Floats:
        """The exact chance of each bin. The p-value and R² are monotone in F, so one law serves all three."""
        tested, residual = self.df
        if statistic == "p":
            edges = critical_f(edges, tested, residual)
        elif statistic == "R²":
            with np.errstate(divide="ignore"):
                edges = edges / (1 - edges) * (residual / tested)
        return np.abs(np.diff(chance_above(edges, tested, residual, noncentrality)))


def simulate(settings: SignificanceSettings, job: Job, design: Design | None = None) -> Significance:
    sigmas = noise_levels(settings.sigmas)
    truth = true_model(settings, design)
    predictors = truth.predictors
    predictors.require_residual_df()
    test = FTest.of(predictors.independent, predictors.independent.shape[1] - predictors.design.intercept)
    strengths = np.outer([1.0, 0.0], np.reciprocal(sigmas))
    return repeat(
        _draw,
        (test, truth.weighted_mean, strengths),
        lambda tally: Significance(tally, truth, test, sigmas, settings.alpha),
        job,
        runs=settings.runs,
        seed=settings.seed,
        batch=runs_per_batch(strengths.size * test.rows),
        keep=True,
    )


def _draw(shared: tuple[FTest, Floats, Floats], runs: int, rng: np.random.Generator, job: Job) -> Floats:
    test, mean, strengths = shared
    return test.simulated(mean, np.broadcast_to(strengths, (runs, *strengths.shape)), rng, job)
