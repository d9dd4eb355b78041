"""The design: the rows in use, the candidate terms, and the factor that stands in for the rows."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regsel.analysis.design.basis import Basis, learn_basis
from regsel.analysis.design.rows import RowBlock, RowPart, Rows
from regsel.analysis.design.terms import Candidates, Term
from regsel.analysis.job import Job, Threads
from regsel.analysis.linalg.factor import condense, factor_of_rows, is_tall
from regsel.analysis.linalg.rank import Reduced, least_squares
from regsel.analysis.linalg.scaling import from_unit_length, to_unit_length
from regsel.analysis.plan import Plan
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.errors import RegselError
from regsel.data.progress import Progress, Update

# Generous enough for values that were written to a file with 15 digits.
ROUNDING = 8 * np.finfo(np.float64).eps
_SMALLEST_LENGTH = 1e-150
# Each holds up to 100 MB. The parsers have threads of their own, so more readers would gain little.
_MOST_READERS = 3


class Summary(NamedTuple):
    """All that least squares needs of some rows."""

    factor: Floats  # R of sqrt(weights) · [1, working columns, response - shift]; see `condense` if wide
    n: int
    log_weights: float = 0.0  # their sum

    @staticmethod
    def of(block: RowBlock) -> "Summary":
        logs = 0.0 if block.weights is None else float(np.log(block.weights).sum())
        return Summary(condense(block.weighted), len(block.lines), logs)

    @staticmethod
    def merged(*parts: "Summary") -> "Summary":
        if len(parts) == 1:
            return parts[0]
        factors, counts, logs = zip(*parts, strict=True)
        return Summary(condense(*factors), sum(counts), sum(logs))

    @property
    def total_weight(self) -> float:
        return float(self.factor[0, 0] ** 2) if self.n else 0.0


@dataclass(frozen=True)
class RowAccount:
    """What became of the table's rows and columns."""

    total: int
    lost: int = 0
    lost_by_column: dict[str, int] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)  # column: reason
    missing_levels: dict[str, int] = field(default_factory=dict)  # factor: rows in its level for gaps
    test_lost: int = 0  # test rows with a missing value
    test_unseen: int = 0  # test rows with a level that no training row has
    idle_drops: tuple[str, ...] = ()  # dropped terms that were no candidates


class Scaling(NamedTuple):
    """Of each working column and, last, the response."""

    means: Floats  # zero without an intercept
    lengths: Floats  # after centring; 1 for a constant column
    reduced: Reduced


class Design:
    """Cheap to make: the rows are read when the factor is first needed, and only once."""

    def __init__(
        self,
        plan: Plan,
        rows: Rows,
        account: RowAccount,
        test: Rows | None = None,
        summary: Summary | None = None,
    ) -> None:
        self.plan = plan
        self.rows = rows
        self.account = account
        self.test = test
        self.known_summary = summary
        self.candidates: Candidates = rows.source.candidates
        self.terms: tuple[Term, ...] = self.candidates.terms
        self.forced: tuple[int, ...] = self.candidates.forced
        self.intercept: bool = self.candidates.intercept
        self.n = len(rows) if summary is None else summary.n

    def summarise(self, progress: Progress | None = None) -> Summary:
        """Reduce the rows now, with progress, unless that has been done."""
        if self.known_summary is None:
            self.known_summary = summarise_groups(self.rows, None, 1, progress or Progress())[0]
        return self.known_summary

    @property
    def factor(self) -> Floats:
        return self.summarise().factor

    def on_rows(self, rows: Rows, summary: Summary | None = None) -> "Design":
        """The same plan on other rows, such as a fold's or the test rows; it has no test rows itself."""
        return Design(self.plan, rows, self.account, None, summary)

    def resample(self, index: Ints) -> "Design":
        """The rows at `index`, which is sorted and may repeat them. The test rows stay as they are."""
        rows = self.rows.take(index)
        summary = None
        if self._qr is not None and (factor := factor_of_rows(*self._qr[:2], index)) is not None:
            logs = self._qr[2]
            summary = Summary(factor, len(index), 0.0 if logs is None else float(logs[index].sum()))
        elif rows.source.whole is not None:
            summary = Summary.of(rows.gathered())
        return Design(self.plan, rows, self.account, self.test, summary)

    @cached_property
    def _qr(self) -> tuple[Floats, Floats, Floats | None] | None:
        """Of tall rows that are at hand, with the logarithms of their weights."""
        if self.rows.source.whole is None or not is_tall((block := self.rows.gathered()).matrix):
            return None
        q, r = np.linalg.qr(block.weighted)
        return np.ascontiguousarray(q), r, None if block.weights is None else np.log(block.weights)

    def with_candidates(self, candidates: Candidates) -> "Design":
        """The same rows with other terms of the same variables."""
        test = None if self.test is None else self.test.recoded(candidates)
        return Design(self.plan, self.rows.recoded(candidates), self.account, test)

    @cached_property
    def scaling(self) -> Scaling:
        factor, skip = self.factor, int(self.intercept)
        means = factor[0, 1:] * (skip / factor[0, 0])
        count = len(means)
        norms, lengths, tolerance = np.empty(count + 1), np.empty(count), np.empty(count)
        columns, unit = np.ascontiguousarray(factor.T), np.empty((count, len(factor) - skip))
        smallest, floor = to_unit_length(
            columns, skip, *self.candidates.shift_links, ROUNDING, norms, lengths, unit, tolerance
        )
        if smallest < _SMALLEST_LENGTH:
            self._refuse_underflow(norms)
        return Scaling(means, lengths, Reduced(unit[:-1], unit[-1], tolerance[:-1], floor))

    def _refuse_underflow(self, norms: Floats) -> None:
        """A column whose squares vanish would pass for a constant."""
        names = [*(column.name for column in self.candidates.columns), self.candidates.response.label]
        for j in np.flatnonzero((norms < _SMALLEST_LENGTH) & self.factor.any(axis=0)):
            raise RegselError(f"The values of {names[j - 1]} are too small to square.", "Use smaller units.")

    @property
    def reduced(self) -> Reduced:
        return self.scaling.reduced

    @property
    def tss(self) -> float:
        """The sum of squares about the mean or, without an intercept, about zero."""
        return float(self.scaling.lengths[-1] ** 2)

    def solutions(self, slopes: Floats) -> Floats:
        """Working coefficients, intercept first, from rows of slopes on the scale of `reduced`."""
        means, lengths, _ = self.scaling
        result = np.empty((len(slopes), len(means)))
        from_unit_length(np.ascontiguousarray(slopes), means, lengths, result)
        return result

    @cached_property
    def full_fit(self) -> tuple[Mask, float]:
        """The estimable columns and the RSS of the model with all candidates."""
        estimable, _, rss = least_squares(self.reduced, np.ones((1, len(self.candidates.columns)), np.bool_))
        return estimable[0], float(rss[0]) * self.tss

    @property
    def largest_size(self) -> int:
        """The most coefficients that leave a residual degree of freedom."""
        return max(min(len(self.candidates.columns), self.n - self.intercept - 1), 0)

    @cached_property
    def basis(self) -> Basis:
        return learn_basis(self.candidates, self.factor)

    @cached_property
    def shown_factor(self) -> Floats:
        """A factor of [1, columns as users see them, response - shift], for what depends on the basis."""
        shown = self.basis.to_working.transposed.apply(self.factor[:, :-1])
        return np.column_stack([shown, self.factor[:, -1]])


def summarise_groups(rows: Rows, group: Ints | None, count: int, progress: Progress) -> list[Summary]:
    """One pass over the rows: a summary for each group from 0 to count - 1, or one for all."""
    summaries = [Summary(np.empty((0, len(rows.source.candidates.columns) + 2)), 0)] * count
    steps = _by_parts(rows, group, progress) if rows.source.dataset.parts else _by_blocks(rows, group)
    done, began = 0, time.monotonic()
    progress.check()
    for step in steps:
        for g, new in step.items():
            summaries[g] = Summary.merged(summaries[g], new) if summaries[g].n else new
            done += new.n
        if done < len(rows):
            progress.check()
            left = (time.monotonic() - began) * (len(rows) / done - 1) if done else None
            progress.report(Update(f"Reducing rows: {done:,} of {len(rows):,}", done / len(rows), left))
    return summaries


def _by_blocks(rows: Rows, group: Ints | None) -> Iterator[dict[int, Summary]]:
    """For each block, the summaries of the groups that it holds."""
    start = 0
    for block in rows.blocks():
        if group is None:
            yield {0: Summary.of(block)}
            continue
        labels = group[start : start + len(block.lines)]
        start += len(labels)
        order = np.argsort(labels, kind="stable")
        present, edges = np.unique(labels[order], return_index=True)
        ordered = block.take(order)
        slices = map(slice, edges, [*edges[1:], len(order)])
        yield dict(zip(present.tolist(), map(Summary.of, map(ordered.take, slices)), strict=False))


def _by_parts(rows: Rows, group: Ints | None, progress: Progress) -> Iterator[dict[int, Summary]]:
    """The same for each part of a file, wherever it is read. Parts merge in order, so all executors agree."""
    executor = progress.executor if isinstance(progress, Job) else Threads()
    if executor.shares_memory and executor.workers > _MOST_READERS:
        executor = Threads(_MOST_READERS)
    source = rows.source
    items = ((part, None if group is None else group[places]) for places, part in rows.parts())
    shared = source.dataset.name, source.candidates, source.weights
    return Job(executor=executor, flag=progress.flag).map(_summarise_part, shared, items)


def _summarise_part(
    shared: tuple[str, Candidates, str | None], item: tuple[RowPart, Ints | None], job: Job
) -> dict[int, Summary]:
    job.check()
    part, group = item
    summaries: dict[int, Summary] = {}
    for step in _by_blocks(part.rows(*shared), group):
        job.check()
        summaries |= {
            g: Summary.merged(summaries[g], new) if g in summaries else new for g, new in step.items()
        }
    return summaries
