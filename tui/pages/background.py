"""A page's results, each worked out by a worker when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from regsel.analysis.job import Job
from regsel.data.errors import RegselError
from regsel.tui.tasks import Tasks

T = TypeVar("T")

_STOPPED = RegselError("Stopped.", "Press this screen's number to start again.")


class Pending(Exception):
    """A result is still being worked out."""


@dataclass
class _Result:
    key: tuple[object, ...]
    value: Any = None
    error: RegselError | None = None
    done: bool = False

    def finish(self, value: object) -> None:
        self.value, self.done = value, True

    def fail(self, error: RegselError) -> None:
        self.error, self.done = error, True


class Background:
    def __init__(self, tasks: Tasks, owner: str) -> None:
        self.tasks, self.owner = tasks, owner
        self._results: dict[str, _Result] = {}  # by the name of the task

    def get(
        self,
        name: str,
        key: tuple[object, ...],
        work: Callable[[Job], T],
        message: str,
        kernels: str | None = "fit",
    ) -> T:
        """The result of `work` for this key. Until a worker has it, raises Pending."""
        task = f"{self.owner} {name}"
        result = self._results.get(task)
        if result is None or result.key != key or not (result.done or task in self.tasks.running):
            result = self._results[task] = _Result(key)
            self.tasks.start(
                task, message, work, result.finish, result.fail, kernels=kernels, stoppable=False
            )
        if not result.done:
            raise Pending
        if result.error is not None:
            raise result.error.with_traceback(None)
        value: T = result.value
        return value

    @property
    def is_slow(self) -> bool:
        return any(map(self.tasks.is_slow, self._results))

    def stop(self) -> None:
        for task, result in self._results.items():
            if not result.done:
                self.tasks.forget(task)
                result.fail(_STOPPED)

    def forget_stopped(self) -> None:
        self._results = {task: r for task, r in self._results.items() if r.error is not _STOPPED}

    def clear(self) -> None:
        self.stop()
        self._results = {}
