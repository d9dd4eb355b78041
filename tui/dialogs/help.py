"""Help and the command palette, both made from the keys that are in force."""

from collections.abc import Mapping
from functools import partial

from textual.app import App
from textual.binding import ActiveBinding

from regsel.analysis.output.blocks import Paragraph
from regsel.tui.dialogs.chooser import Choice, Chooser
from regsel.tui.dialogs.notice import Notice
from regsel.tui.explanations import EXPLANATIONS
from regsel.tui.frame import Frame
from regsel.tui.widgets.bars import key_name
from regsel.tui.widgets.document import Document


def _commands(bindings: Mapping[str, ActiveBinding]) -> list[tuple[str, str, ActiveBinding]]:
    """The keys and the description of each action, with the page's own first."""
    keys: dict[tuple[int, str], list[ActiveBinding]] = {}
    for active in sorted(
        bindings.values(), key=lambda a: (isinstance(a.node, Document), isinstance(a.node, Frame))
    ):
        keys.setdefault((id(active.node), active.binding.action), []).append(active)
    return [
        (
            ", ".join(key_name(a.binding) for a in same),
            same[0].binding.tooltip or same[0].binding.description,
            same[0],
        )
        for same in keys.values()
    ]


def help_notice(page: str, bindings: Mapping[str, ActiveBinding]) -> Notice:
    groups: dict[str, list[str]] = {"On this screen": [], "Everywhere": [f"  {'1 to 7':<11}The screens"]}
    for keys, description, active in _commands(bindings):
        if not active.binding.action.startswith("page("):
            group = {Frame: "Everywhere", Document: "In any table"}.get(type(active.node), "On this screen")
            groups.setdefault(group, []).append(f"  {keys:<11}{description}")
    own, *shared = (
        Paragraph("\n".join([title, *(lines or ["  no keys yet"])])) for title, lines in groups.items()
    )
    return Notice(f"Help: {page}", [own, *map(Paragraph, EXPLANATIONS[page]), *shared])


def command_palette(app: App[object], bindings: Mapping[str, ActiveBinding]) -> Chooser:
    choices = [
        Choice(keys, description, partial(app.run_action, active.binding.action, active.node))
        for keys, description, active in _commands(bindings)
    ]
    return Chooser("Commands", choices, ("Key", "Command"))
