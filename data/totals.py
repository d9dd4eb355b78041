"""Rows that only add up other rows."""

import re

import numpy as np
import pyarrow.compute as pc

from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.columns.cells import Cells, Spelled, Words, numbers_of
from regsel.data.formats.footer import TOTAL_WORDS
from regsel.data.kept_rows import AllRows
from regsel.data.scan import Scan

_LABEL = f"(?i)(?:^|[ -]|sub)(?:{TOTAL_WORDS})(?:$|[ :])"
_MOST_LABELLED = 1 / 3  # of the rows; a level that more of them have is no total


def lines_of_totals(scan: Scan) -> list[int]:
    return sorted({*_labelled_totals(scan), *([scan.last_line] if _ends_in_totals(scan) else [])})


def _ends_in_totals(scan: Scan) -> bool:
    """Whether the last row holds the sums of the rows above it, in most of the columns that it fills."""
    if scan.row_count < 6:
        return False
    sums = filled = 0
    for name, tally in scan.tallies.items():
        last = float(numbers_of(scan.last_block[name])[-1]) if tally.numbers > 5 else np.nan
        if last and np.isfinite(last):
            filled += 1
            # A column of zeros with a 1 above and a 1 in the last row adds up by chance.
            sums += abs(tally.total - 2 * last) <= 1e-6 * abs(last) and abs(last) > 2
    return sums >= 2 and 3 * sums >= 2 * filled


def _labelled_totals(scan: Scan) -> list[int]:
    """Rows with a label such as Subtotal that do hold the sums of the rows above, below or all around."""
    names = [
        name
        for name, tally in scan.tallies.items()
        if tally.words and re.search(TOTAL_WORDS, "\n".join(tally.labels or ()).lower())
    ]
    if not names or not isinstance(scan.rows, AllRows):
        return []
    columns = scan.rows.finish()
    labelled = np.any([np.concatenate(list(map(_is_labelled, columns[name]))) for name in names], axis=0)
    rows = np.flatnonzero(labelled)
    if not 0 < len(rows) <= _MOST_LABELLED * len(labelled):
        return []
    confirmed = np.zeros(len(rows), np.bool_)
    for name, tally in scan.tallies.items():
        if tally.numbers > len(rows):
            confirmed |= _are_sums(np.concatenate(list(map(numbers_of, columns[name]))), rows)
    # One match among many labels is chance. Where most match, the others are totals of totals.
    return np.concatenate(scan.rows.lines)[rows].tolist() if 2 * confirmed.sum() > len(rows) else []


def _is_labelled(cells: Cells) -> Mask:
    if isinstance(cells, np.ndarray):
        return np.zeros(len(cells), np.bool_)
    text = cells.cells if isinstance(cells, Words) else cells.spellings
    found = np.asarray(pc.match_substring_regex(text, _LABEL).fill_null(False))
    return found[cells.codes] if isinstance(cells, Spelled) else found


def _are_sums(values: Floats, rows: Ints) -> Mask:
    stated = values[rows]
    parts = np.where(np.isfinite(values), values, 0.0)
    parts[rows] = 0.0
    ends = [*rows, len(parts) - 1]
    sums, counts = (np.diff(np.r_[0, np.cumsum(x)[ends]]) for x in (parts, parts != 0))
    matches = np.zeros(len(rows), np.bool_)
    for total, count in ((sums[:-1], counts[:-1]), (sums[1:], counts[1:]), (sums.sum(), counts.sum())):
        # Sums are often of more digits than were saved. Small whole numbers add up by chance.
        matches |= (np.abs(stated - total) <= 1e-4 * np.abs(stated)) & (count > 1) & (np.abs(stated) > 10)
    return matches
