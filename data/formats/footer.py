"""Notes and totals below a table."""

import re
from collections.abc import Sequence

from regsel.data.dataset import Hint
from regsel.data.formats.layout import Row, filled_cells, is_word, quoted
from regsel.data.formats.raw import Request

TAIL_ROWS = 100
TOTAL_WORDS = "totals?|sum|summe|gesamt|totale|合计|合計|итого"
_TOTAL = re.compile(f"(grand )?({TOTAL_WORDS}):?", re.I)
_MEAN = re.compile(r"(mean|average|avg|median|mittelwert|moyenne|promedio)[.:]?", re.I)
# These count only beside a total or a mean.
_STATISTIC = re.compile(
    r"(s\.?[de]|sem|st(an)?d?(ard)?\.? ?(dev(iation)?|err(or)?)|std|var(iance)?|(min|max)(imum)?|range|mode"
    r"|count|n|cv)[.:]?",
    re.I,
)


def find_footer(
    tail: Sequence[Row], head: Sequence[Row], width: int, request: Request
) -> tuple[int, list[Hint]]:
    """How many of the last rows to leave out. `head` and `tail` are the first and last rows of data."""
    filled = [i for i, row in enumerate(tail) if any(row)]
    stated = request.options.footer_lines
    kept = len(filled) if stated is None else max(0, len(filled) - stated)
    if stated is None:
        kept -= _footer_length([tail[i] for i in filled[:0:-1]], [*head, *tail], width, request)
    if kept == len(filled):
        return 0, []
    count = "The last line is" if kept == len(filled) - 1 else f"The last {len(filled) - kept} lines are"
    note = f"{count} left out as notes or totals: {quoted(tail[filled[kept]])}. --footer-lines 0 keeps all."
    return len(tail) - (filled[kept - 1] + 1 if kept else 0), [Hint(note)] if stated is None else []


def _footer_length(upwards: Sequence[Row], others: Sequence[Row], width: int, request: Request) -> int:
    length, has_summary, statistics = 0, False, 0
    for count, row in enumerate(upwards, 1):
        if _is_footer(row, others, width, request):
            length, has_summary, statistics = count, has_summary or filled_cells(row) > 1, 0
        elif not request.every_row and _STATISTIC.fullmatch(next(filter(None, row))) and _is_own(row, others):
            statistics += 1
            if has_summary and statistics > 1:  # one alone may be the last row of data: Max, SD or N
                length = count
        else:
            break
    return length


def _is_footer(row: Row, others: Sequence[Row], width: int, request: Request) -> bool:
    label = next(filter(None, row))
    alone = filled_cells(row) == 1 and is_word(label)
    if alone and len(row) < width:
        return True
    # In a short table, Average may well be a grade that only the last row has.
    summary = _TOTAL.fullmatch(label) or (_MEAN.fullmatch(label) and len(others) > 20)
    return not request.every_row and bool(summary or (alone and width > 2)) and _is_own(row, others)


def _is_own(row: Row, others: Sequence[Row]) -> bool:
    """Whether the row has one word, and no other row has it: that would make it a level."""
    column, label = next((j, cell) for j, cell in enumerate(row) if cell)
    same = (other == row for other in others if label in other[column : column + 1])
    return sum(map(is_word, row)) <= 1 and all(same)
