"""Does the lowest test RMSE find the true model, among models that add one term at a time?"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regsel.analysis.design.split import evenly_spaced
from regsel.analysis.job import Job
from regsel.analysis.linalg.compiled import kernel
from regsel.analysis.output.blocks import Cell, Chart, Heading, Paragraph, Section, Series, Table
from regsel.analysis.simulation.predictors import TrueModel
from regsel.analysis.simulation.results import RunsResult, estimate, only_columns
from regsel.analysis.simulation.runs import repeat, runs_per_batch
from regsel.analysis.simulation.settings import SelectionSettings
from regsel.data.arrays import Floats, Ints
from regsel.data.errors import RegselError

TRAIN, TEST, WINS = range(3)
_HEADINGS = (
    Heading("σ", "sigma", "g"),
    Heading("Size", "size"),
    Heading("Adds", "adds"),
    Heading("True", "true_model"),
    Heading("Runs", "runs"),
    *estimate("Train RMSE", "train_rmse"),
    *estimate("Test RMSE", "test_rmse"),
    *estimate("Wins", "wins", ".3f"),
)


class _Problem(NamedTuple):
    columns: Floats  # (columns, rows), weighted and of unit length
    tolerance: Floats
    stops: Ints  # how many columns each model has
    mean: Floats
    weights: Floats | None
    train_rows: int
    sigmas: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class NestedSelection(RunsResult):
    """The tally holds train RMSE, test RMSE and wins, by σ, those three, and model."""

    truth: TrueModel
    sigmas: tuple[float, ...]
    sizes: tuple[int, ...]
    added: tuple[str, ...]  # the last term of each model
    true_index: int  # the smallest model that holds every true term
    train_rows: int

    @cached_property
    def table(self) -> Table:
        figures = np.stack([self.tally.mean, self.tally.se], axis=2)
        rows: list[list[Cell]] = [
            [
                sigma,
                size,
                self.added[k],
                k == self.true_index,
                self.tally.runs,
                *figures[i, ..., k].ravel().tolist(),
            ]
            for i, sigma in enumerate(self.sigmas)
            for k, size in enumerate(self.sizes)
        ]
        return Table("Nested models, chosen by test RMSE", _HEADINGS, rows, self._notes)

    @property
    def _notes(self) -> tuple[str, ...]:
        test_rows = self.truth.predictors.design.n - self.train_rows
        split = f"Each run has a new random split into {self.train_rows:,} train and {test_rows:,} test rows."
        return self.truth.note, split, self.runs_note

    def sections(self) -> tuple[Section, ...]:
        charts = (Section(f"σ={sigma:g}", self._charts(level)) for level, sigma in enumerate(self.sigmas))
        table = only_columns(self.table, *(heading.key for heading in _HEADINGS if heading.key != "runs"))
        return Section("Summary", [self._summary()]), *charts, Section("Table", [table])

    def _summary(self) -> Table:
        rows: list[list[Cell]] = []
        for sigma, wins, se in zip(
            self.sigmas, self.tally.mean[:, WINS], self.tally.se[:, WINS], strict=True
        ):
            true = self.true_index
            sides = np.array([wins[:true].sum(), wins[true + 1 :].sum()])
            errors = np.sqrt(np.abs(sides * (1 - sides)) / (self.tally.runs - 1 or np.nan))
            figures = [wins[true], se[true], sides[0], errors[0], sides[1], errors[1]]
            rows.append([sigma, *map(float, figures), self.sizes[int(wins.argmax())]])
        headings = (
            Heading("σ", "sigma", "g"),
            *estimate("True model", "found", ".3f"),
            *estimate("Too small", "too_small", ".3f"),
            *estimate("Too large", "too_large", ".3f"),
            Heading("Usual size", "usual_size"),
        )
        title = f"What the lowest test RMSE chooses (the true size is {self.sizes[self.true_index]})"
        return Table(title, headings, rows, self._notes)

    def _charts(self, level: int) -> tuple[Chart, Chart, Paragraph]:
        (train, test, wins), true = self.tally.mean[level].tolist(), self.true_index
        curves = Series(self.sizes, train, "train", "line"), Series(self.sizes, test, "test")
        bars = (
            Series(self.sizes, wins, style="bars"),
            Series([self.sizes[true]], [wins[true]], "true", "best"),
        )
        return (
            Chart(f"Mean RMSE, σ = {self.sigmas[level]:g}", curves, "size", "RMSE"),
            Chart("How often each size wins", bars, "size", "share of runs"),
            Paragraph(
                f"The true size, {self.sizes[true]}, wins in {wins[true]:.1%} ± "
                f"{self.tally.se[level, WINS, true]:.1%} of {self.tally.runs:,} runs."
            ),
        )


def nested_selection(
    truth: TrueModel, sigmas: tuple[float, ...], settings: SelectionSettings, job: Job
) -> NestedSelection:
    design, block = truth.predictors.design, truth.predictors.block
    train_rows = int(np.count_nonzero(~evenly_spaced(np.arange(design.n), settings.test_share)))
    estimable = design.full_fit[0]
    # A model for each term that adds a column, while the train rows leave a residual degree of freedom.
    counts = np.bincount(design.candidates.owner[estimable], minlength=len(design.terms))
    sizes = np.cumsum(counts)
    fitted = [t for t in np.flatnonzero(counts).tolist() if sizes[t] + design.intercept < train_rows]
    models = [(int(sizes[t]), design.terms[t].label) for t in fitted]
    true_size = int(sizes[max(truth.terms)]) if truth.terms else 0
    if not true_size:
        models.insert(0, (0, ""))
    if len(models) < 2 or true_size > models[-1][0]:
        raise RegselError(
            f"{train_rows} train rows and {len(design.terms)} terms do not give the true model and a rival.",
            "Use more rows, a smaller test share, or at least two predictors.",
        )
    model_sizes, added = zip(*models, strict=True)
    stops = np.array(model_sizes) + design.intercept
    columns = truth.predictors.independent[:, : stops[-1]].T
    problem = _Problem(
        np.ascontiguousarray(columns / np.linalg.norm(columns, axis=1, keepdims=True)),
        np.concatenate([np.zeros(int(design.intercept)), design.reduced.tolerance[estimable]]),
        stops, truth.weighted_mean, block.weights, train_rows, sigmas,
    )  # fmt: skip
    true_index = model_sizes.index(true_size)
    return repeat(
        _draw,
        problem,
        lambda tally: NestedSelection(tally, truth, sigmas, model_sizes, added, true_index, train_rows),
        job,
        runs=settings.runs,
        seed=settings.seed,
        batch=runs_per_batch(len(sigmas) * design.n * (2 + len(columns) ** 2 // 100)),
    )


def _draw(problem: _Problem, runs: int, rng: np.random.Generator, job: Job) -> Floats:
    sigmas, rows, train = np.tile(problem.sigmas, runs), len(problem.mean), problem.train_rows
    responses = problem.mean + sigmas[:, None] * rng.standard_normal((len(sigmas), rows))
    orders = np.empty(responses.shape, np.int64)
    _shuffle_front(rng.random((len(sigmas), train)), orders)
    squares = np.empty((len(sigmas), 2, len(problem.columns) + 1))
    stop = np.frombuffer(job.flag, np.uint8)
    _nested_squares(problem.columns, problem.tolerance, responses, orders, train, stop, squares)
    job.check()
    totals = np.array([[train, rows - train]])
    if problem.weights is not None:
        totals = np.add.reduceat(problem.weights[orders], [0, train], axis=1)
    rmse = np.sqrt(squares[..., problem.stops] / totals[..., None])
    wins = rmse[:, TEST].argmin(axis=1)[:, None, None] == np.arange(len(problem.stops))
    return np.concatenate([rmse, wins], axis=1).reshape(runs, len(problem.sigmas), 3, -1)


@kernel
def _shuffle_front(uniforms: Floats, orders: Ints) -> None:
    """Fill each row of `orders` with a permutation that starts with a random sample, one for each uniform."""
    n = orders.shape[1]
    for run in range(orders.shape[0]):
        order = orders[run]
        for i in range(n):
            order[i] = i
        for i in range(uniforms.shape[1]):
            j = min(i + int(uniforms[run, i] * (n - i)), n - 1)
            order[i], order[j] = order[j], order[i]


@kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@kernel
def _nested_squares(
    x: Floats, tolerance: Floats, y: Floats, orders: Ints, m: int, stop: np.ndarray, squares: Floats
) -> None:
    """squares[run, :, k] = train and test sums of squared errors of the fit on the first k columns.

    Modified Gram-Schmidt on the train rows, orders[run, :m], with the test rows carried along: each step
    subtracts w·x_k from the later columns and y, with w = <x_k, .> / <x_k, x_k> over the train rows alone.
    What is left of y is then the residual on the train rows and the prediction error on the test rows.
    """
    p, n = x.shape
    work = np.empty((p + 1, n))
    for run in range(y.shape[0]):
        order = orders[run]
        for j in range(p + 1):
            source, target = x[j] if j < p else y[run], work[j]
            for i in range(n):
                target[i] = source[np.uint64(order[i])]
        for k in range(p + 1):
            if stop[0]:
                return
            squares[run, 0, k] = _dot(work[p, :m], work[p, :m])
            squares[run, 1, k] = _dot(work[p, m:], work[p, m:])
            pivot = work[k]
            length = _dot(pivot[:m], pivot[:m])
            if k == p or length <= tolerance[k] ** 2:  # aliased in these train rows
                continue
            for j in range(k + 1, p + 1):
                target = work[j]
                w = _dot(pivot[:m], target[:m]) / length
                for i in range(n):
                    target[i] -= w * pivot[i]
