"""What all dialogs share: a titled box, Esc, and a line of keys."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from regsel.analysis.output.cells import printable
from regsel.tui.widgets.bars import KeyBar

_WIDTH = 100  # as in app.tcss


class Dialog(ModalScreen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", "Cancel")]

    def __init__(self, heading: str, cancelled: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.heading = heading
        self.cancelled = cancelled
        self.is_ready = False
        self.key_bar = KeyBar()

    def contents(self) -> Iterable[Widget]:
        raise NotImplementedError

    def opened(self) -> None:
        """Set the focus and fill the widgets."""

    def fit(self, width: int, height: int) -> None:
        """Size the widgets to the room that there is inside the box."""

    def compose(self) -> ComposeResult:
        box = Vertical(*self.contents(), self.key_bar)
        box.border_title = Text(printable(self.heading))
        yield box

    def on_mount(self) -> None:
        self.opened()
        self.on_resize()
        self.is_ready = True

    @property
    def inner_width(self) -> int:
        return min(self.app.size.width, _WIDTH) - 4

    def on_resize(self) -> None:
        self.fit(self.inner_width, max(self.app.size.height - 3, 2))
        self.after_key()

    def after_key(self) -> None:
        self.key_bar.show_keys(self.active_bindings, self.inner_width)

    async def close(self) -> None:
        await self.app.pop_screen()

    async def action_cancel(self) -> None:
        await self.close()
        if self.cancelled is not None:
            self.cancelled()


def text_input(value: str = "", placeholder: str = "", classes: str = "") -> Input:
    field = Input(printable(value), placeholder, compact=True, classes=classes, select_on_focus=False)
    field.cursor_blink = False  # an idle app sends nothing to the terminal
    return field
