"""From a table of any format to a `Dataset`: scan it, decide the types, and convert the rows."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from regsel.data.columns.convert import to_frame
from regsel.data.columns.decide import Typing, decide, notes_on
from regsel.data.columns.units import find_unit
from regsel.data.dataset import Column, Dataset, Hint, Part
from regsel.data.errors import RegselError
from regsel.data.formats.raw import RawTable, Request
from regsel.data.limits import STREAM_ABOVE_CELLS, require_memory
from regsel.data.passes import Stream, TypedPiece
from regsel.data.progress import Progress
from regsel.data.scan import Scan, scan
from regsel.data.source import ReadOptions, Unit
from regsel.data.totals import lines_of_totals

_MOST_NOTES = 12


def assemble(
    open_table: Callable[[Request], RawTable],
    request: Request,
    progress: Progress,
    like: Mapping[str, Column] | None = None,
) -> Dataset:
    """`like` holds the training columns, whose types these columns take."""
    table = open_table(request)
    if table.codes:
        table = open_table(request := _with_labels(request, table.codes))
    name, options = request.name, request.options
    if like is None:
        _require_known_columns(table, request)
    sampled = _is_streamed(table, request)
    result = scan(table, name, sampled, (), progress)
    if not result.row_count:
        doubt = f" It was read as {table.how_read}; if that is wrong, give --encoding or --header-line."
        raise RegselError(
            f"{name} has column names but no rows.",
            "Open a table with rows of data." + doubt * (not table.declared and not table.sheets),
        )

    def decide_all() -> dict[str, Typing]:
        return {
            column: decide(column, tally, result.row_count, options, table.declared, (like or {}).get(column))
            for column, tally in result.tallies.items()
            if column not in table.unnamed or tally.missing < result.row_count
        }

    notes = list(table.notes)
    if like is None and (units := _find_units(result, options)):
        options = replace(options, units=units)
        table = open_table(request := replace(request, options=options))
        del result
        result = scan(table, name, sampled, (), progress)
    totals = []
    if not request.every_row and not table.declared and options.footer_lines is None:
        totals = lines_of_totals(result)
        notes += [_note_on_totals(totals)] if totals else []
    typings = decide_all()
    # Labels that began as numbers were parsed as numbers, and are read again for their spelling.
    lost = [
        c
        for c, t in typings.items()
        if t.column.kind in ("factor", "text") and result.tallies[c].spellings_lost
    ]
    if lost:
        table = open_table(_with_labels(request, lost))
    if lost or totals:
        del result
        result = scan(table, name, sampled, totals, progress)
        typings = decide_all()
    if not typings:
        raise RegselError(f"{name} holds no values.", "Open a table with a header and rows of data.")

    place = "row" if table.declared else "line"
    notes += [
        note for c, typing in typings.items() for note in notes_on(typing, result.tallies[c], options, place)
    ]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES - 1 :] = [_summary_of(notes[_MOST_NOTES - 1 :])]
    frame = to_frame(result.rows.finish(), typings, np.concatenate(result.rows.lines), progress)
    columns = {column: typing.column for column, typing in typings.items()}
    dataset = Dataset(
        name, columns, result.row_count, frame, None, table.how_read, tuple(notes), table.sheets
    )
    return _with_stream(dataset, table, result, typings) if sampled else dataset


def _with_labels(request: Request, names: Sequence[str]) -> Request:
    return replace(request, options=replace(request.options, as_text=(*request.options.as_text, *names)))


def _find_units(result: Scan, options: ReadOptions) -> tuple[tuple[str, Unit], ...]:
    names = [
        name
        for name, tally in result.tallies.items()
        if tally.words > tally.numbers + tally.dates and tally.order is None and name not in options.as_text
    ]
    columns = result.rows.finish() if names else {}
    return tuple((name, unit) for name in names if (unit := find_unit(name, columns[name], options)))


def _note_on_totals(lines: list[int]) -> Hint:
    if len(lines) == 1:
        return Hint(f"Line {lines[0]} holds totals and is left out. --footer-lines 0 keeps it.")
    listed = ", ".join(map(str, lines[:5])) + (f" and {len(lines) - 5:,} more" if len(lines) > 5 else "")
    return Hint(f"Lines {listed} hold totals and are left out. --footer-lines 0 keeps them.")


def _require_known_columns(table: RawTable, request: Request) -> None:
    if not table.names:
        raise RegselError(f"{request.name} has no columns.", "Open a table with a header and rows of data.")
    options = request.options
    for column in (*options.numeric, *options.as_text):
        if column not in table.names:
            import difflib

            close = difflib.get_close_matches(column, table.names, 1)
            remedy = f"Did you mean {close[0]}?" if close else "Name one of its columns."
            raise RegselError(f"{request.name} has no column named {column}.", remedy)
        if column in options.numeric and column in options.as_text:
            raise RegselError(
                f"{column} cannot be read both as numbers and as labels.", "Choose one of them."
            )


def _is_streamed(table: RawTable, request: Request) -> bool:
    cells = table.rows_estimate * len(table.names)
    hold = request.options.hold
    if hold == "stream" or (hold is None and cells > STREAM_ABOVE_CELLS):
        return True
    require_memory(16 * cells, f"Holding {request.name}", "Read it block by block, with --hold stream.")
    return False


def _summary_of(notes: list[Hint]) -> Hint:
    columns = list(dict.fromkeys(note.column for note in notes if note.column))
    named = ", ".join(columns[:20]) + (" and others" if len(columns) > 20 else "")
    return Hint(f"There are {len(notes):,} more such notes{f', on {named}' if named else ''}.")


def _with_stream(dataset: Dataset, table: RawTable, result: Scan, typings: dict[str, Typing]) -> Dataset:
    extents = [extent for extent in result.extents if extent.row_count]
    pieces = tuple(TypedPiece(e.piece, e.first_line, tuple(e.skipped), typings) for e in extents)
    parts = tuple(
        Part(e.first_row, e.row_count, piece.blocks) for e, piece in zip(extents, pieces, strict=True)
    )
    checksum = hashlib.sha256()
    for name, typing in typings.items():
        tally = result.tallies[name]
        labels = sorted((tally.labels or {}).items()) if typing.column.kind == "factor" else None
        checksum.update(repr((typing.column.missing, tally.bits, labels)).encode())
    return replace(
        dataset,
        stream=Stream(pieces, table.small_pieces),
        parts=parts if table.portable else (),
        checksum=checksum.hexdigest(),
        how_read=f"{dataset.how_read}; read block by block, showing {len(dataset.frame):,} sampled rows",
    )
