"""Notes and totals below a table."""

import re
from collections.abc import Sequence

from regsel.data.dataset import Hint
from regsel.data.formats.layout import Row, filled_cells, is_word, quoted
from regsel.data.formats.raw import Request

TAIL_ROWS = 100
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|合计|合計|итого):?", re.I)
_MEAN = re.compile(r"(mean|average):?", re.I)


def find_footer(
    tail: Sequence[Row], head: Sequence[Row], width: int, request: Request
) -> tuple[int, list[Hint]]:
    """How many of the last rows to leave out. `head` and `tail` are the first and last rows of data."""
    filled = [i for i, row in enumerate(tail) if any(row)]
    stated = request.options.footer_lines
    kept = len(filled) if stated is None else max(0, len(filled) - stated)
    while stated is None and kept > 1 and _is_footer(tail[filled[kept - 1]], [*head, *tail], width, request):
        kept -= 1
    if kept == len(filled):
        return 0, []
    count = "The last line is" if kept == len(filled) - 1 else f"The last {len(filled) - kept} lines are"
    note = f"{count} left out as notes or totals: {quoted(tail[filled[kept]])}. --footer-lines 0 keeps all."
    return len(tail) - (filled[kept - 1] + 1 if kept else 0), [Hint(note)] if stated is None else []


def _is_footer(row: Row, others: Sequence[Row], width: int, request: Request) -> bool:
    column, label = next((j, cell) for j, cell in enumerate(row) if cell)
    predicting = request.expected is not None
    alone = filled_cells(row) == 1 and is_word(label)
    if alone and len(row) < width:
        return True
    # In a short table, Average may well be a grade that only the last row has.
    summary = _TOTAL.fullmatch(label) or (_MEAN.fullmatch(label) and len(others) > 20)
    if predicting or not (summary or (alone and width > 2)) or sum(map(is_word, row)) > 1:
        return False
    # A label that other rows have too is a level.
    return all(other == row for other in others if label in other[column : column + 1])
