"""Cells to the values of a data frame, once their types are decided."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from regsel.data.arrays import Floats, Ints
from regsel.data.columns.cells import CellRules, Cells, Spelled, Words, from_arrow, from_numbers, numbers_of
from regsel.data.columns.dates import Dates, parse_dates
from regsel.data.columns.decide import Typing
from regsel.data.progress import Progress

Scalar = TypeVar("Scalar", bound=np.generic)


def to_frame(
    columns: dict[str, list[Cells]], typings: Mapping[str, Typing], lines: Ints, progress: Progress
) -> pd.DataFrame:
    """Join each column's pieces into one frame. `columns` is emptied, so that no rows are held twice."""
    values: dict[str, Floats | Dates | ExtensionArray] = {}
    for name, typing in typings.items():
        progress.check()
        pieces = columns.pop(name)
        if typing.column.kind == "numeric":
            numbers = _joined([numbers_of(cells) for cells in pieces])
            infinite = typing.column.missing and np.isinf(numbers).any()
            values[name] = np.where(np.isinf(numbers), np.nan, numbers) if infinite else numbers
        elif typing.column.kind == "date":
            values[name] = _joined([_dates(cells, bool(typing.column.day_first)) for cells in pieces])
        elif typing.column.kind == "factor":
            values[name] = _factor([_spelled(cells) for cells in pieces], typing)
        else:
            values[name] = pd.array(pa.chunked_array([_text(cells) for cells in pieces]), dtype="str")
    unbroken = len(lines) and lines[-1] - lines[0] == len(lines) - 1
    index = pd.RangeIndex(int(lines[0]), int(lines[-1]) + 1) if unbroken else pd.Index(lines)
    # A copy puts the numbers in one block, which pandas handles faster, but would double a large table.
    return pd.DataFrame(values, index, copy=len(lines) * len(values) < 500_000)


def _joined(pieces: list[NDArray[Scalar]]) -> NDArray[Scalar]:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _dates(cells: Cells, day_first: bool) -> Dates:
    if isinstance(cells, np.ndarray):
        return np.asarray(cells) if cells.dtype.kind == "M" else np.full(len(cells), "NaT", "datetime64[us]")
    cells = _spelled(cells)
    dates = np.full(len(cells.spellings), "NaT", "datetime64[us]")
    wanted = ~cells.missing & np.isnan(cells.numbers)
    dates[wanted] = parse_dates(cells.spellings.filter(wanted), day_first)
    return dates[cells.codes]


def _spelled(cells: Cells) -> Spelled:
    if isinstance(cells, Words):
        cells = from_arrow(cells.cells, CellRules(marks=frozenset({""})))
    elif not isinstance(cells, Spelled):
        cells = from_numbers(numbers_of(cells), CellRules(as_text=True))
    assert isinstance(cells, Spelled)
    return cells


def _factor(pieces: Sequence[Spelled], typing: Typing) -> ExtensionArray:
    levels = typing.column.levels
    position = {level: code for code, level in enumerate(levels)}
    position |= {label: position[level] for label, level in typing.respelled.items()}
    codes, width = [], np.min_scalar_type(-len(levels) - 1)
    for cells in pieces:
        found = np.array([position.get(label, -1) for label in cells.spellings.to_pylist()], np.int32)
        codes.append(np.where(cells.missing, -1, found).astype(width).take(cells.codes))
    return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(levels, dtype="str"), validate=False)


def _text(cells: Cells) -> pa.Array:
    if isinstance(cells, Words):
        return cells.cells
    cells = _spelled(cells)
    rows = pa.array(cells.codes, mask=cells.missing[cells.codes])
    return cells.spellings.cast(pa.large_string()).take(rows)
