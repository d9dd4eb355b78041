"""Where a table comes from and how to read it. Imports nothing heavy."""

from dataclasses import dataclass

from regsel.data.fields import option


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `None` leaves the choice to the reader."""

    delimiter: str | None = option(None, "Delimiter", "the character between cells, or tab, or space")
    decimal: str | None = option(None, "Decimal mark", "the decimal mark: . or ,")
    encoding: str | None = option(None, "Encoding", "the text encoding, such as cp1252")
    header_line: int | None = option(None, "Header line", "the line of the column names; 0 for none", low=0)
    sheet: str | None = option(None, "Sheet", "the sheet of a workbook")
    missing: tuple[str, ...] = option((), "Missing codes", "a value that means missing", metavar="CODE")
    numeric: tuple[str, ...] = option(
        (), "Read as numbers", "read a column as numbers; other cells become missing", metavar="COLUMN"
    )


@dataclass(frozen=True)
class Source:
    """A file (`-` for standard input) or an example. With neither, the table was handed over in memory."""

    file: str | None = None
    example: str | None = None
    read: ReadOptions = ReadOptions()
