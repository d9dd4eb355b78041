"""Columns of numbers that all carry one unit, such as 12 kg or CHF 38."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regsel.data.arrays import Floats
from regsel.data.columns.numbers import NumberStyle, choose_styles, is_number, parse_numbers
from regsel.data.errors import RegselError
from regsel.data.source import ReadOptions

_AROUND_A_NUMBER = re.compile(r"([^0-9+-]*)[+-]?[0-9](?:[0-9.,' ]*[0-9])?([^0-9]*)")
# Other text makes a label of a number, as in "shop 12" or "12.jpg".
_CURRENCY = re.compile(r"(?:[A-Z]{1,2}\$|[₽₩₺]) ?|(?:CHF|EUR|USD|GBP|CAD|AUD|SEK|NOK|DKK|PLN|Rs|Rp|kr)\.? ")
_UNIT = re.compile(r" \S+|[kcmµμ]?[gmlL][²³]?|°[CF]?|lbs?|ms|min|h|kr\.?|zł|Kč|[₽円元]")


@dataclass(frozen=True)
class Unit:
    before: str
    after: str
    style: NumberStyle

    def __str__(self) -> str:
        return " ".join((self.before + " " + self.after).split())

    def numbers(self, cells: pa.Array) -> Floats:
        """NaN where a cell is no number in this unit."""
        bare = pc.utf8_slice_codeunits(cells, len(self.before), -len(self.after) or None)
        return parse_numbers(bare, self.style)


def common_unit(name: str, labels: Collection[str], options: ReadOptions, any_text: bool) -> Unit | None:
    """The text around the number in every label, unless the decimal mark is in doubt."""
    shape = _AROUND_A_NUMBER.fullmatch(next(iter(labels), ""))
    if shape is None or not any(shape.groups()):
        return None
    before, after = shape.groups()
    usual = not after and _CURRENCY.fullmatch(before) if before else _UNIT.fullmatch(after)
    if not (usual or any_text):
        return None
    if not all(label.startswith(before) and label.endswith(after) for label in labels):
        return None
    bare = [label.removeprefix(before).removesuffix(after) for label in labels]
    if not all(map(is_number, bare)):
        return None
    try:
        unit = Unit(before, after, choose_styles({name: bare}, options)[name])
    except RegselError:
        return None
    return None if np.isnan(unit.numbers(pa.array(list(labels), pa.string()))).any() else unit
