"""Reading one stretch of a text file: by Arrow where it is regular, and record by record where not."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regsel.data.columns.cells import MISSING_MARKS, CellRules, from_arrow
from regsel.data.formats.decoding import wrong_encoding
from regsel.data.formats.dialect import Dialect
from regsel.data.formats.raw import BadRow, RawBlock
from regsel.data.formats.store import Store

_SURE_MARKS = list(MISSING_MARKS)


@dataclass(frozen=True)
class TextFormat:
    dialect: Dialect
    rules: dict[str, CellRules]  # for all columns, in file order
    plain: frozenset[str]  # columns that start with nothing but plain numbers
    decimal: str
    pad_rows: bool
    keep_empty_rows: bool
    spaced_quotes: bool  # a space comes before opening quotes, which Arrow would take for text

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
        data = self.store.read(self.start, self.end - self.start)
        table, blank = self._read_regular(data, names) or self._read_irregular(data, names)
        columns = (column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table)
        cells = {
            n: from_arrow(c, self.format.rules[n]) for n, c in zip(table.column_names, columns, strict=True)
        }
        yield RawBlock(cells, table.num_rows, blank)

    def _read_regular(self, data: bytes, names: Sequence[str]) -> tuple[pa.Table, list[int]] | None:
        form, dialect = self.format, self.format.dialect
        padded = dialect.aligned and (b"  " in data or b"\t" in data or b"\n " in data or data[:1] == b" ")
        if form.spaced_quotes or padded:
            return None
        quoted = dialect.quote.encode() in data
        read = pyarrow.csv.ReadOptions(
            column_names=list(form.rules), use_threads=False, block_size=len(data) + 1
        )
        parse = pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter, quote_char=dialect.quote, escape_char=dialect.escape or False,
            newlines_in_values=quoted, ignore_empty_lines=False,
        )  # fmt: skip
        # A word among the numbers fails the first attempt, and the second keeps every cell as text.
        for numeric in (form.plain, frozenset()):
            convert = pyarrow.csv.ConvertOptions(
                column_types={name: pa.float64() if name in numeric else pa.string() for name in names},
                include_columns=names, null_values=_SURE_MARKS, decimal_point=form.decimal,
            )  # fmt: skip
            try:
                table = pyarrow.csv.read_csv(pa.BufferReader(data), read, parse, convert)
            except pa.ArrowInvalid:
                continue
            if quoted and _has_line_breaks(table):
                return None
            return table, self._blank_rows(table, data) if len(names) == len(form.rules) else []
        return None

    def _blank_rows(self, table: pa.Table, data: bytes) -> list[int]:
        empty = np.ones(table.num_rows, bool)
        for column in sorted(
            table.columns, key=lambda column: column.null_count or column.type == pa.string()
        ):
            if column.type == pa.string():
                empty &= pc.equal(pc.ascii_trim_whitespace(column), "").to_numpy()
            else:
                empty &= column.is_null().to_numpy()
            if not empty.any():
                return []
        lines = data.splitlines()
        rows = np.flatnonzero(empty).tolist()
        records = self.format.dialect.records(lines[row].decode(errors="replace") for row in rows)
        return [row for row, (cells, _) in zip(rows, records, strict=True) if self.format.is_blank(cells)]

    def _read_irregular(self, data: bytes, names: Sequence[str]) -> tuple[pa.Table, list[int]]:
        form, width = self.format, len(self.format.rules)
        try:
            lines = list(io.StringIO(data.decode(), newline=""))
        except UnicodeDecodeError as error:
            raise wrong_encoding(self.store.name) from error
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
        return pa.table({name: pa.array(columns[name], pa.string()) for name in names}), blank


def _has_line_breaks(table: pa.Table) -> bool:
    chunks = (chunk for column in table.columns if column.type == pa.string() for chunk in column.chunks)
    texts = (chunk.buffers()[2].to_pybytes() for chunk in chunks)
    return any(b"\n" in text or b"\r" in text for text in texts)


def _ragged(position: int, cells: int, width: int) -> BadRow:
    remedy = (
        "Give --pad-rows if its last cells are missing, or --skip-lines or --footer-lines if it is a note."
        if cells < width
        else "Put quotes around a cell that holds the delimiter, or give --delimiter or --skip-lines."
    )
    fault = BadRow(f"has {cells} cell{'s' * (cells != 1)}, but the table has {width} columns.", remedy)
    fault.position = position
    return fault
