"""Something to read: an error, help, a row in full, or a question with a yes and a no."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from regsel.analysis.output.blocks import Block, Cell, Paragraph, Table
from regsel.analysis.output.cells import format_cell
from regsel.data.errors import RegselError
from regsel.tui.dialogs.dialog import Dialog
from regsel.tui.remedies import remedy_here
from regsel.tui.widgets.document import Document


class Notice(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,q,question_mark", "cancel", "Close"),
        Binding("down,j", "scroll_text(1)", "More"),
        Binding("up,k", "scroll_text(-1)", "Back", show=False),
        Binding("pagedown,space", "leaf(1)", "Page down", show=False),
        Binding("pageup", "leaf(-1)", "Page up", show=False),
    ]

    def __init__(
        self, heading: str, blocks: Sequence[Block], then: Callable[[], object] | None = None
    ) -> None:
        super().__init__(heading, then)
        self.blocks = blocks
        self.document = Document()
        self.overflows = False

    @staticmethod
    def of_error(error: RegselError, then: Callable[[], object] | None = None) -> "Notice":
        return Notice("That did not work", [Paragraph(error.cause), Paragraph(remedy_here(error))], then)

    @staticmethod
    def of_row(table: Table, row: Sequence[Cell]) -> "Notice":
        cells = [(h.label, format_cell(v, ".10g")) for h, v in zip(table.headings, row, strict=True)]
        return Notice(
            table.title, [Paragraph("\n".join(f"{label}: {text}" for label, text in cells if text))]
        )

    def contents(self) -> Iterable[Widget]:
        return [self.document]

    def opened(self) -> None:
        self.document.expected_size = self.inner_width, self.app.size.height
        self.document.show(self.blocks)

    def fit(self, width: int, height: int) -> None:
        wanted = self.document.height_at(width) + 1
        self.overflows = wanted > height
        self.document.styles.height = min(wanted, height)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.overflows or action not in ("scroll_text", "leaf")

    def action_scroll_text(self, step: int) -> None:
        self.document.action_step(step)

    def action_leaf(self, step: int) -> None:
        self.document.action_leaf(step)


class Question(Notice, inherit_bindings=False):
    """Only y says yes, so that a second Enter never destroys anything."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "agree", "Yes"),
        Binding("n,escape", "cancel", "No"),
    ]

    def __init__(
        self,
        heading: str,
        text: str,
        agreed: Callable[[], object],
        declined: Callable[[], object] | None = None,
    ) -> None:
        super().__init__(heading, [Paragraph(text)], declined)
        self.agreed = agreed

    async def action_agree(self) -> None:
        await self.close()
        self.agreed()
