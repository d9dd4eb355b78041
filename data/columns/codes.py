"""Codes that look like numbers, and that reading them as numbers would merge."""

import contextlib
from collections.abc import Mapping, Sequence

from regsel.data.dataset import Hint

_EXACT_DIGITS = 15
_MOST_CODES = 30


def find_codes(samples: Mapping[str, Sequence[str]]) -> tuple[tuple[str, ...], tuple[Hint, ...]]:
    """From the first cells of columns of numbers: those that must be labels, and notes on doubtful ones."""
    labels, notes = [], []
    for name, cells in samples.items():
        twins = _twins(cells)
        if twins and all(cell.isdecimal() and len(cell) > _EXACT_DIGITS for cell in twins):
            labels.append(name)
        elif twins and len(set(cells)) <= _MOST_CODES:  # more are measurements, typed by hand
            cause = f"{name} has both {twins[0]} and {twins[1]}, which are read as one number."
            notes.append(Hint(f"{cause} If they are different codes, read it with --as-text.", name))
    return tuple(labels), tuple(notes)


def _twins(cells: Sequence[str]) -> tuple[str, str] | None:
    """Two spellings of one number, other than 2 and 2.0, among cells that mostly repeat."""
    distinct = set(cells)
    if 2 * len(distinct) > len(cells):
        return None
    seen: dict[float, str] = {}
    for cell in sorted(distinct):
        with contextlib.suppress(ValueError):
            value = float(cell)
            first = seen.setdefault(value, cell)
            if first != cell and (not value.is_integer() or (first + cell).isdecimal()):
                return first, cell
    return None
