"""GitHub's Markdown, escaped only where it must be, so that the source reads well too."""

import re
from collections.abc import Sequence

from regsel.analysis.output.blocks import Block, Chart, Paragraph, Section
from regsel.analysis.output.cells import numeric_columns, printable
from regsel.analysis.output.plain import (
    Draw,
    cell_texts,
    display_width,
    joined,
    own_title,
    padded,
    verbatim_lines,
)

_MARKUP = re.compile(
    r"""
      [\\`*|~$]
    | (?<![^\W_])_ | _(?![^\W_])  # within a word it is no emphasis
    | <(?![\d\s=])                # a tag or link, but not <0.0001
    | &(?=\#?\w+;)
    | (?<=\])\(                   # a link's address
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"([\w.:/@+-]+)")
# GitHub makes emoji, links and mentions of these even after a backslash; only a code span stops it.
_REWRITTEN = re.compile(r":[a-z0-9_+-]+:|://|www\.|@\w", re.IGNORECASE)
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+#>=\[]))")


def escape(text: str) -> str:
    """One line of text that renders as itself."""
    pieces, plain = [], ""
    for piece in _WORD.split(printable(text)):
        if _REWRITTEN.search(piece):
            pieces += [_MARKUP.sub(r"\\\g<0>", plain), f"`{piece}`"]
            plain = ""
        else:
            plain += piece
    return "".join([*pieces, _MARKUP.sub(r"\\\g<0>", plain)])


def as_markdown(sections: Sequence[Section], draw: Draw | None, title: str) -> str:
    parts = [_heading(1, title)]
    for section in sections:
        blocks = [text for block in section.blocks if (text := _block(block, section, draw))]
        parts += [_heading(2, section.title), *blocks] if blocks else []
    return joined(parts)


def _heading(level: int, title: str) -> str:
    return "#" * level + " " + escape(title).replace("#", r"\#") if title else ""


def _paragraph(text: str) -> str:
    lines = [_STARTS_A_BLOCK.sub(r"\1\\", escape(line).strip()) for line in text.split("\n")]
    return "  \n".join(filter(None, lines))


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *verbatim_lines(text), fence])


def _block(block: Block, section: Section, draw: Draw | None) -> str:
    if isinstance(block, Chart):
        return _fenced(draw(block), "text") if draw else ""
    if isinstance(block, Paragraph):
        return _paragraph(block.text) if block.code is None else _fenced(block.text, block.code)
    to_right = numeric_columns(block)
    header, *rows = padded(cell_texts(block, escape), to_right, least=3)
    rule = [
        "-" * (display_width(text) - 1) + "-:"[right] for text, right in zip(header, to_right, strict=True)
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return joined([_heading(3, own_title(block, section)), grid, *map(_paragraph, block.notes)]).rstrip("\n")
