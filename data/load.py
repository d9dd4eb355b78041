"""From a file, an example or a data frame to a `Dataset`."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd

from regsel.data.assemble import assemble
from regsel.data.columns.decide import ROW_NAMES, is_row_counter
from regsel.data.dataset import Column, Dataset
from regsel.data.errors import RegselError
from regsel.data.formats.frames import frame_labels, open_frame
from regsel.data.formats.opening import open_table
from regsel.data.formats.raw import Request, unique_names
from regsel.data.limits import require_columns
from regsel.data.progress import Progress
from regsel.data.source import ReadOptions, Source


def load(source: Source, progress: Progress | None = None) -> Dataset:
    """Read a file, a folder of parts, standard input or an example."""
    return _load(source, None, progress or Progress())


def load_like(
    source: Source, training: Dataset, progress: Progress | None = None, every_row: bool = True
) -> Dataset:
    """Read rows to test or predict, typed as `training.columns` are.

    A factor has the training levels first, then any unseen ones. Columns may be absent. With `every_row`,
    empty rows and totals are kept.
    """
    return _load(source, training, progress or Progress(), every_row)


def from_frame(frame: pd.DataFrame, name: str = "data", options: ReadOptions | None = None) -> Dataset:
    """A typed copy of a data frame, with its rows numbered from 1."""
    if options is None and (dataset := _from_finite_numbers(frame, name)):
        return dataset
    return _from_frame(frame, _request(name, options or ReadOptions(), None), None)


def frame_like(frame: pd.DataFrame, training: Dataset, name: str = "new rows") -> Dataset:
    """As `load_like`, for a data frame."""
    return _from_frame(frame, _request(name, ReadOptions(), training), training)


def _request(name: str, options: ReadOptions, training: Dataset | None, every_row: bool = True) -> Request:
    if training is None:
        return Request(name, options)
    labelled = [column for column in training.columns.values() if column.kind in ("factor", "text")]
    units = tuple((name, column.unit) for name, column in training.columns.items() if column.unit)
    options = replace(options, as_text=(*options.as_text, *(column.name for column in labelled)), units=units)
    return Request(name, options, frozenset(training.columns), every_row)


def _load(source: Source, training: Dataset | None, progress: Progress, every_row: bool = False) -> Dataset:
    if source.example is not None:
        from regsel.data.examples import find_example

        example = find_example(source.example)
        request = _request(source.example, source.read, training)
        return replace(_from_frame(example.read(), request, training), how_read=f"example; {example.credit}")
    file = source.file
    if not file:
        raise RegselError("No table is open.", "Name a file or an example.")
    name = "standard input" if file == "-" else os.path.basename(os.path.abspath(file))
    return assemble(
        lambda request: open_table(file, request, progress),
        _request(name, source.read, training, every_row),
        progress,
        training.columns if training else None,
    )


def _from_frame(frame: pd.DataFrame, request: Request, training: Dataset | None) -> Dataset:
    held = replace(request, options=replace(request.options, hold="memory"))
    return assemble(lambda r: open_frame(frame, r), held, Progress(), training.columns if training else None)


def _from_finite_numbers(frame: pd.DataFrame, name: str) -> Dataset | None:
    """The same result as the general route, in a few operations on one matrix."""
    if frame.empty or not all(
        isinstance(t, np.dtype) and t.kind in "fiu" for t in set(frame.dtypes.tolist())
    ):
        return None
    require_columns(frame.shape[1], name)
    names, notes = unique_names(frame_labels(frame))
    matrix = frame.to_numpy(np.float64, copy=True)
    low, high, rows = matrix.min(axis=0), matrix.max(axis=0), len(matrix)
    if ROW_NAMES in names or not (np.isfinite(low).all() and np.isfinite(high).all()):
        return None
    counters = {
        j
        for j in np.flatnonzero(high == low + (rows - 1)).tolist()
        if is_row_counter(names[j], matrix[0, j], rows) and (np.diff(matrix[:, j]) == 1).all()
    }
    constant = (low == high).tolist()
    columns = {n: Column(n, "numeric", 0, (), constant[j], j in counters) for j, n in enumerate(names)}
    typed = pd.DataFrame(matrix, pd.RangeIndex(1, rows + 1), list(names), copy=False)
    return Dataset(name, columns, rows, typed, how_read="data frame", notes=notes)
