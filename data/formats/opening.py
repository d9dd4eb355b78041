"""Choosing the reader for a file. Each is imported only when its format turns up."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from regsel.data.errors import RegselError
from regsel.data.formats.raw import RawTable, Request
from regsel.data.formats.store import Spool, Store, open_store, standard_input, unpack
from regsel.data.progress import Progress, Update

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LABELLED = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt")
_LABELLED_SIGNATURES = {b"<stata_dta>": ".dta", b"$FL2": ".sav", b"$FL3": ".zsav"}
_OTHER_FORMATS = (
    ".json",
    ".jsonl",
    ".html",
    ".xml",
    ".pdf",
    ".rds",
    ".rda",
    ".rdata",
    ".pkl",
    ".toml",
    ".tar",
)
_OTHER_SIGNATURES = (b"%PDF", b"<?xml", b"<!doctype", b"<html", b'{"', b"[{", b"[\n", b"{\n")


def open_table(file: str, request: Request, progress: Progress) -> RawTable:
    spool = Spool()
    progress.report(Update(f"Opening {request.name}"))

    def open_file(path: Path, request: Request) -> RawTable:
        progress.check()
        return _open_store(open_store(path, progress), request, spool, progress)

    if file == "-":
        return _open_store(standard_input(progress), request, spool, progress)
    path = Path(os.path.expanduser(file))
    with _file_errors(file, path):
        if path.is_dir():
            from regsel.data.formats.folder import open_folder

            return open_folder(path, request, open_file)
        return open_file(path, request)


def sheet_names(file: str) -> tuple[str, ...]:
    """The sheets of a workbook, without reading them; none for any other file."""
    path = Path(os.path.expanduser(file))
    with _file_errors(file, path):
        if not path.is_file() or path.suffix.lower() == ".zip" or Store.of(path).read(0, 4) not in _WORKBOOKS:
            return ()
        from regsel.data.formats.workbook import list_sheets

        return list_sheets(Store.of(path))


def _open_store(store: Store, request: Request, spool: Spool, progress: Progress) -> RawTable:
    store, compression = unpack(store, spool, progress)
    table = _open_unpacked(store, request, spool, progress)
    return replace(table, how_read=f"{compression}, {table.how_read}") if compression else table


def _open_unpacked(store: Store, request: Request, spool: Spool, progress: Progress) -> RawTable:
    start, suffix = store.read(0, 16), Path(store.name).suffix.lower()
    suffix = next((known for mark, known in _LABELLED_SIGNATURES.items() if start.startswith(mark)), suffix)
    if not start:
        raise RegselError(f"{request.name} is empty.", "Open a file with a header and rows of data.")
    if start.startswith(b"PAR1\x15") or suffix in (".parquet", ".pq"):
        from regsel.data.formats.parquet import open_parquet

        return open_parquet(store, request)
    if start.startswith(_WORKBOOKS):
        from regsel.data.formats.workbook import open_workbook

        return open_workbook(store, request)
    if suffix in _LABELLED:
        from regsel.data.formats.labelled import open_labelled

        return open_labelled(store, suffix, request)
    if suffix in _OTHER_FORMATS or start.lower().startswith(_OTHER_SIGNATURES):
        raise RegselError(
            f"{request.name} is not in a format that regsel reads.",
            "Save the table as CSV, Excel, Parquet, Stata, SPSS or SAS.",
        )
    from regsel.data.formats.delimited import open_delimited

    return open_delimited(store, request, spool, progress)


@contextmanager
def _file_errors(file: str, path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        import difflib

        remedy = "Give the path of a file on this machine."
        with suppress(OSError):
            if close := difflib.get_close_matches(path.name, os.listdir(path.parent), 1, 0.75):
                remedy = f"Did you mean {path.with_name(close[0])}?"
        raise RegselError(f"There is no file named {file}.", remedy) from None
    except OSError as error:
        raise RegselError(
            f"{file} cannot be read: {error.strerror}.", "Check its path and permissions."
        ) from error
