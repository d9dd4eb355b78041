"""Tables, charts and paragraphs as plain descriptions. Every string in them is plain text, never markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

SeriesStyle = Literal["points", "line", "faint", "bars", "best", "cursor"]
Cell = str | int | float | bool | None  # None and NaN are shown as blanks


@dataclass(frozen=True)
class Heading:
    """`key` names the column in CSV and JSON. `format` is a format specification, or "p" for a p-value."""

    label: str
    key: str = ""
    format: str = ".5g"


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    shaded: bool = False  # numbers lie between -1 and 1, and a screen shows them as a heat map


@dataclass(frozen=True)
class Series:
    """`best` marks an optimum, `faint` is a thin line for context, and `bars` has bin centres as x."""

    x: Sequence[float]
    y: Sequence[float]
    label: str = ""
    style: SeriesStyle = "points"


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    x_label: str = ""
    y_label: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    code: str | None = None  # the language, where the text is to be kept verbatim


Block = Table | Chart | Paragraph


@dataclass(frozen=True)
class Section:
    """What one view of a screen, or one heading of a report, holds. The title is a word or two."""

    title: str
    blocks: Sequence[Block]
