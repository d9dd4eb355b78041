"""Each key does what the screen leads a user to expect, or says why not."""

import threading
from pathlib import Path

import pandas as pd
from model_helpers import noise

from regsel.tui import exporting
from regsel.tui.terminal import EscapeApartParser


async def test_a_key_that_does_not_apply_says_so(launch):
    async with launch(example="stackloss") as user:
        await user.press("3", "space")
        assert "Space does nothing here" in user.screen
        await user.press("5", "tab")
        assert "no other view" in user.screen


def test_escape_and_a_key_that_arrive_together_both_count():
    keys = [event.key for event in EscapeApartParser().feed("\x1b4\x1bo\x1b\x1b[B\x1b\r\x1bf")]
    assert keys == ["escape", "4", "escape", "o", "escape", "down", "escape", "enter", "ctrl+right"]


async def test_quitting_waits_for_a_file_that_is_being_written(launch, monkeypatch):
    go_on, write_file = threading.Event(), exporting.write_file
    monkeypatch.setattr(exporting, "write_file", lambda *args: go_on.wait(60) and write_file(*args))
    async with launch(example="stackloss") as user:
        await user.press(*"eout.md", "enter", "q", wait=False)
        assert "Quitting once" in user.screen
        go_on.set()
        await user.app._task
    assert "| AIRFLOW" in Path("out.md").read_text()


async def test_the_cursor_stays_on_its_model_across_views(launch):
    async with launch(example="houses") as user:
        await user.press("4", "enter")
        await user.press("up", "up", "tab", "tab", "space")
        run = user.bench.run
        assert user.bench.work.pinned[0].model is run.models[run.chosen_index - 2]


async def test_a_near_tie_can_be_opened(launch):
    async with launch(example="stackloss", min_size=1) as user:
        await user.press("4", "enter")
        await user.press(*["tab"] * 4, "down")
        size = user.app.frame.page.main.row[0]
        await user.press("enter")
        assert user.bench.work.chosen.size == size != user.bench.run.chosen.size


async def test_overlaid_runs_are_told_apart_and_none_is_missing_from_the_legend(launch):
    async with launch(example="stackloss") as user:
        for keys in (["3"], ["1", "i", "3"], ["1", "p", "3"], ["down"], ["down"]):
            await user.press(*keys, "enter")
        await user.press("4", "a")
        assert all(name in user.screen for name in ("1 Best", "2 Best", "3 Best", "4 Forward", "5 Backward"))


async def test_an_edited_model_can_always_be_had_back(launch):
    async with launch(example="stackloss") as user:
        await user.press("4", "enter")
        await user.press("enter", "t", "enter")
        edited = user.bench.work.chosen
        assert edited not in user.bench.run.models
        await user.press("4", "enter")
        assert "u brings that one back" in user.screen
        await user.press("u")
        assert user.bench.work.chosen is edited
        await user.press("space", "5", "space")
        assert not user.bench.work.pinned
        await user.press("u")
        assert "Undid a change (pins)" in user.screen
        assert user.bench.work.pinned[0].model is edited


async def test_compare_says_which_models_belong_to_an_earlier_plan(launch):
    async with launch(example="stackloss") as user:
        await user.press("5", "a", "1", "down", "space", "5")
        assert "Shown for an earlier plan" in user.screen
        await user.press("a")
        assert "Shown for" not in user.screen
        assert "with other terms or rows: All terms." in user.screen


async def test_another_table_opens_on_its_columns_without_the_last_filter(launch):
    async with launch(example="stackloss") as user:
        await user.type("/air", "enter", "5", "o", *"longley", "enter")
        assert "[1 Dataset]" in user.screen and "GNPDEFL" in user.screen


async def test_identifiers_can_be_filtered_and_escape_clears_the_filter(launch):
    noise(60, "a y").assign(id=[f"Case{i}" for i in range(60)]).to_csv("t.csv", index=False)
    async with launch("t.csv") as user:
        await user.press("tab", "tab", *"/case59", "enter")
        assert "1 of 60 rows" in user.screen
        await user.press("escape")
        assert "Case1" in user.screen


async def test_a_file_that_needs_an_option_asks_for_just_that(launch):
    Path("t.csv").write_text("a;y\n" + "".join(f"1,{100 + i * 7};2,{200 + i * i}\n" for i in range(20)))
    async with launch("t.csv") as user:
        assert "> Decimal mark" in user.screen and "1,100" in user.screen
        await user.type(",", "enter")
        assert user.bench.dataset.frame["a"].iloc[0] == 1.1


async def test_a_sheet_is_chosen_from_a_list(launch):
    with pd.ExcelWriter("t.xlsx") as book:
        noise(20, "a y").to_excel(book, sheet_name="first", index=False)
        noise(30, "b y").to_excel(book, sheet_name="second", index=False)
    async with launch("t.xlsx") as user:
        await user.press("r", *["down"] * 5, "left", "enter")
        assert list(user.bench.dataset.columns) == ["b", "y"]


async def test_work_on_a_table_without_a_file_is_not_left_unasked(launch):
    async with launch(example="stackloss") as user:
        await user.press("7", *["down"] * 4, "enter")
        await user.press("d", "5", "a", "o")
        assert "will be lost" in user.screen
        await user.press("n")
        assert user.bench.work.pinned


async def test_long_names_keep_the_end_that_tells_them_apart(launch):
    names = [f"Average household income, in thousands of euros, {year}" for year in (2023, 2024)]
    noise(30, 2).set_axis([*names, "y"], axis=1).to_csv("t.csv", index=False)
    async with launch("t.csv") as user:
        for page in "126":
            await user.press(page)
            assert "2023  " in user.screen and "2024  " in user.screen


async def test_zoom_plots_the_models_around_the_cursor(launch):
    async with launch(example="houses", interactions=2, method="forward") as user:
        await user.press("4", "enter")
        await user.press("up", "z")
        page, sizes = user.app.frame.page, [model.size for model in user.bench.run.models]
        assert list(page.above.blocks[0].series[0].x) == sizes[page.index - 5 : page.index + 6]
        await user.press("z")
        assert list(page.above.blocks[0].series[0].x) == sizes[1:]
