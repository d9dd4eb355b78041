"""Things in the data that the user should look at. None of them changes the data unasked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from regsel.data.arrays import Floats
from regsel.data.columns.decide import FEW_VALUES, named_as_identifier
from regsel.data.columns.levels import number_label
from regsel.data.dataset import Dataset, Hint

_DATE_NAME = re.compile("date|datum|fecha|day", re.I)
_USUAL_CODES = {-200.0, *(sign * (10.0**digits - 1) for sign in (-1, 1) for digits in range(2, 9))}


def hints(dataset: Dataset) -> tuple[Hint, ...]:
    """The reader's notes, then likely missing codes, then suggestions on single columns."""
    numeric = _numbers(dataset, dataset.columns)
    on_columns = (hint for name, values in numeric.items() if (hint := _on_integers(name, values)))
    return (*dataset.notes, *_missing_codes(numeric), *on_columns)


def missing_codes(dataset: Dataset, names: Iterable[str]) -> tuple[Hint, ...]:
    """Likely missing codes in these columns alone."""
    return tuple(_missing_codes(_numbers(dataset, names)))


def _numbers(dataset: Dataset, names: Iterable[str]) -> dict[str, Floats]:
    found = {}
    for column in (dataset.columns[name] for name in names):
        if column.kind == "numeric" and not column.constant and not column.row_counter:
            values = dataset.frame[column.name].to_numpy()
            found[column.name] = values[~np.isnan(values)] if column.missing else values
    return found


def _missing_codes(columns: dict[str, Floats]) -> Iterator[Hint]:
    suspects: defaultdict[float, list[str]] = defaultdict(list)
    for name, values in columns.items():
        for code in _isolated_extremes(values):
            suspects[code].append(name)
    for code, names in suspects.items():
        if len(names) < 2 and code not in _USUAL_CODES:
            continue
        label = number_label(code)
        holders = {name: values for name, values in columns.items() if (values == code).any()}
        # Where 99 is an ordinary value of another column, it must not become missing there.
        ordinary = any(v.min() < code < v.max() or (code > 0 and n not in names) for n, v in holders.items())
        for group in [[name] for name in names] if ordinary else [list(holders)]:
            cells = sum(int((holders[name] == code).sum()) for name in group)
            listed = ", ".join(group[:3]) + (f" and {len(group) - 3} more" if len(group) > 3 else "")
            yield Hint(
                f"{label} lies far from the other values in {listed} ({cells:,} cell{'s' * (cells > 1)}), "
                "and may be a code for missing.",
                group[0] if len(group) == 1 else None,
                "missing-code",
                f"{group[0]}={label}" if ordinary else label,
            )


def _isolated_extremes(values: Floats) -> Iterator[float]:
    """The least or greatest value, if it is whole and set well apart from the others."""
    if len(values) < 8:
        return
    for extreme in (float(values.min()), float(values.max())):
        if extreme != round(extreme) or not (extreme < 0 or extreme in _USUAL_CODES):
            continue
        rest = values[values != extreme]
        if not len(rest) or (low := float(rest.min())) == (high := float(rest.max())):
            continue
        gap = max(low - extreme, extreme - high)
        only_negative = extreme < 0 <= low and (extreme <= -9 or gap > 1)
        if only_negative or (abs(extreme) >= 9 and gap > (high - low) / 2):
            yield extreme


def _on_integers(name: str, values: Floats) -> Hint | None:
    if len(values) < 10 or any((part != np.rint(part)).any() for part in (values[:10], values)):
        return None
    distinct = np.unique(values)
    # Days since 1900, as a spreadsheet leaves them, or digits as in 20240131.
    spans = ((18_000, 73_000), (19_000_101, 21_001_231))
    if _DATE_NAME.search(name) and any(low <= distinct[0] and distinct[-1] <= high for low, high in spans):
        return Hint(f"{name} seems to hold dates as numbers. Drop it unless you want a trend.", name, "drop")
    if 2 < len(distinct) <= min(FEW_VALUES, len(values) // 4):
        listed = ", ".join(map(number_label, distinct[:4])) + (", ..." if len(distinct) > 4 else "")
        return Hint(
            f"{name} has only {len(distinct)} whole values ({listed}). If they are codes, make it a factor.",
            name,
            "factor",
        )
    if len(distinct) == len(values) and distinct[0] >= 0 and (len(values) >= 30 or named_as_identifier(name)):
        return Hint(
            f"{name} has a different whole number in every row. If it is an ID, drop it.", name, "drop"
        )
    return None
