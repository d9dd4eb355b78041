"""Blocks laid out as one column of lines: paragraphs, rows of charts, and tables."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby

from rich.console import Console
from rich.text import Text

from regsel.analysis.output.blocks import Block, Chart, Paragraph
from regsel.analysis.output.cells import printable
from regsel.tui.palette import ACCENT, MUTED
from regsel.tui.widgets.table_view import HeatMap, TableView

CHART_WIDTH, CHART_HEIGHT = 38, 9  # the least that can be read
_TALLEST_CHART = 24
_PARAGRAPH_LIMIT = 20_000  # characters; exports have the rest


@dataclass
class ChartRow:
    charts: Sequence[Chart]
    widths: list[int]
    height: int = CHART_HEIGHT


Part = list[Text] | ChartRow | TableView


def _height(part: Part) -> int:
    if isinstance(part, TableView):
        return 1 + len(part.order)
    return part.height if isinstance(part, ChartRow) else len(part)


@lru_cache(maxsize=256)
def _wrapped(text: str, style: str, width: int, console: Console) -> list[Text]:
    text = text if len(text) <= _PARAGRAPH_LIMIT else text[:_PARAGRAPH_LIMIT] + "…"
    paragraph = Text("\n".join(map(printable, text.split("\n"))), style)
    return [Text.assemble(" ", line) for line in paragraph.wrap(console, width)]


class Layout:
    """`views` are those of the tables among the blocks, in order."""

    def __init__(
        self, blocks: Sequence[Block], views: Sequence[TableView], width: int, height: int, console: Console
    ) -> None:
        self.width, self.console = width, console
        self.parts: list[Part] = []
        tables = iter(views)
        for is_chart, group in groupby(blocks, lambda block: isinstance(block, Chart)):
            run = list(group)
            if is_chart:
                self._add_charts([block for block in run if isinstance(block, Chart)])
                continue
            for before, block in zip([None, *run], run, strict=False):
                if before is not None:
                    self.parts.append([Text()])
                if isinstance(block, Paragraph):
                    self.parts.append(self._wrapped(block.text, ACCENT if block.code else ""))
                else:
                    self._add_table(next(tables), titled=len(views) > 1)
        rows = [part for part in self.parts if isinstance(part, ChartRow)]
        rest = sum(_height(part) for part in self.parts if not isinstance(part, ChartRow))
        for row in rows:
            share = (height - min(rest, height // 2)) // len(rows)
            row.height = min(max(share, min(CHART_HEIGHT, height)), _TALLEST_CHART)
        self.starts = [0, *accumulate(map(_height, self.parts))]
        self.length = self.starts[-1]

    def _wrapped(self, text: str, style: str) -> list[Text]:
        return _wrapped(text, style, max(min(self.width - 1, 120), 1), self.console)

    def _add_charts(self, charts: list[Chart]) -> None:
        most = max(min((self.width + 1) // CHART_WIDTH, 2 if len(charts) == 4 else 4), 1)
        across = math.ceil(len(charts) / math.ceil(len(charts) / most))
        edges = [(self.width + 1) * i // across for i in range(across + 1)]
        edges[-1] -= 1
        for start in range(0, len(charts), across):
            row = charts[start : start + across]
            self.parts.append(ChartRow(row, [edges[i + 1] - edges[i] for i in range(len(row))]))

    def _add_table(self, view: TableView, titled: bool) -> None:
        table = view.table
        view.fit_to(self.width)
        if isinstance(view, HeatMap):
            self.parts.append(self._wrapped(view.legend, MUTED))
        elif titled and table.title:
            self.parts.append(self._wrapped(table.title, f"bold {ACCENT}"))
        if view.state.filter:
            found = f"{len(view.order):,} of {len(table.rows):,} rows match '{view.state.filter}'."
            self.parts.append(self._wrapped(found, ACCENT))
        self.parts.append(view)
        self.parts += [self._wrapped(note, MUTED) for note in table.notes]

    def at(self, line: int) -> tuple[int, int]:
        """The part that holds a line, and the line's offset in it."""
        index = bisect.bisect_right(self.starts, line) - 1
        return index, line - self.starts[index]

    def start_of(self, view: TableView) -> int:
        """The line of a table's heading."""
        return next(start for start, part in zip(self.starts, self.parts, strict=False) if part is view)
