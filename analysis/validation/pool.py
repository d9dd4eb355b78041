"""The columns of many products, laid out for each fold as the kernels in `sweep` take them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from regsel.analysis.design.design import Design
from regsel.analysis.design.encoding import level_codes, numbers, variable_values
from regsel.analysis.design.folds import make_folds
from regsel.analysis.design.terms import Parts
from regsel.analysis.job import Job
from regsel.analysis.validation.products import Products, term_index
from regsel.analysis.validation.sweep import lay_out
from regsel.data.arrays import Floats, Ints, Mask

Repeat = tuple[Ints, Mask]  # each row's fold, and the held-out rows that are not scored

_FEW_CELLS = 10_000  # rows × folds, up to which reducing the rows costs more than it saves
_LARGEST_VALUE = 1e150


class Pool(NamedTuple):
    columns: dict[Parts, range]  # of each product, among [1, columns, response]
    whole: Floats  # (columns, coordinates), for all rows
    state: Floats  # (folds, columns, coordinates)
    train: Ints  # each fold's training coordinates
    design: Design | None  # where the rows were reduced


class Pools:
    """Few rows are used as they are. Many are reduced to factors, and then cost the search nothing."""

    def __init__(self, design: Design, products: Products, repeats: Sequence[Repeat], job: Job) -> None:
        self.design, self.products, self.repeats, self.job = design, products, repeats, job
        self._folds = int(repeats[0][0].max()) + 1

    def cells(self, width: int) -> int:
        """How many numbers a pool of this many columns holds."""
        n = self.design.n
        length = n if self._uses_rows(width) else width + min(width, n // self._folds + 1)
        return self._folds * len(self.repeats) * length * width

    def of(self, products: Sequence[Parts], width: int) -> Pool:
        return (self._uses_rows(width) and self._from_rows(products)) or self._from_factors(products)

    def _uses_rows(self, width: int) -> bool:
        return self.design.n <= 2 * width or self.design.n * self._folds <= _FEW_CELLS

    def _from_factors(self, products: Sequence[Parts]) -> Pool:
        design = self.design.with_candidates(self.products.candidates(products))
        width = len(design.candidates.columns) + 2
        largest = max(int(np.bincount(assignment + 1)[1:].max()) for assignment, _ in self.repeats)
        state = np.zeros((self._folds * len(self.repeats), width, width + min(width, largest)))
        train: list[int] = []
        for assignment, unseen in self.repeats:
            for fold in make_folds(design, assignment, self.job, unseen):
                self.job.check()
                if fold.held.n:
                    stacked = np.concatenate([fold.train.factor, fold.held.factor])
                    state[len(train), :, : len(stacked)] = stacked.T
                    train.append(len(fold.train.factor))
        terms = {parts: design.terms[t] for parts, t in term_index(design.candidates).items()}
        columns = {parts: range(term.start + 1, term.stop + 1) for parts, term in terms.items()}
        whole = np.ascontiguousarray(design.factor.T)
        return Pool(columns, whole, state[: len(train)], np.array(train), design)

    def _from_rows(self, products: Sequence[Parts]) -> Pool | None:
        """A factor keeps all its levels, as the search skips those that are aliased. None on overflow."""
        root, response, powers = self._values
        blocks, columns, start = [root], {}, 1
        with np.errstate(all="ignore"):
            for parts in products:
                block = root
                for index, power in parts:
                    values = powers[index][power - 1]
                    single = len(block) == 1 or len(values) == 1
                    block = block * values if single else (block[:, None] * values).reshape(-1, self.design.n)
                blocks.append(block)
                columns[parts], start = range(start, start + len(block)), start + len(block)
        whole = np.concatenate([*blocks, response * root])
        if not -_LARGEST_VALUE < whole.min() <= whole.max() < _LARGEST_VALUE:
            return None  # the design names the column and the line
        state = np.empty((self._folds * len(self.repeats), *whole.shape))
        train: list[int] = []
        for order, edges in self._sorted_rows:
            by_fold, n = whole.take(order, axis=1), self.design.n
            for first, unscored, stop in zip(edges[:-1:2], edges[1::2], edges[2::2], strict=True):
                self.job.check()
                if first < unscored:
                    lay_out(by_fold, np.array([(0, first), (stop, n), (first, unscored)]), state[len(train)])
                    train.append(n - (stop - first))
        return Pool(columns, whole, state[: len(train)], np.array(train), None)

    @cached_property
    def _sorted_rows(self) -> list[tuple[Ints, list[int]]]:
        """For each repeat, the rows by fold, and where each fold's scored and unscored rows start and end."""
        keys = [2 * assignment + unseen for assignment, unseen in self.repeats]
        parts = np.arange(2 * self._folds + 1)
        return [(key.argsort(kind="stable"), np.sort(key).searchsorted(parts).tolist()) for key in keys]

    @cached_property
    def _values(self) -> tuple[Floats, Floats, list[list[Floats]]]:
        """Root weights, the response, and for each variable its (powers, levels, rows)."""
        source = self.design.rows.source
        frames = list(self.design.rows.frames(source.names))
        frame = frames[0] if len(frames) == 1 else pd.concat(frames)
        powers = []
        for variable, highest in zip(self.products.variables, self.products.highest, strict=True):
            if variable.kind == "factor":
                powers.append(np.eye(len(variable.levels))[None, :, level_codes(variable, frame)])
            else:
                with np.errstate(over="ignore"):
                    powers.append(np.tile(variable_values(variable, frame), (highest, 1, 1)).cumprod(axis=0))
        root = np.sqrt(numbers(frame, source.weights)) if source.weights else np.ones(len(frame))
        response = source.candidates.response
        return root[None], variable_values(response, frame) - response.shift, list(map(list, powers))
