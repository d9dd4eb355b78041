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
_MOST_LABELLED = 5000
_MOST_NESTED = 200  # subtotals within one total, other than the grand one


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
    numeric = [name for name, tally in scan.tallies.items() if tally.numbers > len(rows)]
    if not 0 < len(rows) <= min(len(labelled) / 2, _MOST_LABELLED) or not numeric:
        return []
    values = np.column_stack([np.concatenate(list(map(numbers_of, columns[name]))) for name in numeric])
    below, last = _sum_up(values, rows), len(values) - 1
    values[below] = np.nan
    above = [last - row for row in _sum_up(values[::-1], last - rows[::-1])]
    return [int(line) for line in np.concatenate(scan.rows.lines)[below + above]]


def _is_labelled(cells: Cells) -> Mask:
    if isinstance(cells, np.ndarray):
        return np.zeros(len(cells), np.bool_)
    text = cells.cells if isinstance(cells, Words) else cells.spellings
    found = np.asarray(pc.match_substring_regex(text, _LABEL).fill_null(False))
    return found[cells.codes] if isinstance(cells, Spelled) else found


def _sum_up(values: Floats, candidates: Ints) -> list[int]:
    """The rows that, in most of their cells, hold the sum or mean of the data since the top or a total."""
    present = np.isfinite(values)
    parts = np.where(present, values, 0.0), present  # to add up sums and counts alike
    running = in_totals = np.zeros((2, values.shape[1]))
    starts, found, previous = [in_totals], [], 0
    for row in candidates.tolist():
        running, previous = running + np.array([part[previous:row].sum(axis=0) for part in parts]), row
        so_far, stated = running - in_totals, values[row]
        sums, counts = (so_far - np.array([starts[0], *starts[-_MOST_NESTED:]])).swapaxes(0, 1)
        # Totals are often of more digits than were saved. Small whole numbers add up by chance.
        is_sum = (np.abs(stated - sums) <= 1e-4 * np.abs(stated)) & (counts > 0)
        is_mean = (np.abs(stated * counts - sums) <= 1e-2 * np.abs(sums)) & (counts > 0)
        most = 2 * (is_sum | is_mean).sum(axis=1) > present[row].sum()
        if (most & (is_sum & (np.abs(stated) > 10)).any(axis=1)).any():
            found.append(row)
            starts.append(so_far)
            in_totals = in_totals + np.array([part[row] for part in parts])
    return found
