"""A Dask cluster as an executor. Nothing here starts a cluster or listens on a port."""

import contextlib
import json
import logging
import os
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import Any, Generic, TypeVar

from regsel.analysis.job import Executor, Job, Threads
from regsel.data.errors import RegselError, Stopped
from regsel.data.progress import Update

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 5.0
_POLL_SECONDS = 0.02
_STOP_SECONDS = 2.0  # how long a stop waits for workers to hand in their best so far
_BUNDLE_SECONDS = 0.05  # quick items travel together, as a Dask task costs a few milliseconds
_LARGEST_BUNDLE = 64
_FINISHED_AHEAD = 16  # for each worker: results that may wait behind one slow task


@contextlib.contextmanager
def connect(address: str, timeout: float = CONNECT_SECONDS) -> Iterator[Executor]:
    """An executor on the scheduler at `address`: tcp://host:port, or the path of a scheduler file."""
    address = address.strip()
    if not address:  # Dask would start a cluster of its own, with open ports
        raise RegselError("The scheduler's address is empty.", "Give one such as tcp://node17:8786.")
    try:
        import distributed
    except ImportError as error:
        raise RegselError(
            "A cluster needs Dask, which is not installed.", "Install it with: pip install 'regsel[dask]'"
        ) from error
    if "://" not in address and (address.endswith(".json") or os.path.isfile(address)):
        address = _address_in(address)
    with _dask_silenced():
        try:
            client = distributed.Client(
                address, timeout=timeout, set_as_default=False, direct_to_workers=False
            )
        except Exception as error:  # Dask has no one class for a bad address, a refusal and a timeout
            raise RegselError(
                f"No Dask scheduler answers at {address}.",
                "Check the address (as in tcp://node17:8786), that it is running, and that this machine "
                "can reach it.",
            ) from error
        try:
            _require_workers(client, address, timeout)
            yield Cluster(client)
        finally:
            with contextlib.suppress(OSError):
                client.close(timeout=_STOP_SECONDS)


def _address_in(scheduler_file: str) -> str:
    try:
        address = json.loads(Path(scheduler_file).read_bytes())["address"]
    except (OSError, ValueError, LookupError, TypeError):
        address = None
    if not address or not isinstance(address, str):
        raise RegselError(
            f"The scheduler file {scheduler_file} cannot be read.",
            "Name the file that `dask scheduler --scheduler-file` writes, once it has started.",
        )
    return address


@contextlib.contextmanager
def _dask_silenced() -> Iterator[None]:
    """Its log would write across the screen; what matters of it becomes a `RegselError`."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client")]
    levels = [logger.level for logger in loggers]
    warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _require_workers(client: Any, address: str, timeout: float) -> None:
    try:
        client.wait_for_workers(1, timeout=timeout)
    except TimeoutError as error:
        raise RegselError(
            f"The scheduler at {address} has no workers.", "Start some, or wait until their job runs."
        ) from error
    own = version("regsel")
    for found in client.run(version, "regsel", on_error="return").values():
        if found != own:
            has = f"has regsel {found}" if isinstance(found, str) else "does not have regsel"
            raise RegselError(f"A worker {has}, and this is {own}.", "Start them from the same environment.")


class Cluster:
    """Runs tasks through a `distributed.Client`."""

    shares_memory = False

    def __init__(self, client: Any) -> None:
        self.client = client
        self._counted = -float("inf"), 0

    @property
    def workers(self) -> int:
        """The threads of all workers, which come and go."""
        return max(self.threads(), 1)

    def threads(self) -> int:
        if time.monotonic() > self._counted[0] + 1:
            with self.failures_explained():
                self._counted = time.monotonic(), sum(self.client.nthreads().values())
        return self._counted[1]

    def map(self, task: Callable[[S, T, Job], R], shared: S, items: Iterable[T], job: Job) -> Iterator[R]:
        """Rows stay behind unless a task asks for them. Rows that cannot travel are worked on here."""
        from regsel.analysis.remote.packing import CannotTravel, RowsNeeded

        waiting = iter(items)
        for with_rows in (False, True):
            attempt = _Attempt(self, task, shared, waiting, job, with_rows)
            try:
                yield from attempt.results()
                return
            except (RowsNeeded, CannotTravel):
                waiting = chain(attempt.unfinished(), waiting)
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
    future: Any = None


class _Attempt(Generic[S, T, R]):
    """One `map`, with or without rows. The scheduler keeps every input, so a lost task is redone."""

    def __init__(
        self, cluster: Cluster, task: Callable[[S, T, Job], R], shared: S, items: Iterator[T], job: Job,
        with_rows: bool,
    ) -> None:  # fmt: skip
        from regsel.analysis.remote.packing import Packer

        self.cluster, self.items, self.job = cluster, items, job
        self.common = task, shared
        self.packer = Packer(with_rows)
        self.key = f"regsel-{uuid.uuid4().hex}"
        self.context: Any = None
        self.pending: deque[_Bundle[T]] = deque()
        self.bundle_size = 1
        self.woken = threading.Event()
        self.stopped_at: float | None = None

    def results(self) -> Iterator[R]:
        while self._submit_more():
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
            self.bundle_size = max(min(fitting, 2 * self.bundle_size, _LARGEST_BUNDLE), 1)

    def unfinished(self) -> list[T]:
        return [item for bundle in self.pending for item in bundle.items]

    def close(self) -> None:
        futures = [bundle.future for bundle in self.pending if bundle.future is not None]
        if futures and self.cluster.client.status == "running":
            with contextlib.suppress(RegselError):
                self._send_stop()
        for future in (*futures, self.context):
            if future is not None:
                future.release()

    def _submit_more(self) -> bool:
        """Keep a task running and one queued for each thread. Returns whether any are pending."""
        from regsel.analysis.remote.worker import Context, run_bundle

        if self.job.cancelled:
            self._send_stop()
        self.woken.clear()
        workers, submit = self.cluster.workers, self.cluster.client.submit
        running = sum(not bundle.future.done() for bundle in self.pending)
        for _ in range(min(2 * workers - running, _FINISHED_AHEAD * workers - len(self.pending))):
            if not (items := list(islice(self.items, self.bundle_size))):
                break
            self.pending.append(bundle := _Bundle(items))
            opening = self.packer.pack_context(self.common, items) if self.context is None else None
            packed = self.packer.pack(items)
            with self.cluster.failures_explained():
                self.context = self.context or submit(Context, self.key, opening, key=self.key)
                bundle.future = submit(run_bundle, self.context, packed, self.job.cancelled, pure=False)
            bundle.future.add_done_callback(lambda _: self.woken.set())
        return bool(self.pending)

    def _wait(self) -> None:
        if self.stopped_at is not None and time.monotonic() > self.stopped_at + _STOP_SECONDS:
            raise Stopped
        if not self.woken.wait(_POLL_SECONDS) and not self.cluster.threads():
            self.job.report(Update("Waiting for a worker to join the cluster"))

    def _send_stop(self) -> None:
        from regsel.analysis.remote.worker import stop

        if self.stopped_at is None:
            self.stopped_at = time.monotonic()
            # A worker that hangs must not hold up the stop.
            threading.Thread(target=self._tell_workers, args=(stop,), daemon=True).start()

    def _tell_workers(self, function: Callable[[str], None]) -> None:
        with contextlib.suppress(RegselError), self.cluster.failures_explained():
            self.cluster.client.run(function, self.key, on_error="ignore")
