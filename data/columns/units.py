"""Columns of numbers that all carry one unit, such as 12 kg or CHF 38."""

import re
from collections import Counter
from collections.abc import Sequence

from regsel.data.columns.cells import MISSING_MARKS, NUMBER_GAPS, Cells, Spelled, Words
from regsel.data.columns.decide import FEW_VALUES
from regsel.data.columns.numbers import choose_styles, is_number
from regsel.data.errors import RegselError
from regsel.data.source import ReadOptions, Unit

_SAMPLE = 1000
_SHARE = 0.9  # of the distinct cells
# A dash or a point right after a letter is no part of the number, as in week-1 or Rs.5.
_PARTS = re.compile(r"((?:[^\d+−.<>-]|(?<=[^\W\d])[-.])*)([+−-]?\.?\d(?:[\d.,' ]*\d)?)(\D*)")
# Other text makes a label of a number, as in "shop 12" or "12.jpg".
_CURRENCY = re.compile(r"(?:[A-Z]{1,2}\$|[₽₩₺]) ?|(?:CHF|EUR|USD|GBP|CAD|AUD|SEK|NOK|DKK|PLN|Rs|Rp|kr)\.? ")
_UNIT = re.compile(r" \S+|[kcmµμ]?[gmlL][²³]?|°[CF]?|lbs?|ms|min|h|kr\.?|zł|Kč|[₽円元]")


def find_unit(name: str, pieces: Sequence[Cells], options: ReadOptions) -> Unit | None:
    """The text around nearly all of a column's first numbers, unless their decimal mark is in doubt.

    A few values with a unit are as likely to be levels, such as doses, unless numbers are asked for.
    """
    asked, labels = name in options.numeric, _first_labels(pieces)
    if not asked and len(labels) <= FEW_VALUES:
        return None
    parts = [match.groups() for match in map(_PARTS.fullmatch, labels) if match and is_number(match[2])]
    shapes = Counter((before, after) for before, _, after in parts)
    bare = shapes.pop(("", ""), 0)
    if not shapes:
        return None
    ((before, after), count), *_ = shapes.most_common(1)
    usual = not after and _CURRENCY.fullmatch(before) if before else _UNIT.fullmatch(after)
    if not (usual or asked) or count < bare or count + bare < _SHARE * len(labels):
        return None
    try:
        style = choose_styles({name: [number for _, number, _ in parts]}, options)[name]
    except RegselError:
        return None
    return Unit(before.strip(), after.strip(), style.decimal)


def _first_labels(pieces: Sequence[Cells]) -> list[str]:
    labels: dict[str, None] = {}
    for cells in pieces:
        if isinstance(cells, Spelled | Words) and len(labels) < _SAMPLE:
            text = cells.spellings if isinstance(cells, Spelled) else cells.cells
            labels |= dict.fromkeys(text[:_SAMPLE].drop_null().to_pylist())
    return [label for label in labels if label not in MISSING_MARKS and label not in NUMBER_GAPS]
