"""Redraw the pictures of the manual by going through its walk-through."""

import asyncio
import os
import re
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

from rich.cells import cell_len
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.strip import Strip

from regsel.analysis.plan import Plan
from regsel.data.source import Source
from regsel.tui.app import RegselApp

IMAGES = Path(__file__).parent / "images"
STEPS = (
    ("t enter enter", "dataset"),
    ("2", "collinearity"),
    ("d 3 enter", ""),
    ("1 i 3 enter", "search"),
    ("4 z", "criteria"),
    ("space n", ""),
    ("space 5 a", ""),
    ("home", "compare"),
    ("enter tab tab tab tab", "model"),
)
COLUMNS, LINES = 80, 24
WIDTH, HEIGHT, MARGIN = 9, 18, 12  # of a cell, and around the screen
FONT = "15px 'DejaVu Sans Mono', Menlo, Consolas, monospace"
THEME = TerminalTheme((24, 26, 31), (220, 223, 228), [(120, 125, 135)] * 8)


def shapes(line: Strip, top: int) -> Iterator[str]:
    """Each word and symbol gets its own place, so that the columns line up in whatever font a reader has."""
    left = MARGIN
    for segment in line.simplify():
        style, text = segment.style or Style(), segment.text
        width = cell_len(text) * WIDTH
        ink = (style.color.get_truecolor(THEME) if style.color else THEME.foreground_color).hex
        if style.reverse:
            yield f'<rect x="{left}" y="{top}" width="{width}" height="{HEIGHT}" fill="{ink}"/>'
            ink = THEME.background_color.hex
        look = f'fill="{ink}"' + ' font-weight="bold"' * bool(style.bold) + ' opacity=".6"' * bool(style.dim)
        words = [
            f'<text x="{left + word.start() * WIDTH}" y="{top + 14}">{escape(word[0])}</text>'
            for word in re.finditer(r"[!-~]+|\S", text)
        ]
        if words:
            yield f"<g {look}>{''.join(words)}</g>"
        left += width


def picture(lines: list[Strip]) -> str:
    """Plain SVG with no script, web font or link, as an image on a web page must be."""
    size = f'width="{COLUMNS * WIDTH + 2 * MARGIN}" height="{LINES * HEIGHT + 2 * MARGIN}"'
    box = f"0 0 {COLUMNS * WIDTH + 2 * MARGIN} {LINES * HEIGHT + 2 * MARGIN}"
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="{box}" style="font: {FONT}">',
        f'<rect {size} rx="8" fill="{THEME.background_color.hex}"/>',
        *("".join(shapes(line, MARGIN + number * HEIGHT)) for number, line in enumerate(lines)),
        "</svg>\n",
    ])  # fmt: skip


async def walk_through() -> None:
    app = RegselApp(Plan(Source(example="houses")))
    async with app.run_test(size=(COLUMNS, LINES)) as pilot:
        for keys, name in STEPS:
            await pilot.press(*keys.split())
            await app.typed.join()
            await pilot.pause(0.3)
            while app.bench is None or app.bench.tasks.running:
                await pilot.pause(0.3)
            await pilot.pause(1)  # for the charts
            if name:
                lines = app.screen._compositor.render_strips()
                (IMAGES / f"{name}.svg").write_text(picture(lines), encoding="utf-8")
    app.finish()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        asyncio.run(walk_through())
