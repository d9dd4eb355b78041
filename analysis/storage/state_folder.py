"""The user's state folder: one private folder for each time that a table is opened.

A folder is locked for as long as its app lives. The system drops the lock however the app ends, so a folder
that can be locked is one that nobody writes to.
"""

import contextlib
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import platformdirs

INDEX = "work"
KEPT_FOLDERS = 100
KEPT_DAYS = 90
_YOUNG = 600  # seconds within which a new folder may not have its lock or its index yet


def state_root() -> Path:
    return platformdirs.user_state_path("regsel") / "work"


def folders() -> list[Path]:
    """The most recently written first."""
    found = {}
    with contextlib.suppress(OSError):
        for folder in state_root().iterdir():
            with contextlib.suppress(OSError):  # another copy of the app may be removing it
                found[folder] = folder.stat().st_mtime
    return sorted(found, key=found.__getitem__, reverse=True)


def claim_folder() -> tuple[Path, int]:
    """A new folder, and the descriptor that holds its lock."""
    root = state_root()
    for folder in (root.parent, root):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=root))
    return folder, _lock(folder, fcntl.LOCK_EX)


def _lock(folder: Path, how: int) -> int:
    descriptor = os.open(folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, how)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


@contextlib.contextmanager
def _if_unused(folder: Path) -> Iterator[None]:
    descriptor = _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        yield
    finally:
        os.close(descriptor)


def in_use(folder: Path) -> bool:
    with contextlib.suppress(OSError), _if_unused(folder):
        return False
    return folder.exists()


def remove_unless_in_use(folder: Path) -> None:
    with contextlib.suppress(OSError), _if_unused(folder):
        (folder / INDEX).unlink(missing_ok=True)  # first, so that half a folder is never offered
        shutil.rmtree(folder)


def prune() -> None:
    """Remove old work, and what is left of saves that never finished."""
    for rank, folder in enumerate(folders()):
        with contextlib.suppress(OSError):
            age = time.time() - folder.stat().st_mtime
            unwanted = rank >= KEPT_FOLDERS or age > KEPT_DAYS * 86_400 or not (folder / INDEX).exists()
            if unwanted and age > _YOUNG:
                remove_unless_in_use(folder)


def sync(folder: Path) -> None:
    """Put the folder's new names on the disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
