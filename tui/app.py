"""The app: paints its frame at once, loads the rest in the background, and takes keys in order."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment
from textual import events
from textual.app import App
from textual.binding import BindingsMap
from textual.color import Color
from textual.filter import LineFilter
from textual.message import Message

from regsel.analysis.plan import Plan
from regsel.analysis.startup import importing
from regsel.data.errors import RegselError
from regsel.tui.frame import Frame
from regsel.tui.palette import TO_ASCII

if TYPE_CHECKING:
    from regsel.tui.workbench import Workbench


class FromWorker(Message):
    """Something for the screen to do, posted by another thread."""

    def __init__(self, deliver: Callable[[], object]) -> None:
        super().__init__()
        self.deliver = deliver


class _AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text.translate(TO_ASCII), style, control) for text, style, control in segments]


class RegselApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    TITLE = "regsel"

    def __init__(
        self, plan: Plan, ascii_only: bool = False, threads: int | None = None, scheduler: str | None = None
    ) -> None:
        super().__init__(ansi_color=True)
        self._bindings = BindingsMap()
        self.theme = "ansi-dark"
        self.first_plan = plan
        self.ascii_only = ascii_only
        self.threads, self.scheduler = threads, scheduler
        self.frame = Frame()
        self.bench: Workbench | None = None
        self.faults: list[str] = []  # tracebacks of errors that are ours and not the user's
        self.typed: asyncio.Queue[events.Key | events.Paste] = asyncio.Queue()
        self._ascii_filter = _AsciiOnly()

    def get_default_screen(self) -> Frame:
        return self.frame

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *([self._ascii_filter] if self.ascii_only else [])]

    def on_ready(self) -> None:
        if not self.is_headless and sys.platform != "win32":
            for number in (signal.SIGHUP, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self._hang_up)
        threading.Thread(target=self._import_the_rest, daemon=True).start()

    def _import_the_rest(self) -> None:
        from regsel.tui.kernels import KERNELS

        KERNELS.start_compiling()
        with importing():
            import regsel.tui.pages.dataset
            import regsel.tui.workbench  # noqa: F401
        self.post_message(FromWorker(self._start))
        if not self.is_headless:
            from regsel.tui.preloading import preload

            preload(lambda: self.bench is not None and not self.bench.tasks.running)

    def _start(self) -> None:
        from regsel.tui.keyboard import take_keys
        from regsel.tui.workbench import Workbench

        self.bench = Workbench(self)
        self.bench.opening.start(self.first_plan)
        self.run_worker(take_keys(self, self.bench))

    def on_from_worker(self, message: FromWorker) -> None:
        with self.guarded():
            message.deliver()

    async def on_event(self, event: events.Event) -> None:
        """Keys wait in one queue, so that each finds the screen as the key before left it."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        key = event.key if isinstance(event, events.Key) else ""
        loading = self.bench is None or (self.bench.changing and not self.bench.tasks.writing)
        if key in ("ctrl+c", "ctrl+q") or (key == "q" and loading and self.typed.empty()):
            self.leave()
        elif key == "escape" and self.bench is not None and self.bench.tasks.is_slow("plan"):
            self.bench.stop_change()
        else:
            self.typed.put_nowait(event)

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Show an error and carry on, so that no work is lost to it."""
        try:
            yield
        except Exception as error:
            self.show_error(self.explained(error))

    def explained(self, error: Exception) -> RegselError:
        if isinstance(error, RegselError):
            return error
        if isinstance(error, MemoryError):
            return RegselError("There is not enough memory for this.", "Use fewer rows or terms.")
        self.faults.append("".join(traceback.format_exception(error)))
        return RegselError(
            f"regsel met a fault of its own ({type(error).__name__}: {error}).",
            "Your work is intact. The details for a bug report are printed when you quit.",
        )

    def show_error(self, error: RegselError, then: Callable[[], object] | None = None) -> None:
        from regsel.tui.dialogs.notice import Notice

        self.push_screen(Notice.of_error(error, then))

    def leave(self) -> None:
        """Stop the workers first, or they would slow the way out."""
        if self.bench is not None:
            self.bench.tasks.forget_all()
        self.exit()

    def _hang_up(self) -> None:
        """The terminal may be gone, so save first and leave without drawing."""
        self.exit()
        self.finish()
        threading.Timer(0.3, os._exit, [0]).start()

    def finish(self) -> None:
        """Stop the workers and save. Safe to call twice."""
        if self.bench is not None:
            self.bench.close()
        with contextlib.suppress(OSError):
            for fault in dict.fromkeys(self.faults):
                print(fault, file=sys.stderr, flush=True)
