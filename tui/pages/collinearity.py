"""Screen 2: dependencies among the terms."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType

from regsel.analysis.collinearity.assess import Collinearity, assess_collinearity
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Section, Table
from regsel.data.errors import RegselError
from regsel.tui.pages.background import Pending
from regsel.tui.pages.page import Page, Views, section_views
from regsel.tui.pages.roles import drop_or_restore


def _assess(design: Design, order: list[str], job: Job) -> tuple[Collinearity, list[Section]]:
    """Dropped terms keep their row, and their place, so that the key that dropped one restores it."""
    result = assess_collinearity(design, job)
    first, *rest = result.sections()
    *findings, table = first.blocks
    assert isinstance(table, Table)
    blanks = [None] * (len(table.headings) - 2)
    dropped = [[name, *blanks, "dropped"] for name in design.plan.terms.drop]
    place = {name: i for i, name in enumerate(order)}
    rows = sorted([*table.rows, *dropped], key=lambda row: place.get(str(row[0]), len(place)))
    return result, [Section(first.title, [*findings, replace(table, rows=rows)]), *rest]


class CollinearityPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "use", "Drop or restore", tooltip="Drop or restore this term"),
        Binding(
            "d",
            "drop_suggested",
            "Drop suggested",
            tooltip="Drop the suggested member of the first dependency",
        ),
    ]

    def _assessed(self) -> tuple[Collinearity, list[Section]]:
        design, dataset = self.bench.design, self.bench.dataset
        assert design is not None and dataset is not None
        shown = self.main.view.table.rows if self.main.view and self.view == "Terms" else ()
        order = list(dict.fromkeys([*dataset.columns, *(str(row[0]) for row in shown)]))
        return self.background.get(
            "all", (design,), lambda job: _assess(design, order, job), "Looking for dependencies"
        )

    def views(self) -> Views:
        return section_views(self._assessed()[1])

    def _suggested(self) -> str | None:
        try:
            return next((d.suggestion for d in self._assessed()[0].dependencies), None)
        except (Pending, RegselError):
            return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not self.view or self.bench.design is None:
            return False
        return self.view in ("Terms", "Dependencies") if action == "use" else self._suggested() is not None

    def action_use(self) -> None:
        if self.main.row and self.is_filled:
            drop_or_restore(self.bench, str(self.main.row[0]))

    def action_drop_suggested(self) -> None:
        if (name := self._suggested()) is not None:
            if self.view == "Terms" and self.main.view is not None:
                self.main.select([row[0] for row in self.main.view.table.rows].index(name))
            drop_or_restore(self.bench, name)
