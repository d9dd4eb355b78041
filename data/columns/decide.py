"""What kind of column the evidence shows, and what the user should be told about it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from regsel.data.columns.levels import merge_truth_values, near_twins, respell, sort_levels
from regsel.data.columns.numbers import is_number
from regsel.data.columns.tally import Tally
from regsel.data.dataset import Column, Hint, Kind
from regsel.data.errors import RegselError
from regsel.data.source import ReadOptions

ROW_NAMES = "row names"
FEW_VALUES = 12  # as many as a rating scale or the months have
_IDENTIFIER = re.compile(r"(?i:(^|[^a-z])(id|index|row|obs|case|no|nr|key)\.?$)|[a-z](Id|ID)$")


@dataclass(frozen=True)
class Typing:
    """How the cells of a column become its values."""

    column: Column
    respelled: dict[str, str] = field(default_factory=dict)


def named_as_identifier(name: str) -> bool:
    return _IDENTIFIER.search(name) is not None


def is_row_counter(name: str, first: float, rows: int) -> bool:
    """Whether numbers that count up from `first` only number the rows. Years, say, do not."""
    return rows > 2 and first == int(first) and (first in (0, 1) or named_as_identifier(name))


def decide(
    name: str, tally: Tally, rows: int, options: ReadOptions, declared: bool, like: Column | None
) -> Typing:
    """`declared` says that the format has types of its own; `like` is the column in the training data."""
    _require_one_decimal_mark(name, tally, options)
    kind = like.kind if like else _kind(name, tally, rows, options, declared)
    if kind == "numeric":
        counter = tally.numbers == rows and (
            tally.whole if name == ROW_NAMES else tally.counts_up and is_row_counter(name, tally.first, rows)
        )
        unit = dict(options.units).get(name)
        return Typing(Column(name, kind, rows - tally.numbers, (), not tally.varies, counter, unit=unit))
    if kind == "date":
        evidence = tally.date_evidence
        day_first = like.day_first if like else None
        if options.date_order or evidence.day_first != evidence.month_first:
            day_first = options.date_order == "dmy" if options.date_order else evidence.day_first
        return Typing(Column(name, kind, rows - tally.dates, day_first=day_first))
    if kind == "text" or tally.labels is None:
        return Typing(Column(name, "text", tally.missing))
    labels = tally.labels
    if like:
        respelled = respell(labels, like.levels)
        levels = like.levels + sort_levels(set(labels).difference(like.levels, respelled))
        return Typing(Column(name, kind, tally.missing, levels), respelled=respelled)
    respelled = merge_truth_values(labels) if tally.order is None else {}
    levels = tuple(label for label in tally.order or () if label in labels)
    levels += sort_levels(set(labels).difference(levels, respelled))
    # Missing cells are a level of their own, so one label among gaps still tells rows apart.
    constant = len(levels) + bool(tally.missing) < 2
    return Typing(Column(name, kind, tally.missing, levels, constant), respelled=respelled)


def _require_one_decimal_mark(name: str, tally: Tally, options: ReadOptions) -> None:
    """A slip or two are stray words. More mean that the first rows misled about the mark."""
    cell = tally.first_word
    stated = options.decimal or options.thousands or name in (*options.numeric, *options.as_text)
    if (
        cell
        and tally.numbers
        and tally.words > 2
        and tally.order is None
        and not stated
        and is_number(cell.text)
    ):
        raise RegselError(
            f"In column {name}, {shorten(cell.text)} on line {cell.line} does not use the same decimal or "
            "thousands mark as the other numbers.",
            "Say which is the decimal mark with --decimal, or read the column as labels with --as-text.",
        )


def _kind(name: str, tally: Tally, rows: int, options: ReadOptions, declared: bool) -> Kind:
    if name in options.numeric:
        return "numeric"
    labels = tally.labels
    if tally.order is None and name not in options.as_text:
        others = tally.words + tally.dates
        many = labels is None or len(labels) > FEW_VALUES
        if tally.dates > 4 * (tally.words + tally.numbers):
            return "date"
        if not others and not (tally.gaps and not tally.numbers):
            # Where the format has numbers of its own, a few digits stored as text are codes.
            codes = declared and labels and not many and not tally.spellings_lost and not tally.marks - {""}
            if not (codes and labels and len(labels) <= rows / 2):
                return "numeric"
        # Among a few numbers, a word that recurs is one more level, as in 1, 2, 3+.
        elif tally.numbers > others and (many or others <= max(1, rows // 100)):
            return "numeric"
    return "text" if labels is None or len(labels) > max(rows / 2, 2) else "factor"


def notes_on(typing: Typing, tally: Tally, options: ReadOptions, place: str) -> Iterator[Hint]:
    """What was assumed or lost in giving the column its type. `place` is "line" or "row"."""
    name, kind = typing.column.name, typing.column.kind
    chosen = (*options.numeric, *options.as_text)
    stray = tally.first_word or (tally.first_date if kind == "numeric" else None)
    if stray and kind in ("numeric", "date") and name not in options.numeric:
        others = tally.words + (tally.dates if kind == "numeric" else tally.numbers) - 1
        yield Hint(
            f'{name}, {place} {stray.line}: "{shorten(stray.text)}" is not a '
            f"{'number' if kind == 'numeric' else 'date'} and counts as missing"
            f"{f', like {others:,} more in that column' if others else ''}. "
            "Correct it, or read the column as labels with --as-text.",
            name,
        )
    elif stray and tally.numbers > tally.words and tally.order is None and name not in chosen:
        yield Hint(
            f'{name} is read as labels, because of cells such as "{shorten(stray.text)}" on {place} '
            f"{stray.line}. --numeric reads it as numbers.",
            name,
        )
    if kind == "numeric" and (cell := tally.first_infinite):
        more = f", like {tally.infinite - 1:,} more in that column" if tally.infinite > 1 else ""
        yield Hint(f"{name}, {place} {cell.line}: infinity counts as missing{more}.", name)
    if kind == "numeric" and (tally.units or typing.column.unit):
        signs = shorten(str(typing.column.unit)) if typing.column.unit else " and ".join(sorted(tally.units))
        yield Hint(f"{name} is read without {signs}; its numbers are as written, not converted.", name)
    if kind == "date" and tally.date_evidence.open_order and typing.column.day_first is None:
        yield Hint(f"The dates in {name} are read month first. --date-order dmy reads day first.", name)
    if kind == "factor":
        if twins := near_twins(typing.column.levels):
            yield Hint(
                f'{name} has both "{shorten(twins[0])}" and "{shorten(twins[1])}", as separate levels. '
                "If they mean the same, correct the spelling in the file.",
                name,
            )
        if "NA" in tally.marks and "" in tally.marks:
            yield Hint(
                f"In {name}, both NA and empty cells count as missing. --not-missing NA makes NA a level.",
                name,
            )


def shorten(text: str, width: int = 40) -> str:
    """Text from a file, fit to quote in a one-line message."""
    text = "".join(c if c.isprintable() else " " for c in text[: width + 1])
    return text if len(text) <= width else text[: width - 3] + "..."
