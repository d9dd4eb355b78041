"""What every format gives: column names, and pieces that can be read on their own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from regsel.data.columns.cells import Cells, clean
from regsel.data.columns.decide import ROW_NAMES
from regsel.data.dataset import Hint
from regsel.data.errors import RegselError
from regsel.data.source import ReadOptions


@dataclass(frozen=True)
class RawBlock:
    cells: dict[str, Cells]
    length: int
    blank: Sequence[int] = ()  # positions that hold no row; known when all columns are read


class Piece(Protocol):
    def blocks(self, names: Sequence[str]) -> Iterator[RawBlock]: ...


class BadRow(RegselError):
    """A fault at a position in a piece, which does not know its place in the file.

    The cause is a sentence without its subject, such as "has 3 cells."
    """

    position = 0


@dataclass(frozen=True)
class Request:
    """What to read, and how."""

    name: str
    options: ReadOptions
    expected: frozenset[str] | None = None  # the training columns, when reading rows to test or predict
    every_row: bool = False  # empty rows and totals too, as each gets a prediction


@dataclass(frozen=True)
class RawTable:
    names: tuple[str, ...]
    pieces: Callable[[], Iterable[Piece]]
    rows_estimate: float
    how_read: str
    notes: tuple[Hint, ...] = ()
    first_line: int = 1
    unnamed: frozenset[str] = frozenset()  # columns that are left out if they prove empty
    codes: tuple[str, ...] = ()  # columns of digits that are to be opened again, as labels
    declared: bool = True  # the format stores types, where a text file or a sheet has only cells
    small_pieces: bool = False  # several fit in memory at once
    portable: bool = False  # another process can read the pieces
    sheets: tuple[str, ...] = ()


def unique_names(header: Iterable[object]) -> tuple[tuple[str, ...], tuple[Hint, ...]]:
    """Names for all columns, as R gives them: V3 for an unnamed third column, and x.1 for a second x."""
    given = [" ".join(clean(str(label)).splitlines()) for label in header]
    if given and given[0] == "Unnamed: 0":  # the index of pandas, saved a second time
        given[0] = ROW_NAMES
    taken, names, renamed = set(given), dict[str, None](), []
    copies: dict[str, int] = {}
    for position, label in enumerate(given, 1):
        name = stem = label or f"V{position}"
        while name in names or (name != label and name in taken):
            copies[stem] = copies.get(stem, 0) + 1
            name = f"{stem}.{copies[stem]}"
        names[name] = None
        if label and name != label:
            renamed.append(name)
    if not renamed:
        return tuple(names), ()
    listed = ", ".join(renamed[:5]) + (" and more" if len(renamed) > 5 else "")
    return tuple(names), (Hint(f"Columns that repeat a name are numbered: {listed}."),)
