"""Where a table comes from and how to read it. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

from regsel.data.fields import option


@dataclass(frozen=True)
class Unit:
    """The text around each number of a column, and the decimal mark that goes with it."""

    before: str
    after: str
    decimal: str

    def __str__(self) -> str:
        return f"{self.before} {self.after}".strip()


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `None` leaves the choice to the reader."""

    delimiter: str | None = option(None, "Delimiter", "the character between cells, or tab, space or none")
    decimal: str | None = option(None, "Decimal mark", "the decimal mark: . or ,")
    encoding: str | None = option(None, "Encoding", "the text encoding, such as cp1252")
    header_line: int | None = option(None, "Header line", "the line of the column names; 0 for none", low=0)
    skip_lines: int = option(0, "Skip lines", "how many lines at the top are not part of the table", low=0)
    sheet: str | None = option(None, "Sheet", "the sheet of a workbook")
    missing: tuple[str, ...] = option(
        (), "Missing codes", "a value that means missing; COLUMN=CODE for one column", metavar="CODE"
    )
    numeric: tuple[str, ...] = option(
        (), "Read as numbers", "read a column as numbers; other cells become missing", metavar="COLUMN"
    )
    as_text: tuple[str, ...] = option(
        (), "Read as labels", "read a column as labels, spelled as in the file", metavar="COLUMN"
    )
    not_missing: tuple[str, ...] = option(
        (), "Not missing", "a usual missing mark that is a label here, such as NA", metavar="MARK"
    )
    thousands: str | None = option(None, "Thousands mark", "the mark between thousands, or none")
    date_order: Literal["dmy", "mdy"] | None = option(None, "Date order", "day first or month first")
    footer_lines: int | None = option(
        None, "Footer lines", "how many lines at the end are not data, blank ones aside", low=0
    )
    pad_rows: bool = option(False, "Pad short rows", "take the last cells of a short row to be missing")
    hold: Literal["memory", "stream"] | None = option(
        None, "Hold rows", "keep all rows in memory, or read them again for each pass (default: by size)"
    )
    units: tuple[tuple[str, Unit], ...] = ()  # by column; the reader finds them, and reads again

    @property
    def lines_above(self) -> int:
        """How many lines the user has said lie above the table."""
        return max(self.skip_lines, (self.header_line or 0) - 1)


@dataclass(frozen=True)
class Source:
    """A file (`-` for standard input) or an example. With neither, the table was handed over in memory."""

    file: str | None = None
    example: str | None = None
    read: ReadOptions = ReadOptions()
    revision: int = 0  # raised by the app when a file proves to have changed, so that older results are stale

    @property
    def can_be_reopened(self) -> bool:
        return bool(self.file or self.example)
