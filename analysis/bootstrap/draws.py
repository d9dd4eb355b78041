"""Which rows each resample has, and the loop that works through resamples."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from regsel.analysis.design.design import Design
from regsel.analysis.design.rows import Rows
from regsel.analysis.design.split import group_numbers
from regsel.analysis.job import Job
from regsel.analysis.output.cells import counted
from regsel.data.arrays import Ints
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError, Stopped
from regsel.data.progress import Update

S = TypeVar("S")
R = TypeVar("R")

_RESAMPLE_STREAM, _JACKKNIFE_STREAM = 1 << 20, 2 << 20  # apart from the streams of folds
_JACKKNIFE_SHARES = 200
_FEW_GROUPS = 20
_BATCH_SECONDS = 0.02
_BATCH_CELLS = 400_000
_SAMPLE_CELLS = 30_000_000


def resample_indices(seed: int, n: int, start: int, stop: int) -> Ints:
    """The rows of resamples start to stop - 1, as (resamples, n). They do not depend on the batching."""
    bits = np.random.PCG64([seed, _RESAMPLE_STREAM]).advance(start * n)
    uniform = np.random.Generator(bits).random((stop - start, n))  # one step of the generator each
    return np.multiply(uniform, n, out=uniform).astype(np.int64)


class Resamples(NamedTuple):
    """`total` draws, with replacement, of n rows or of all the groups that they form."""

    seed: int
    n: int
    total: int
    group: Ints | None = None  # of each row. Draws then differ in length, and are made one at a time.

    def indices(self, start: int, stop: int) -> Ints:
        units = _units(self)
        drawn = resample_indices(self.seed, units, start, stop)
        if self.group is None:
            return drawn
        return np.repeat(np.arange(self.n), np.bincount(drawn[0], minlength=units)[self.group])[None]


class Jackknife(NamedTuple):
    """The rows or groups less one at a time or, where they are many, less a random share of equal size."""

    seed: int
    n: int
    total: int
    group: Ints | None = None

    @staticmethod
    def beside(resamples: Resamples) -> "Jackknife":
        """One that costs no more than the resamples do."""
        units = _units(resamples)
        total = units if units <= max(resamples.total, _JACKKNIFE_SHARES) else _JACKKNIFE_SHARES
        return Jackknife(resamples.seed, resamples.n, total, resamples.group)

    def indices(self, start: int, stop: int) -> Ints:
        units = _units(self)
        share = np.random.default_rng([self.seed, _JACKKNIFE_STREAM]).permutation(units) // (
            units // self.total
        )
        share = share if self.group is None else share[self.group]
        return np.array([np.flatnonzero(share != s) for s in range(start, stop)])


Draws = Resamples | Jackknife


def _units(draws: Draws) -> int:
    return draws.n if draws.group is None else int(draws.group.max()) + 1


def resamples_of(
    frame: pd.DataFrame | Rows, groups: str | None, is_sample: bool, total: int, seed: int
) -> tuple[Resamples, tuple[str, ...]]:
    """Draws of these rows or, with the name of a column, of its groups; and a remark that says so."""
    if groups is None:
        return Resamples(seed, len(frame), total), ()
    if is_sample:
        raise RegselError(
            "Resampling groups needs all their rows, and these are too many.",
            "Raise --sample-rows, or use fewer rows or terms.",
        )
    column = (frame.frame([groups]) if isinstance(frame, Rows) else frame)[groups]
    if missing := int(column.isna().sum()):
        raise RegselError(
            f"The group '{groups}' is missing in {counted(missing, 'row')}.",
            "Give each row a group, or remove those.",
        )
    group = group_numbers(column)
    if (count := int(group.max()) + 1) < 3:
        raise RegselError(
            f"'{groups}' has too few groups to resample: {count}.", "Group by a column with more values."
        )
    doubt = " With so few, the errors come out too small." * (count < _FEW_GROUPS)
    return Resamples(seed, len(frame), total, group), (
        f"The {count:,} groups of {groups} were resampled whole.{doubt}",
    )


def for_each(
    task: Callable[[S, Ints, Job], R],
    shared: S,
    draws: Draws,
    job: Job,
    width: int = 1,
    so_far: Callable[[list[R]], object] | None = None,
) -> tuple[list[R], bool]:
    """Results of `task` for batches of draws, in order, and whether a stop cut them short.

    `width` is the number of values that the task holds for each row of a draw. Batches grow until they take
    a fiftieth of a second, so a task must give a draw the same result in any batch.
    """
    size, largest = 1, max(_BATCH_CELLS // (draws.n * width), 1) if draws.group is None else 1
    what = "Resample" if isinstance(draws, Resamples) else "Jackknife fit"

    def batches() -> Iterator[tuple[int, int]]:
        start = 0
        while start < draws.total and not job.cancelled:
            stop = min(start + size, draws.total)
            yield start, stop
            start = stop

    results: list[R] = []
    done, began = 0, time.monotonic()
    try:
        for result, count, seconds in job.map(_timed, (task, shared, draws), batches()):
            results.append(result)
            done += count
            size = max(min(int(count * _BATCH_SECONDS / (seconds + 1e-6)), 8 * count, largest), 1)
            if job.due:
                left = (time.monotonic() - began) * (draws.total - done) / done
                view = partial(so_far, results.copy()) if so_far and done > 1 else None
                job.report(Update(f"{what} {done:,} of {draws.total:,}", done / draws.total, left, "", view))
    except Stopped:
        pass
    if done < 2 and isinstance(draws, Resamples):
        job.check()
    return results, done < draws.total


def _timed(
    shared: tuple[Callable[[S, Ints, Job], R], S, Draws], batch: tuple[int, int], job: Job
) -> tuple[R, int, float]:
    task, argument, draws = shared
    job.check()
    start = time.perf_counter()
    return task(argument, draws.indices(*batch), job), batch[1] - batch[0], time.perf_counter() - start


def at_hand(design: Design, limit: int, seed: int, job: Job, also: Sequence[str | None] = ()) -> Design:
    """The design or, if it is large or streamed, one on a sample in memory with the columns in `also`."""
    source = design.rows.source
    limit = min(limit, _SAMPLE_CELLS // (len(design.candidates.columns) + 2))
    if design.n <= limit and source.whole is not None:
        return design
    names = list(dict.fromkeys([*source.names, *(name for name in also if name in source.dataset.columns)]))
    frames = []
    for frame in design.rows.sample(limit, seed).frames(names):
        job.check()
        job.report(Update("Drawing a sample of the rows"))
        frames.append(frame[names])
    sample = pd.concat(frames)
    dataset = Dataset(source.dataset.name, source.dataset.columns, len(sample), sample)
    rows = Rows(replace(source, dataset=dataset, used=np.ones(len(sample), np.bool_)))
    return Design(design.plan, rows, design.account, design.test)
