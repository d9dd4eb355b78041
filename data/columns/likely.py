"""What a column's first cells suggest it holds, and the quick way to read each such column."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regsel.data.columns.cells import MISSING_MARKS, CellRules, Cells, from_arrow, from_words, is_among
from regsel.data.columns.dates import find_dates, iso_dates
from regsel.data.columns.numbers import parse_numbers

Likely = Literal["whole", "number", "date", "identifier", "label"]

_MANY_LABELS = 200


def likely_content(head: Sequence[str], rules: CellRules) -> Likely:
    """Any column can be read as labels, but that judges each distinct cell."""
    if rules.as_text or rules.unit:
        return "label"
    cells = [cell for cell in head if cell not in MISSING_MARKS]
    text, decimal = " ".join(cells), rules.style.decimal
    # Only the characters of a number, with signs and exponents in their places.
    if not re.search(f"[^0-9eE+{decimal} -]|[0-9][+-]|(?<![0-9{decimal}])[eE]", text):
        return "number" if re.search("[.,eE]|[0-9]{10}", text) else "whole"
    array = pa.array(cells, pa.string())
    if iso_dates(array) is not None:
        return "date"
    distinct = len(set(cells)) > max(_MANY_LABELS, 0.9 * len(cells))
    if distinct and np.isnan(parse_numbers(array, rules.style)).all() and not find_dates(array)[0].any():
        return "identifier"
    return "label"


def from_text(array: pa.Array, rules: CellRules, likely: Likely) -> Cells:
    """Cells from text. Numbers and dates that do not go on as they began are read as labels."""
    if likely == "label":
        return from_arrow(array, rules)
    array = array.cast(pa.large_string())
    if likely == "identifier":
        return from_words(array, rules)
    missing = is_among(array, rules.marks)
    plain = pc.if_else(missing, None, array) if missing.any() else array
    if likely != "date" and rules.style.decimal == ",":
        if pc.match_substring(plain, ".").true_count:  # between thousands
            return from_arrow(array, rules)
        plain = pc.replace_substring(plain, ",", ".")
    with suppress(pa.ArrowInvalid):
        return from_arrow(plain.cast(pa.timestamp("us") if likely == "date" else pa.float64()), rules)
    return from_arrow(array, rules)
