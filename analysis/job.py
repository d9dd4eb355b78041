"""Where long work runs: its progress, its stop flag and its workers."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from regsel.data.errors import RegselError
from regsel.data.progress import Progress, Update

MAX_THREADS = 1024

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")


class Executor(Protocol):
    """Runs tasks on threads or on a cluster. A task is a module-level function of picklable arguments."""

    @property
    def workers(self) -> int: ...

    @property
    def shares_memory(self) -> bool:
        """Whether tasks see the caller's arrays, and not copies."""

    def map(self, task: Callable[[S, T, "Job"], R], shared: S, items: Iterable[T], job: "Job") -> Iterator[R]:
        """Yield task(shared, item, silent single-threaded job) in order. Items are drawn only as needed."""


class Threads:
    shares_memory = True

    def __init__(self, workers: int | None = None) -> None:
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.workers = workers or usable or 1

    def map(self, task: Callable[[S, T, "Job"], R], shared: S, items: Iterable[T], job: "Job") -> Iterator[R]:
        inner = Job(executor=SERIAL, flag=job.flag)
        if self.workers == 1:
            yield from (task(shared, item, inner) for item in items)
            return
        pending: deque[Future[Any]] = deque()
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                for item in items:
                    pending.append(pool.submit(task, shared, item, inner))
                    if len(pending) > 2 * self.workers:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                for future in pending:
                    future.cancel()


SERIAL = Threads(1)


class Job(Progress):
    """Progress, stop and an executor: all that long work needs besides its inputs."""

    def __init__(
        self,
        listener: Callable[[Update], None] | None = None,
        executor: Executor | None = None,
        flag: bytearray | None = None,
    ) -> None:
        super().__init__(listener, flag)
        self.executor: Executor = executor or Threads()

    def map(self, task: Callable[[S, T, "Job"], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        return self.executor.map(task, shared, items, self)

    def silent(self) -> "Job":
        """For a part of the work whose own reports would mislead."""
        return Job(executor=self.executor, flag=self.flag)

    def preliminary(self) -> "Job":
        """For a first part that may take long, and whose results so far are not those of the work."""
        listener = self.listener
        return Job(
            listener and (lambda update: listener(replace(update, partial=None))), self.executor, self.flag
        )


def open_executor(threads: int | None, scheduler: str | None) -> AbstractContextManager[Executor]:
    """Local threads or, only where an address is given, a Dask cluster."""
    if scheduler is not None:
        from regsel.analysis.cluster import connect

        return connect(scheduler)
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise RegselError(f"{threads} threads cannot be used.", f"Give a number from 1 to {MAX_THREADS}.")
    return nullcontext(Threads(threads))
