"""Pick one entry of a list; typing narrows it."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widget import Widget

from regsel.analysis.output.blocks import Heading, Table
from regsel.analysis.output.cells import printable
from regsel.tui.dialogs.dialog import Dialog, text_input
from regsel.tui.palette import MUTED
from regsel.tui.widgets.bars import Bar
from regsel.tui.widgets.document import Document, Place


@dataclass(frozen=True)
class Choice:
    label: str
    detail: str
    act: Callable[[], object]


class Chooser(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Choose", priority=True),
        Binding("down,tab", "step(1)", "Move", key_display="↑↓", priority=True),
        Binding("up,shift+tab", "step(-1)", "Up", show=False, priority=True),
        Binding("pagedown", "leaf(1)", "Page down", show=False, priority=True),
        Binding("pageup", "leaf(-1)", "Page up", show=False, priority=True),
    ]
    PROMPT = "type to narrow the list"

    def __init__(
        self,
        heading: str,
        choices: Sequence[Choice],
        labels: tuple[str, str] = ("", ""),
        narrows: bool = True,
    ) -> None:
        """A list that comes up unasked should not narrow: keys typed ahead would change what Enter does."""
        super().__init__(heading)
        self.choices, self.labels = choices, labels
        self.entry = text_input(placeholder=self.PROMPT)
        self.entry.display = narrows
        self.document = Document(cursor=True)
        self.document.can_focus = False
        self.detail = Bar(id="detail")  # in full, where the list has to cut it
        self.detail.display = False
        self.label_width = max((cell_len(choice.label) for choice in choices), default=0)
        self.listed: Sequence[Choice] = ()
        self.listed_for: str | None = None

    def contents(self) -> Iterable[Widget]:
        return self.entry, self.document, self.detail

    def opened(self) -> None:
        self.set_focus(self.entry if self.entry.display else None)

    def fit(self, width: int, height: int) -> None:
        self.detail.display = any(map(self._is_cut, self.choices))
        self.document.styles.height = max(min(len(self.choices) + 2, height - 1 - 3 * self.detail.display), 1)

    def _is_cut(self, choice: Choice) -> bool:
        return bool(choice.detail) and self.label_width + cell_len(choice.detail) + 5 > self.inner_width

    def matching(self, text: str) -> Sequence[Choice]:
        text = text.lower()
        found = [choice for choice in self.choices if text in f"{choice.label} {choice.detail}".lower()]
        return sorted(found, key=lambda c: (c.label.lower() != text, text not in c.label.lower()))

    def after_key(self) -> None:
        super().after_key()
        if self.entry.value != self.listed_for:
            self.listed_for, self.listed = self.entry.value, self.matching(self.entry.value)
            rows = [(choice.label, choice.detail) for choice in self.listed]
            notes = [] if rows else ["Nothing matches."]
            self.document.show([Table("", list(map(Heading, self.labels)), rows, notes)], Place())
        index = self.document.row_index
        if self.detail.display:
            cut = index is not None and self._is_cut(self.listed[index])
            self.detail.show(Text(printable(self.listed[index or 0].detail) if cut else "", MUTED))

    def action_step(self, step: int) -> None:
        self.document.action_step(step)

    def action_leaf(self, step: int) -> None:
        self.document.action_leaf(step)

    async def action_choose(self) -> None:
        if (index := self.document.row_index) is not None:
            await self.close()
            if inspect.iscoroutine(result := self.listed[index].act()):
                await result
