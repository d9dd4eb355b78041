"""Cells to the values of a data frame, once their types are decided."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from regsel.data.arrays import Floats, Ints
from regsel.data.columns.cells import CellRules, Cells, Spelled, from_numbers, numbers_of
from regsel.data.columns.dates import Dates, parse_dates
from regsel.data.columns.decide import Typing
from regsel.data.progress import Progress


def to_frame(
    blocks: Sequence[dict[str, Cells]], typings: Mapping[str, Typing], lines: Ints, progress: Progress
) -> pd.DataFrame:
    """Join blocks into one frame. They are emptied on the way, so that the rows are not held twice."""
    numeric = [name for name, typing in typings.items() if typing.column.kind == "numeric"]
    matrix = np.empty((len(numeric), len(lines)))
    rows = iter(matrix)
    values: dict[str, Floats | Dates | pd.Categorical[str]] = {}
    for name, typing in typings.items():
        progress.check()
        pieces = [block.pop(name) for block in blocks]
        if typing.column.kind == "numeric":
            values[name] = numbers = np.concatenate([numbers_of(cells) for cells in pieces], out=next(rows))
            if typing.column.missing:
                numbers[np.isinf(numbers)] = np.nan
        elif typing.column.kind == "date":
            values[name] = np.concatenate([_dates(cells, typing.day_first) for cells in pieces])
        elif typing.column.kind == "factor":
            values[name] = _factor([_spelled(cells) for cells in pieces], typing)
        else:
            values[name] = _text([_spelled(cells) for cells in pieces])
    unbroken = len(lines) and lines[-1] - lines[0] == len(lines) - 1
    index = pd.RangeIndex(int(lines[0]), int(lines[-1]) + 1) if unbroken else pd.Index(lines)
    if len(numeric) == len(typings):
        return pd.DataFrame(matrix.T, index, numeric, copy=False)
    # A copy puts the numbers in one block, which pandas handles faster, but would double a large table.
    return pd.DataFrame(values, index, copy=matrix.size < 1_000_000)


def _dates(cells: Cells, day_first: bool) -> Dates:
    if not isinstance(cells, Spelled):
        return np.asarray(cells) if cells.dtype.kind == "M" else np.full(len(cells), "NaT", "datetime64[us]")
    dates = np.full(len(cells.spellings), "NaT", "datetime64[us]")
    wanted = ~cells.missing & np.isnan(cells.numbers)
    dates[wanted] = parse_dates(cells.spellings.filter(wanted), day_first)
    return dates[cells.codes]


def _spelled(cells: Cells) -> Spelled:
    if not isinstance(cells, Spelled):
        cells = from_numbers(numbers_of(cells), CellRules(as_text=True))
    assert isinstance(cells, Spelled)
    return cells


def _factor(pieces: Sequence[Spelled], typing: Typing) -> "pd.Categorical[str]":
    levels = typing.column.levels
    position = {level: code for code, level in enumerate(levels)}
    position |= {label: position[level] for label, level in typing.respelled.items()}
    codes = []
    for cells in pieces:
        found = np.array([position.get(label, -1) for label in cells.spellings.to_pylist()], np.int32)
        codes.append(np.where(cells.missing, -1, found)[cells.codes])
    return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(levels, dtype="str"), validate=False)


def _text(pieces: Sequence[Spelled]) -> "pd.Categorical[str]":
    spellings = pa.concat_arrays([pc.if_else(cells.missing, None, cells.spellings) for cells in pieces])
    encoded = spellings.dictionary_encode()
    starts = np.cumsum([0, *(len(cells.spellings) for cells in pieces[:-1])])
    codes = np.concatenate([cells.codes + start for cells, start in zip(pieces, starts, strict=True)])
    labels = pd.Index(pd.array(encoded.dictionary, dtype="str"))
    return pd.Categorical.from_codes(encoded.indices.fill_null(-1).to_numpy()[codes], labels, validate=False)
