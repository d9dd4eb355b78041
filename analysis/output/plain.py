"""Aligned text, and the layout that the other formats for people share."""

from collections.abc import Callable, Iterable, Sequence

from regsel.analysis.output.blocks import Block, Chart, Paragraph, Section, Table
from regsel.analysis.output.cells import format_cell, numeric_columns, printable

Draw = Callable[[Chart], str]


def display_width(text: str) -> int:
    """Terminal cells: East Asian letters take two, and combining accents none."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return max(wcswidth(text), 0)


def cell_texts(table: Table, escape: Callable[[str], str] = str) -> list[list[str]]:
    """The headings, then each row, as people read them."""
    specs = [heading.format for heading in table.headings]
    header = [escape(printable(heading.label)) for heading in table.headings]
    rows = [[escape(format_cell(*pair)) for pair in zip(row, specs, strict=True)] for row in table.rows]
    return [header, *rows]


def padded(rows: Sequence[Sequence[str]], to_right: Sequence[bool], least: int = 0) -> list[list[str]]:
    """Each cell filled with spaces to its column's width."""
    widths = [max(least, *map(display_width, column)) for column in zip(*rows, strict=True)]

    def pad(text: str, width: int, right: bool) -> str:
        spaces = " " * (width - display_width(text))
        return spaces + text if right else text + spaces

    return [list(map(pad, row, widths, to_right)) for row in rows]


def verbatim_lines(text: str) -> list[str]:
    return [printable(line).rstrip() for line in text.strip("\n").split("\n")]


def joined(parts: Iterable[str]) -> str:
    """Paragraphs with a blank line between them."""
    return "\n\n".join(filter(None, parts)) + "\n"


def own_title(table: Table, section: Section) -> str:
    """A table's title, unless it would only repeat the heading above it."""
    return "" if table.title == section.title else table.title


def as_plain(sections: Sequence[Section], draw: Draw | None, title: str) -> str:
    parts = [_underlined(title, "#")]
    for section in sections:
        blocks = [text for block in section.blocks if (text := _block(block, section, draw))]
        parts += [_underlined(section.title, "="), *blocks] if blocks else []
    return joined(parts)


def _underlined(title: str, mark: str) -> str:
    title = printable(title)
    return f"{title}\n{mark * display_width(title)}" if title else ""


def _block(block: Block, section: Section, draw: Draw | None) -> str:
    if isinstance(block, Chart):
        return "\n".join(verbatim_lines(draw(block))) if draw else ""
    if isinstance(block, Paragraph):
        return "\n".join(verbatim_lines(block.text))
    header, *rows = padded(cell_texts(block), numeric_columns(block))
    rule = ["-" * display_width(text) for text in header]
    lines = ["  ".join(row).rstrip() for row in (header, rule, *rows)]
    return "\n".join(
        [*filter(None, [printable(own_title(block, section))]), *lines, *map(printable, block.notes)]
    )
