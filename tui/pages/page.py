"""What all pages share: views to tab through, each laid out in panes."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from regsel.analysis.output.blocks import Block, Paragraph, Section, Table
from regsel.data.errors import RegselError
from regsel.tui.pages.background import Background, Pending
from regsel.tui.remedies import remedy_here
from regsel.tui.widgets.bars import Bar, tabs
from regsel.tui.widgets.document import Document, Place

if TYPE_CHECKING:
    from regsel.tui.workbench import Workbench

_PATIENCE = 0.15  # seconds for which the old picture stays, so that quick work does not flicker
_KEY_PATIENCE = 1.0  # and for which a key waits for the table that it is meant for
_LIST_WIDTH, _SIDE_WIDTH = 23, 53


@dataclass(frozen=True)
class Panes:
    main: Sequence[Block]  # has the cursor
    side: Sequence[Block] = ()  # beside a narrow `main`
    below: Sequence[Block] = ()
    above: Callable[[], Sequence[Block]] | None = None  # built after `main`, so that it can follow the cursor
    marks: Mapping[int, str] | None = None  # beside rows of the first table, which then leaves room for them


Views = dict[str, Callable[[], Panes]]


def remark(text: str) -> Views:
    """What an empty page says."""
    return {"": lambda: Panes([Paragraph(f"\n{text}")])}


def section_views(sections: Iterable[Section]) -> Views:
    return {section.title: partial(Panes, section.blocks) for section in sections}


class Page(Vertical):
    NEEDS_RESPONSE = True

    def __init__(self, bench: "Workbench") -> None:
        super().__init__()
        self.bench = bench
        self.view = ""
        self.titles: list[str] = []
        self.knows_its_views = self.failed = False
        self.view_bar = Bar(id="views")
        self.main = Document("main", cursor=True)
        self.above, self.side, self.below = Document("above"), Document("side"), Document("below")
        self.main.moved = self.cursor_moved
        self.places: defaultdict[str, Place] = defaultdict(Place)
        self.wanted_row: int | None = None  # where the cursor goes when the table is next shown
        self.background = Background(bench.tasks, type(self).__name__)
        self._waiting_since: float | None = None

    def compose(self) -> ComposeResult:
        yield from (self.view_bar, self.above, Horizontal(self.main, self.side, id="middle"), self.below)

    def views(self) -> Views:
        """Each view by its title. A view is built only when it is shown."""
        raise NotImplementedError

    def status(self) -> Text:
        return Text()

    def is_stale(self) -> bool:
        """Whether what is shown belongs to other rows or terms than the current plan's."""
        return False

    def cursor_moved(self) -> None:
        """For a page that shows more of the row under the cursor."""

    @property
    def is_filled(self) -> bool:
        """Whether the page shows results, so that its keys have something to act on."""
        return bool(self.view) and self._waiting_since is None and not self.failed

    @property
    def is_about_to_fill(self) -> bool:
        if "search" in self.bench.tasks.running and not self.bench.tasks.is_slow("search"):
            return True
        return self._waiting_since is not None and time.monotonic() - self._waiting_since < _KEY_PATIENCE

    def start_over(self) -> None:
        """Another table is open, so sorts, filters and results of the last one must go."""
        self.background.clear()
        self.places.clear()
        self.view = ""

    def _all_views(self) -> Views:
        if self.NEEDS_RESPONSE and self.bench.design is None:
            if self.bench.dataset is None:
                return remark("" if self.bench.changing else "No table is open. Press o to open one.")
            return remark("There is no response yet. Press 1, then y on the column to explain.")
        return self.views()

    def redraw(self) -> None:
        self.knows_its_views = self.failed = False
        try:
            views = self._all_views()
            self.titles, self.knows_its_views = list(views), True
            self.view = self.view if self.view in views else self.titles[0]
            panes = views[self.view]()
            self._waiting_since = None
        except Pending:
            if self._waiting_since is None:
                self._waiting_since = time.monotonic()
                self.set_timer(_PATIENCE + 0.01, self._redraw_if_waiting)
            panes = Panes([Paragraph("\nWorking…")])
        except RegselError as error:
            self._waiting_since = None
            self.titles = self.titles if self.knows_its_views else []
            self.failed = True
            panes = Panes([Paragraph(f"\n{error.cause}"), Paragraph(remedy_here(error))])
        current = self.titles.index(self.view) if self.view in self.titles else 0
        bar = tabs(self.titles, current, self.app.size.width - 8)
        self.view_bar.show(Text.assemble(bar, ("  tab", "dim")) if len(self.titles) > 1 else Text())
        self.view_bar.display = len(self.titles) > 1
        if self._waiting_since is None:
            self._show(panes, self.places[self.view])
        elif time.monotonic() - self._waiting_since >= _PATIENCE:
            self._show(panes, self.places["waiting"])

    def _redraw_if_waiting(self) -> None:
        if self._waiting_since is not None and self.display:
            self.redraw()

    def _show(self, panes: Panes, place: Place) -> None:
        self.main.styles.width = self._list_width(panes.main) if panes.side else "1fr"
        self.main.show(panes.main, place, panes.marks)
        if self.wanted_row is not None and self.main.views:
            self.main.select(self.wanted_row)
            self.wanted_row = None
        above = panes.above() if panes.above else ()
        for document, blocks in ((self.above, above), (self.side, panes.side), (self.below, panes.below)):
            document.display = bool(blocks)
            document.show(blocks)
        if panes.below:
            self.below.styles.height = self.below.height_at(self.app.size.width) + 1

    def _list_width(self, blocks: Sequence[Block]) -> int:
        """Room for the longest entry, as far as the pane beside it can spare it."""
        names = (str(row[0]) for block in blocks if isinstance(block, Table) for row in block.rows)
        longest = max(map(cell_len, names), default=0)
        return max(min(longest + 4, self.app.size.width - _SIDE_WIDTH), _LIST_WIDTH)

    def show_view(self, title: str) -> None:
        self.view = title
        self.redraw()

    def step_view(self, step: int) -> None:
        if self.view in self.titles:
            self.show_view(self.titles[(self.titles.index(self.view) + step) % len(self.titles)])

    @property
    def export_name(self) -> str:
        return f"{type(self).__name__.removesuffix('Page')} {self.view}"

    def exportable(self) -> dict[str, Sequence[Section]]:
        """What `e` can write from here, by the name that the form gives it."""
        if not self.is_filled:
            return {}
        scopes: dict[str, Sequence[Section]] = {}
        beside = next((b for b in (*self.side.blocks, *self.below.blocks) if isinstance(b, Table)), None)
        table = beside or (self.main.view.as_shown() if self.main.view else None)
        if table is not None:
            scopes["this table"] = [Section("", [table])]
        scopes["this view"] = [
            Section(
                self.view, [*self.above.blocks, *(self.side.blocks or self.main.blocks), *self.below.blocks]
            )
        ]
        if len(self.titles) > 1:
            with contextlib.suppress(Pending, RegselError):
                built = {title: build() for title, build in self.views().items()}
                scopes["all views"] = [
                    Section(title, panes.side or panes.main) for title, panes in built.items()
                ]
        return scopes
