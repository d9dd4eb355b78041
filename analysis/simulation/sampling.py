"""A statistic's sampling distribution under a multivariate normal, beside the bootstrap of one sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from regsel.analysis.bootstrap.draws import resample_indices
from regsel.analysis.bootstrap.expression import Statistic
from regsel.analysis.design.design import Design
from regsel.analysis.design.encoding import numbers
from regsel.analysis.design.roles import require_known
from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Cell, Chart, Heading, Paragraph, Section, Series, Table
from regsel.analysis.simulation.histograms import bin_edges, histogram
from regsel.analysis.simulation.predictors import rows_to_simulate
from regsel.analysis.simulation.results import RunsResult, estimate, only_columns
from regsel.analysis.simulation.runs import fixed_generator, repeat, runs_per_batch
from regsel.analysis.simulation.settings import SamplingSettings
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError
from regsel.data.limits import require_memory

SOURCES = ("population", "bootstrap")
MAX_VARIABLES = 50
_TAILS = np.array([0.025, 0.975])
_IDEAL_PAIRS = 2**15, 2**12
_HEADINGS = (
    Heading("Source", "source"),
    Heading("Runs", "runs"),
    Heading("Undefined", "undefined"),
    Heading("Value", "value", ".4g"),
    *estimate("Mean", "mean"),
    *estimate("SD", "sd"),
    *estimate("2.5%", "lower"),
    *estimate("97.5%", "upper"),
)


class Population(NamedTuple):
    """Samples have the variables on the first axis and the rows on the last."""

    names: tuple[str, ...]
    means: Floats
    root: Floats  # times its transpose, the covariance matrix
    rows: int  # of each sample
    origin: str

    def from_standard(self, normals: Floats) -> Floats:
        flat = self.root @ normals.reshape(len(normals), -1) + self.means[:, None]
        return flat.reshape(normals.shape)

    def measure(self, statistic: Statistic, samples: Floats) -> Floats:
        return statistic(dict(zip(self.names, samples, strict=True)))

    def ideal_sample(self, pairs: int) -> Floats:
        """Many rows, symmetric about the means, with exactly the population's covariances."""
        half = special.ndtri((np.arange(pairs) + 0.5) / pairs)
        normals = np.random.default_rng(0).permuted(np.tile(half, (len(self.names), 1)), axis=1)
        normals = np.hstack([normals, -normals])
        return self.from_standard(
            np.linalg.solve(np.linalg.cholesky(np.atleast_2d(np.cov(normals))), normals)
        )


@dataclass(frozen=True, eq=False)
class Sampling(RunsResult):
    """The tally keeps the statistic of a new sample and of a resample, for each run."""

    text: str
    population: Population
    limits: tuple[float, float]  # the statistic of a very large ideal sample, and of a smaller one
    estimated: float  # that of the one sample

    @cached_property
    def centres(self) -> tuple[float, float]:
        """The true value and the estimate. One that grows with the rows, as a sum does, has no true value."""
        (true, nearly), values = self.limits, self.values(0)
        spread = float(np.subtract(*np.quantile(values, [0.75, 0.25]))) if len(values) else 0.0
        return true if abs(true - nearly) <= 0.1 * spread + 1e-9 * abs(true) else np.nan, self.estimated

    def values(self, source: int) -> Floats:
        values = self.tally.values[:, source]
        return values[np.isfinite(values)]

    @cached_property
    def table(self) -> Table:
        rows: list[list[Cell]] = []
        for source, name in enumerate(SOURCES):
            values, runs = self.values(source), self.tally.runs
            rows.append([name, runs, runs - len(values), self.centres[source], *_figures(values)])
        notes = [
            f"population: new samples of {self.population.rows:,} rows from {self.population.origin}. "
            "bootstrap: resamples of one such sample, whose own estimate is its Value.",
            self.runs_note,
        ]
        if any(row[2] for row in rows):
            notes.append(f"Left out as undefined: {rows[0][2]:,} samples and {rows[1][2]:,} resamples.")
        return Table(self.text, _HEADINGS, rows, notes)

    def sections(self) -> tuple[Section, ...]:
        spread = only_columns(self.table, "source", "value", "mean", "mean_se", "sd", "sd_se")
        tails = only_columns(self.table, "source", "lower", "lower_se", "upper", "upper_se")
        tables = Section("Spread", [spread]), Section("Tails", [tails])
        both = [self.values(source) for source in (0, 1)]
        if min(map(len, both)) < 2:
            return tables
        edges = bin_edges(*np.quantile(np.concatenate(both), [0.002, 0.998]))

        def chart(source: int, title: str, mark: str) -> Chart:
            centre = Series([self.centres[source]], [0.0], mark, "best")
            return Chart(title, [histogram(both[source], edges, ""), centre], "statistic", "density")

        charts = chart(0, "New samples", "true"), chart(1, "Bootstrap of one sample", "estimate")
        true, bootstrap = ("{2:.3g} ± {3:.2g}".format(*_figures(values)) for values in both)
        verdict = Paragraph(f"The true standard error is {true}; the bootstrap gives {bootstrap}.")
        return Section("Distributions", [*charts, verdict]), *tables


@np.errstate(over="ignore", invalid="ignore")
def _figures(values: Floats) -> list[float]:
    """The mean, the standard deviation and the two quantiles, each followed by its Monte Carlo error."""
    runs = len(values)
    if runs < 2:
        return [np.nan] * 8
    sd = float(values.std(ddof=1))
    sd_error = sd * float((((values - values.mean()) / sd) ** 2).std()) / (2 * runs**0.5) if sd else 0.0
    # The share of runs below a quantile is binomial, so its error maps back through the quantiles.
    slack = np.sqrt(_TAILS * (1 - _TAILS) / runs)
    below, tails, above = np.quantile(values, np.clip([_TAILS - slack, _TAILS, _TAILS + slack], 0, 1))
    quantiles = np.column_stack([tails, (above - below) / 2]).ravel().tolist()
    return [float(values.mean()), sd / runs**0.5, sd, sd_error, *quantiles]


def simulate(settings: SamplingSettings, job: Job, design: Design | None = None) -> Sampling:
    statistic = Statistic(settings.statistic)
    population = _stated(settings) if design is None else _fitted(statistic.names, design, settings.seed)
    for name in statistic.names:
        require_known(name, population.names, "variable")
    shape = len(population.names), population.rows
    require_memory(48 * shape[0] * shape[1] * job.executor.workers, f"samples of {shape[1]:,} rows")
    sample = population.from_standard(fixed_generator(settings.seed).standard_normal(shape))
    samples = *map(population.ideal_sample, _IDEAL_PAIRS), sample
    true, nearly, estimated = (float(population.measure(statistic, rows)) for rows in samples)
    if not np.isfinite(estimated):
        raise RegselError(
            f"{settings.statistic} is undefined on a sample of this population.",
            "Change the statistic, or the means and variances.",
        )
    return repeat(
        _draw,
        (population, statistic, sample),
        lambda tally: Sampling(tally, settings.statistic, population, (true, nearly), estimated),
        job,
        runs=settings.runs,
        seed=settings.seed,
        batch=runs_per_batch(2 * sample.size),
        keep=len(SOURCES),
    )


def _stated(settings: SamplingSettings) -> Population:
    names, count = settings.variables, len(settings.variables)
    if not 0 < count <= MAX_VARIABLES or len(set(names)) < count:
        raise RegselError("The variables cannot be used.", f"Give 1 to {MAX_VARIABLES} different names.")

    def spread_over(values: tuple[float, ...], wanted: int, what: str) -> Floats:
        if len(values) not in (0, 1, wanted):
            raise RegselError(
                f"There are {len(values)} {what} for the variables {', '.join(names)}.",
                f"Give {wanted} with --{what}, or one for all.",
            )
        return np.resize(np.array(values or (0.0,)), wanted)

    pairs = np.triu_indices(count, 1)
    covariance = np.diag(spread_over(settings.variances, count, "variances"))
    covariance[pairs] = covariance.T[pairs] = spread_over(settings.covariances, len(pairs[0]), "covariances")
    means = spread_over(settings.means, count, "means")
    return Population(names, means, _root(covariance), settings.rows, "the stated normal")


def _fitted(names: tuple[str, ...], design: Design, seed: int) -> Population:
    dataset = design.rows.source.dataset
    for name in names:
        require_known(name, dataset.columns)
    frame = rows_to_simulate(design.rows, seed).frame(names).dropna()
    if len(frame) < 3:
        raise RegselError(f"Only {len(frame)} rows have all of {', '.join(names)}.", "Use other columns.")
    values = np.array([numbers(frame, name) for name in names])
    origin = f"a normal with the means and covariances of {dataset.name}"
    return Population(names, values.mean(axis=1), _root(np.atleast_2d(np.cov(values))), len(frame), origin)


def _root(covariance: Floats) -> Floats:
    """Through the correlations, so that units do not matter and a singular matrix is allowed."""
    scales = np.sqrt(np.diag(covariance))
    if not scales.all():
        raise RegselError("A variable has no variance.", "Every variance must be above zero.")
    spectrum, vectors = np.linalg.eigh(covariance / np.outer(scales, scales))
    if not spectrum[0] > -1e-10:
        raise RegselError(
            "No distribution has these variances and covariances.",
            "Make the covariances smaller: none can exceed the product of two standard deviations.",
        )
    return np.asarray(scales[:, None] * (vectors * np.sqrt(np.maximum(spectrum, 0))) @ vectors.T)


def _draw(
    shared: tuple[Population, Statistic, Floats], runs: int, rng: np.random.Generator, job: Job
) -> Floats:
    population, statistic, sample = shared
    fresh = population.from_standard(rng.standard_normal((len(sample), runs, population.rows)))
    job.check()
    resampled = sample[:, resample_indices(int(rng.integers(2**31)), population.rows, 0, runs)]
    return np.column_stack([population.measure(statistic, samples) for samples in (fresh, resampled)])
