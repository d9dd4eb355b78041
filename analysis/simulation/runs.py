"""Runs in seeded batches, which depend on the settings alone: any executor gives the same numbers."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from regsel.analysis.job import Job
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError, Stopped
from regsel.data.limits import require_memory
from regsel.data.progress import Update

S = TypeVar("S")
R = TypeVar("R")

# (what all runs share, how many runs, their generator, job) -> the outcomes, with runs on the first axis
Draw = Callable[[S, int, np.random.Generator, Job], Floats]

BATCH_NUMBERS = 250_000  # random numbers in a batch: a few milliseconds, and they stay in the cache
MAX_SIGMAS = 12
_LEAST_SIGMA = 1e-30  # the square of F still fits a float
_RUNS_STREAM, _FIXED_STREAM = 1, 2


class Moments(NamedTuple):
    runs: int
    mean: Floats
    squares: Floats  # about the mean

    def merged(self, other: "Moments") -> "Moments":
        with np.errstate(over="ignore", invalid="ignore"):
            runs, gap = self.runs + other.runs, other.mean - self.mean
            squares = self.squares + other.squares + gap**2 * (self.runs * other.runs / runs)
            return Moments(runs, self.mean + gap * (other.runs / runs), squares)


@dataclass(frozen=True, eq=False)
class Tally:
    """The outcomes of the runs so far. Every cell of a study has had the same number of them."""

    moments: Moments
    planned: int
    seed: int
    kept: Floats | None  # each run's outcomes, where the study needs more than their mean

    @property
    def runs(self) -> int:
        return self.moments.runs

    @property
    def mean(self) -> Floats:
        return self.moments.mean

    @cached_property
    def se(self) -> Floats:
        return np.sqrt(self.moments.squares / (self.runs * (self.runs - 1) or np.nan))

    @property
    def values(self) -> Floats:
        assert self.kept is not None
        return self.kept


def fixed_generator(seed: int) -> np.random.Generator:
    """For what is drawn once, before the runs."""
    return np.random.default_rng([seed, _FIXED_STREAM])


def runs_per_batch(numbers_per_run: int) -> int:
    return max(BATCH_NUMBERS // numbers_per_run, 1)


def noise_levels(sigmas: tuple[float, ...]) -> tuple[float, ...]:
    """The distinct levels, in the order given."""
    levels = tuple(dict.fromkeys(sigmas))
    if not 0 < len(levels) <= MAX_SIGMAS or min(levels) < _LEAST_SIGMA:
        raise RegselError("The noise levels cannot be used.", f"Give 1 to {MAX_SIGMAS} values above zero.")
    return levels


def repeat(
    draw: Draw[S],
    shared: S,
    result: Callable[[Tally], R],
    job: Job,
    *,
    runs: int,
    seed: int,
    batch: int,
    keep: int = 0,
) -> R:
    """Make `runs` runs, `batch` to a task, reporting the result so far. A stop keeps the finished batches.

    `keep` is how many of each run's outcomes, from the first, the tally holds besides their moments.
    """
    batches = ((start, min(batch, runs - start)) for start in range(0, runs, batch))
    total: Moments | None = None
    kept: Floats | None = None

    def so_far(moments: Moments) -> R:
        return result(Tally(moments, runs, seed, None if kept is None else kept[: moments.runs]))

    began = time.perf_counter()
    with contextlib.suppress(Stopped):
        for moments, values in job.map(_run_batch, (draw, shared, seed, keep), batches):
            job.check()  # a search that was cut short must not count as a run
            total = moments if total is None else total.merged(moments)
            if values is not None:
                if kept is None:
                    require_memory(4 * runs * values[0].nbytes, f"keeping {runs:,} runs", "Use fewer runs.")
                    kept = np.empty((runs, *values.shape[1:]))
                kept[total.runs - moments.runs : total.runs] = values
            done = total.runs / runs
            left = (time.perf_counter() - began) * (1 / done - 1)
            job.report(Update(f"Run {total.runs:,} of {runs:,}", done, left, partial=partial(so_far, total)))
    if total is None:
        raise Stopped
    return so_far(total)


def _run_batch(
    shared: tuple[Draw[Any], Any, int, int], batch: tuple[int, int], job: Job
) -> tuple[Moments, Floats | None]:
    (draw, given, seed, keep), (start, runs) = shared, batch
    job.check()
    values = draw(given, runs, np.random.default_rng([seed, _RUNS_STREAM, start]), job)
    with np.errstate(over="ignore", invalid="ignore"):  # a user's statistic may be infinite
        mean = values.mean(axis=0)
        squares = ((values - mean) ** 2).sum(axis=0)
    return Moments(runs, mean, squares), values[:, :keep] if keep else None
