"""The evidence about one column, gathered block by block in bounded memory."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.columns.cells import NUMBER_GAPS, Cells, Spelled, Words, is_among
from regsel.data.columns.dates import DateEvidence, find_dates
from regsel.data.columns.numbers import UNITS

MAX_LABELS = 50_000  # a column with more distinct values is text, however many rows it has


@dataclass(frozen=True)
class Cell:
    line: int
    text: str


@dataclass
class Tally:
    """Each cell counts once: as missing, a gap, a number, infinite, a date or a word."""

    missing: int = 0
    gaps: int = 0  # marks such as "-", which are missing unless the column is a factor
    numbers: int = 0
    infinite: int = 0
    dates: int = 0
    words: int = 0

    varies: bool = False
    total: float = 0.0
    bits: int | None = None  # a checksum of the numbers, kept if it starts at 0
    first: float = math.nan
    counts_up: bool = True  # each number is one more than the last
    whole: bool = True  # only checked where `check_whole` is set
    check_whole: bool = False
    units: set[str] = field(default_factory=set)

    labels: Counter[str] | None = field(default_factory=Counter)  # None once there are too many
    marks: set[str] = field(default_factory=set)
    order: dict[str, None] | None = None
    spellings_lost: bool = False  # some numbers arrived without their text
    date_evidence: DateEvidence = field(default_factory=DateEvidence)
    first_word: Cell | None = None
    first_date: Cell | None = None
    first_infinite: Cell | None = None

    def add(self, cells: Cells, lines: Ints) -> None:
        if isinstance(cells, Spelled):
            self._add_spelled(cells, lines)
        elif isinstance(cells, Words):
            self._add_words(cells)
        elif cells.dtype.kind == "M":
            present = ~np.isnat(cells)
            count = int(np.count_nonzero(present))
            self.missing += len(cells) - count
            self.dates += count
            if count:
                row = int(present.argmax())
                self.first_date = self.first_date or Cell(int(lines[row]), str(cells[row])[:10])
                self.spellings_lost = True
        else:
            before = self.numbers
            self.missing += self._add_numbers(np.asarray(cells, np.float64), lines)
            self.spellings_lost |= self.numbers > before

    def _add_numbers(self, values: Floats, lines: Ints) -> int:
        """Returns how many are NaN."""
        absent = 0
        total = _sum(values)
        if not math.isfinite(total):
            infinite = np.flatnonzero(np.isinf(values))
            if len(infinite):
                self.infinite += len(infinite)
                self.first_infinite = self.first_infinite or Cell(int(lines[infinite[0]]), "infinity")
            finite = values[np.isfinite(values)]
            absent, values = len(values) - len(finite) - len(infinite), finite
            if not len(values):
                return absent
            total = _sum(values)
        if not self.numbers:
            self.first = float(values[0])
        # The last value usually settles each question, and a settled one costs nothing.
        last = float(values[-1])
        self.varies = self.varies or last != self.first or bool((values != last).any())
        self.counts_up = (
            self.counts_up
            and last == self.first + self.numbers + len(values) - 1
            and bool((np.diff(values) == 1).all())
        )
        if self.check_whole:
            self.whole = self.whole and bool((values == np.rint(values)).all())
        self.numbers += len(values)
        self.total += total
        if self.bits is not None:
            self.bits = (self.bits + int(values.view(np.uint64).sum())) % 2**64
        return absent

    def _add_words(self, words: Words) -> None:
        cells = words.cells
        self.missing += cells.null_count
        self.words += len(cells) - cells.null_count
        if self.labels is not None:
            self._add_labels(*cells.drop_null().value_counts().flatten())

    def _add_labels(self, labels: pa.Array, counts: pa.Array) -> None:
        if self.labels is not None and len(labels) <= MAX_LABELS:
            for label, count in zip(labels.to_pylist(), counts.to_pylist(), strict=True):
                self.labels[label] = self.labels.get(label, 0) + count
        if self.labels is None or max(len(self.labels), len(labels)) > MAX_LABELS:
            self.labels = None

    def _add_spelled(self, cells: Spelled, lines: Ints) -> None:
        spellings = cells.spellings
        counts = np.bincount(cells.codes, minlength=len(spellings))
        numeric = ~np.isnan(cells.numbers)
        if numeric.any():
            self._add_numbers(cells.numbers[cells.codes], lines)
            numbers = spellings.filter(numeric)
            self.units.update(unit for unit in UNITS if pc.match_substring(numbers, unit).true_count)
        if cells.missing.any():
            self.missing += int(counts[cells.missing].sum())
            self.marks.update(spellings.filter(cells.missing & (counts > 0)).to_pylist())

        def first_of(chosen: Mask) -> Cell:
            row = int(chosen[cells.codes].argmax())
            return Cell(int(lines[row]), spellings[int(cells.codes[row])].as_py())

        present = ~cells.missing & (counts > 0)
        words = present & ~numeric
        if words.any():
            gaps = words & is_among(spellings, NUMBER_GAPS)
            words &= ~gaps
            dates = np.zeros_like(words)
            dates[words], evidence = find_dates(spellings.filter(words))
            words &= ~dates
            self.gaps += int(counts[gaps].sum())
            self.dates += int(counts[dates].sum())
            self.words += int(counts[words].sum())
            self.date_evidence |= evidence
            self.first_word = self.first_word or (first_of(words) if words.any() else None)
            self.first_date = self.first_date or (first_of(dates) if dates.any() else None)

        self._add_labels(spellings.filter(present), pa.array(counts[present]))
        if cells.order is not None:
            self.order = (self.order or {}) | dict.fromkeys(cells.order if self.labels is not None else ())


def _sum(values: Floats) -> float:
    """Quicker than `values.sum()`, and silent about overflow and infinities."""
    return float(np.einsum("i->", values))
