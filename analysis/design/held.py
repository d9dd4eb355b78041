"""Passes over a file that does not fit in memory: fewer of them, and with progress.

Reading one column of a text file costs most of a whole pass. So the few narrow columns that organise the rows
(factors, weights, groups) are gathered by the first pass that wants any of them, and then stay in memory.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from regsel.data.dataset import Column, Dataset
from regsel.data.progress import Progress, Update

_HELD_BYTES = 160_000_000

Stream = Callable[[Sequence[str]], Iterator[pd.DataFrame]]


@dataclass(eq=False)
class _Holding:
    stream: Stream
    names: list[str]
    blocks: list[pd.DataFrame] | None = None

    def __reduce__(self) -> tuple[type["_Holding"], tuple[Stream, list[str]]]:
        return _Holding, (self.stream, self.names)  # another process reads the file itself

    def __call__(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        if self.blocks is None:
            return self._gathering(names)
        return iter(self.blocks) if set(names) <= set(self.names) else self.stream(names)

    def _gathering(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        blocks = []
        for frame in self.stream(list(dict.fromkeys([*names, *self.names]))):
            blocks.append(frame[self.names].copy())  # a view would keep the whole block alive
            yield frame
        self.blocks = blocks


def holding(dataset: Dataset, names: Iterable[str | None]) -> Dataset:
    """The same table, keeping as many of these columns as fit, the narrowest first."""
    if dataset.stream is None:
        return dataset
    columns = [dataset.columns[name] for name in dict.fromkeys(names) if name in dataset.columns]
    room, held = _HELD_BYTES // dataset.row_count, []
    for column in sorted(columns, key=_cell_bytes):
        room -= _cell_bytes(column)
        if room >= 0 and column.kind != "text":
            held.append(column.name)
    return replace(dataset, stream=_Holding(dataset.stream, held)) if held else dataset


def _cell_bytes(column: Column) -> int:
    return {"factor": 1 + (len(column.levels) > 126), "text": 64}.get(column.kind, 8)


def watched(dataset: Dataset, progress: Progress | None, doing: str) -> Dataset:
    """The same table, whose passes report to `progress` and heed its stop."""
    if dataset.stream is None or progress is None:
        return dataset

    def stream(names: Sequence[str]) -> Iterator[pd.DataFrame]:
        done, total = 0, dataset.row_count
        for frame in dataset.blocks(names):
            progress.check()
            progress.report(Update(f"{doing}: {done:,} of {total:,} rows", done / total))
            done += len(frame)
            yield frame

    return replace(dataset, stream=stream)
