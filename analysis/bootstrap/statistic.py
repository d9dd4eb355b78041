"""The bootstrap of a statistic of the columns."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from regsel.analysis.bootstrap.draws import Jackknife, Resamples, for_each, resamples_of
from regsel.analysis.bootstrap.expression import Statistic
from regsel.analysis.bootstrap.results import Bootstrap
from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.design.encoding import numbers
from regsel.analysis.design.roles import require_known
from regsel.analysis.job import Job
from regsel.analysis.output.cells import counted
from regsel.data.arrays import Floats, Ints
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.limits import require_memory
from regsel.data.load import from_frame
from regsel.data.progress import Update

S = TypeVar("S")

Function = Callable[[pd.DataFrame], Any]  # gives a number, or several as a sequence, mapping or series

_LONGEST_NAME = 20


def bootstrap_statistic(
    table: Dataset | pd.DataFrame,
    statistic: str | Function,
    settings: BootstrapSettings = BootstrapSettings(),  # noqa: B008
    seed: int = 1,
    job: Job | None = None,
    groups: str | None = None,
) -> Bootstrap:
    """An expression uses the rows that are complete in its columns; a function gets rows as they are."""
    job = job or Job()

    def resamples(frame: pd.DataFrame, is_sample: bool) -> tuple[Resamples, tuple[str, ...]]:
        if len(frame) < 3:
            raise RegselError(
                f"{counted(len(frame), 'complete row')} cannot be resampled.", "Use at least 3 rows."
            )
        return resamples_of(frame, groups, is_sample, settings.resamples, seed)

    if groups is not None:
        require_known(groups, list(table.columns))
    if isinstance(statistic, str):
        expression = Statistic(statistic)
        dataset = table if isinstance(table, Dataset) else from_frame(table)
        for name in expression.names:
            require_known(name, dataset.columns)
        names = list(dict.fromkeys([*expression.names, *filter(None, [groups])]))
        frame, remarks = _sample(dataset, names, settings.sample_rows, seed, job)
        columns = {name: numbers(frame, name) for name in expression.names}
        complete = ~np.isnan(list(columns.values())).any(axis=0)
        if groups is not None:
            complete &= frame[groups].notna().to_numpy()
        if lost := len(frame) - int(complete.sum()):
            remarks += (f"Left out for a missing value: {counted(lost, 'row')}.",)
        columns = {name: values[complete] for name, values in columns.items()}
        draws, on_groups = resamples(
            frame.take(np.flatnonzero(complete)) if lost else frame, len(frame) < dataset.row_count
        )
        name = expression.label if len(expression.label) <= _LONGEST_NAME else "statistic"
        remarks += (f"statistic = {expression.label}",) * (name != expression.label) + on_groups
        estimates = {name: float(expression(columns))}
        return _run(_of_expression, (expression, columns), estimates, draws, settings.level, remarks, job)
    if isinstance(table, pd.DataFrame):
        table = Dataset("data", {}, len(table), table)
    frame, remarks = _sample(table, list(table.frame.columns), settings.sample_rows, seed, job)
    draws, on_groups = resamples(frame, len(frame) < table.row_count)
    remarks += on_groups
    estimates = _named(statistic, frame.copy())
    return _run(
        _of_function, (statistic, frame, tuple(estimates)), estimates, draws, settings.level, remarks, job
    )


def _sample(
    dataset: Dataset, names: Sequence[str], limit: int, seed: int, job: Job
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    total = dataset.row_count
    if dataset.in_memory and total <= limit:
        return dataset.frame, ()
    chosen = np.sort(np.random.default_rng(seed).choice(total, min(limit, total), replace=False))
    frames, start = [], 0
    for frame in dataset.blocks(names):
        job.check()
        job.report(Update("Drawing a sample of the rows", start / total))
        within = chosen[chosen.searchsorted(start) : chosen.searchsorted(start + len(frame))]
        frames.append(frame[list(names)].take(within - start))
        start += len(frame)
    remark = (
        f"The estimate and its errors are those of a random sample of {limit:,} of the {total:,} rows. "
        "Raise --sample-rows to use more."
    )
    return pd.concat(frames), (remark,) * (total > limit)


def _run(
    task: Callable[[S, Ints, Job], Floats],
    shared: S,
    estimates: dict[str, float],
    draws: Resamples,
    level: float,
    remarks: tuple[str, ...],
    job: Job,
) -> Bootstrap:
    values = np.array(list(estimates.values()))
    if not np.isfinite(values).any():
        raise RegselError(
            "The statistic is undefined on these rows.",
            "Look for a division by zero, or the logarithm or root of a negative value.",
        )
    require_memory(24 * draws.total * len(values), "keeping the draws", "Use fewer resamples.")

    def result(batches: list[Floats], jackknife: Floats | None = None, stopped: bool = True) -> Bootstrap:
        found = np.concatenate(batches)
        return Bootstrap(
            tuple(estimates), values, found, jackknife, level, draws.n, draws.seed, remarks, stopped
        )

    batches, stopped = for_each(task, shared, draws, job, 4, result)
    left_out, cut_short = for_each(task, shared, Jackknife.beside(draws), job, 4)
    return result(batches, None if cut_short else np.concatenate(left_out), stopped)


def _of_expression(shared: tuple[Statistic, dict[str, Floats]], indices: Ints, job: Job) -> Floats:
    expression, columns = shared
    return expression({name: values[indices] for name, values in columns.items()})[:, None]


def _of_function(shared: tuple[Function, pd.DataFrame, tuple[str, ...]], indices: Ints, job: Job) -> Floats:
    function, frame, names = shared
    values = []
    for index in indices:
        job.check()
        found = _named(function, frame.take(index).reset_index(drop=True))
        values.append([found.get(name, np.nan) for name in names])
    return np.array(values)


def _named(function: Function, frame: pd.DataFrame) -> dict[str, float]:
    value = function(frame)
    try:
        if isinstance(value, Mapping | pd.Series):
            return {str(name): float(number) for name, number in value.items()}
        numbers = np.asarray(value, np.float64).ravel().tolist()
    except (TypeError, ValueError):
        raise RegselError(
            f"The function returned a {type(value).__name__} that holds something other than numbers.",
            "Return a number, or a sequence, dictionary or series of numbers.",
        ) from None
    if len(numbers) == 1:
        return {"statistic": numbers[0]}
    return {f"statistic {j}": number for j, number in enumerate(numbers, 1)}
