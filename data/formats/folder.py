"""A folder of parts as one table."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from regsel.data.columns.cells import CellRules, from_arrow, rules_for
from regsel.data.errors import RegselError
from regsel.data.formats.raw import BadRow, Piece, RawBlock, RawTable, Request

_PART = re.compile(r"\.(parquet|pq|csv|tsv)(\.(gz|bz2|xz|zst))?$", re.I)


@dataclass(frozen=True)
class FolderPiece:
    """A piece of one file, with the columns that the names of its folders give, as in year=2024/."""

    piece: Piece
    file: str
    first_column: str
    keys: dict[str, tuple[str, CellRules]]

    def blocks(self, names: Sequence[str]) -> Iterator[RawBlock]:
        try:
            for block in self.piece.blocks(
                [name for name in names if name not in self.keys] or [self.first_column]
            ):
                keys = {
                    k: from_arrow(pa.repeat(text, block.length), rules)
                    for k, (text, rules) in self.keys.items()
                }
                yield replace(block, cells=block.cells | keys)
        except BadRow as fault:
            raise RegselError(
                f"A row of {self.file} {fault.cause}", "Open that file alone to find it."
            ) from fault


def open_folder(folder: Path, request: Request, open_file: Callable[[Path, Request], RawTable]) -> RawTable:
    files = _parts(folder)
    tables = [open_file(folder / file, replace(request, name=str(file))) for file in files]
    keys = [_keys(file, table.names, request) for file, table in zip(files, tables, strict=True)]
    names = (*tables[0].names, *keys[0])
    for file, table, own_keys in zip(files, tables, keys, strict=True):
        if odd := set(names).symmetric_difference([*table.names, *own_keys]):
            raise RegselError(
                f"{files[0]} and {file} in {request.name} have different columns, such as {min(odd)}.",
                "Open one file, or a folder that holds only the parts of one table.",
            )

    def pieces() -> Iterator[Piece]:
        for file, table, own_keys in zip(files, tables, keys, strict=True):
            yield from (FolderPiece(piece, str(file), names[0], own_keys) for piece in table.pieces())

    return replace(
        tables[0],
        names=names,
        pieces=pieces,
        rows_estimate=sum(table.rows_estimate for table in tables),
        how_read=f"folder of {len(files):,} file{'s' * (len(files) > 1)} with rows numbered throughout, "
        f"{tables[0].how_read}",
        notes=tuple(dict.fromkeys(note for table in tables for note in table.notes)),
        first_line=1,
        small_pieces=all(table.small_pieces for table in tables),
        portable=all(table.portable for table in tables),
    )


def _parts(folder: Path) -> list[Path]:
    """The files in the folder and its key=value subfolders, with part-2 before part-10."""

    def walk(place: Path) -> Iterator[Path]:
        for path in place.iterdir():
            if path.is_dir() and "=" in path.name:
                yield from walk(path)
            elif path.is_file() and _PART.search(path.name) and not path.name.startswith(("_", ".")):
                yield path.relative_to(folder)

    files = sorted(
        walk(folder), key=lambda file: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), str(file))
    )
    if not files:
        raise RegselError(
            f"{folder} is a folder without CSV or Parquet files.",
            "Open a file, or a folder of a table's parts.",
        )
    return files


def _keys(file: Path, columns: Sequence[str], request: Request) -> dict[str, tuple[str, CellRules]]:
    pairs = (map(unquote, folder.split("=", 1)) for folder in file.parts[:-1])
    return {
        key: (text.replace("__HIVE_DEFAULT_PARTITION__", ""), rules_for(key, request.options))
        for key, text in pairs
        if key not in columns
    }
