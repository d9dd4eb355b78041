"""Work in threads. Workers post messages and never touch a widget."""

import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from rich.text import Text

from regsel.analysis.job import Executor, Job, Threads
from regsel.analysis.output.cells import format_seconds, printable
from regsel.data.errors import RegselError, Stopped
from regsel.data.progress import Update
from regsel.tui.app import FromWorker
from regsel.tui.kernels import KERNELS
from regsel.tui.palette import ACCENT, MUTED

if TYPE_CHECKING:
    from regsel.tui.app import RegselApp

T = TypeVar("T")

_QUIET_START = 0.15  # seconds before work shows in the status line, so that quick work does not flicker
_PREVIEW_SHARE = 0.1  # of a worker's time that may go into showing its result so far
_NICENESS = 5  # long work fills every core, and the screen should still come first
_BAR = 12


@dataclass(eq=False)
class Task:
    job: Job
    update: Update
    stoppable: bool
    writes: bool  # a file, so that neither quitting nor opening another table may cut it short
    preview: Any = None  # the result so far, ready to show
    started: float = field(default_factory=time.monotonic)

    @property
    def is_slow(self) -> bool:
        return time.monotonic() - self.started >= _QUIET_START


class Tasks:
    def __init__(self, app: "RegselApp") -> None:
        self.app = app
        self.executor: Executor = Threads(app.threads)
        self.running: dict[str, Task] = {}

    def start(
        self,
        name: str,
        message: str,
        work: Callable[[Job], T],
        done: Callable[[T], object],
        failed: Callable[[RegselError], object] | None = None,
        preview: Callable[[Any], Any] | None = None,
        kernels: str | None = "all",
        stoppable: bool = True,
        writes: bool = False,
    ) -> None:
        """Replace any task of this name. `preview` runs in the worker, on each result so far.

        `kernels` names the stage of compilation to wait for.
        """
        self.forget(name)
        next_preview = 0.0

        def post(deliver: Callable[[], object], last: bool) -> None:
            def if_current() -> None:
                if self.running.get(name) is task:
                    if last:
                        del self.running[name]
                    deliver()
                    self.app.frame.redraw()

            self.app.post_message(FromWorker(if_current))

        def listen(update: Update) -> None:
            nonlocal next_preview
            shown = task.preview
            if (
                preview is not None
                and update.partial is not None
                and (start := time.monotonic()) > next_preview
            ):
                shown = preview(update.partial())
                next_preview = start + (time.monotonic() - start) / _PREVIEW_SHARE
            task.update, task.preview = update, shown
            if task.is_slow:
                post(lambda: None, last=False)

        def run() -> None:
            if stoppable and sys.platform == "linux":
                os.nice(_NICENESS)  # there it holds for this thread and those that it starts
            try:
                if kernels is not None:
                    KERNELS.wait(kernels, task.job)
                    task.update = Update(message)
                result = work(task.job)
            except Stopped:
                stopped = RegselError(
                    "Stopped before there was a result.", "Run it again when you are ready."
                )
                post(
                    lambda: self.app.frame.say(stopped.cause) if stoppable else failed and failed(stopped),
                    True,
                )
            except Exception as error:
                explained = self.app.explained(error)
                post(lambda: (failed or self.app.show_error)(explained), last=True)
            else:
                post(lambda: done(result), last=True)

        task = self.running[name] = Task(Job(listen, self.executor), Update(message), stoppable, writes)
        threading.Thread(target=run, name=f"regsel-{name}", daemon=True).start()

        def tick(seconds: float) -> None:
            """Clocks go on while a worker has nothing to say."""
            self.app.frame.set_timer(seconds, lambda: post(lambda: tick(1.0), last=False))

        tick(_QUIET_START + 0.01)

    def forget(self, name: str) -> None:
        """Stop a task and ignore whatever it still has to say."""
        if (task := self.running.pop(name, None)) is not None:
            task.job.cancel()

    def forget_all(self) -> None:
        for name in list(self.running):
            self.forget(name)

    def is_slow(self, name: str) -> bool:
        return name in self.running and self.running[name].is_slow

    @property
    def stoppable(self) -> bool:
        return any(task.stoppable for task in self.running.values())

    @property
    def writing(self) -> bool:
        return any(task.writes for task in self.running.values())

    def stop(self) -> None:
        for task in self.running.values():
            if task.stoppable:
                task.job.cancel()

    def status(self, width: int) -> Text:
        """The progress of the latest slow task, or nothing."""
        tasks = [task for task in self.running.values() if task.is_slow and task.update.message]
        if not tasks:
            return Text()
        update = max(tasks, key=lambda task: (task.stoppable, task.started)).update
        text = Text()
        if update.fraction is not None:
            filled = round(min(max(update.fraction, 0), 1) * _BAR)
            text = Text.assemble(("█" * filled, ACCENT), ("░" * (_BAR - filled) + " ", MUTED))
        left = "" if update.seconds_left is None else f", about {format_seconds(update.seconds_left)} left"
        text.append(printable(update.message) + left)
        text.truncate(width, overflow="ellipsis")
        return text
