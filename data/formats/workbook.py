"""Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from regsel.data.columns.cells import clean, rules_for
from regsel.data.columns.numbers import choose_styles, is_number
from regsel.data.dataset import Hint
from regsel.data.errors import RegselError
from regsel.data.formats.footer import TAIL_ROWS, find_footer
from regsel.data.formats.frames import ArrayPiece, cell_text
from regsel.data.formats.layout import HEAD_ROWS, Row, find_layout
from regsel.data.formats.raw import RawTable, Request
from regsel.data.formats.store import Store
from regsel.data.limits import require_memory

_BYTES_PER_CELL = 100  # in the reader, as a Python object and as a value

Range = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cell


def _open(store: Store) -> CalamineWorkbook:
    with store.open() as file:
        return CalamineWorkbook.from_filelike(file)


def _worksheets(book: CalamineWorkbook) -> tuple[str, ...]:
    """Hidden sheets come last."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return tuple(sheet.name for sheet in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible))


def _unreadable(name: str, error: CalamineError) -> RegselError:
    return RegselError(
        f"{name} cannot be read as a workbook: {error}.",
        "Save the table alone as .xlsx or CSV, without a password.",
    )


def list_sheets(store: Store) -> tuple[str, ...]:
    try:
        return _worksheets(_open(store))
    except CalamineError as error:
        raise _unreadable(store.name, error) from error


def open_workbook(store: Store, request: Request) -> RawTable:
    options = request.options
    try:
        book = _open(store)
        sheets = _worksheets(book)
        sheet, sheet_notes = _choose_sheet(book, sheets, request)
    except CalamineError as error:
        raise _unreadable(store.name, error) from error
    require_memory(
        (sheet.total_height + 1) * (sheet.total_width + 1) * _BYTES_PER_CELL, f"Sheet {sheet.name}"
    )
    rows = sheet.to_python(skip_empty_area=False)
    while rows and all(cell == "" for cell in rows[-1]):
        rows.pop()
    margin = sheet.start[1] if sheet.start else 0
    if margin:
        rows = [row[margin:] for row in rows]
    head = _as_text(rows[: HEAD_ROWS + options.lines_above])
    layout = find_layout(head, request)
    names, rows = layout.names, rows[layout.start :]
    tail = _as_text(rows[-TAIL_ROWS - (options.footer_lines or 0) :])
    footer, footer_notes = find_footer(tail, head[layout.start :], len(names), request)
    rows = rows[: len(rows) - footer]
    empty = [i for i, row in enumerate(rows) if all(cell == "" for cell in row)]
    if any("" in row for row in rows):  # finding the merged cells reads the sheet again
        _fill_merged(rows, _merged_ranges(book, sheet.name), layout.start, margin, set(empty))

    columns = {name: [row[j] for row in rows] for j, name in enumerate(names)}
    typed = {
        name: [clean(c) for c in cells[:HEAD_ROWS] if isinstance(c, str)] for name, cells in columns.items()
    }
    styles = choose_styles(typed, options)
    piece = ArrayPiece(
        {name: _to_arrow(cells, styles[name].decimal) for name, cells in columns.items()},
        {name: rules_for(name, options, styles[name]) for name in names},
        len(rows),
        [] if request.every_row else empty,
    )
    return RawTable(
        names,
        lambda: [piece],
        len(rows),
        f"workbook, sheet {sheet.name}, {layout.how_read}",
        (*sheet_notes, *layout.notes, *footer_notes),
        first_line=layout.start + 1,
        unnamed=layout.unnamed,
        declared=False,
        sheets=sheets,
    )


def _merged_ranges(book: CalamineWorkbook, sheet: str) -> list[Range]:
    try:
        return book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
    except MergedCellsNotSupported:  # in OpenDocument
        return []


def _fill_merged(
    rows: list[list[Any]], ranges: list[Range], first_row: int, first_column: int, empty: set[int]
) -> None:
    """A cell that is merged down over several rows is stored in the first alone, but holds for all.

    An empty row stays so: it is the rest of a tall record.
    """
    for (top, left), (bottom, _) in ranges:
        top, bottom, column = top - first_row, bottom - first_row, left - first_column
        if 0 <= top < len(rows) and 0 <= column < len(rows[top]):
            for i in set(range(top + 1, min(bottom + 1, len(rows)))) - empty:
                rows[i][column] = rows[top][column]


def _choose_sheet(
    book: CalamineWorkbook, names: tuple[str, ...], request: Request
) -> tuple[CalamineSheet, list[Hint]]:
    """The sheet that the user named or numbered, or else the first that holds a table."""
    read = partial(book.get_sheet_by_name, load_merged_cells=False)
    if (wanted := request.options.sheet) is not None:
        known = {str(number): name for number, name in enumerate(names, 1)} | {name: name for name in names}
        if wanted not in known:
            raise RegselError(
                f"{request.name} has no sheet named {wanted}.", f"Give --sheet one of: {', '.join(names)}."
            )
        return read(known[wanted]), []
    filled = [sheet for sheet in map(read, names) if sheet.height]
    if not filled:
        raise RegselError(f"{request.name} is empty.", "Open a workbook with a header and rows of data.")
    chosen = next(filter(_holds_a_table, filled), None) or max(filled, key=lambda s: s.height * s.width)
    others = ", ".join(sheet.name for sheet in filled if sheet is not chosen)
    return chosen, [
        Hint(f"Sheet {chosen.name} is read. --sheet chooses another: {others}.")
    ] if others else []


def _holds_a_table(sheet: CalamineSheet) -> bool:
    return (
        sheet.width > 1 and sum(any(map(is_number, row)) for row in _as_text(sheet.to_python(nrows=50))) > 4
    )


def _as_text(rows: Sequence[Sequence[object]]) -> list[Row]:
    return [[clean(cell_text(cell)) for cell in row] for row in rows]


def _to_arrow(cells: Sequence[object], decimal: str) -> pa.Array:
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
    return pa.array([cell_text(cell, decimal) for cell in cells], pa.string())
