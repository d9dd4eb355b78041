"""Writing a file whole or not at all."""

import contextlib
import errno
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from regsel.data.errors import RegselError

FilePath = str | os.PathLike[str]

_REMEDIES = {
    errno.ENOSPC: "Free some space, or choose another disk.",
    errno.EDQUOT: "Free some space, or choose another disk.",
    errno.ENOENT: "Make its folder first, or choose another.",
    errno.EISDIR: "Add a file name.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}


class FileExists(RegselError):
    """Writing would replace a file, and the user has not said that it may."""

    def __init__(self, path: FilePath) -> None:
        super().__init__(f"{path} exists already.", "Choose another name, or replace it with --overwrite.")


def write_file(path: FilePath, text: str, overwrite: bool = False) -> Path:
    """Write UTF-8 text, and return the file's absolute path."""
    with writing(path, overwrite) as file:
        file.write(text.encode(errors="backslashreplace"))
    return absolute(path)


def absolute(path: FilePath) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def require_writable(path: FilePath, overwrite: bool = False) -> None:
    """Fail now, rather than after long work, where `write_file` would."""
    with _explained(path):
        target, _ = _target(path, overwrite)
        if not target.exists():
            os.stat(target.parent)
            if not os.access(target.parent, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def require_no_input(path: FilePath, inputs: Iterable[str | None]) -> None:
    """No result replaces a file that it came from, whatever the user has allowed."""
    for name in filter(None, inputs):
        with contextlib.suppress(OSError, ValueError):
            if absolute(path).is_file() and absolute(path).samefile(absolute(name)):
                raise RegselError(f"{path} is an input of this work.", "Write the result to another file.")


@contextlib.contextmanager
def writing(path: FilePath, overwrite: bool = False, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is complete and on the disk."""
    with _explained(path):
        target, old = _target(path, overwrite)
        if old is not None and not stat.S_ISREG(old.st_mode):  # a pipe or a device cannot be replaced
            with open(absolute(path), "wb") as file:
                yield file
            return
        draft = target.with_name(f".regsel-{secrets.token_hex(6)}.part")
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if old is not None:
                    os.chmod(draft, stat.S_IMODE(old.st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            _target(path, overwrite)  # one may have appeared during a long write
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def _target(path: FilePath, overwrite: bool) -> tuple[Path, os.stat_result | None]:
    """The file behind any link, and its status if it exists."""
    name = os.fspath(path)
    if not name.strip() or "\0" in name:
        raise RegselError("That is no file name.", "Give one such as report.md.")
    if name.endswith(os.sep) or absolute(path).is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    old = absolute(path).stat() if absolute(path).exists() else None
    if old is not None and stat.S_ISREG(old.st_mode):
        if not overwrite:
            raise FileExists(path)
        if not os.access(absolute(path), os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
    return Path(os.path.realpath(absolute(path))), old


@contextlib.contextmanager
def _explained(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: FilePath, error: OSError) -> RegselError:
    remedy = _REMEDIES.get(error.errno or 0, "Choose a place that you may write to.")
    return RegselError(f"Cannot write {path}: {(error.strerror or str(error)).lower()}.", remedy)
