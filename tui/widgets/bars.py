"""One-line parts of the frame: tabs and the keys in force."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from rich.text import Text
from textual.binding import ActiveBinding, Binding
from textual.widgets import Static

from regsel.analysis.output.cells import printable
from regsel.tui.palette import ACCENT, MUTED

_KEY_NAMES = {
    "escape": "esc", "question_mark": "?", "colon": ":", "slash": "/", "plus": "+", "minus": "-",
    "pageup": "page up", "pagedown": "page down",
}  # fmt: skip


class Bar(Static):
    """Text that is never read as markup, and is sent to the terminal only when it changes."""

    def __init__(self, text: Text | None = None, id: str | None = None, classes: str | None = None) -> None:
        self.text = text or Text()
        super().__init__(self.text, id=id, classes=classes, markup=False)

    def show(self, text: Text) -> None:
        if text != self.text or text.style != self.text.style:
            width = self.content_size.width or 1
            moves = len({(t.cell_len > width, t.plain.count("\n")) for t in (text, self.text)}) > 1
            self.text = text
            self.update(text, layout=moves or text.cell_len > width or self.size.height != 1)


def key_name(binding: Binding) -> str:
    return binding.key_display or _KEY_NAMES.get(binding.key, binding.key)


class KeyBar(Bar):
    def __init__(self) -> None:
        super().__init__(id="keys")

    def show_keys(self, bindings: Mapping[str, ActiveBinding], width: int) -> None:
        shown = {a.binding.action: a.binding for a in reversed(list(bindings.values())) if a.binding.show}
        order = dict.fromkeys(active.binding.action for active in bindings.values() if active.binding.show)
        lines = [Text()]
        for binding in (shown[action] for action in sorted(order, key=lambda action: action == "cancel")):
            entry = Text.assemble((key_name(binding), f"bold {ACCENT}"), " ", binding.description)
            if lines[-1].cell_len + 2 + entry.cell_len > width and lines[-1]:
                lines.append(Text())
            lines[-1] = Text.assemble(lines[-1], "  " if lines[-1] else "", entry)
        self.show(Text("\n").join(lines))


def tabs(titles: Sequence[str], current: int, width: int) -> Text:
    """As many titles around the current one as fit. Brackets mark it, for terminals without colour."""
    labels = [f"[{printable(t)}]" if i == current else f" {printable(t)} " for i, t in enumerate(titles)]
    if labels and sum(map(cell_len, labels)) > width:
        labels[-1] = labels[-1].rstrip()
        labels[0] = labels[0].lstrip() if current == len(labels) - 1 else labels[0]
    first, last = 0, len(labels)
    while (
        sum(map(cell_len, labels[first:last])) + (first > 0) + (last < len(labels)) > width
        and last - first > 1
    ):
        if current - first > last - 1 - current:
            first += 1
        else:
            last -= 1
    shown = [(labels[i], f"bold {ACCENT}" if i == current else "") for i in range(first, last)]
    return Text.assemble(("◂" * (first > 0), MUTED), *shown, ("▸" * (last < len(labels)), MUTED))
