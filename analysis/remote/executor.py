"""The executor that runs tasks through a `distributed.Client`."""

import contextlib
import math
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from regsel.analysis.job import Job, Threads
from regsel.analysis.remote.packing import CannotTravel, Packer, RowsNeeded
from regsel.analysis.remote.worker import Context, run_bundle, stop
from regsel.data.errors import RegselError, Stopped
from regsel.data.progress import Update

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

_POLL_SECONDS = 0.02
_STOP_SECONDS = 2.0  # how long a stop waits for workers to hand in their best so far
_BUNDLE_SECONDS = 0.1  # quick items travel together, as a Dask task costs a few milliseconds
_LARGEST_BUNDLE = 64
_FINISHED_AHEAD = 16  # for each thread: results that may wait behind one slow task


class Cluster:
    shares_memory = False

    def __init__(self, client: Any) -> None:
        self.client = client
        self.bundle_sizes: dict[object, int] = {}  # by task, for a search that maps it round after round
        self._threads: dict[str, int] = {}
        self._next_count = 0.0

    @property
    def workers(self) -> int:
        return max(sum(self.threads().values()), 1)

    def threads(self) -> dict[str, int]:
        """Of each worker. Workers come and go."""
        if time.monotonic() >= self._next_count:
            with self.failures_explained():
                self._threads = self.client.nthreads()
            self._next_count = time.monotonic() + 1
        return self._threads

    def map(self, task: Callable[[S, T, Job], R], shared: S, items: Iterable[T], job: Job) -> Iterator[R]:
        """Rows stay behind unless a task asks for them. Rows that cannot travel are worked on here."""
        waiting, count = iter(items), len(items) if isinstance(items, Sized) else None
        for with_rows in (False, True):
            attempt = _Attempt(self, task, shared, Packer(with_rows), job)
            try:
                yield from attempt.results(waiting, count)
                return
            except (RowsNeeded, CannotTravel):
                waiting = chain([item for bundle in attempt.pending for item in bundle.items], waiting)
            finally:
                attempt.close()
        yield from Threads().map(task, shared, waiting, job)

    @contextlib.contextmanager
    def failures_explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise RegselError(
                "One task has killed several workers in turn.", "Give them more memory, and read their logs."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self.client.status != "running":
                raise RegselError(
                    "The connection to the scheduler is lost.", "Check that it still runs, and connect again."
                ) from error
            raise


@dataclass
class _Bundle(Generic[T]):
    items: list[T]
    worker: str | None
    future: Any = None


class _Attempt(Generic[S, T, R]):
    """One `map`, with or without rows. The scheduler keeps every input, so a lost task is redone."""

    def __init__(
        self, cluster: Cluster, task: Callable[[S, T, Job], R], shared: S, packer: Packer, job: Job
    ) -> None:
        self.cluster, self.task, self.shared, self.packer, self.job = cluster, task, shared, packer, job
        self.key = f"regsel-{uuid.uuid4().hex}"
        self.context: Any = None
        self.pending: deque[_Bundle[T]] = deque()
        self.woken = threading.Event()
        self.stopped_at: float | None = None

    def results(self, items: Iterator[T], count: int | None) -> Iterator[R]:
        # Only where the number of items is known can a first guess be kept from starving a worker.
        largest = _LARGEST_BUNDLE if count is None else math.ceil(count / (2 * self.cluster.workers))
        size = 1 if count is None else self.cluster.bundle_sizes.get(self.task, 1)
        while self._submit_more(items, min(size, largest)):
            if not self.pending[0].future.done():
                self._wait()
                continue
            with self.cluster.failures_explained():
                packed, seconds = self.pending[0].future.result()
            results, error = self.packer.unpack(packed)
            del self.pending[0].items[: len(results)]
            yield from results
            if error is not None:
                raise error
            self.pending.popleft()
            fitting = int(_BUNDLE_SECONDS * len(results) / max(seconds, 1e-6))
            size = self.cluster.bundle_sizes[self.task] = max(min(fitting, 2 * size, _LARGEST_BUNDLE), 1)

    def close(self) -> None:
        futures = [bundle.future for bundle in self.pending if bundle.future is not None]
        if futures:
            self._send_stop()
        for future in (*futures, self.context):
            if future is not None:
                future.release()

    def _submit_more(self, items: Iterator[T], size: int) -> bool:
        """Keep a task running and one queued for each thread. Returns whether any are pending."""
        if self.job.cancelled:
            self._send_stop()
        self.woken.clear()
        threads, total = self.cluster.threads(), self.cluster.workers
        load = Counter(bundle.worker for bundle in self.pending if not bundle.future.done())
        for _ in range(min(2 * total - load.total(), _FINISHED_AHEAD * total - len(self.pending))):
            if not (drawn := list(islice(items, size))):
                break
            # Left to itself, Dask would pile the tasks on the worker that holds their context.
            worker = min(threads, key=lambda address: load[address] / threads[address], default=None)
            load[worker] += 1
            self.pending.append(_Bundle(drawn, worker))
            self._submit(self.pending[-1])
        return bool(self.pending)

    def _submit(self, bundle: _Bundle[T]) -> None:
        submit = self.cluster.client.submit
        place = {} if bundle.worker is None else {"workers": [bundle.worker], "allow_other_workers": True}
        if self.context is None:
            opening = self.packer.pack_context((self.task, self.shared), bundle.items)
            with self.cluster.failures_explained():
                self.context = submit(Context, self.key, opening, key=self.key)
        packed = self.packer.pack(bundle.items)
        with self.cluster.failures_explained():
            bundle.future = submit(run_bundle, self.context, packed, self.job.cancelled, pure=False, **place)
        bundle.future.add_done_callback(lambda _: self.woken.set())

    def _wait(self) -> None:
        if self.stopped_at is not None and time.monotonic() > self.stopped_at + _STOP_SECONDS:
            raise Stopped
        if not self.woken.wait(_POLL_SECONDS) and not self.cluster.threads():
            self.job.report(Update("Waiting for a worker to join the cluster"))

    def _send_stop(self) -> None:
        def tell_workers() -> None:
            with contextlib.suppress(RegselError), self.cluster.failures_explained():
                self.cluster.client.run(stop, self.key, on_error="ignore")

        if self.stopped_at is None:
            self.stopped_at = time.monotonic()
            threading.Thread(target=tell_workers, daemon=True).start()  # a hung worker must not hold us up
