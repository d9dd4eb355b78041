"""The rows that the first pass keeps: all of them, or a sample."""

from collections.abc import Sequence

import numpy as np

from regsel.data.arrays import Floats, Ints
from regsel.data.columns.cells import Cells, take

SAMPLE_ROWS = 50_000
SAMPLE_CELLS = 2_500_000


class AllRows:
    """Numbers go straight to their final place while the estimate holds, so each block can be freed."""

    def __init__(self, names: Sequence[str], rows_estimate: float) -> None:
        self.lines: list[Ints] = []
        self._count = 0
        # Pages that are never written take no memory.
        self._room = dict(zip(names, np.empty((len(names), int(1.25 * rows_estimate) + 1)), strict=True))
        self._placed = dict.fromkeys(names, 0)
        self._rest: dict[str, list[Cells]] = {name: [] for name in names}

    def add(self, block: dict[str, Cells], lines: Ints) -> None:
        end = self._count + len(lines)
        for name, room in self._room.items():
            cells = block[name]
            fits = end <= len(room) and not self._rest[name]
            if fits and isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
                room[self._count : end] = cells
                self._placed[name] = end
            else:
                self._rest[name].append(cells)
        self._count = end
        self.lines.append(lines)

    def finish(self) -> dict[str, list[Cells]]:
        for name, count in self._placed.items():
            if count:
                self._rest[name].insert(0, self._room[name][:count])
        self._placed = {}
        return self._rest


class Sample:
    """The rows with the smallest random keys: a sample that the size of the blocks does not change."""

    def __init__(self, names: Sequence[str]) -> None:
        self.lines: list[Ints] = []
        self._size = max(100, min(SAMPLE_ROWS, SAMPLE_CELLS // len(names)))
        self._columns: dict[str, list[Cells]] = {name: [] for name in names}
        self._keys: list[Floats] = []
        self._threshold = 1.0
        self._random = np.random.default_rng(0)

    def add(self, block: dict[str, Cells], lines: Ints) -> None:
        for name, pieces in self._columns.items():
            pieces.append(block[name])
        self.lines.append(lines)
        self._keys.append(self._random.random(len(lines)))
        self._thin(-1)
        if sum(map(len, self._keys)) > 3 * self._size:
            self._trim()

    def finish(self) -> dict[str, list[Cells]]:
        self._trim()
        return self._columns

    def _trim(self) -> None:
        keys = np.concatenate(self._keys)
        if len(keys) > self._size:
            self._threshold = float(np.partition(keys, self._size)[self._size])
            for position in range(len(self._keys)):
                self._thin(position)

    def _thin(self, position: int) -> None:
        rows = np.flatnonzero(self._keys[position] < self._threshold)
        for pieces in self._columns.values():
            pieces[position] = take(pieces[position], rows)
        self.lines[position] = self.lines[position][rows]
        self._keys[position] = self._keys[position][rows]
