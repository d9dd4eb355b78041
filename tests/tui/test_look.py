"""Snapshots of the screen as text. REGSEL_SNAPSHOTS=write renews them; look at the difference."""

import os
from pathlib import Path

import numpy as np
import pytest
from rich.cells import cell_len

from regsel.analysis.output.blocks import Chart, Series
from regsel.tui.plotting import draw_chart, plain_chart

SNAPSHOTS = Path(__file__).parent / "snapshots"


def check(name, screen):
    file = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("REGSEL_SNAPSHOTS") == "write":
        file.write_text(screen + "\n", encoding="utf-8")
    assert screen + "\n" == file.read_text(encoding="utf-8")


async def test_the_main_screens(launch):
    async with launch(example="houses") as user:
        check("dataset", user.screen)
        await user.press("2")
        check("collinearity", user.screen)
        await user.press("d", "4", "enter")
        await user.press("down")
        check("criteria", user.screen)
        await user.press("6")
        check("model", user.screen)


async def test_ascii_mode_draws_nothing_else(launch):
    async with launch(example="houses", ascii_only=True) as user:
        await user.press("4", "enter")
        await user.press("space", "5", "a", "7", "enter")
        for page in "1234567":
            await user.press(page)
            for key in ("?", "escape", *["tab"] * len(user.app.frame.page.titles)):
                await user.press(key)
                assert {character for character in user.screen if not character.isascii()} == set()


@pytest.mark.parametrize("size", [(1, 1), (13, 4), (38, 9), (120, 30)])
@pytest.mark.parametrize(
    "y", [[1, 1, 1], [np.nan, np.inf, -np.inf], [1e-300, 2e-300, 0], [1e15, 1e15 + 1, 1e15 + 3]]
)
def test_a_chart_fills_exactly_its_box(size, y):
    chart = Chart(
        "A long title " * 9, [Series([1, 2, 3], y, style, style) for style in ("bars", "line", "best")], "x"
    )
    lines = draw_chart(chart, *size)
    assert len(lines) == size[1]
    assert {cell_len(line.plain) for line in lines} == {max(size[0], 3)}


def test_the_optimum_is_drawn_at_its_place():
    chart = Chart("", [Series([1, 2, 3], [5, 1, 9]), Series([2], [1], style="best")])
    *_, lowest, ticks, _ = plain_chart(chart).splitlines()
    assert lowest.index("◆") == ticks.index("2")
