"""Dates written as text."""

import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from regsel.data.arrays import Mask

Dates = NDArray[np.datetime64]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|t?ember|ober)?\.?"
_DAY = "[0-3]?[0-9]"
_YEAR = "(?:[12][0-9])?[0-9]{2}"
_CLOCK = r"(?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?"
_TIME = f"(?:(?:T|,? +){_CLOCK} ?(?:[ap]m)? ?(?:Z|UTC|GMT|[+-][0-9:]{{2,5}})?)"
_SHAPES = (
    f"[12][0-9]{{3}}[-/.][01]?[0-9][-/.]{_DAY}",
    f"{_DAY}[-/]{_DAY}[-/]{_YEAR}",
    rf"{_DAY}\.{_DAY}\.{_YEAR}",
    "(?:19|20)[0-9]{2}-(?:0[1-9]|1[0-2])",
    f"(?:{_DAY}(?:st|nd|rd|th)?[-/. ]*)?{_MONTH}[-/, ]*[12][0-9]{{3}}",
    f"{_DAY}[-/ ]?{_MONTH}[-/ ]?[0-9]{{2}}",
    f"{_MONTH} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
)
_DATE = f"^(?i:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{'|'.join(_SHAPES)}){_TIME}?)$"


@dataclass(frozen=True)
class DateEvidence:
    """What cells such as 01/02/2024 show about the order of day and month."""

    open_order: bool = False
    day_first: bool = False
    month_first: bool = False

    def __or__(self, other: "DateEvidence") -> "DateEvidence":
        return DateEvidence(
            self.open_order or other.open_order,
            self.day_first or other.day_first,
            self.month_first or other.month_first,
        )


def iso_dates(cells: pa.Array) -> Dates | None:
    """The dates, if all cells are written as 2024-01-31 or 2024-01-31 12:00."""
    with suppress(pa.ArrowInvalid):
        return np.array(cells.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))
    return None


def find_dates(cells: pa.Array) -> tuple[Mask, DateEvidence]:
    """Which cells are dates: they have the shape of one, and their day exists."""
    if not _any_match(cells, "^(?:[0-9]|[A-Za-z]{3}.*[0-9][0-9])"):
        return np.zeros(len(cells), bool), DateEvidence()
    if iso_dates(cells) is not None:
        return np.ones(len(cells), bool), DateEvidence()
    found = _shaped(cells)
    if not found.any():
        return found, DateEvidence()
    days = pc.replace_substring_regex(cells.filter(found), f"(?i){_TIME}$", "").dictionary_encode()
    dates = days.dictionary
    found[found.nonzero()] = ~np.isnat(parse_dates(dates, day_first=False))[days.indices.to_numpy()]
    past_twelve = "(?:1[3-9]|[23][0-9])"
    return found, DateEvidence(
        _any_match(dates, f"^{_DAY}[-/]{_DAY}[-/]"),
        _any_match(dates, rf"^{past_twelve}[-/][0-9]|^{_DAY}\.[0-9]"),
        _any_match(dates, f"^{_DAY}[-/.]{past_twelve}[-/.]"),
    )


def parse_dates(cells: pa.Array, day_first: bool) -> Dates:
    """Each cell as a time in UTC, or NaT."""
    if (dates := iso_dates(cells)) is not None:
        return dates
    dates = np.full(len(cells), np.datetime64("NaT"), "datetime64[us]")
    shaped = _shaped(cells)
    year_first = pc.match_substring_regex(cells, "^[0-9]{4}").to_numpy(zero_copy_only=False)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for chosen, order in ((shaped & year_first, False), (shaped & ~year_first, day_first)):
            # The first cell's format is fast; the rest are read one at a time.
            for one_format in (True, False):
                if (left := chosen & np.isnat(dates)).any():
                    text = cells.filter(left).to_pylist()
                    form = (one_format and guess_datetime_format(text[0], dayfirst=order)) or "mixed"
                    times = pd.to_datetime(text, format=form, dayfirst=order, errors="coerce", utc=True)
                    dates[left] = times.tz_localize(None).to_numpy("datetime64[us]")
    return dates


def _shaped(cells: pa.Array) -> Mask:
    return np.array(pc.match_substring_regex(cells, _DATE).to_numpy(zero_copy_only=False))


def _any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())
