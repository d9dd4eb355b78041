"""Redraw the pictures of the manual by going through its walk-through."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from regsel.analysis.plan import Plan
from regsel.data.source import Source
from regsel.tui.app import RegselApp

IMAGES = Path(__file__).parent / "images"
STEPS = (
    ("t enter enter", "dataset"),
    ("2", "collinearity"),
    ("d 3 enter", ""),
    ("1 i 3 enter", "search"),
    ("4", "criteria"),
    ("space n", ""),
    ("space 5 a", ""),
    ("down", "compare"),
    ("enter enter tab tab tab tab", "model"),
)


async def walk_through() -> None:
    app = RegselApp(Plan(Source(example="houses")))
    async with app.run_test(size=(80, 24)) as pilot:
        for keys, name in STEPS:
            await pilot.press(*keys.split())
            await app.typed.join()
            await pilot.pause(0.3)
            while app.bench is None or app.bench.tasks.running:
                await pilot.pause(0.3)
            await pilot.pause(0.3)
            if name:
                # Without its web font the picture needs no network.
                picture = re.sub(
                    r"@font-face \{.*?\}", "", app.export_screenshot(title="regsel-tui"), flags=re.S
                )
                picture = picture.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas")
                (IMAGES / f"{name}.svg").write_text(picture, encoding="utf-8")
    app.finish()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        asyncio.run(walk_through())
