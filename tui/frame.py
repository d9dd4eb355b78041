"""What surrounds every page: the title, the page numbers, the status line and the keys."""

import importlib
import time
from typing import TYPE_CHECKING, ClassVar, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import Screen

from regsel.analysis.output.cells import printable
from regsel.tui.palette import ACCENT, ALARM, EMPHASIS, MUTED
from regsel.tui.widgets.bars import Bar, KeyBar, tabs

if TYPE_CHECKING:
    from regsel.tui.app import RegselApp
    from regsel.tui.pages.page import Page
    from regsel.tui.workbench import Workbench

PAGES = ("Dataset", "Collinearity", "Search", "Criteria", "Compare", "Model", "Simulate")
DATASET, COLLINEARITY, SEARCH, CRITERIA, COMPARE, MODEL, SIMULATE = range(1, 8)
_READING_TIME = 3.0  # seconds


class Frame(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop", tooltip="Stop the running work, and keep what it has found"),
        *(Binding(str(n), f"page({n})", f"{name} screen", show=False) for n, name in enumerate(PAGES, 1)),
        Binding("tab", "view(1)", "Next view", show=False),
        Binding("shift+tab", "view(-1)", "Previous view", show=False),
        Binding("o", "open", "Open a file, a plan or an example", show=False),
        Binding("u", "undo", "Undo the last change to the plan, the pins or the model", show=False),
        Binding("U", "redo", "Redo", show=False),
        Binding("S", "save_plan", "Save the plan", show=False),
        Binding("colon", "palette", "Find a command", show=False),
        Binding("e", "export", "Export", tooltip="Export this table or view, or send it to the terminal"),
        Binding("R", "report", "Report", tooltip="Write the full Markdown report"),
        Binding("question_mark", "help", "Help", tooltip="Keys, and what the statistics mean"),
        Binding("q", "quit", "Quit", tooltip="Quit; the work is saved for next time"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.pages: dict[int, Page] = {}
        self.number = DATASET
        self.message, self.said_at = Text(), 0.0
        self.title_bar = Bar(Text("regsel", "bold"), id="title")
        self.page_bar = Bar(self._page_tabs(80), id="pages")
        self.body = Container(id="body")
        self.status = Bar(Text("Starting…", MUTED), id="status")
        self.key_bar = KeyBar()

    @property
    def bench(self) -> "Workbench":
        return cast("Workbench", cast("RegselApp", self.app).bench)

    @property
    def page(self) -> "Page | None":
        return self.pages.get(self.number)

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, self.page_bar, self.body, self.status, self.key_bar)

    def on_resize(self) -> None:
        if self.page is not None:
            self.call_after_refresh(self.redraw)

    def on_screen_suspend(self) -> None:
        self.key_bar.visible = False  # a dialog shows its own keys

    def on_screen_resume(self) -> None:
        self.key_bar.visible = True
        self.redraw()

    def _page_tabs(self, width: int) -> Text:
        return tabs([f"{n} {name}" for n, name in enumerate(PAGES, 1)], self.number - 1, width)

    def say(self, message: str) -> None:
        """One remark, shown until the next key. After a while it gives way to progress."""
        self.message, self.said_at = Text(printable(message), EMPHASIS), time.monotonic()

    def redraw(self) -> None:
        if self.page is not None:
            self.page.redraw()
            self.refresh_bars()

    def refresh_bars(self) -> None:
        if self.page is None:
            return
        name, facts = self.bench.headline()
        title = Text.assemble(
            ("regsel  ", f"bold {ACCENT}"), (printable(name), "bold"), "   ", printable(facts)
        )
        if self.page.is_stale():
            title = Text.assemble(
                ("regsel  ", f"bold {ACCENT}"),
                ("Shown for an earlier plan.", ALARM),
                " Now: ",
                printable(facts),
            )
        title.truncate(self.size.width - 2, overflow="ellipsis")
        self.title_bar.show(title)
        self.page_bar.show(self._page_tabs(self.size.width))
        unsaved = Text(printable(str(self.bench.saver.failure or "")), ALARM)
        progress = self.bench.tasks.status(self.size.width - 2)
        message = Text() if progress and time.monotonic() - self.said_at > _READING_TIME else self.message
        self.status.show(message or progress or unsaved or self.page.status())
        self.key_bar.show_keys(self.active_bindings, self.size.width - 2)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "stop":
            return self.page is not None and (self.bench.tasks.stoppable or self.page.background.is_slow)
        if action in ("report", "save_plan"):
            return self.bench is not None and self.bench.design is not None
        return True

    async def action_page(self, number: int) -> None:
        if number not in self.pages:
            name = PAGES[number - 1]
            page = getattr(importlib.import_module(f"regsel.tui.pages.{name.lower()}"), f"{name}Page")(
                self.bench
            )
            page.display = False
            await self.body.mount(page)
            self.pages[number] = page
        self._turn_to(number)

    def start_over(self) -> None:
        """Show a table that has just been opened."""
        for page in self.pages.values():
            page.start_over()
        if DATASET in self.pages:
            self._turn_to(DATASET)

    def _turn_to(self, number: int) -> None:
        self.number = number
        for other, page in self.pages.items():
            page.display = other == number
        self.pages[number].background.forget_stopped()
        self.set_focus(self.pages[number].main)
        self.redraw()

    def action_view(self, step: int) -> None:
        if self.page is not None and len(self.page.titles) > 1:
            self.page.step_view(step)
        else:
            self.say("This screen has no other view yet. 1 to 7 change the screen.")

    def action_stop(self) -> None:
        if self.bench.tasks.stoppable:
            self.bench.tasks.stop()
        elif self.page is not None:
            self.page.background.stop()
            self.redraw()

    def action_open(self) -> None:
        self.bench.opening.leave(self.bench.opening.pick)

    def action_undo(self) -> None:
        self.bench.undo()

    def action_redo(self) -> None:
        self.bench.redo()

    def action_export(self) -> None:
        from regsel.tui.exporting import export_view

        if self.page is not None:
            export_view(self.bench, self.page)

    def action_report(self) -> None:
        from regsel.tui.exporting import write_report

        write_report(self.bench)

    def action_save_plan(self) -> None:
        from regsel.tui.exporting import write_plan

        write_plan(self.bench)

    def action_help(self) -> None:
        from regsel.tui.dialogs.help import help_notice

        self.app.push_screen(help_notice(PAGES[self.number - 1], self.active_bindings))

    def action_palette(self) -> None:
        from regsel.tui.dialogs.help import command_palette

        self.app.push_screen(command_palette(self.app, self.active_bindings))

    def action_quit(self) -> None:
        if self.bench.tasks.writing:
            self.say("Quitting once the file is written. Ctrl+C quits at once.")
            self.set_timer(0.05, self._quit_if_undisturbed)
        else:
            self.bench.app.leave()

    def _quit_if_undisturbed(self) -> None:
        if self.app.screen is self:  # or else the writing has failed, and says so
            self.action_quit()
            self.refresh_bars()
