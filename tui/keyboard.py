"""Act on typed keys strictly in order. Over SSH they arrive in bursts, ahead of the screen."""

import asyncio
from typing import TYPE_CHECKING

from textual import events
from textual.widgets import Input

from regsel.tui.dialogs.dialog import Dialog

if TYPE_CHECKING:
    from regsel.tui.app import RegselApp
    from regsel.tui.workbench import Workbench

_POLL = 0.002


async def take_keys(app: "RegselApp", bench: "Workbench") -> None:
    with app.guarded():
        await app.frame.action_page(1)
    while True:
        event = await app.typed.get()
        while not _ready_for(event, app, bench):
            await asyncio.sleep(_POLL)
        with app.guarded():
            await _act(event, app)
        app.typed.task_done()


def _ready_for(event: events.Key | events.Paste, app: "RegselApp", bench: "Workbench") -> bool:
    if isinstance(app.screen, Dialog):
        return app.screen.is_ready
    if bench.changing:
        return False
    # A key that acts on a row waits briefly for the table that is being worked out.
    page = app.frame.page
    if page is None or not page.is_about_to_fill or not isinstance(event, events.Key):
        return True
    active = app.frame.active_bindings.get(event.key)
    if active is None or active.node is not app.frame or active.binding.action == "export":
        return False
    return page.knows_its_views or not active.binding.action.startswith("view")


def _why_nothing_happens(event: events.Key) -> str:
    if event.key == "escape":
        return ""  # it clears the last remark
    name = event.character if event.is_printable and event.key != "space" else event.key.capitalize()
    return f"{name} does nothing here. ? lists the keys that apply now."


async def _act(event: events.Key | events.Paste, app: "RegselApp") -> None:
    focused = app.screen.focused
    if isinstance(event, events.Paste) or (isinstance(focused, Input) and event.is_printable):
        text = " ".join(event.text.splitlines()) if isinstance(event, events.Paste) else event.character
        if isinstance(focused, Input) and text:
            focused.replace(text, *sorted(focused.selection))
    elif (active := app.screen.active_bindings.get(event.key)) is not None and active.enabled:
        if app.screen is app.frame:
            app.frame.say("")
        await app.run_action(active.binding.action, active.node)
    elif app.screen is app.frame:
        app.frame.say(_why_nothing_happens(event))
    if isinstance(app.screen, Dialog) and app.screen.is_ready:
        app.screen.after_key()
    elif app.screen is app.frame:
        app.frame.redraw()
