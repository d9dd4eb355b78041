"""Progress reports and cancellation for long work."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from regsel.data.errors import Stopped

REPORT_INTERVAL = 0.125  # seconds; a running screen redraws fewer than ten times a second


@dataclass(frozen=True)
class Update:
    """One report. `partial` builds the result so far, of the type that the work returns."""

    message: str
    fraction: float | None = None
    seconds_left: float | None = None
    advice: str = ""
    partial: Callable[[], object] | None = None


class Progress:
    """Passes updates to a listener at a bounded rate, and carries the request to stop.

    `flag` is one byte that turns 1 on cancel. Kernels poll it through `np.frombuffer(flag, np.uint8)`.
    """

    def __init__(self, listener: Callable[[Update], None] | None = None, flag: bytearray | None = None):
        self.listener = listener
        self.flag = bytearray(1) if flag is None else flag
        self._next_report = 0.0

    def cancel(self) -> None:
        self.flag[0] = 1

    @property
    def cancelled(self) -> bool:
        return bool(self.flag[0])

    def check(self) -> None:
        """Raise `Stopped` after a cancel."""
        if self.flag[0]:
            raise Stopped

    @property
    def due(self) -> bool:
        """Whether a report would be passed on now; ask before preparing a costly one."""
        return self.listener is not None and time.monotonic() >= self._next_report

    def announce(self, update: Update) -> None:
        """Report a new stage, however recent the last report: the next may be long in coming."""
        self._next_report = 0.0
        self.report(update)

    def report(self, update: Update) -> None:
        if self.listener is not None and self.due:
            self._next_report = time.monotonic() + REPORT_INTERVAL
            self.listener(update)
