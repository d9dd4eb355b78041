"""Passes over the pieces of a table, reading ahead on other threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import pandas as pd

from regsel.data.arrays import Ints
from regsel.data.columns.cells import Cells, take
from regsel.data.columns.convert import to_frame
from regsel.data.columns.decide import Typing
from regsel.data.formats.raw import Piece, RawBlock
from regsel.data.progress import Progress

Item = TypeVar("Item")
Block = TypeVar("Block")

_READERS = min(os.cpu_count() or 1, 6)


def read_ahead(
    items: Iterable[Item], read: Callable[[Item], Iterator[Block]], small: bool, progress: Progress
) -> Iterator[tuple[Item, Block]]:
    """Each item's blocks, in order. Only `small` items can be held whole, and so be read side by side."""
    items = iter(items)
    first = list(islice(items, 2))
    if not small or len(first) < 2:
        yield from ((item, block) for item in chain(first, items) for block in read(item))
        return
    pool = ThreadPoolExecutor(_READERS, "regsel-read")
    waiting: deque[Future[list[tuple[Item, Block]]]] = deque()

    def oldest() -> list[tuple[Item, Block]]:
        while not wait([waiting[0]], timeout=0.02).done:
            progress.check()
        return waiting.popleft().result()

    try:
        for item in chain(first, items):
            waiting.append(pool.submit(lambda item: [(item, block) for block in read(item)], item))
            if len(waiting) > _READERS + 1:
                yield from oldest()
        while waiting:
            yield from oldest()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def without(block: RawBlock, first_line: int, skipped: Sequence[int]) -> tuple[dict[str, Cells], Ints]:
    """The cells and lines of a block, less the lines that hold no row."""
    lines = np.arange(first_line, first_line + block.length)
    if not skipped:
        return block.cells, lines
    rows = np.flatnonzero(~np.isin(lines, skipped))
    return {name: take(cells, rows) for name, cells in block.cells.items()}, lines[rows]


@dataclass(frozen=True)
class TypedPiece:
    """A piece with all that the first pass learnt about reading it."""

    piece: Piece
    first_line: int
    skipped: tuple[int, ...]
    typings: dict[str, Typing]

    def blocks(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        typings = {name: self.typings[name] for name in names or islice(self.typings, 1)}
        line = self.first_line
        for block in self.piece.blocks(list(typings)):
            cells, lines = without(block, line, self.skipped)
            line += block.length
            if len(lines):
                yield to_frame({name: [cells[name]] for name in typings}, typings, lines, Progress())


@dataclass(frozen=True)
class Stream:
    pieces: tuple[TypedPiece, ...]
    small_pieces: bool

    def __call__(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        blocks = read_ahead(self.pieces, lambda piece: piece.blocks(names), self.small_pieces, Progress())
        return (frame for _, frame in blocks)
