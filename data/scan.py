"""The first pass over a table: evidence about every column, and all of its rows or a sample."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from regsel.data.columns.cells import Cells
from regsel.data.columns.decide import ROW_NAMES
from regsel.data.columns.tally import Tally
from regsel.data.errors import RegselError
from regsel.data.formats.raw import BadRow, Piece, RawTable
from regsel.data.kept_rows import AllRows, Sample
from regsel.data.passes import read_ahead, without
from regsel.data.progress import Progress, Update


@dataclass
class Extent:
    """Where a piece lies in its table."""

    piece: Piece
    first_line: int
    first_row: int
    row_count: int = 0
    skipped: list[int] = field(default_factory=list)


@dataclass
class Scan:
    tallies: dict[str, Tally]
    rows: AllRows | Sample
    extents: list[Extent] = field(default_factory=list)
    row_count: int = 0
    last_block: dict[str, Cells] = field(default_factory=dict)
    last_line: int = 0


def scan(table: RawTable, name: str, sampled: bool, skip: Collection[int], progress: Progress) -> Scan:
    rows = Sample(table.names) if sampled else AllRows(table.names, table.rows_estimate)
    tallies = {c: Tally(check_whole=c == ROW_NAMES, bits=0 if sampled else None) for c in table.names}
    result = Scan(tallies, rows)
    line, started = table.first_line, time.monotonic()
    blocks = read_ahead(table.pieces(), lambda piece: piece.blocks(table.names), table.small_pieces, progress)
    try:
        for piece, block in blocks:
            if not result.extents or result.extents[-1].piece is not piece:
                result.extents.append(Extent(piece, line, result.row_count))
            skipped = [line + position for position in block.blank]
            skipped += [unwanted for unwanted in skip if line <= unwanted < line + block.length]
            cells, lines = without(block, line, skipped)
            line += block.length
            result.extents[-1].skipped += skipped
            result.extents[-1].row_count += len(lines)
            if len(lines):
                for column, tally in result.tallies.items():
                    progress.check()
                    tally.add(cells[column], lines)
                result.rows.add(cells, lines)
                result.row_count += len(lines)
                result.last_block, result.last_line = dict(cells), int(lines[-1])
            done = min(0.99, (line - table.first_line) / max(1, table.rows_estimate))
            left = (time.monotonic() - started) * (1 - done) / done if done else None
            progress.report(Update(f"Reading {name}: {result.row_count:,} rows", done, left))
    except BadRow as fault:
        raise RegselError(f"Line {line + fault.position} of {name} {fault.cause}", fault.remedy) from fault
    return result
