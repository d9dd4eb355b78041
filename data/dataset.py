"""A table of typed columns."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from regsel.data.source import Unit

Kind = Literal["numeric", "factor", "text", "date"]


@dataclass(frozen=True)
class Column:
    """What is known of one column over all rows, also where they do not fit in memory.

    In a frame, `numeric` is float64 (NaN for missing, never infinite), `date` is datetime64, `factor` is a
    categorical of strings, and `text` is strings. `text` has too many values for a factor:
    more than half as many as there are rows, or over 50,000.
    """

    name: str
    kind: Kind
    missing: int
    levels: tuple[str, ...] = ()  # of a factor, the default reference first
    constant: bool = False
    row_counter: bool = False  # numbers the rows, as 1, 2, 3 or R's row names do
    day_first: bool | None = field(default=None, compare=False)  # in dates such as 01/02/2024, if it is known
    unit: Unit | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Hint:
    """Something about the data that the user should see, and the change that would act on it."""

    message: str
    column: str | None = None
    action: Literal["missing-code", "factor", "drop"] | None = None
    value: str = ""  # the code, for missing-code


@dataclass(frozen=True)
class Part:
    """A run of rows of a large table. It can be pickled, and read wherever its file has the same path."""

    first_row: int  # how many rows come before it
    row_count: int
    blocks: Callable[[Sequence[str]], Iterator[pd.DataFrame]]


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
    parts: tuple[Part, ...] = ()  # the rows of `stream`, where another process can read them too
    checksum: str = ""  # of all rows, where `frame` is a sample

    @property
    def in_memory(self) -> bool:
        return self.stream is None

    def blocks(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        """All rows in file order, with at least the named columns."""
        return iter([self.frame]) if self.stream is None else self.stream(names)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the names and values, whatever the format and spelling of their file."""
        digest = hashlib.sha256(f"{self.row_count} {self.checksum}".encode())
        for name, column in self.columns.items():
            digest.update(f"\0{name}\0{column.kind}\0".encode())
            values = self.frame[name]
            if column.kind == "numeric":
                # Adding zero makes -0 equal to 0, and NaN has many bit patterns.
                digest.update(np.nan_to_num(values.to_numpy() + 0.0, nan=np.inf).tobytes())
            elif column.kind == "date":
                digest.update(values.to_numpy("datetime64[us]").tobytes())
            else:
                codes, labels = pd.factorize(values)
                text = "\0".join(s.upper() if s.lower() in ("true", "false") else s for s in labels.tolist())
                digest.update(codes.astype(np.int64).tobytes() + text.encode())
        return digest.hexdigest()
