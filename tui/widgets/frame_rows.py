"""A data frame as the rows of a table, without copying or converting more than is in sight."""

import array
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
import pandas as pd

from regsel.analysis.output.blocks import Cell, Heading, Table

_BLOCK_CELLS = 20_000


class _Lazy(Sequence[Any]):
    """A sequence whose items are made when they are asked for."""

    def __init__(self, length: int, item: Any) -> None:
        self.length, self.item = length, item

    def __len__(self) -> int:
        return self.length

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        places = range(self.length)[index]
        return list(map(self.item, places)) if isinstance(places, range) else self.item(places)


def _as_cell(value: Any) -> Cell:
    if isinstance(value, str) or type(value) is float:
        return value
    if pd.isna(value):
        return None
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else float(value)


def _positions(rows: Any) -> Sequence[int]:
    """With the methods of a list, but with no object for each row."""
    return array.array("q", np.asarray(rows, np.int64).tobytes())


class FrameRows(_Lazy):
    """Each row starts with its line in the file."""

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(len(frame), lambda i: _Lazy(frame.shape[1] + 1, lambda j: self._cell(i, j)))
        self.frame = frame
        self.arrays: dict[int, Any] = {0: frame.index}

    def _array(self, column: int) -> Any:
        if column not in self.arrays:
            self.arrays[column] = self.frame.iloc[:, column - 1].array
        return self.arrays[column]

    def _cell(self, row: int, column: int) -> Cell:
        value = self._array(column)[row]
        return _as_cell(value) if column else int(value)

    def __iter__(self) -> Iterator[Sequence[Cell]]:
        """For an export: whole blocks convert many times faster than single cells."""
        step = max(_BLOCK_CELLS // (self.frame.shape[1] + 1), 1)
        for start in range(0, len(self), step):
            block = self.frame.iloc[start : start + step]
            columns = [map(_as_cell, values.tolist()) for _, values in block.items()]
            yield from zip(block.index.tolist(), *columns, strict=True)

    def taken(self, order: Sequence[int]) -> "FrameRows":
        return FrameRows(self.frame.iloc[np.asarray(order, np.int64)])

    def sorted_by(self, column: int, descending: bool, among: Sequence[int]) -> Sequence[int]:
        rows = np.arange(len(self)) if isinstance(among, range) else np.asarray(among, np.int64)
        values = pd.Series(self._array(column)[rows], rows)
        return _positions(values.sort_values(ascending=not descending, kind="stable").index)

    def matching(self, text: str) -> Sequence[int]:
        """Labels that contain the text, and numbers that equal it."""
        found = np.zeros(len(self), np.bool_)
        for values in map(self._array, range(self.frame.shape[1] + 1)):
            if isinstance(values, pd.Categorical):
                hits = values.categories.str.lower().str.contains(text, regex=False)
                found |= np.append(hits, False)[values.codes]
            elif isinstance(values.dtype, pd.StringDtype):
                found |= pd.Series(values).str.lower().str.contains(text, regex=False, na=False).to_numpy()
            elif values.dtype.kind in "fi":
                with contextlib.suppress(ValueError):
                    found |= np.asarray(values) == float(text)
        return _positions(np.flatnonzero(found))


def frame_table(title: str, frame: pd.DataFrame, notes: Sequence[str] = ()) -> Table:
    headings = [Heading("Line"), *(Heading(str(name), str(name), ".10g") for name in frame.columns)]
    return Table(title, headings, FrameRows(frame), notes)
