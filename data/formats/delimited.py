"""CSV and its relatives: the layout from the first and last lines, and the pieces between them."""

import codecs
import csv
import re
from collections.abc import Iterator

from regsel.data.columns.cells import clean, rules_for
from regsel.data.columns.codes import find_codes
from regsel.data.columns.likely import likely_content
from regsel.data.columns.numbers import COMMA, choose_styles
from regsel.data.errors import RegselError
from regsel.data.formats.decoding import as_utf8
from regsel.data.formats.dialect import Dialect, detect_dialect, stated_dialect
from regsel.data.formats.footer import TAIL_ROWS, find_footer
from regsel.data.formats.layout import HEAD_ROWS, Row, find_layout
from regsel.data.formats.raw import RawTable, Request
from regsel.data.formats.store import Spool, Store
from regsel.data.formats.text_piece import TextFormat, TextPiece, count_byte
from regsel.data.progress import Progress

PIECE_BYTES = 8 << 20
_HEAD_BYTES = 64 << 10
_LONGEST_LINE = 64 << 20
_LONGEST_CELL = 128 << 10  # the limit of the `csv` module


def open_delimited(store: Store, request: Request, spool: Spool, progress: Progress) -> RawTable:
    options = request.options
    store, encoding, encoding_notes = as_utf8(store, options.encoding, spool, progress)
    begin = len(codecs.BOM_UTF8) if store.read(0, 3) == codecs.BOM_UTF8 else 0
    raw_lines = _head_lines(store, begin, options.lines_above)
    lines = [line.decode(errors="replace") for line in raw_lines]
    excel_hint = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    # Blanking keeps the numbering of lines, and a stray quote up there from opening a cell.
    above = min(len(lines), max(options.lines_above, bool(excel_hint)))
    lines[:above] = ["\n"] * above
    stated = options.delimiter or (excel_hint[1] if excel_hint else None)
    dialect = stated_dialect(stated) if stated else detect_dialect(lines, request.name)
    rows, line_ends = _records(lines, dialect, request.name)
    layout = find_layout(rows, request, dialect.aligned)
    names, head = layout.names, rows[layout.start :]
    data_line = line_ends[layout.start - 1] if layout.start else 0
    start = begin + sum(map(len, raw_lines[:data_line]))

    wanted = options.footer_lines or 0
    tail_lines = _tail_lines(
        store, start, _HEAD_BYTES + (wanted + 3) * max(map(len, raw_lines)), dialect, wanted
    )
    tail = _records([line.decode(errors="replace") for line in tail_lines], dialect, request.name)[0]
    footer, footer_notes = find_footer(tail, head, len(names), request)
    while not request.every_row and footer < len(tail) and not any(tail[-1 - footer]):
        footer += 1
    end = store.size - sum(map(len, tail_lines[len(tail_lines) - footer :]))

    ends = [*head, *(row for row in tail[: len(tail) - footer] if len(row) == len(names))]
    samples = {name: [row[j] for row in ends if j < len(row)] for j, name in enumerate(names)}
    head_text = "".join(lines[data_line:])
    # Between bare commas, a number can have nothing but a decimal point.
    settled = dialect.delimiter == "," and dialect.quote not in head_text
    evidence = {name: () if settled else cells for name, cells in samples.items()}
    styles = choose_styles(evidence, options, dialect.delimiter)
    rules = {name: rules_for(name, options, styles[name]) for name in names}
    likely = {name: likely_content(samples[name], rule) for name, rule in rules.items()}
    numeric = {name: cells for name, cells in samples.items() if likely[name] in ("whole", "number")}
    marks = {
        name: min(found)
        for name, cells in numeric.items()
        if (found := rules[name].marks.intersection(cells) - {""})
    }
    # The first and last rows of a short file overlap, and would all seem to repeat.
    heads = {name: cells[: len(head)] for name, cells in numeric.items() if name not in options.numeric}
    codes, code_notes = find_codes(heads if request.expected is None else {})
    text_format = TextFormat(dialect, rules, likely, marks, options.pad_rows, request.every_row)
    details = [str(dialect), encoding, *["decimal comma"] * (COMMA in styles.values()), layout.how_read]
    return RawTable(
        names,
        lambda: (
            TextPiece(store, *span, text_format) for span in _spans(store, start, end, dialect, len(names))
        ),
        (end - start) * len(head) / max(1, sum(map(len, raw_lines[data_line:]))),
        ", ".join(details),
        (*encoding_notes, *layout.notes, *footer_notes, *code_notes),
        first_line=data_line + 1,
        unnamed=layout.unnamed,
        codes=codes,
        declared=False,
        small_pieces=True,
        portable=store.path is not None,
    )


def _head_lines(store: Store, begin: int, above: int) -> list[bytes]:
    length = _HEAD_BYTES
    while True:
        lines = store.read(begin, length).splitlines(keepends=True)
        if begin + length >= store.size:
            return lines[: above + HEAD_ROWS]
        if len(lines) > above + 8:
            return lines[:-1][: above + HEAD_ROWS]
        if length >= _LONGEST_LINE:
            raise RegselError(
                f"The first {length >> 20} MB of {store.name} hold only {len(lines):,} lines.",
                "Open a table with one row on each line, and check --header-line if you gave it.",
            )
        length *= 4


def _tail_lines(store: Store, start: int, length: int, dialect: Dialect, footer_lines: int) -> list[bytes]:
    """The last lines, as far back as each is a whole record."""
    offset = max(start, store.size - length)
    lines = store.read(offset, length).splitlines(keepends=True)[offset > start :][
        -TAIL_ROWS - footer_lines :
    ]
    quote = dialect.quote.encode()
    broken = [i for i, line in enumerate(lines) if line.count(quote) % 2]
    return lines[broken[-1] + 1 :] if broken else lines


def _records(lines: list[str], dialect: Dialect, name: str) -> tuple[list[Row], list[int]]:
    try:
        records = list(dialect.records(lines))
    except csv.Error as error:
        raise RegselError(
            f"{name} has a cell that runs on and on: {error}.", "Look for a quote that is not closed."
        ) from error
    return [[clean(cell) for cell in cells] for cells, _ in records], [end for _, end in records]


def _spans(store: Store, start: int, end: int, dialect: Dialect, width: int) -> Iterator[tuple[int, int]]:
    """Stretches of the file that begin and end between records."""
    length = PIECE_BYTES * min(4, 1 + width // 200)  # each piece has a cost for each column
    quote = dialect.quote.encode()
    while start + length < end:
        # Far from any quote, every line ends a record. Otherwise the quotes are counted from the start.
        skip = max(0, length - _LONGEST_CELL)
        data = store.read(start + skip, length - skip)
        if quote in data or b"\n" not in data[:-1]:
            skip, data = 0, store.read(start, length)
        if cut := skip + _last_record_end(data, quote):
            yield start, start + cut
            start += cut
        else:
            length *= 2
    if start < end:
        yield start, end


def _last_record_end(data: bytes, quote: bytes) -> int:
    def line_start(before: int) -> int:
        after_newline = data.rfind(b"\n", 0, before) + 1
        return max(after_newline, data.rfind(b"\r", after_newline, before) + 1)

    cut = line_start(len(data) - 1)
    last = cut = cut + (data[cut - 1 : cut + 1] == b"\r\n")
    inside = (count_byte(data, quote.decode()) - data.count(quote, cut)) % 2
    for _ in range(1000):
        if not inside:
            return cut
        before = line_start(cut - 1)
        inside ^= data.count(quote, before, cut) % 2
        cut = before
        if not cut:
            break
    return last  # the odd quote is an inch mark, say, and opens nothing
