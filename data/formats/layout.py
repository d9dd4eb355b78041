"""Where the table starts among the rows of a text file or a sheet: below titles, group names and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, pairwise

from regsel.data.columns.cells import MISSING_MARKS, NUMBER_GAPS
from regsel.data.columns.decide import ROW_NAMES, shorten
from regsel.data.columns.numbers import is_number
from regsel.data.dataset import Hint
from regsel.data.errors import RegselError
from regsel.data.formats.raw import Request, unique_names
from regsel.data.limits import require_columns

Row = Sequence[str]

HEAD_ROWS = 1000


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    unnamed: frozenset[str]
    start: int  # how many rows come before the data
    how_read: str
    notes: tuple[Hint, ...]


def _extent(row: Row) -> int:
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def filled_cells(row: Row) -> int:
    return sum(map(bool, row))


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#")


def is_word(cell: str) -> bool:
    return cell not in MISSING_MARKS and cell not in NUMBER_GAPS and not is_number(cell)


def _mostly_numbers(cells: Row) -> bool:
    others = list(filterfalse(is_number, cells))
    return len(cells) - len(others) > sum(map(is_word, others))


def quoted(row: Row) -> str:
    return f'"{shorten(" ".join(cell for cell in row if cell))}"'


class _Body:
    """What data rows look like, judged by rows from the later half of the head."""

    def __init__(self, rows: Sequence[Row]) -> None:
        filled = [row for row in rows if any(row)]
        later = filled[len(filled) // 2 :]
        self.rows = later[:: max(1, len(later) // 12)]
        lengths = [len(row) for row in self.rows]
        self.width = max(set(lengths), key=lambda length: (lengths.count(length), length))
        columns = [[row[j] for row in self.rows if j < len(row)] for j in range(self.width)]
        self.used = sum(map(any, columns))
        self.numeric = [j for j, c in enumerate(columns) if _mostly_numbers(c)]

    def numbers(self, row: Row) -> int:
        return sum(is_number(row[j]) for j in self.numeric if j < len(row))

    def words(self, row: Row) -> int:
        """How many words stand where data rows have numbers."""
        return sum(is_word(row[j]) for j in self.numeric if j < len(row))

    def is_data(self, row: Row) -> bool:
        wide = 2 * filled_cells(row) > self.used and (len(row) >= self.width or not self.words(row))
        return wide and self.numbers(row) >= max(1, self.words(row))

    def is_units(self, row: Row, dashes: bool) -> bool:
        """With `dashes`, a dash counts as the unit of a column that has none."""
        marks = sum(row[j] in ("-", "–") for j in self.numeric if j < len(row)) if dashes else 0
        return self.words(row) + marks > 1 and not self.numbers(row)


def find_layout(rows: Sequence[Row], request: Request, aligned: bool = False) -> Layout:
    """The names and the first data row, from the first rows. `aligned` means that spaces part the cells."""
    skipped = request.options.skip_lines
    rows = [() if i < skipped else row for i, row in enumerate(rows)]
    stated = request.options.header_line
    if stated and not any(map(any, rows[stated - 1 : stated])):
        raise RegselError(
            f"Line {stated} of {request.name} holds no column names.", "Give --header-line another line."
        )
    if not any(map(any, rows)):
        where = f" below line {skipped}" if skipped else ""
        raise RegselError(f"{request.name} is empty{where}.", "Open a file with a header and rows of data.")
    require_columns(max(map(len, rows)), request.name)
    body = _Body(rows[(stated or 1) - 1 :])
    if aligned and body.width == 1:  # spaces above a single column are part of its name
        rows = [[" ".join(row)] for row in rows]
    notes: list[str] = []
    if stated is None:
        header, start = _find_header(rows, body, request.expected, aligned)
        notes += _layout_notes(rows, body, header, start)
    else:
        header, start = stated - 1 if stated else None, stated or skipped
    labels = [] if header is None else list(rows[header][: _extent(rows[header])])
    if aligned and labels[:1] == ["#"] and len(labels) > body.width:  # as NumPy writes its header
        del labels[0]
    if header is not None and len(rows[header]) == body.width - 1 and any(row[-1] for row in body.rows):
        _require_row_names(rows[start:], request.name, header + 1, body.width)
        labels.insert(0, "")
    if labels and not labels[0] and all(labels[1:]) and any(row[0] for row in body.rows):
        labels[0] = ROW_NAMES
    labels += [""] * (body.width - len(labels))
    names, renamed = unique_names(labels)
    unnamed = frozenset(name for name, label in zip(names, labels, strict=True) if not label)
    how_read = "no header" if header is None else f"header on line {header + 1}"
    return Layout(names, unnamed, start, how_read, (*map(Hint, notes), *renamed))


def _find_header(
    rows: Sequence[Row], body: _Body, expected: frozenset[str] | None, aligned: bool
) -> tuple[int | None, int]:
    """The position of the header, if there is one, and of the first data row."""
    if expected:
        matches = [len(expected.intersection(row)) for row in rows[:100]]
        if max(matches):
            return _with_units(rows, body, matches.index(max(matches)), dashes=False)
    top = _below_preamble(rows, body)
    first_data = next((i for i in range(top, len(rows)) if body.is_data(rows[i])), None)
    stop = min(len(rows), top + 20) if first_data is None else first_data
    above = [i for i in range(top, stop) if 2 * filled_cells(rows[i]) >= body.used]
    if aligned:  # any sentence splits into cells
        above = [i for i in above if len(rows[i]) <= body.width + (rows[i][0] == "#")]
    # Where a comment easily has as many cells as a row, it is the header only if nothing else is.
    above = [i for i in above if not (_is_comment(rows[i]) and (aligned or body.used <= 2))] or above[-1:]
    if first_data is None:
        header = max(above, key=lambda i: filled_cells(rows[i]), default=top)
        return header, header + 1
    above = [i for i in above if body.words(rows[i]) or filled_cells(rows[i]) >= body.used - 1]
    # A tie is with a title above if spaces part the cells, and otherwise with units below.
    ranked = reversed(above) if aligned else above
    best = max(ranked, key=lambda i: _header_rank(rows[i], body), default=None)
    names_are_numbers = _is_header_of_numbers(rows[first_data], rows[first_data + 1 :], body)
    if names_are_numbers and (best is None or 2 * filled_cells(rows[best]) <= body.used):
        return first_data, first_data + 1
    if best is None:
        numbered = (i for i in range(top, first_data) if body.numbers(rows[i]) and len(rows[i]) == body.width)
        return None, next(numbered, first_data)
    return _with_units(rows, body, best, dashes=True)


def _header_rank(row: Row, body: _Body) -> tuple[bool, int, bool]:
    """Group names and units repeat themselves or leave gaps, and column names do not."""
    wordy = body.words(row) > 0 and 2 * filled_cells(row) > body.used
    return wordy, len(set(row) - {"", "#"}), not _is_comment(row)


def _below_preamble(rows: Sequence[Row], body: _Body) -> int:
    """Export details such as "Rows, 400" can pass for data, but a blank row and full labels follow them."""
    top = data_rows = 0
    for i in range(1, min(len(rows), 100)):
        data_rows += body.is_data(rows[i - 1])
        if data_rows > 3:
            break
        full = filled_cells(rows[i]) >= max(body.used, max(map(filled_cells, rows[:i])))
        if not any(rows[i - 1]) and full and body.words(rows[i]) == len(body.numeric) > 0:
            top = i
    return top


def _with_units(rows: Sequence[Row], body: _Body, header: int, dashes: bool) -> tuple[int, int]:
    start = header + 1
    while start < len(rows) - 1 and body.is_units(rows[start], dashes and start == header + 1):
        start += 1
    return header, start


def _is_header_of_numbers(row: Row, below: Sequence[Row], body: _Body) -> bool:
    """Whether a row of mostly numbers names the columns, as years, wavelengths or 0, 1, 2 do."""

    def evenly_spaced(cells: Row) -> bool:
        whole = [
            int(cells[j]) for j in body.numeric if j < len(cells) and re.fullmatch("[0-9]{1,9}", cells[j])
        ]
        steps = {after - before for before, after in pairwise(whole)}
        enough = len(whole) >= max(3, len(body.numeric) - 1) or list(cells) == ["0", "1"]
        return enough and len(steps) == 1 and 0 not in steps

    def years(cells: Row) -> bool:
        return all(re.fullmatch("(19|20)[0-9][0-9]", cells[j]) for j in body.numeric if j < len(cells))

    unlike_the_rest = (
        test(row) and not any(map(test, filter(any, below[:20]))) for test in (evenly_spaced, years)
    )
    if body.words(row) or any(unlike_the_rest):
        return True
    columns = {j: [r[j] for r in below if j < len(r)] for j in range(len(row)) if j not in body.numeric}
    factors = {j: cells for j, cells in columns.items() if any(cells) and len(set(cells)) * 5 <= len(cells)}
    return bool(factors) and all(is_word(row[j]) and row[j] not in cells for j, cells in factors.items())


def _layout_notes(rows: Sequence[Row], body: _Body, header: int | None, start: int) -> list[str]:
    notes = []
    if above := [row for row in rows[: start if header is None else header] if any(row)]:
        count = "1 line above the table is" if len(above) == 1 else f"{len(above)} lines above the table are"
        notes.append(f"{count} left out: {quoted(above[0])}. --header-line sets where the table starts.")
    if header is None:
        notes.append(
            f"Line {start + 1} holds numbers, so it is read as data and the columns are named V1, V2... "
            f"If it is the header, give --header-line {start + 1}."
        )
        return notes
    if body.is_data(rows[header]):
        notes.append(
            f"Line {header + 1} is read as the header, although it holds numbers. "
            "If it is data, give --header-line 0."
        )
    if start > header + 1:
        notes.append(
            f"Line {header + 2} holds no numbers, so it is taken for units and left out: "
            f"{quoted(rows[header + 1])}."
        )
    return notes


def _require_row_names(data: Sequence[Row], name: str, line: int, width: int) -> None:
    """R leaves its row names without a heading. Any other header that is one name short is a mistake."""
    if width == 2:
        raise RegselError(
            f"The header on line {line} of {name} has 1 name, but the rows have 2 cells.",
            "For one column with decimal commas, give --delimiter none; for no header, --header-line 0.",
        )
    firsts = [row[0] for row in data if len(row) == width]
    if len(set(firsts)) < len(firsts) or any("." in cell and is_number(cell) for cell in firsts[:2]):
        raise RegselError(
            f"The header on line {line} of {name} has {width - 1} names, but the rows have {width} cells.",
            "Add the missing name, or give --delimiter, --decimal or --header-line.",
        )
