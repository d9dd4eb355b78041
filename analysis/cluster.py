"""Connect to a Dask cluster. Nothing here starts a cluster or listens on a port."""

import contextlib
import json
import logging
import os
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from regsel.analysis.job import Executor
from regsel.data.errors import RegselError

CONNECT_SECONDS = 5.0
_CLOSE_SECONDS = 2.0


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
            "A cluster needs Dask, which is not installed.", "In regsel's folder, run: pip install '.[dask]'"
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
            from regsel.analysis.remote.executor import Cluster

            yield Cluster(client)
        finally:
            with contextlib.suppress(OSError):
                client.close(timeout=_CLOSE_SECONDS)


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
