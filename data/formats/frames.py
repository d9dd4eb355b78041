"""Tables that are in memory already: data frames, and what the readers of small formats return."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from regsel.data.columns.cells import CellRules, clean, from_arrow, is_text, rules_for
from regsel.data.columns.levels import number_label
from regsel.data.columns.numbers import choose_styles
from regsel.data.formats.layout import HEAD_ROWS
from regsel.data.formats.raw import RawBlock, RawTable, Request, unique_names
from regsel.data.limits import require_columns
from regsel.data.source import ReadOptions


@dataclass(frozen=True)
class ArrayPiece:
    arrays: Mapping[str, pa.Array]
    rules: Mapping[str, CellRules]
    length: int
    blank: Sequence[int] = ()

    def blocks(self, names: Sequence[str]) -> Iterator[RawBlock]:
        cells = {name: from_arrow(self.arrays[name], self.rules[name]) for name in names}
        yield RawBlock(cells, self.length, self.blank)


def rules_from_head(arrays: Mapping[str, pa.Array], options: ReadOptions) -> dict[str, CellRules]:
    """The rules for typed columns, of which those that hold text may hold numbers."""
    samples: dict[str, list[str]] = {name: [] for name in arrays}
    for name, array in arrays.items():
        if is_text(array.type):
            samples[name] = [clean(cell) for cell in array[:HEAD_ROWS].unique().to_pylist() if cell]
    return {name: rules_for(name, options, style) for name, style in choose_styles(samples, options).items()}


def frame_labels(frame: pd.DataFrame) -> list[str]:
    labels = frame.columns.tolist()
    return [" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in labels]


def open_frame(frame: pd.DataFrame, request: Request, how_read: str = "data frame") -> RawTable:
    require_columns(frame.shape[1], request.name)
    names, notes = unique_names(frame_labels(frame))
    arrays = {name: _to_arrow(series) for name, (_, series) in zip(names, frame.items(), strict=True)}
    piece = ArrayPiece(arrays, rules_from_head(arrays, request.options), len(frame))
    return RawTable(names, lambda: [piece], len(frame), how_read, notes)


def _to_arrow(series: "pd.Series[Any]") -> pa.Array:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return pa.array(series.to_numpy(np.float64))
    if isinstance(dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        labels = pa.array([cell_text(label) for label in dtype.categories], pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), labels)
    if isinstance(dtype, pd.PeriodDtype):
        series = pd.Series(pd.PeriodIndex(series).to_timestamp())
    elif isinstance(dtype, pd.SparseDtype):
        return _to_arrow(pd.Series(series.to_numpy()))
    try:
        array = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # cells of mixed types
        return pa.array([cell_text(cell) for cell in series.astype(object).where(series.notna(), "")])
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def cell_text(cell: object, decimal: str = ".") -> str:
    if isinstance(cell, bool | np.bool_):
        return "TRUE" if cell else "FALSE"
    return number_label(cell).replace(".", decimal) if isinstance(cell, float) else str(cell)
