"""One table as lines of text. Only the cells in sight are ever formatted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, runtime_checkable

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from regsel.analysis.output.blocks import Cell, Table
from regsel.analysis.output.cells import format_cell, printable
from regsel.tui.palette import ACCENT, EMPHASIS, MUTED

_HEAT = ((0.9, (196, 33)), (0.7, (203, 75)), (0.5, (210, 117)), (0.3, (224, 153)))  # positive, negative
_MEASURED_ROWS = 300
_TEXT_WIDTH = 26  # of a text column, when the table is too wide to show whole
_BLOCKS = " ▁▂▃▄▅▆▇█"
_HEAD = Style.parse("bold")
_PLAIN = Style()
_CURSOR = Style(reverse=True)


@runtime_checkable
class QueryableRows(Protocol):
    """Rows too many to sort or search one by one."""

    def sorted_by(self, column: int, descending: bool, among: Sequence[int]) -> Sequence[int]: ...

    def matching(self, text: str) -> Sequence[int]: ...

    def taken(self, order: Sequence[int]) -> Sequence[Sequence[Cell]]: ...


@dataclass
class TableState:
    """What the user has done to a table; it outlives the table's contents."""

    column: int = 0
    first_scrolled: int = 1
    sort: tuple[int, bool] | None = None  # the column, and whether descending
    filter: str = ""


def _fit(text: str, width: int, right: bool, is_name: bool = False) -> str:
    """A name that is too long loses its middle, as long names often differ only at the end."""
    length = cell_len(text)
    if length > width:
        end = set_cell_size(text[::-1], width // 3 * is_name)[::-1]
        return set_cell_size(text, width - 1 - cell_len(end)) + "…" + end
    return " " * (width - length) + text if right else text + " " * (width - length)


class TableView:
    def __init__(self, table: Table, state: TableState) -> None:
        self.table, self.state = table, state
        self.count = len(table.headings)
        state.column = min(state.column, self.count - 1)
        if state.sort is not None and state.sort[0] >= self.count:
            state.sort = None
        self._measures: dict[int, tuple[int, bool]] = {}
        self.columns: list[tuple[int, int]] = []  # in sight: index and width
        self.gap = 2
        self.marks: Mapping[int, str] | None = None
        self.order: Sequence[int] = ()
        self.arrange()

    def arrange(self) -> None:
        """Apply the filter and the sort."""
        rows, text = self.table.rows, self.state.filter.lower()
        order: Sequence[int] = range(len(rows))
        if text and isinstance(rows, QueryableRows):
            order = rows.matching(text)
        elif text:
            order = [i for i in order if any(text in self.text(i, j).lower() for j in range(self.count))]
        if self.state.sort is not None:
            j, descending = self.state.sort
            if isinstance(rows, QueryableRows):
                order = rows.sorted_by(j, descending, order)
            else:
                blank = [i for i in order if not self.text(i, j)]
                filled = [i for i in order if self.text(i, j)]
                order = sorted(filled, key=lambda i: _sort_key(rows[i][j]), reverse=descending) + blank
        self.order = order

    def as_shown(self) -> Table:
        if self.state.sort is None and not self.state.filter:
            return self.table
        rows = self.table.rows
        shown = rows.taken(self.order) if isinstance(rows, QueryableRows) else [rows[i] for i in self.order]
        return replace(self.table, rows=shown)

    def text(self, row: int, column: int) -> str:
        return format_cell(self.table.rows[row][column], self.table.headings[column].format)

    def _label(self, column: int) -> str:
        arrow = "▲▼"[self.state.sort[1]] if self.state.sort and self.state.sort[0] == column else ""
        return printable(self.table.headings[column].label) + arrow

    def _measure(self, column: int) -> tuple[int, bool]:
        """The width that the column wants, and whether it holds numbers."""
        if column not in self._measures:
            count = len(self.table.rows)
            rows = [*range(0, count, count // _MEASURED_ROWS + 1), *([count - 1] if count else [])]
            numeric = any(type(self.table.rows[i][column]) not in (str, bool, type(None)) for i in rows)
            self._measures[column] = max((cell_len(self.text(i, column)) for i in rows), default=0), numeric
        width, numeric = self._measures[column]
        label = cell_len(self._label(column))
        return max(width, label, 1), numeric

    @property
    def gutter(self) -> int:
        return 2 if self.marks is None else 3

    def fit_to(self, width: int) -> None:
        """Choose the columns in sight. The first stays put, and the rest scroll to keep the cursor's."""
        room = width - self.gutter
        if self.count <= room:
            natural = [self._measure(j)[0] for j in range(self.count)]
            for self.gap in (2, 1):
                if sum(natural) + self.gap * (self.count - 1) <= room:
                    self.columns = list(enumerate(natural))
                    return
            if (rest := room - sum(natural[1:]) - 2 * (self.count - 1)) >= _TEXT_WIDTH:
                self.gap, self.columns = 2, list(enumerate([rest, *natural[1:]]))
                return
        self.gap = 1 if self.count > 14 and self._measure(self.count - 1)[0] < 7 else 2
        state = self.state
        state.first_scrolled = max(min(state.first_scrolled, state.column), state.column - room, 1)
        while not self._fill(room) and state.first_scrolled < state.column:
            state.first_scrolled += 1

    def _fill(self, room: int) -> bool:
        """Take columns from the first scrolled one on; tell whether the cursor's is whole."""
        self.columns, whole, left = [], False, room + self.gap
        for j in (0, *range(self.state.first_scrolled, self.count)):
            wanted, numeric = self._measure(j)
            if not numeric and self.count > 1 and (j == 0 or j not in (self.state.column, self.count - 1)):
                wanted = min(wanted, max(_TEXT_WIDTH, room // 4))
            left -= self.gap
            if wanted > left and self.columns and (left < 7 or (numeric and len(self.columns) > 1)):
                break
            self.columns.append((j, max(min(wanted, left), 1)))
            whole = whole or (j == self.state.column and wanted <= left)
            left -= wanted
        return whole

    @property
    def has_more_right(self) -> bool:
        return self.columns[-1][0] < self.count - 1

    def heading(self, with_cursor: bool) -> list[Segment]:
        scrolled = len(self.columns) > 1 and self.columns[1][0] > 1
        segments = [Segment(("◂" if scrolled else "").ljust(self.gutter), Style.parse(ACCENT))]
        for j, width in self.columns:
            style = _HEAD + Style(underline=True) if with_cursor and j == self.state.column else _HEAD
            segments += [
                Segment(_fit(self._label(j), width, self._measure(j)[1], is_name=j < self.count - 1), style),
                Segment(" " * self.gap),
            ]
        return segments[:-1]

    def style(self, value: Cell, cursor: bool) -> Style:
        if isinstance(value, str) and value.strip() and not value.strip(_BLOCKS):
            return Style.parse(ACCENT)  # reversed, bars would read as their gaps
        return _CURSOR if cursor else _PLAIN

    def line(self, row: int, cursor: bool) -> list[Segment]:
        segments = [Segment(">" if cursor else " ", _HEAD)]
        mark = "" if self.marks is None else self.marks.get(row, " ")
        segments.append(Segment(mark + " ", Style.parse(EMPHASIS)))
        for j, width in self.columns:
            value, text, numeric = self.table.rows[row][j], self.text(row, j), self._measure(j)[1]
            if isinstance(value, float) and len(text) > width:  # in a row that was not measured
                text = next((t for d in (4, 3, 2, 1) if len(t := format(value, f".{d}g")) <= width), text)
            style = self.style(value, cursor)
            segments += [Segment(" " * self.gap, style)] * bool(j) + [
                Segment(_fit(text, width, numeric, is_name=not j), style)
            ]
        return segments


class HeatMap(TableView):
    """Values from -1 to 1, in hundredths. A square table gets numbered headings, to keep more in sight."""

    @cached_property
    def numbered(self) -> bool:
        return [heading.label for heading in self.table.headings[1:]] == [row[0] for row in self.table.rows]

    @property
    def legend(self) -> str:
        return f"{self.table.title} × 100." + " Columns are numbered as the rows are." * self.numbered

    def text(self, row: int, column: int) -> str:
        value = self.table.rows[row][column]
        if isinstance(value, float):
            return f"{round(100 * value):3d}" if math.isfinite(value) else ""
        text = super().text(row, column)
        return _fit(f"{row + 1:2d} {text}", 17, False, is_name=True) if self.numbered and not column else text

    def _label(self, column: int) -> str:
        return str(column) if self.numbered and column else super()._label(column)

    def style(self, value: Cell, cursor: bool) -> Style:
        if not isinstance(value, float):
            return super().style(value, cursor)
        shade = next((shades[value < 0] for least, shades in _HEAT if abs(value) >= least), None)
        if shade is None:
            return Style.parse(MUTED)
        return Style(color="color(16)", bgcolor=f"color({shade})", bold=abs(value) >= 0.7)


def _sort_key(value: Cell) -> tuple[float, str]:
    return (math.inf, value.lower()) if isinstance(value, str) else (float(value or 0), "")
