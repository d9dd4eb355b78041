"""The stated limits on a table and its design. Imports nothing heavy."""

import os
from pathlib import Path

from regsel.data.errors import RegselError

MAX_COLUMNS = 50_000
MAX_LEVELS = 5_000  # of one factor that enters a model
MAX_DESIGN_COLUMNS = 50_000  # after factors, products and powers are expanded
STREAM_ABOVE_CELLS = 32_000_000  # a larger table is read block by block for each pass

# Asking the system costs more than a small search does.
_ALWAYS_AVAILABLE = 64 << 20
_CONTROL_GROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """The bytes that this process can still take, within the limit of its container."""
    import psutil

    room = int(psutil.virtual_memory().available)
    for file in _CONTROL_GROUP_LIMITS:
        if os.access(file, os.R_OK) and (limit := Path(file).read_text().strip()).isdigit():
            room = min(room, int(limit) - psutil.Process().memory_info().rss)
    return max(room, 0)


def require_memory(
    size: float, what: str, remedy: str = "Use fewer rows or terms, or a machine with more memory."
) -> None:
    """Refuse work of `size` bytes before it takes them. `what` starts the sentence."""
    if size > _ALWAYS_AVAILABLE and size > (room := available_memory()):
        raise RegselError(
            f"{what[:1].upper()}{what[1:]} would take {_amount(size)} of memory, "
            f"and {_amount(room)} is free.",
            remedy,
        )


def require_columns(count: int, table: str) -> None:
    if count > MAX_COLUMNS:
        raise RegselError(
            f"{table} has {count:,} columns, and the limit is {MAX_COLUMNS:,}.",
            "Keep only the columns you need, with one row for each observation.",
        )


def _amount(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
