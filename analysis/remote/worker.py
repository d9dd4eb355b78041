"""What runs on a worker of a cluster."""

import time
from collections import deque
from functools import cached_property
from typing import Any

from regsel.analysis.job import SERIAL, Job
from regsel.analysis.remote.packing import Packer, RowsNeeded
from regsel.data.errors import RegselError, Stopped

_running: dict[Job, str] = {}
_stopped: deque[str] = deque(maxlen=1024)  # for a task that starts just after its stop


class Context:
    """What the tasks of one `map` share. Each worker unpacks it once."""

    def __init__(self, key: str, packed: bytes) -> None:
        self.key, self.packed = key, packed

    def __reduce__(self) -> tuple[type["Context"], tuple[str, bytes]]:
        return Context, (self.key, self.packed)

    @cached_property
    def opened(self) -> tuple[Any, Any, Packer]:
        (task, shared), common = Packer(True).unpack(self.packed)
        return task, shared, Packer(True, common)


def run_bundle(context: Context, packed: bytes, stopped: bool) -> tuple[bytes, float]:
    """The packed results, up to any error that the caller handles, and the seconds that they took."""
    task, shared, packer = context.opened
    job = Job(executor=SERIAL)
    results: list[object] = []
    error: Exception | None = None
    _running[job] = context.key
    start = time.perf_counter()
    try:
        if stopped or context.key in _stopped:
            job.cancel()
        for item in packer.unpack(packed):
            results.append(task(shared, item, job))
    except (RowsNeeded, RegselError, Stopped) as raised:
        error = raised
    finally:
        del _running[job]
    return packer.pack((results, error)), time.perf_counter() - start


def stop(key: str) -> None:
    _stopped.append(key)
    for job, owner in _running.copy().items():
        if owner == key:
            job.cancel()
