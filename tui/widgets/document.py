"""The one widget that shows tables, charts and paragraphs, with the keys that all tables share."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.strip import Strip
from textual.widget import Widget

from regsel.analysis.output.blocks import Block, Cell, Table
from regsel.tui.palette import ACCENT, MUTED
from regsel.tui.widgets.layout import ChartRow, Layout
from regsel.tui.widgets.table_view import HeatMap, TableState, TableView

_SCROLL_STEP = 3


@dataclass
class Place:
    """Where the user is in a view, kept while they look at another."""

    top: int = 0
    table: int = 0
    row: int = 0  # in the order shown
    tables: defaultdict[int, TableState] = field(default_factory=lambda: defaultdict(TableState))


class Document(Widget, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", "Up", show=False),
        Binding("down,j", "step(1)", "Down", show=False),
        Binding("left,h", "column(-1)", "Column to the left", show=False),
        Binding("right,l", "column(1)", "Column to the right", show=False),
        Binding("pageup", "leaf(-1)", "Page up", show=False),
        Binding("pagedown", "leaf(1)", "Page down", show=False),
        Binding("home", "jump(False)", "To the top", show=False),
        Binding("end,G", "jump(True)", "To the bottom", show=False),
        Binding("s", "sort", "Sort by this column: up, down, not at all", show=False),
        Binding("slash", "filter", "Filter the rows", show=False),
        Binding("escape", "unfilter", "All rows", tooltip="Clear the filter"),
        Binding("v", "inspect", "View this row in full", show=False),
    ]

    def __init__(self, id: str | None = None, cursor: bool = False) -> None:
        super().__init__(id=id)
        self.can_focus = self.has_cursor = cursor
        self.blocks: Sequence[Block] = ()
        self.views: list[TableView] = []
        self.marks: Mapping[int, str] | None = None
        self.place = Place()
        self.moved: Callable[[], object] = lambda: None
        self.drawing = False
        self.expected_size = 80, 18  # until it has one
        self._sheet: Layout | None = None
        self._pictures: dict[int, list[Text]] = {}  # by part

    def show(
        self, blocks: Sequence[Block], place: Place | None = None, marks: Mapping[int, str] | None = None
    ) -> None:
        same = len(blocks) == len(self.blocks) and all(
            new is old or (not isinstance(new, Table) and new == old)
            for new, old in zip(blocks, self.blocks, strict=True)
        )
        if same and marks == self.marks and (place is None or place is self.place):
            return
        if place is not None and place is not self.place:
            self.place, self._pictures, same = place, {}, False
        self.blocks, self.marks = blocks, marks
        if not same:
            tables = [block for block in blocks if isinstance(block, Table)]
            self.views = [
                (HeatMap if table.shaded else TableView)(table, self.place.tables[i])
                for i, table in enumerate(tables)
            ]
        if self.views:
            self.views[0].marks = marks
        self._lay_out()

    def on_resize(self) -> None:
        self._pictures = {}
        self._lay_out()
        self._reveal()

    def height_at(self, width: int) -> int:
        return Layout(self.blocks, self.views, width - 1, 0, self.app.console).length

    def _lay_out(self) -> None:
        width, height = self.content_size if self.content_size.area else self.expected_size
        self._sheet = Layout(self.blocks, self.views, max(width - 1, 4), height, self.app.console)
        place = self.place
        place.table = min(place.table, max(len(self.views) - 1, 0))
        place.row = (
            min(place.row, max(len(self.views[place.table].order) - 1, 0)) if self.views else place.row
        )
        self._scroll_to_line(place.top)
        if not self.drawing and any(isinstance(part, ChartRow) for part in self._sheet.parts):
            self.drawing = True
            self.run_worker(self._draw_charts())

    async def _draw_charts(self) -> None:
        drawn = None
        ascii_only, colour = getattr(self.app, "ascii_only", False), not self.app.no_color
        while (sheet := self._sheet) is not drawn and sheet is not None:
            pictures = await asyncio.to_thread(_draw, sheet, ascii_only, colour)
            drawn = sheet
            if sheet is self._sheet:
                self._pictures = pictures
                self.refresh()
        self.drawing = False

    @property
    def view(self) -> TableView | None:
        """The table that the cursor is in."""
        return self.views[self.place.table] if self.views else None

    @property
    def row_index(self) -> int | None:
        """The cursor's row in its table, as it was before sorting."""
        return int(self.view.order[self.place.row]) if self.view and len(self.view.order) else None

    @property
    def row(self) -> Sequence[Cell] | None:
        return None if self.view is None or self.row_index is None else self.view.table.rows[self.row_index]

    def select(self, row_index: int) -> None:
        """Put the cursor on a row of the first table."""
        if self.views and row_index in self.views[0].order:
            self.place.table, self.place.row = 0, self.views[0].order.index(row_index)
            self._reveal()

    @property
    def _height(self) -> int:
        return self.content_size.height or 18

    def _line_of(self, table: int, row: int) -> int:
        assert self._sheet is not None
        return self._sheet.start_of(self.views[table]) + 1 + row

    def _scroll_to_line(self, top: int) -> None:
        self.place.top = max(min(top, (self._sheet.length if self._sheet else 0) - self._height), 0)
        self.refresh()

    def _reveal(self) -> None:
        """A cursor that is out of sight comes to the middle, with rows on either side."""
        if self.views and self.has_cursor and (self.place.table or self.place.row or self.place.top):
            line = self._line_of(self.place.table, self.place.row)
            if not self.place.top < line < self.place.top + self._height - 1:
                self._scroll_to_line(line - self._height // 2)

    def _neighbour(self, step: int) -> tuple[int, int] | None:
        table, row = self.place.table, self.place.row + step
        while 0 <= table < len(self.views):
            if 0 <= row < len(self.views[table].order):
                return table, row
            table += step
            row = len(self.views[table].order) - 1 if step < 0 and table >= 0 else 0
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "unfilter":  # Esc stops running work first
            return bool(self.view and self.view.state.filter) and not self.screen.check_action("stop", ())
        return self.view is not None or action not in ("column", "sort", "filter", "inspect")

    def action_step(self, step: int) -> None:
        """Move a row, or scroll where the next row is far away or there is none."""
        target = self._neighbour(step) if self.has_cursor else None
        top = self.place.top
        if target is None or not top - 1 <= self._line_of(*target) <= top + self._height + 1:
            self._scroll_to_line(top + step * _SCROLL_STEP)
            if target is None or self.place.top != top:
                return
        self.place.table, self.place.row = target
        line = self._line_of(*target)
        self._scroll_to_line(max(min(top, line - 1), line - self._height + 1))
        self.moved()

    def action_leaf(self, step: int) -> None:
        lines = step * max(self._height - 2, 1)
        wanted = self._line_of(self.place.table, self.place.row) + lines if self.views else 0
        self._scroll_to_line(self.place.top + lines)
        self._cursor_near(max(min(wanted, self.place.top + self._height - 1), self.place.top + 1))

    def action_jump(self, to_end: bool) -> None:
        line = self._sheet.length if to_end and self._sheet else 0
        self._scroll_to_line(line)
        self._cursor_near(line)

    def _cursor_near(self, line: int) -> None:
        nearest = [
            (t, max(min(line - self._line_of(t, 0), len(view.order) - 1), 0))
            for t, view in enumerate(self.views)
        ]
        if nearest:
            self.place.table, self.place.row = min(nearest, key=lambda at: abs(self._line_of(*at) - line))
            self.moved()

    def action_column(self, step: int) -> None:
        if (view := self.view) is not None:
            view.state.column = max(min(view.state.column + step, view.count - 1), 0)
            self._lay_out()

    def action_sort(self) -> None:
        if (view := self.view) is not None:
            column = view.state.column
            following = {(column, False): (column, True), (column, True): None}
            view.state.sort = following.get(view.state.sort or (-1, False), (column, False))
            self._rearrange(view)

    def action_filter(self) -> None:
        from regsel.tui.dialogs.form import ask

        if (view := self.view) is not None:
            self.app.push_screen(ask("Filter", "Show rows with", view.state.filter, self.set_filter))

    def action_unfilter(self) -> None:
        self.set_filter("")

    def set_filter(self, text: str) -> None:
        if (view := self.view) is not None:
            view.state.filter = text
            self._rearrange(view)

    def _rearrange(self, view: TableView) -> None:
        view.arrange()
        self.place.row = 0
        self._lay_out()
        self._scroll_to_line(
            min(self.place.top, self._line_of(self.place.table, -1) - bool(view.state.filter))
        )
        self.moved()

    def action_inspect(self) -> None:
        from regsel.tui.dialogs.notice import Notice

        if self.view is not None and self.row is not None:
            self.app.push_screen(Notice.of_row(self.view.table, self.row))

    def render_line(self, y: int) -> Strip:
        width, sheet, top = self.content_size.width, self._sheet, self.place.top
        if sheet is None or top + y >= sheet.length:
            return Strip.blank(width, self.rich_style)
        index, offset = sheet.at(top + y)
        part = sheet.parts[index]
        edge = Segment(" ")
        if sheet.length > self._height:
            first = top * self._height // sheet.length
            last = max((top + self._height) * self._height // sheet.length - 1, first)
            edge = Segment("┃", Style.parse(MUTED)) if first <= y <= last else edge
        if isinstance(part, TableView):
            current = self.has_cursor and part is self.view
            if offset == 0 or y == 0:  # the heading stays in sight
                segments = part.heading(current)
                edge = Segment("▸", Style.parse(ACCENT)) if part.has_more_right else edge
            else:
                row = int(part.order[offset - 1])
                segments = part.line(row, current and offset - 1 == self.place.row)
        else:
            lines = self._pictures.get(index, []) if isinstance(part, ChartRow) else part
            segments = list(lines[offset].render(self.app.console)) if offset < len(lines) else []
        line = Strip(segments).adjust_cell_length(width - 1, Style())
        return Strip([*line, edge], width).apply_style(self.rich_style)


def _draw(sheet: Layout, ascii_only: bool, colour: bool) -> dict[int, list[Text]]:
    from regsel.tui.plotting import draw_chart

    pictures = {}
    for index, part in enumerate(sheet.parts):
        if isinstance(part, ChartRow):
            sized = zip(part.charts, part.widths, strict=True)
            charts = [draw_chart(chart, width, part.height, ascii_only, colour) for chart, width in sized]
            pictures[index] = [Text().join(lines) for lines in zip(*charts, strict=True)]
    return pictures
