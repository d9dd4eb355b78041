"""Reading one stretch of a text file.

The `csv` module reads any stretch, and names a row that is at fault. Polars is far faster, but slow to
import and lenient, so it takes the stretches of large files in which every line is one whole row.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from regsel.data.columns.cells import CellRules, from_numbers
from regsel.data.columns.likely import Likely, from_text
from regsel.data.formats.decoding import wrong_encoding
from regsel.data.formats.dialect import Dialect
from regsel.data.formats.raw import BadRow, RawBlock
from regsel.data.formats.store import Store

if TYPE_CHECKING:
    import polars

LARGE_FILE_BYTES = 1 << 20  # where Polars has earned the time of its import
_PADDING = (b"  ", b"\t", b"\n ", b" \n", b" \r")


@dataclass(frozen=True)
class TextFormat:
    dialect: Dialect
    rules: dict[str, CellRules]  # for all columns, in file order
    likely: dict[str, Likely]
    marks: dict[str, str]  # the missing mark that a column of numbers starts with, if any
    pad_rows: bool
    keep_empty_rows: bool

    def is_blank(self, cells: Sequence[str]) -> bool:
        if self.keep_empty_rows and max(len(cells), 1) == len(self.rules):
            return False
        return not "".join(cells).strip(" \t\x1a")


@dataclass(frozen=True)
class TextPiece:
    store: Store
    start: int
    end: int
    format: TextFormat

    def blocks(self, names: Sequence[str]) -> Iterator[RawBlock]:
        data = self.store.read(self.start, self.end - self.start)
        block = _by_columns(data, self.format, names) if self.store.size > LARGE_FILE_BYTES else None
        yield block or _row_by_row(data, self.format, names, self.store.name)


def count_byte(data: bytes, byte: str) -> int:
    """Several times as fast as `bytes.count`, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def _by_columns(data: bytes, form: TextFormat, names: Sequence[str]) -> RawBlock | None:
    import polars

    dialect = form.dialect
    quoted = dialect.quote.encode() in data
    padded = dialect.aligned and (data[:1] == b" " or any(run in data for run in _PADDING))
    if padded or dialect.escape or (b"\r" in data and _has_lone_returns(data)):
        return None
    frame = _parse(data, form, names, quoted)
    if frame is None or (quoted and frame.height != count_byte(data, "\n") + (data[-1:] != b"\n")):
        return None
    series = {column.name: column for column in frame.get_columns()}
    texts = (column for column in series.values() if column.dtype == polars.String)
    if quoted and any(column.str.starts_with(f" {dialect.quote}").any() for column in texts):
        return None
    # The first pass reads all columns, and the later ones need not look again.
    blank = _blank_lines(frame, data, form) if len(names) == len(form.rules) else {}
    if len(names) == len(form.rules) and _has_short_rows(frame, data, dialect.delimiter, blank):
        return None
    views = polars.CompatLevel.newest()
    cells = {
        name: from_text(column.rechunk().to_arrow(compat_level=views), form.rules[name], form.likely[name])
        if column.dtype == polars.String
        else from_numbers(column.to_numpy().astype(np.float64, copy=False), form.rules[name])
        for name, column in series.items()
    }
    return RawBlock(cells, frame.height, list(blank))


def _parse(data: bytes, form: TextFormat, names: Sequence[str], quoted: bool) -> "polars.DataFrame | None":
    import polars

    wanted = set(names)
    # Each attempt assumes less: a fraction among whole numbers fails the first, and a word the second.
    for types in (
        {"whole": polars.Int32, "number": polars.Float64},
        {"whole": polars.Float64, "number": polars.Float64},
        {},
    ):
        schema = {
            name: types.get(form.likely[name], polars.String) if rules.style.decimal == "." else polars.String
            for name, rules in form.rules.items()
        }
        with suppress(polars.exceptions.PolarsError, OSError):
            return polars.read_csv(
                data,
                has_header=False,
                columns=[j for j, name in enumerate(schema) if name in wanted]
                if wanted < set(schema)
                else None,
                separator=form.dialect.delimiter,
                quote_char=form.dialect.quote if quoted else None,
                schema=schema,
                null_values=form.marks or None,
            )
    return None


def _has_lone_returns(data: bytes) -> bool:
    """They end a line, but not for Polars."""
    text = np.frombuffer(data, np.uint8)
    return bool((text.take(np.flatnonzero(text == ord("\r")) + 1, mode="clip") != ord("\n")).any())


def _has_short_rows(frame: "polars.DataFrame", data: bytes, delimiter: str, blank: dict[int, str]) -> bool:
    """Polars fills them without a word."""
    if not frame.to_series(-1).has_nulls():
        return False
    texts = (column for column in frame.get_columns() if not column.dtype.is_numeric())
    others = sum(int(column.str.count_matches(delimiter, literal=True).sum()) for column in texts)
    others += "".join(blank.values()).count(delimiter)
    return count_byte(data, delimiter) - others != (frame.height - len(blank)) * (frame.width - 1)


def _blank_lines(frame: "polars.DataFrame", data: bytes, form: TextFormat) -> dict[int, str]:
    """The lines that hold no row, by position. A row of missing marks is not one of them."""
    empty = np.ones(frame.height, bool)
    for column in sorted(frame.get_columns(), key=lambda column: not column.dtype.is_numeric()):
        blank = (
            column.is_null() if column.dtype.is_numeric() else column.str.strip_chars().fill_null("") == ""
        )
        empty &= blank.to_numpy()
        if not empty.any():
            return {}
    lines = data.split(b"\n")
    found = {row: lines[row].decode(errors="replace") for row in np.flatnonzero(empty).tolist()}
    records = form.dialect.records(found.values())
    return {row: found[row] for row, (cells, _) in zip(found, records, strict=True) if form.is_blank(cells)}


def _row_by_row(data: bytes, form: TextFormat, names: Sequence[str], file: str) -> RawBlock:
    width = len(form.rules)
    try:
        lines = list(io.StringIO(data.decode(), newline=""))
    except UnicodeDecodeError as error:
        raise wrong_encoding(file) from error
    rows: list[list[str]] = []
    blank: list[int] = []
    done = 0
    try:
        for cells, end in form.dialect.records(lines):
            if end > done + 1:  # a cell with line breaks, unless a stray quote has swallowed rows
                list(form.dialect.records(lines[done:end], strict=True))
            done = end
            if form.is_blank(cells) or (len(cells) != width and cells and cells[0].startswith("#")):
                blank.append(len(rows))
                cells = []
            elif "".join(cells[width:]).strip() or (0 < len(cells) < width and not form.pad_rows):
                raise _ragged(len(rows), len(cells), width)
            rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
    except csv.Error as error:
        fault = BadRow("opens a quote that is not closed.", "Close it, or remove it.")
        fault.position = len(rows)
        raise fault from error
    columns = dict(zip(form.rules, zip(*rows, strict=True), strict=True))
    typed = {n: from_text(pa.array(columns[n], pa.string()), form.rules[n], form.likely[n]) for n in names}
    return RawBlock(typed, len(rows), blank)


def _ragged(position: int, cells: int, width: int) -> BadRow:
    remedy = (
        "Give --pad-rows if its last cells are missing, or --skip-lines or --footer-lines if it is a note."
        if cells < width
        else "Put quotes around a cell that holds the delimiter, or give --delimiter or --skip-lines."
    )
    fault = BadRow(f"has {cells} cell{'s' * (cells != 1)}, but the table has {width} columns.", remedy)
    fault.position = position
    return fault
