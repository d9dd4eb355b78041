"""The distributions of the regression F statistic, its p-value and R², under a true and a null model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Cell, Chart, Heading, Paragraph, Section, Table
from regsel.analysis.simulation.ftest import FTest, chance_above, critical_f
from regsel.analysis.simulation.histograms import bin_edges, density
from regsel.analysis.simulation.predictors import TrueModel, true_model
from regsel.analysis.simulation.results import RunsResult, estimate, only_columns
from regsel.analysis.simulation.runs import noise_levels, repeat, runs_per_batch
from regsel.analysis.simulation.settings import SignificanceSettings
from regsel.data.arrays import Floats

MODELS = ("true", "null")
_STATISTICS = ("F", "p", "R²")
_SHOWN = 0.995  # of the runs: a histogram leaves out the far tail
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
    """The tally holds F, p, R² and rejection, by model and σ, and keeps each run's F."""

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
        return _from_f(statistic, self.tally.values[:, 0, model, level], *self.df)

    @cached_property
    def _sorted_f(self) -> Floats:
        return np.sort(np.ascontiguousarray(self.tally.values[:, 0].transpose(1, 2, 0)))

    @cached_property
    def table(self) -> Table:
        (tested, residual), runs = self.df, self.tally.runs
        critical = critical_f(self.alpha, *self.df)
        figures = np.stack([self.tally.mean, self.tally.se], axis=1)
        rows: list[list[Cell]] = []
        for (model, level), shift in np.ndenumerate(self.noncentrality):
            f, f_se, *others = figures[..., model, level].ravel().tolist()
            exact = float(residual * (1 + shift / tested) / (residual - 2)) if residual > 2 else None
            rejected = float(chance_above(critical, *self.df, shift))
            rows.append([MODELS[model], self.sigmas[level], runs, f, f_se, exact, *others, rejected])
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
        (tested, residual), k = self.df, _STATISTICS.index(statistic)
        pairs = zip(self.tally.mean[k, :, level], self.tally.se[k, :, level], strict=True)
        true, null = (f"{mean:.3g} ± {se:.2g}" for mean, se in pairs)
        law = f"F({tested}, {residual})", "uniform", f"beta({tested / 2:g}, {residual / 2:g})"
        return Paragraph(f"Mean {statistic}: true {true}, null {null}. The null curve is {law[k]}.")

    def _chart(self, statistic: str, model: int, level: int) -> Chart:
        """The p-value and R² are monotone in F, so their bins are bins of F."""
        f = self._sorted_f[model, level]
        top = 1.0 if statistic == "p" else float(_from_f(statistic, f[int(_SHOWN * len(f))], *self.df))
        edges = bin_edges(0.0, top)
        cuts = _to_f(statistic, edges, *self.df)

        def exact(noncentrality: float) -> Floats:
            return np.abs(np.diff(chance_above(cuts, *self.df, noncentrality)))

        series = [
            density(edges, np.abs(np.diff(f.searchsorted(cuts, "right"))) / len(f), "simulated", "bars")
        ]
        null = exact(0.0)
        if not model:
            shares = exact(self.noncentrality[model, level])
            series.append(density(edges, shares, "exact", "line"))
            null = np.minimum(null, _HEADROOM * shares.max())
        series.append(density(edges, null, "exact null", "line" if model else "faint"))
        title = f"{MODELS[model].capitalize()} model, σ = {self.sigmas[level]:g}"
        return Chart(title, series, statistic, "density")


def _from_f(statistic: str, f: Floats, tested: int, residual: int) -> Floats:
    if statistic == "p":
        return np.asarray(special.fdtrc(tested, residual, f))
    return f if statistic == "F" else f / (f + residual / tested)


def _to_f(statistic: str, values: Floats, tested: int, residual: int) -> Floats:
    if statistic == "p":
        return critical_f(values, tested, residual)
    with np.errstate(divide="ignore"):
        return values if statistic == "F" else values / (1 - values) * (residual / tested)


def simulate(settings: SignificanceSettings, job: Job, design: Design | None = None) -> Significance:
    sigmas = noise_levels(settings.sigmas)
    truth = true_model(settings, design, job)
    predictors = truth.predictors
    predictors.require_residual_df()
    test = FTest.of(predictors.independent, predictors.independent.shape[1] - predictors.design.intercept)
    strengths = np.outer([1.0, 0.0], np.reciprocal(sigmas))
    return repeat(
        _draw,
        (test, truth.weighted_mean, strengths, settings.alpha),
        lambda tally: Significance(tally, truth, test, sigmas, settings.alpha),
        job,
        runs=settings.runs,
        seed=settings.seed,
        batch=runs_per_batch(strengths.size * test.rows),
        keep=1,
    )


def _draw(
    shared: tuple[FTest, Floats, Floats, float], runs: int, rng: np.random.Generator, job: Job
) -> Floats:
    test, mean, strengths, alpha = shared
    f = test.simulated(mean, np.broadcast_to(strengths, (runs, *strengths.shape)), rng, job)
    f, p, r2 = (_from_f(statistic, f, test.tested, test.residual_df) for statistic in _STATISTICS)
    return np.stack([f, p, r2, p < alpha], axis=1)
