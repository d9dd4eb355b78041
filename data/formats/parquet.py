"""Parquet files, read a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet

from regsel.data.columns.cells import CellRules, from_arrow
from regsel.data.columns.decide import ROW_NAMES
from regsel.data.errors import RegselError
from regsel.data.formats.frames import rules_from_head
from regsel.data.formats.layout import HEAD_ROWS
from regsel.data.formats.raw import RawBlock, RawTable, Request, unique_names
from regsel.data.formats.store import Store
from regsel.data.limits import require_columns

BLOCK_CELLS = 1 << 20


@contextmanager
def _opened(store: Store) -> Iterator[pyarrow.parquet.ParquetFile]:
    with store.open() as file:
        try:
            # Without a buffer size, Arrow would load each column of a row group whole.
            yield pyarrow.parquet.ParquetFile(store.path or file, buffer_size=1 << 16, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise RegselError(
                f"{store.name} cannot be read as Parquet: {str(error).strip().rstrip('.')}.",
                "It may be damaged or cut short; copy it again.",
            ) from error


@dataclass(frozen=True)
class RowGroups:
    store: Store
    groups: tuple[int, ...]
    fields: dict[str, str]  # the file's own name for each column
    rules: dict[str, CellRules]

    def blocks(self, names: Sequence[str]) -> Iterator[RawBlock]:
        with _opened(self.store) as file:
            rows = max(256, BLOCK_CELLS // len(self.fields))
            for batch in file.iter_batches(rows, self.groups, [self.fields[name] for name in names]):
                cells = {
                    name: from_arrow(batch.column(self.fields[name]), self.rules[name]) for name in names
                }
                yield RawBlock(cells, batch.num_rows)


def open_parquet(store: Store, request: Request) -> RawTable:
    with _opened(store) as file:
        labels, metadata = file.schema_arrow.names, file.metadata
        require_columns(len(labels), request.name)
        if len(set(labels)) < len(labels):
            raise RegselError(f"{store.name} has two columns of one name.", "Save it with distinct names.")
        names, notes = unique_names(ROW_NAMES if label == "__index_level_0__" else label for label in labels)
        head = next(file.iter_batches(HEAD_ROWS), None)
        arrays = head.columns if head else [pa.nulls(0)] * len(names)
        rules = rules_from_head(dict(zip(names, arrays, strict=True)), request.options)
    # Each piece reads the file's footer, so small row groups go together.
    runs: list[list[int]] = [[]]
    cells = 0
    for group in range(metadata.num_row_groups):
        if cells >= 16 * BLOCK_CELLS:
            runs.append([])
            cells = 0
        runs[-1].append(group)
        cells += metadata.row_group(group).num_rows * len(names)
    fields = dict(zip(names, labels, strict=True))
    pieces = [RowGroups(store, tuple(run), fields, rules) for run in runs if run]
    return RawTable(
        names, lambda: pieces, metadata.num_rows, "Parquet", notes, portable=store.path is not None
    )
