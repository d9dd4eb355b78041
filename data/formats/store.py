"""The bytes of a file, readable at any offset, also when they are piped or compressed."""

import bz2
import gzip
import lzma
import mmap
import os
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa

from regsel.data.errors import RegselError
from regsel.data.progress import Progress, Update

CHUNK = 1 << 20
_DECOMPRESSORS: dict[tuple[bytes, ...], tuple[str, Callable[[IO[bytes]], Any]]] = {
    (b"\x1f\x8b",): ("gzip", gzip.open),
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): ("bzip2", bz2.open),
    (b"\xfd7zXZ",): ("xz", lzma.open),
    (b"\x28\xb5\x2f\xfd",): ("zstd", lambda file: pa.CompressedInputStream(file, "zstd")),
}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


class Spool:
    """A temporary file without a name, so that nothing is left behind even after a kill."""

    @cached_property
    def file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def add(self, name: str, chunks: Iterable[bytes], progress: Progress) -> "Store":
        start = self.file.tell()
        for chunk in chunks:
            progress.check()
            try:
                self.file.write(chunk)
                self.file.flush()
            except OSError as error:
                raise RegselError(
                    f"There is no room for a working copy of {name}: {error.strerror}.",
                    "Set TMPDIR to a folder with more space, or give a plain UTF-8 or Parquet file.",
                ) from error
            progress.report(Update(f"Unpacking {name}: {(self.file.tell() - start) / 1e6:,.0f} MB"))
        return Store(name, self.file.tell() - start, spool=self, start=start)


@dataclass(frozen=True)
class Store:
    """A file on disk, or a stretch of a spool."""

    name: str
    size: int
    path: str | None = None
    modified: int = 0
    spool: Spool | None = None
    start: int = 0

    @classmethod
    def of(cls, path: Path) -> "Store":
        status = path.stat()
        return cls(path.name, status.st_size, str(path.absolute()), status.st_mtime_ns)

    def read(self, offset: int, length: int) -> bytes:
        length = max(0, min(length, self.size - offset))
        if self.spool is not None:
            return os.pread(self.spool.file.fileno(), length, self.start + offset)
        with self.open() as file:
            return os.pread(file.fileno(), length, offset)

    def chunks(self) -> Iterator[bytes]:
        return (self.read(offset, CHUNK) for offset in range(0, self.size, CHUNK))

    def open(self) -> IO[bytes]:
        if self.spool is not None:
            whole = mmap.mmap(self.spool.file.fileno(), 0, access=mmap.ACCESS_READ)
            return cast(IO[bytes], pa.BufferReader(memoryview(whole)[self.start : self.start + self.size]))
        assert self.path is not None
        try:
            unchanged = Store.of(Path(self.path)) == self
        except OSError:
            unchanged = False
        if not unchanged:
            raise RegselError(f"{self.name} has changed or gone since it was opened.", "Open it again.")
        return open(self.path, "rb")


def standard_input(progress: Progress) -> Store:
    if sys.stdin is None or (sys.stdin not in _PIPED and sys.stdin.isatty()):
        raise RegselError("Nothing is piped to standard input.", "Pipe a table in, or name a file.")
    # A pipe can be read only once, and the user may change how to read it.
    if sys.stdin not in _PIPED:
        _PIPED[sys.stdin] = Spool().add("standard input", _chunks(sys.stdin.buffer), progress)
    return _PIPED[sys.stdin]


_PIPED: dict[object, Store] = {}


def open_store(path: Path, progress: Progress) -> Store:
    if path.is_file():
        return Store.of(path)
    if path not in _PIPED:
        with path.open("rb") as pipe:
            _PIPED[path] = Spool().add(path.name, _chunks(pipe), progress)
    return _PIPED[path]


def unpack(store: Store, spool: Spool, progress: Progress) -> tuple[Store, str]:
    """The content of a compressed file and the name of its compression, or else the file itself."""
    start = store.read(0, 8)
    try:
        for signatures, (method, decompressor) in _DECOMPRESSORS.items():
            if start.startswith(signatures):
                with store.open() as file, decompressor(file) as content:
                    name = Path(store.name).stem if "." in Path(store.name).stem else store.name
                    return spool.add(name, _chunks(content), progress), method
        if start.startswith(b"PK\x03\x04"):
            with store.open() as file, zipfile.ZipFile(file) as archive:
                if _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
                    member = _only_member(archive, store.name)
                    with archive.open(member) as content:
                        return spool.add(Path(member).name, _chunks(content), progress), "zip"
    except PermissionError:
        raise
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise RegselError(
            f"{store.name} cannot be unpacked: {error}.", "It may be damaged or cut short; copy it again."
        ) from error
    return store, ""


def _only_member(archive: zipfile.ZipFile, name: str) -> str:
    members = [m for m in archive.namelist() if not m.endswith("/") and not Path(m).name.startswith(".")]
    if len(members) != 1:
        raise RegselError(
            f"{name} holds {len(members)} files.", "Unpack it, and open the one with the table."
        )
    return members[0]


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK), b"")
