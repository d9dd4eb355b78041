"""Screen 4: the criteria along a run's path."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from regsel.analysis.methods.registry import METHODS
from regsel.analysis.output.blocks import Chart, Section, Series, Table
from regsel.analysis.output.cells import printable
from regsel.analysis.run import Run
from regsel.analysis.subset.near_ties import near_ties
from regsel.analysis.views.criteria import criteria_table, criterion_chart, plotted_criteria, term_grid
from regsel.analysis.views.runs import pin_name, run_headline, short_title
from regsel.tui.frame import MODEL
from regsel.tui.pages.page import Page, Panes, Views, remark, section_views
from regsel.tui.palette import MUTED
from regsel.tui.widgets.layout import CHART_HEIGHT, CHART_WIDTH

_WITH_MODELS = ("Plots", "Table")  # their rows are the models, and they share the cursor
_ZOOM_REACH = 5  # models on either side of the cursor
_TIES = "Near ties"


@dataclass(frozen=True)
class _Prepared:
    table: Table
    grid: Table
    details: Sequence[Section]
    ties: Sequence[int]  # the model in each row of the near ties


def _prepare(run: Run) -> _Prepared:
    details = run.path.details() if run.path.details else ()
    has_ties = any(section.title == _TIES for section in details)
    wanted = [model for model in run.models if model.size >= (run.plan.search.min_size or 0)]
    ties = near_ties(wanted or run.models, run.plan.search.criterion).models if has_ties else ()
    return _Prepared(criteria_table(run), term_grid(run), details, list(map(run.models.index, ties)))


def _zoomed(chart: Chart) -> Chart:
    """The first few models are so much worse that they flatten the rest of a curve."""
    marked = [s.x[0] for style in ("cursor", "best") for s in chart.series if s.style == style]
    places = sorted(filter(math.isfinite, chart.series[0].x))
    if not marked or not places:
        return chart
    centre = bisect.bisect_left(places, marked[0])
    near = places[max(centre - _ZOOM_REACH, 0) : centre + _ZOOM_REACH + 1]

    def cut(series: Series) -> Series:
        kept = [i for i, x in enumerate(series.x) if near[0] <= x <= near[-1]]
        return replace(series, x=[series.x[i] for i in kept], y=[series.y[i] for i in kept])

    return replace(chart, series=list(map(cut, chart.series)))


class CriteriaPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Model", tooltip="Choose this model, and open it"),
        Binding("enter", "start", "Run", tooltip="Run the plan's method"),
        Binding("space", "pin", "Pin", tooltip="Pin this model for Compare, or unpin it"),
        Binding("g", "grid", "Grid", tooltip="Which terms are in which model"),
        Binding("c", "criteria", "Criteria", tooltip="Plot the next criteria"),
        Binding("z", "zoom", "Zoom", tooltip="Plot only the models near the cursor, or all again"),
        Binding("a", "overlay", "Overlay", tooltip="Overlay the other runs on the same rows"),
        Binding("n", "next_run", "Next run", tooltip="Show the next run"),
        Binding(
            "r", "search", "Run again", tooltip="Run the plan's method with the current terms and settings"
        ),
    ]

    first_criterion = 0
    overlaid = zoomed = False
    shown: Run | None = None
    ties: Sequence[int] = ()
    index = 0  # of the model that the cursor was last on
    _brief: tuple[tuple[object, ...], Table] | None = None

    def views(self) -> Views:
        run = self.bench.run
        if run is None:
            method = METHODS[self.bench.plan.search.method].title
            if "search" in self.bench.tasks.running:
                return remark("A search is running. 3 shows its progress, and Esc stops it.")
            return remark(f"No search has run yet. Press Enter to run {method}, or 3 for other methods.")
        prepared = self.background.get("run", (run,), lambda _: _prepare(run), "Laying out the models")
        if run is not self.shown:
            self.shown, self.first_criterion, self.ties, self.zoomed = run, 0, prepared.ties, False
            self.places.clear()
            self.view, self.wanted_row, self.index = "Plots", run.chosen_index, run.chosen_index
        marks = {i: "*" for i, model in enumerate(run.models) if self.bench.pin_of(model)}
        details = section_views(prepared.details)
        if _TIES in details:
            tied = {row: marks[i] for row, i in enumerate(self.ties) if i in marks}
            details[_TIES] = partial(Panes, details[_TIES]().main, marks=tied)
        return {
            "Plots": lambda: Panes(
                [self._brief_table(run)],
                above=lambda: self._charts(self._plotted(run), self.main.row_index),
                marks=marks,
            ),
            "All plots": lambda: Panes(self._charts(plotted_criteria(run), None)),
            "Table": lambda: Panes([prepared.table], marks=marks),
            "Grid": lambda: Panes([prepared.grid]),
        } | details

    def show_view(self, title: str) -> None:
        self.wanted_row = self.index if title in _WITH_MODELS else None
        super().show_view(title)

    @property
    def index_here(self) -> int | None:
        """Of the model under the cursor, in the run that is shown."""
        row = self.main.row_index
        if row is None or not self.is_filled or self.shown is not self.bench.run:
            return None
        return row if self.view in _WITH_MODELS else self.ties[row] if self.view == _TIES else None

    def _plotted(self, run: Run) -> list[str]:
        """The criteria that have room, from the first one shown on."""
        width, height = self.app.size
        names = plotted_criteria(run)
        two_rows = (height - 6) // 2 >= 2 * CHART_HEIGHT and not self.overlaid
        count = max(min(width // CHART_WIDTH, 4), 1) * (1 + two_rows)
        start = self.first_criterion % len(names)
        return [*names[start:], *names[:start]][:count]

    def _brief_table(self, run: Run) -> Table:
        """The plotted criteria alone, so that the change in terms stays in sight."""
        wanted = list(dict.fromkeys(["adj_r2", *self._plotted(run)]))
        if self._brief is None or self._brief[0] != (run, wanted):
            self._brief = (run, wanted), criteria_table(run, wanted)
        return self._brief[1]

    def _others(self) -> list[Run]:
        """Criteria compare only on the same rows and the same response."""

        def basis(run: Run) -> tuple[object, ...]:
            design = run.path.design
            return (
                run.plan.source,
                run.plan.split,
                design.n,
                design.candidates.response.code,
                run.plan.terms.weights,
            )

        run = self.bench.run
        if run is None or not self.overlaid:
            return []
        return [other for other in self.bench.work.runs if other is not run and basis(other) == basis(run)][
            -4:
        ]

    def _number(self, run: Run) -> int:
        """As in the list of runs."""
        return self.bench.work.runs.index(run) + 1

    def _charts(self, names: Sequence[str], cursor: int | None) -> list[Chart]:
        def label(run: Run) -> str:
            return f"{self._number(run)} {short_title(run)}"

        assert self.bench.run is not None
        charts = [criterion_chart(self.bench.run, name, cursor, self._others(), label) for name in names]
        return list(map(_zoomed, charts)) if self.zoomed and cursor is not None else charts

    def cursor_moved(self) -> None:
        if (index := self.index_here) is not None:
            self.index = index
        if self.view == "Plots":
            self.redraw()

    def is_stale(self) -> bool:
        return self.bench.run is not None and not self.bench.is_current(self.bench.run.path.design.plan)

    def status(self) -> Text:
        run = self.bench.run
        if run is None:
            return Text()
        number = f"Run {self._number(run)}. " * (len(self.bench.work.runs) > 1)
        return Text(number + printable(run_headline(run)), MUTED)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        run, plan = self.bench.run, self.bench.plan
        if self.bench.design is None:
            return False
        if run is None:
            return action == "start" and "search" not in self.bench.tasks.running
        available = {
            "start": False,
            "open": self.view in (*_WITH_MODELS, _TIES),
            "pin": self.view in (*_WITH_MODELS, _TIES),
            "criteria": self.view == "Plots",
            "zoom": self.view == "Plots" and len(run.models) > 2 * _ZOOM_REACH + 1,
            "overlay": len(self.bench.work.runs) > 1 and self.view in ("Plots", "All plots"),
            "next_run": len(self.bench.work.runs) > 1,
            "search": self.is_stale() or (run.plan != plan and run.plan.search.method == plan.search.method),
        }
        return available.get(action, True)

    async def action_open(self) -> None:
        if (run := self.bench.run) is not None and (index := self.index_here) is not None:
            self.bench.open_model(run.models[index])
            await self.bench.app.frame.action_page(MODEL)

    def action_search(self) -> None:
        self.bench.searching.search(self.bench.plan)
        self.redraw()

    action_start = action_search

    def action_pin(self) -> None:
        run, index = self.bench.run, self.index_here
        if run is not None and index is not None:
            self.bench.toggle_pin(run.models[index], pin_name(run, index), run.plan)

    def action_grid(self) -> None:
        self.show_view("Plots" if self.view == "Grid" else "Grid")

    def action_criteria(self) -> None:
        if self.bench.run is not None:
            count = len(self._plotted(self.bench.run))
            self.first_criterion += count if count < len(plotted_criteria(self.bench.run)) else 1
            self.redraw()

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed

    def action_overlay(self) -> None:
        self.overlaid = not self.overlaid
        if self.overlaid and not self._others():
            self.bench.say("No other run has the same rows and response.")
        self.redraw()

    def action_next_run(self) -> None:
        runs = self.bench.work.runs
        if self.bench.run in runs:
            self.bench.run = runs[(runs.index(self.bench.run) + 1) % len(runs)]
            self.redraw()
