"""A table of typed columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

Kind = Literal["numeric", "factor", "text", "date"]


@dataclass(frozen=True)
class Column:
    """What is known of one column over all rows, also where they do not fit in memory.

    In a frame, `numeric` is float64 (NaN for missing, never infinite), `date` is datetime64, and `factor`
    and `text` are categoricals of strings. `text` has more than half as many values as rows.
    """

    name: str
    kind: Kind
    missing: int
    levels: tuple[str, ...] = ()  # of a factor, the default reference first
    constant: bool = False
    row_counter: bool = False  # consecutive integers, in file order


@dataclass(frozen=True)
class Hint:
    """Something about the data that the user should see, and the change that would act on it."""

    message: str
    column: str | None = None
    action: Literal["missing-code", "factor", "drop"] | None = None
    value: str = ""  # the code, for missing-code


@dataclass(frozen=True)
class Part:
    """One block of a large table. It can be pickled, and read wherever its file has the same path."""

    first_row: int  # how many rows come before it
    row_count: int
    read: Callable[[Sequence[str]], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows of a table. The index of `frame` and of each block is the row's line in its file."""

    name: str
    columns: dict[str, Column]
    row_count: int
    frame: pd.DataFrame  # all rows or, where `stream` is set, a sample of them
    stream: Callable[[Sequence[str]], Iterator[pd.DataFrame]] | None = None
    how_read: str = ""
    notes: tuple[Hint, ...] = ()  # what the reader left out or had to decide; always show them
    sheets: tuple[str, ...] = ()  # of the workbook that the table came from
    parts: tuple[Part, ...] = ()  # the blocks of `stream`, where another process can read them too

    @property
    def in_memory(self) -> bool:
        return self.stream is None

    def blocks(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        """All rows in file order, with at least the named columns."""
        return iter([self.frame]) if self.stream is None else self.stream(names)
