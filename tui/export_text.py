"""What is on screen as the text of an export."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from regsel.analysis.output.blocks import Block, Cell, Chart, Heading, Section, Table
from regsel.analysis.output.render import Draw, render
from regsel.data.errors import RegselError
from regsel.data.progress import Progress, Update

_ROWS_AT_ONCE = 1000


def _gathered(block: Block, progress: Progress) -> Block:
    """The rows of a data set are made on demand, and a format goes through them more than once."""
    if not isinstance(block, Table):
        return block
    rows: list[Sequence[Cell]] = []
    source = iter(block.rows)
    while more := list(islice(source, _ROWS_AT_ONCE)):
        rows += more
        progress.check()
        progress.report(Update("Gathering the rows", len(rows) / len(block.rows)))
    return replace(block, rows=rows)


def _points(chart: Chart) -> Table:
    headings = [Heading("Series"), Heading(chart.x_label or "x", "x"), Heading(chart.y_label or "y", "y")]
    rows = [
        (series.label or series.style, float(x), float(y))
        for series in chart.series
        if series.style != "cursor"
        for x, y in zip(series.x, series.y, strict=True)
    ]
    return Table(chart.title, headings, rows)


def exported(sections: Sequence[Section], form: str, draw: Draw, progress: Progress) -> str:
    """CSV and LaTeX cannot draw, so a view of charts alone goes out as their points."""
    sections = [Section(s.title, [_gathered(block, progress) for block in s.blocks]) for s in sections]
    progress.report(Update("Formatting"))
    blocks = [block for section in sections for block in section.blocks]
    if form in ("csv", "latex") and not any(isinstance(block, Table) for block in blocks):
        sections = [
            Section(section.title, [_points(b) if isinstance(b, Chart) else b for b in section.blocks])
            for section in sections
        ]
    if not (text := render(sections, form, draw)).strip():
        raise RegselError("This view has only text, which CSV cannot hold.", "Export it as Markdown.")
    progress.check()
    return text
