"""Reading one stretch of a text file.

Three parsers give the same cells. Polars is the fastest, but slow to import and lenient, so it takes only the
plainest stretches of large files. Arrow takes any regular stretch. The `csv` module takes the rest, and names
the row that is at fault.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regsel.data.columns.cells import MISSING_MARKS, CellRules, from_arrow, from_numbers
from regsel.data.formats.decoding import wrong_encoding
from regsel.data.formats.dialect import Dialect
from regsel.data.formats.raw import BadRow, RawBlock
from regsel.data.formats.store import Store

LARGE_FILE_BYTES = 24 << 20  # where Polars has earned the time of its import


@dataclass(frozen=True)
class TextFormat:
    dialect: Dialect
    rules: dict[str, CellRules]  # for all columns, in file order
    plain: dict[str, str]  # the columns that start with plain numbers, and the missing mark of each
    decimal: str
    pad_rows: bool
    keep_empty_rows: bool
    spaced_quotes: bool  # a space comes before opening quotes, which only the `csv` module allows

    def is_blank(self, cells: Sequence[str]) -> bool:
        if self.keep_empty_rows and max(len(cells), 1) == len(self.rules):
            return False
        return not any(cell.strip(" \t\x1a") for cell in cells)


@dataclass(frozen=True)
class TextPiece:
    store: Store
    start: int
    end: int
    format: TextFormat

    def blocks(self, names: Sequence[str]) -> Iterator[RawBlock]:
        form = self.format
        data = self.store.read(self.start, self.end - self.start)
        dialect = form.dialect
        padded = dialect.aligned and (b"  " in data or b"\t" in data or b"\n " in data or data[:1] == b" ")
        quoted = dialect.quote.encode() in data
        if padded and not quoted:
            data, padded = b"".join(b" ".join(line.split()) + b"\n" for line in data.splitlines()), False
        block = None
        if not (form.spaced_quotes or padded):
            # Polars would read 1.234 as a decimal even where the decimal mark is a comma.
            suits_polars = form.decimal == "." and not dialect.escape and 2 * len(names) > len(form.rules)
            if suits_polars and self.store.size > LARGE_FILE_BYTES:
                block = _by_polars(data, form, names, quoted)
            block = block or _by_arrow(data, form, names, quoted)
        yield block or _by_records(data, form, names, self.store.name)


def count_byte(data: bytes, byte: bytes, end: int) -> int:
    """Several times as fast as `bytes.count`, and without the GIL."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8, end) == ord(byte)))


def _by_polars(data: bytes, form: TextFormat, names: Sequence[str], quoted: bool) -> RawBlock | None:
    import polars

    delimiter = form.dialect.delimiter
    try:
        frame = polars.read_csv(
            data,
            has_header=False,
            separator=delimiter,
            quote_char=form.dialect.quote if quoted else None,
            schema={name: polars.Float64 if name in form.plain else polars.String for name in form.rules},
            null_values={name: mark for name, mark in form.plain.items() if mark} or None,
        )
    except (polars.exceptions.PolarsError, OSError):
        return None
    series = dict(zip(form.rules, frame.get_columns(), strict=True))
    texts = [column for name, column in series.items() if name not in form.plain]
    if quoted and any(column.str.contains("[\r\n]").any() for column in texts):
        return None
    # Polars fills short and blank rows without a word.
    if not form.plain or all(series[name].has_nulls() for name in form.plain):
        empty = np.ones(frame.height, bool)
        for name, column in series.items():
            blank = column.is_null() if name in form.plain else column.str.strip_chars().fill_null("") == ""
            empty &= blank.to_numpy()
        if empty.any():
            return None
    if frame.to_series(-1).has_nulls():
        count = count_byte(data, delimiter.encode(), len(data))
        in_cells = sum(int(c.str.count_matches(delimiter, literal=True).sum()) for c in texts if quoted)
        if count - in_cells != frame.height * (frame.width - 1):
            return None
    cells = {
        name: from_numbers(series[name].to_numpy(), form.rules[name])
        if name in form.plain
        else from_arrow(
            series[name].rechunk().to_arrow(compat_level=polars.CompatLevel.newest()), form.rules[name]
        )
        for name in names
    }
    return RawBlock(cells, frame.height)


def _to_block(table: pa.Table, form: TextFormat, blank: list[int]) -> RawBlock:
    arrays = (column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table)
    cells = {n: from_arrow(array, form.rules[n]) for n, array in zip(table.column_names, arrays, strict=True)}
    return RawBlock(cells, table.num_rows, blank)


def _by_arrow(data: bytes, form: TextFormat, names: Sequence[str], quoted: bool) -> RawBlock | None:
    read = pyarrow.csv.ReadOptions(column_names=list(form.rules), use_threads=False, block_size=len(data) + 1)
    parse = pyarrow.csv.ParseOptions(
        delimiter=form.dialect.delimiter,
        quote_char=form.dialect.quote,
        escape_char=form.dialect.escape or False,
        newlines_in_values=quoted,
        ignore_empty_lines=False,
    )
    # A word among the numbers fails the first attempt, and the second keeps every cell as text.
    for numeric in (form.plain, ()):
        convert = pyarrow.csv.ConvertOptions(
            column_types={name: pa.float64() if name in numeric else pa.string() for name in names},
            include_columns=names,
            null_values=list(MISSING_MARKS),
            decimal_point=form.decimal,
        )
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(data), read, parse, convert)
        except pa.ArrowInvalid:
            continue
        if quoted and _has_line_breaks(table):
            return None
        return _to_block(table, form, _blank_rows(table, data, form) if len(names) == len(form.rules) else [])
    return None


def _has_line_breaks(table: pa.Table) -> bool:
    chunks = (chunk for column in table.columns if column.type != pa.float64() for chunk in column.chunks)
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in chunks)
    return any(b"\n" in text or b"\r" in text for text in texts)


def _blank_rows(table: pa.Table, data: bytes, form: TextFormat) -> list[int]:
    empty = np.ones(table.num_rows, bool)
    for column in sorted(table.columns, key=lambda column: column.type != pa.float64()):
        if column.type == pa.float64():
            empty &= column.is_null().to_numpy() if column.null_count else False
        else:
            empty &= pc.equal(pc.ascii_trim_whitespace(column), "").to_numpy()
        if not empty.any():
            return []
    lines = data.splitlines()
    rows = np.flatnonzero(empty).tolist()
    records = form.dialect.records(lines[row].decode(errors="replace") for row in rows)
    return [row for row, (cells, _) in zip(rows, records, strict=True) if form.is_blank(cells)]


def _by_records(data: bytes, form: TextFormat, names: Sequence[str], file: str) -> RawBlock:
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
            elif any(cell.strip() for cell in cells[width:]) or (
                0 < len(cells) < width and not form.pad_rows
            ):
                raise _ragged(len(rows), len(cells), width)
            rows.append(cells if len(cells) == width else (cells + [""] * width)[:width])
    except csv.Error as error:
        fault = BadRow("opens a quote that is not closed.", "Close it, or remove it.")
        fault.position = len(rows)
        raise fault from error
    columns = dict(zip(form.rules, zip(*rows, strict=True), strict=True))
    return _to_block(pa.table({name: pa.array(columns[name], pa.string()) for name in names}), form, blank)


def _ragged(position: int, cells: int, width: int) -> BadRow:
    remedy = (
        "Give --pad-rows if its last cells are missing, or --skip-lines or --footer-lines if it is a note."
        if cells < width
        else "Put quotes around a cell that holds the delimiter, or give --delimiter or --skip-lines."
    )
    fault = BadRow(f"has {cells} cell{'s' * (cells != 1)}, but the table has {width} columns.", remedy)
    fault.position = position
    return fault
