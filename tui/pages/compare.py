"""Screen 5: the pinned models side by side."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from regsel.analysis.comparison.compare import Entry, compare
from regsel.analysis.job import Job
from regsel.analysis.methods.full import full_model
from regsel.analysis.output.blocks import Paragraph, Section
from regsel.analysis.output.cells import printable
from regsel.analysis.plan import Plan
from regsel.data.errors import RegselError
from regsel.tui.dialogs.chooser import Choice, Chooser
from regsel.tui.frame import MODEL
from regsel.tui.pages.background import Pending
from regsel.tui.pages.page import Page, Panes, Views, remark, section_views
from regsel.tui.palette import EMPHASIS

_ALL = "All terms"
_Compared = tuple[Sequence[Section], str]  # and the recommendation in a line


def _compared(pins: Sequence[Entry], plan: Plan, quick: bool, job: Job) -> _Compared:
    comparison = compare(pins, plan, job, quick)
    return comparison.sections(), comparison.recommendation.headline if comparison.recommendation else ""


class ComparePage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "all_terms", "All terms", tooltip="Add the model with all predictors"),
        Binding("enter", "open", "Model", tooltip="Choose this model, and open it"),
        Binding("space", "unpin", "Unpin", tooltip="Unpin this model"),
        Binding("r", "recommendation", "Recommendation", tooltip="Which model to take, and why"),
    ]

    def _result(self, quick: bool) -> _Compared:
        pins, plan = self.bench.work.pinned, self.bench.plan
        kernels = "fit" if quick and all(pin.model.is_least_squares for pin in pins) else "all"
        work = partial(_compared, pins, plan, quick)
        return self.background.get(f"quick {quick}", (pins, plan.cv, plan.seed), work, "Comparing", kernels)

    def views(self) -> Views:
        if not self.bench.work.pinned:
            return remark(
                "Nothing is pinned. On screen 4, space pins a model. Here, a adds the one with all terms."
            )
        sections = self._result(quick=True)[0]
        try:
            return self._with_origins(self._result(quick=False)[0])
        except (Pending, RegselError):
            return self._with_origins(sections) | {"Recommendation": self._unfinished}

    def _earlier(self) -> list[str]:
        return [
            pin.name for pin in self.bench.work.pinned if not self.bench.is_current(pin.model.design.plan)
        ]

    def _with_origins(self, sections: Sequence[Section]) -> Views:
        first, *rest = sections
        if earlier := self._earlier():
            note = Paragraph(f"From an earlier plan, with other terms or rows: {', '.join(earlier)}.")
            first = Section(first.title, [*first.blocks[:-1], note, *first.blocks[-1:]])
        return section_views([first, *rest])

    def is_stale(self) -> bool:
        return 0 < len(self._earlier()) == len(self.bench.work.pinned)

    def _unfinished(self) -> Panes:
        self._result(quick=False)
        raise Pending

    def status(self) -> Text:
        if not self.is_filled or not self.bench.work.pinned or self.view in ("Models", "Recommendation"):
            return Text()
        try:
            return Text(printable(self._result(quick=False)[1]), EMPHASIS)
        except (Pending, RegselError):
            return Text()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.bench.design is not None and (action == "all_terms" or bool(self.bench.work.pinned))

    def action_all_terms(self) -> None:
        design, plan = self.bench.design, self.bench.plan
        assert design is not None
        same = [
            p
            for p in self.bench.work.pinned
            if p.name.startswith(_ALL) and self.bench.is_current(p.model.design.plan)
        ]
        if same:
            self.bench.say(f"{same[0].name} is pinned already. Space unpins a model.")
            return

        def fit(job: Job) -> Entry:
            design.summarise(job)
            return Entry(_ALL, full_model(design, plan, job).models[-1])

        self.bench.tasks.start(
            "plan", "Fitting", fit, lambda pin: self.bench.toggle_pin(pin.model, pin.name), kernels="fit"
        )

    async def _on_a_model(self, heading: str, act: Callable[[Entry], Awaitable[None]]) -> None:
        """Act on the model under the cursor, or ask for one where the rows are not models."""
        pins, row = self.bench.work.pinned, self.main.row
        rows_are_models = self.is_filled and self.view not in ("Coefficients", "F tests")
        if here := [pin for pin in pins if rows_are_models and row and pin.name == row[0]]:
            await act(here[0])
        else:
            choices = [Choice(pin.name, pin.model.formula, partial(act, pin)) for pin in pins]
            self.app.push_screen(Chooser(heading, choices, ("Model", "Formula")))

    async def action_open(self) -> None:
        async def open_model(pin: Entry) -> None:
            self.bench.open_model(pin.model)
            await self.bench.app.frame.action_page(MODEL)

        await self._on_a_model("Choose a model", open_model)

    async def action_unpin(self) -> None:
        async def unpin(pin: Entry) -> None:
            self.bench.toggle_pin(pin.model, pin.name)

        await self._on_a_model("Unpin", unpin)

    def action_recommendation(self) -> None:
        self.show_view("Recommendation")
