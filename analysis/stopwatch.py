"""Time work without the compiling or loading of kernels, which happens once and says nothing of a method."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from numba.core import event


class _Compiling(event.Listener):  # type: ignore[misc]
    """Adds up the time that one thread spends at numba's compiler lock."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.depth = 0
        self.seconds = 0.0

    def on_start(self, _: object) -> None:
        if threading.get_ident() == self.thread:
            self.seconds -= time.perf_counter() * (self.depth == 0)
            self.depth += 1

    def on_end(self, _: object) -> None:
        if threading.get_ident() == self.thread:
            self.depth -= 1
            self.seconds += time.perf_counter() * (self.depth == 0)


@contextlib.contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Yields a function that gives the seconds since the start."""
    start, compiling = time.perf_counter(), _Compiling()
    with event.install_listener("numba:compiler_lock", compiling):
        yield lambda: time.perf_counter() - start - compiling.seconds
