"""How a value reads, on screen and in every export that is meant for people."""

import math
import re

from regsel.analysis.output.blocks import Cell, Table

# Control characters, and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that is safe to send to a terminal."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else repr(match[0])[1:-1], text)


def format_cell(value: Cell, spec: str = ".5g") -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}" if abs(value) >= 10_000 else str(value)
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "-∞"
    if spec == "p":
        return "<0.0001" if value < 0.0001 else f"{value:.4f}"
    if spec.endswith("f") and abs(value) >= 1e10:
        spec = ".4g"
    text = format(value, spec)
    if "e+" in text and abs(value) < 1e10:
        return format(value, "+.0f" if spec.startswith("+") else ".0f")
    return text.removeprefix("-") if not text.strip("-0.") else text


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold numbers, and so align to the right."""
    return [
        any(isinstance(row[j], int | float) and not isinstance(row[j], bool) for row in table.rows)
        for j in range(len(table.headings))
    ]


def format_seconds(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{format_cell(seconds / length, '.2g')} {unit}"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{format_cell(seconds * 1000, '.2g')} ms"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
