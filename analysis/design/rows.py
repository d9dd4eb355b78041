"""The rows in use, as a re-readable stream of blocks of working columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from regsel.analysis.design.encoding import encode, level_codes, numbers
from regsel.analysis.design.terms import INTERCEPT, Candidates
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.dataset import Dataset, Part
from regsel.data.errors import RegselError

_BLOCK_CELLS = 4_000_000
_KEPT_CELLS = 40_000_000  # up to this size the encoded rows stay in memory
_LARGEST_VALUE = 1e150  # its square still adds up


class RowBlock(NamedTuple):
    lines: Ints  # in the file
    matrix: Floats  # [1, working columns, response - shift]
    weights: Floats | None

    def take(self, index: Ints | Mask | slice) -> "RowBlock":
        weights = None if self.weights is None else self.weights[index]
        if isinstance(index, slice):
            return RowBlock(self.lines[index], self.matrix[index], weights)
        index = np.flatnonzero(index) if index.dtype == np.bool_ else index
        return RowBlock(self.lines[index], self.matrix.T.take(index, axis=1).T, weights)

    @property
    def weighted(self) -> Floats:
        return self.matrix if self.weights is None else self.matrix * np.sqrt(self.weights)[:, None]


@dataclass(frozen=True, eq=False)
class RowSource:
    """The rows of a data set that `used` marks, encoded for the candidates."""

    dataset: Dataset
    used: Mask
    candidates: Candidates
    weights: str | None = None

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.used))

    def frames(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        start = 0
        for frame in self.dataset.blocks(names):
            used = self.used[start : start + len(frame)]
            start += len(frame)
            yield frame if used.all() else frame[list(names)][used]

    @cached_property
    def whole(self) -> RowBlock | None:
        """All rows in one block, where they are few enough to keep."""
        if not self.dataset.in_memory or self.count * (len(self.candidates.columns) + 2) > _KEPT_CELLS:
            return None
        return self.encoded(next(self.frames(self.names)))

    def levels_in(self, frame: pd.DataFrame) -> Ints:
        return np.array([level_codes(variable, frame) for variable in self.candidates.factors])

    @cached_property
    def whole_levels(self) -> Ints:
        """The level codes of a table in memory."""
        return self.levels_in(self.dataset.frame)[:, self.used]

    @property
    def names(self) -> list[str]:
        """The data columns that are read."""
        weights = [self.weights] if self.weights else []
        return list(dict.fromkeys([*self.candidates.sources, *self.candidates.response.sources, *weights]))

    def blocks(self) -> Iterator[RowBlock]:
        step = max(_BLOCK_CELLS // (len(self.candidates.columns) + 2), 1)
        if self.whole is not None:
            yield from (self.whole.take(slice(at, at + step)) for at in range(0, self.count, step))
            return
        for frame in self.frames(self.names):
            yield from (self.encoded(frame.iloc[at : at + step]) for at in range(0, len(frame), step))

    def encoded(self, frame: pd.DataFrame) -> RowBlock:
        matrix = encode(self.candidates, frame)
        lines = frame.index.to_numpy(np.int64)
        if len(matrix) and not -_LARGEST_VALUE < matrix.min() <= matrix.max() < _LARGEST_VALUE:
            row, j = np.argwhere(~(np.abs(matrix) < _LARGEST_VALUE))[0]
            names = [INTERCEPT, *(column.name for column in self.candidates.columns)]
            raise RegselError(
                f"{[*names, self.candidates.response.label][j]} is undefined or too large "
                f"on line {lines[row]} of {self.dataset.name}.",
                "Change the term, as in log(x + 1), rescale the column, or mark that value as missing.",
            )
        return RowBlock(lines, matrix, numbers(frame, self.weights) if self.weights else None)


@dataclass(frozen=True, eq=False)
class _Labelled:
    """The rows with (or without) a label. Ten folds of ten million rows would fill memory with indices."""

    rows: "Rows"
    labels: Ints
    label: int
    equal: bool

    def index(self) -> Ints | None:
        return self.rows.take(np.flatnonzero((self.labels == self.label) == self.equal)).index


@dataclass(frozen=True, eq=False)
class Rows:
    """All of a source's rows, or a selection in file order, which repeats rows in a resample."""

    source: RowSource
    selection: Ints | _Labelled | None = None

    @cached_property
    def index(self) -> Ints | None:
        return self.selection.index() if isinstance(self.selection, _Labelled) else self.selection

    def __len__(self) -> int:
        return self.source.count if self.index is None else len(self.index)

    def take(self, index: Ints) -> "Rows":
        """The rows at these sorted places among these rows."""
        return Rows(self.source, index if self.index is None else self.index[index])

    def where(self, labels: Ints, label: int, equal: bool = True) -> "Rows":
        return Rows(self.source, _Labelled(self, labels, label, equal))

    def recoded(self, candidates: Candidates) -> "Rows":
        """The same rows for other terms, which must read no column that has gaps here."""
        return Rows(replace(self.source, candidates=candidates), self.selection)

    def _within(self, start: int, count: int) -> Ints:
        assert self.index is not None
        return self.index[self.index.searchsorted(start) : self.index.searchsorted(start + count)] - start

    def blocks(self) -> Iterator[RowBlock]:
        start = 0
        for block in self.source.blocks():
            yield block if self.index is None else block.take(self._within(start, len(block.lines)))
            start += len(block.lines)

    def frames(self, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        """The rows' data columns, as they were read, block by block."""
        start = 0
        for frame in self.source.frames(names):
            yield frame if self.index is None else frame[list(names)].iloc[self._within(start, len(frame))]
            start += len(frame)

    def parts(self) -> Iterator[tuple[slice, "RowPart"]]:
        """The parts of a large file that hold any of these rows, each with its places among them."""
        source, start, done = self.source, 0, 0
        for part in source.dataset.parts:
            used = source.used[part.first_row : part.first_row + part.row_count]
            count = int(np.count_nonzero(used))
            index = None if self.index is None else self._within(start, count)
            taken = count if index is None else len(index)
            if taken:
                yield slice(done, done + taken), RowPart(part, used, index)
            start, done = start + count, done + taken

    def level_blocks(self) -> Iterator[Ints]:
        """The rows' levels, block by block, as (factors, rows). There must be a factor."""
        source = self.source
        if source.dataset.in_memory:
            return iter([source.whole_levels if self.index is None else source.whole_levels[:, self.index]])
        names = dict.fromkeys(variable.sources[0] for variable in source.candidates.factors)
        return map(source.levels_in, self.frames(list(names)))

    def frame(self, names: Sequence[str]) -> pd.DataFrame:
        names = list(dict.fromkeys(names))
        frames = [frame[names] for frame in self.frames(names)]
        return frames[0] if len(frames) == 1 else pd.concat(frames)

    def gathered(self) -> RowBlock:
        """All these rows in one block. Use `sample` first where they may not fit in memory."""
        if self.source.whole is not None:
            return self.source.whole if self.index is None else self.source.whole.take(self.index)
        lines, matrices, weights = zip(*self.blocks(), strict=True)
        joined = np.concatenate(weights) if self.source.weights else None
        return RowBlock(np.concatenate(lines), np.concatenate(matrices), joined)

    def sample(self, limit: int, seed: int = 0) -> "Rows":
        """These rows or, if they are more than `limit`, a seeded sample in file order."""
        if len(self) <= limit:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), limit, replace=False)))


class RowPart(NamedTuple):
    """Some rows of one part of a file. Any process that sees the file can read them."""

    part: Part
    used: Mask
    selection: Ints | None

    def rows(self, name: str, candidates: Candidates, weights: str | None) -> Rows:
        dataset = Dataset(name, {}, self.part.row_count, pd.DataFrame(), self.part.blocks)
        return Rows(RowSource(dataset, self.used, candidates, weights), self.selection)
