"""Numbers as people write them: with either decimal mark, grouped thousands, currency and percent signs."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regsel.data.arrays import Floats
from regsel.data.errors import RegselError
from regsel.data.source import ReadOptions

UNITS = "$€£¥₹%"
_UNIT = f"[{UNITS}]"
_SPACES = " \u00a0\u202f\u2009"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}


@dataclass(frozen=True)
class NumberStyle:
    decimal: str = "."
    thousands: str = f",'’{_SPACES}"  # any one of these


POINT = NumberStyle()
COMMA = NumberStyle(",", f".'’{_SPACES}")
_UNSETTLED = NumberStyle(".", f"'’{_SPACES}")  # with no evidence either way, a later 1,234 is not guessed at


@cache
def _pattern(style: NumberStyle) -> str:
    """A regular expression that both Python and Arrow understand."""
    whole = "[0-9]+"
    if style.thousands:
        mark = f"[{style.thousands}]"
        whole += f"|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+"
        if "," in style.thousands:
            whole += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
    digits = f"(?:(?:{whole})(?:[{style.decimal}][0-9]*)?|[{style.decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    before, after = f"(?:{_UNIT}[{_SPACES}]?)?", f"(?:[{_SPACES}]?{_UNIT})?"
    return rf"^(?:(?:[+-]?{before}|{_UNIT}-){digits}{after}|{digits}-|\({before}{digits}{after}\))$"


@cache
def _compiled(style: NumberStyle) -> re.Pattern[str]:
    return re.compile(_pattern(style))


def fits(cell: str, style: NumberStyle) -> bool:
    return _compiled(style).match(cell if cell.isascii() else cell.translate(_FULL_WIDTH)) is not None


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    if cell.removeprefix("-").replace(".", "", 1).isdecimal() and cell.isascii():
        return True
    return not cell[:1].isalpha() and (fits(cell, POINT) or fits(cell, COMMA))


def parse_numbers(cells: pa.Array, style: NumberStyle) -> Floats:
    """The nearest float to each cell: NaN for a word, and infinity where the cell says so."""
    if style.decimal == "." and len(cells) and is_number(cells[0].as_py()):
        with suppress(pa.ArrowInvalid):
            return np.array(cells.cast(pa.float64()).to_numpy())
    values = np.full(len(cells), np.nan)
    # Most words are told from numbers by this cheap test.
    maybe = pc.match_substring_regex(cells, "^[^A-Za-z]*[0-9０-９]|^[+-]?(?i:inf|infinity|∞)$")
    positions = pc.indices_nonzero(maybe).to_numpy()
    if not len(positions):
        return values
    cells = cells.take(positions)
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pa.array([cell.translate(_FULL_WIDTH).replace("∞", "inf") for cell in cells.to_pylist()])
    numbers = pc.match_substring_regex(cells, _pattern(style) + "|^[+-]?(?i:inf|infinity)$")
    plain = pc.replace_substring_regex(cells.filter(numbers), f"[{UNITS}{_SPACES}{style.thousands})]", "")
    if pc.ends_with(plain, "-").true_count:  # as ledgers write a negative number
        plain = pc.replace_substring_regex(plain, "^(.*)-$", r"-\1")
    plain = pc.replace_substring(pc.replace_substring(plain, "(", "-"), ",", ".")
    values[positions[numbers.to_numpy(zero_copy_only=False)]] = plain.cast(pa.float64()).to_numpy()
    return values


def choose_styles(
    samples: Mapping[str, Sequence[str]], options: ReadOptions, delimiter: str = ","
) -> dict[str, NumberStyle]:
    """The style of each column, from its first cells.

    A cell such as 12,5 settles its column. A column of cells such as 1,234 follows the other columns, and is
    refused if they do not settle it either.
    """
    if (stated := _stated_style(options)) is not None:
        return dict.fromkeys(samples, stated)
    styles: dict[str, NumberStyle] = {}
    doubtful: dict[str, str] = {}
    for name, cells in samples.items():
        numbers = [cell for cell in cells if is_number(cell)]
        marked = [cell for cell in numbers if "," in cell or "." in cell]
        if not marked or name in options.as_text or 2 * len(numbers) < sum(len(cell) > 3 for cell in cells):
            continue
        lead = sum(fits(cell, POINT) - fits(cell, COMMA) for cell in marked)
        if lead:
            styles[name] = POINT if lead > 0 else COMMA
        elif comma := next((cell for cell in marked if "," in cell), None):
            doubtful[name] = comma
        # No program writes 950 beside 1.200 when the point is decimal.
        elif delimiter == ";" or (len(marked) < len(numbers) and any(c.endswith("0") for c in marked)):
            doubtful[name] = marked[0]
    if doubtful and not styles:
        name, cell = next(iter(doubtful.items()))
        raise RegselError(
            f"In column {name}, {cell} could have a decimal mark or a thousands mark.",
            "Say which mark is the decimal one, with --decimal . or --decimal ,",
        )
    usual = (
        Counter(styles.values()).most_common(1)[0][0] if styles else POINT if delimiter == "," else _UNSETTLED
    )
    return {name: styles.get(name, usual) for name in samples}


def _stated_style(options: ReadOptions) -> NumberStyle | None:
    decimal, thousands = options.decimal, options.thousands
    if decimal not in (None, ".", ","):
        raise RegselError(f"The decimal mark cannot be {decimal!r}.", "Give --decimal . or --decimal ,")
    if thousands is None:
        return None if decimal is None else POINT if decimal == "." else COMMA
    marks = {"none": "", "space": _SPACES, " ": _SPACES, "'": "'’", ",": ",", ".": ".", "_": "_"}
    if thousands not in marks or thousands == decimal:
        raise RegselError(
            f"The thousands mark cannot be {thousands!r}.",
            "Give --thousands one of , . ' _ space none, and not the decimal mark.",
        )
    return NumberStyle(decimal or ("," if thousands == "." else "."), marks[thousands])
