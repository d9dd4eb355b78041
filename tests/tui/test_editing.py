from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_helpers import noise

from regsel.analysis.inference.toggle import toggle_term
from regsel.analysis.job import Job
from regsel.analysis.output.render import render
from regsel.analysis.storage import state_folder
from regsel.analysis.storage.plans import open_plan
from regsel.analysis.storage.replay import reproduce
from regsel.tui.model_studies import _search_plan


@pytest.fixture
def table(tmp_path):
    frame = noise(60, "a b y").assign(k=[1, 2, 3] * 20, g=["u", "v"] * 30)[[*"abkgy"]]
    frame.loc[:2, ["a", "b"]] = -999
    frame.to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


async def test_roles_change_by_one_key_and_can_be_undone(launch, table):
    async with launch(table) as user:
        await user.press("space", "down", "m", "down", "c", "i")
        terms = user.bench.plan.terms
        assert (terms.drop, terms.force, terms.factor, terms.interactions) == (("a",), ("b",), ("k",), 2)
        await user.press(*"uuuu")
        assert len(user.bench.design.terms) == 4
        await user.press("U", "home", "y")
        assert (user.bench.plan.terms.response, user.bench.plan.terms.drop) == ("a", ())


async def test_a_suspicious_code_becomes_missing_with_one_key(launch, table):
    async with launch(table, response="y") as user:
        assert "-999" in user.screen
        await user.press("a")
        assert user.bench.design.n == 57


async def test_a_reference_level_and_reading_options_can_be_changed(launch, table):
    async with launch(table) as user:
        await user.press("down", "down", "down", "enter", "down", "right", "enter")
        assert "g[u]" in [column.name for column in user.bench.design.candidates.columns]
        await user.press("r", *["down"] * 6, *"-999", "enter")
        assert user.bench.dataset.columns["a"].missing == 3


async def test_a_bad_formula_comes_back_as_typed_and_changes_nothing(launch, table):
    async with launch(table) as user:
        plan = user.bench.plan
        await user.type("f + log(zz)", "enter")
        assert "no column 'zz'" in user.screen
        assert "y ~ . + log(zz)" in user.screen
        assert user.bench.plan is plan
        await user.press(*["backspace"] * 7, *"a:b", "enter")
        assert user.bench.design.terms[-1].label == "a:b"


async def test_a_text_response_is_refused_and_the_state_is_kept(launch, table):
    async with launch(table) as user:
        await user.press("down", "down", "down", "y")
        assert "holds text" in user.screen and "under r on screen 1" in user.screen
        await user.press("enter")
        assert "y ~ 4 terms" in user.screen


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"file": "gone.csv"}, "gone.csv"),
        ({"example": "houses", "response": "prize"}, "Did you mean 'price'"),
    ],
)
async def test_a_bad_start_gets_a_message_and_a_working_app(launch, options, words):
    async with launch(**options) as user:
        assert words in user.screen
        await user.type("", "escape", "o", *"longley", "enter")
        assert "TOTEMP ~" in user.screen


async def test_export_asks_before_it_overwrites(launch, table):
    async with launch(table) as user:
        Path("mine.md").write_text("mine")
        await user.type("emine.md", "enter", "enter", "n")
        assert Path("mine.md").read_text() == "mine"
        await user.press("enter", "y")
        assert "| Column |" in Path("mine.md").read_text()
        await user.type("eno/such/folder.md", "enter")
        assert "no/such/folder.md" in user.screen and "Export" in user.screen
        await user.press("up", "right", "enter")
        assert "| Column |" in user.app.clipboard


async def test_tables_sort_filter_and_export_as_shown(launch, table):
    async with launch(table) as user:
        await user.press("tab", "tab", *["right"] * 5, "s", "s", "/", "v", "enter", *"erows.csv", "enter")
    rows = [line.split(",") for line in Path("rows.csv").read_text().splitlines()[1:]]
    assert len(rows) == 30 and {row[4] for row in rows} == {"v"}
    assert (np.diff([float(row[5]) for row in rows]) < 0).all()


async def test_names_stay_text_on_every_screen(launch):
    names = ["[bold]a[/]", "g[u]", "\x1b[31mred", "面積"]
    frame = noise(40, 4).set_axis([*names, "y"], axis=1)
    frame.assign(y=frame.sum(axis=1)).to_csv("odd.csv", index=False)
    async with launch("odd.csv") as user:
        await user.press("3", "enter")
        for keys in ("1", "2", "4g", "6"):
            await user.press(*keys)
            assert all(name in user.screen for name in ("[bold]a[/]", "g[u]", "[31mred", "面積"))
            assert "\x1b" not in user.screen


async def test_help_and_the_palette_come_from_the_keys_in_force(launch, table):
    async with launch(table) as user:
        await user.press("?")
        assert "Make this column the response" in user.screen
        await user.type("", "escape", ":", *"pairwise", "enter")
        assert user.bench.plan.terms.interactions == 2


async def test_results_of_an_earlier_plan_say_so(launch, table):
    async with launch(table) as user:
        await user.press("4", "enter")
        await user.press("1", "space", "4")
        assert "earlier plan" in user.screen
        await user.press("u", "down")
        assert "earlier plan" not in user.screen


async def test_work_is_offered_again(launch, table):
    async with launch(table) as user:
        await user.press("space", "4", "enter")
        await user.press("space")
    async with launch(table) as user:
        assert "1 finished search" in user.screen and "pinned" in user.screen
        await user.press("enter")
        assert (user.bench.plan.terms.drop, len(user.bench.work.pinned)) == (("a",), 1)


async def test_a_race_comes_back_with_its_entries_and_pins(launch, table):
    async with launch(table) as user:
        await user.press("3", "r")
        await user.press("down", "space")
        board = user.app.frame.page.main.view.table.rows
    async with launch(table) as user:
        assert "Race" in user.screen
        await user.press("enter")
        await user.press("3", "tab", "tab", "tab")
        assert list(user.app.frame.page.main.view.table.rows) == list(board)
        assert user.bench.pin_of(user.bench.searching.race.runs[1].chosen)
        await user.press("enter")
        assert user.bench.run is user.bench.searching.race.runs[0]


async def test_studies_of_a_model_come_back_and_outlast_an_undo(launch, table):
    async with launch(table) as user:
        await user.press("6")
        for keys in (["b", "enter"], ["space"], ["y", "enter"], ["w"], ["u"]):
            await user.press(*keys)
        before = render(user.app.frame.page.exportable()["this view"], "markdown")
        titles = user.app.frame.page.titles
        assert {"Bootstrap", "Stability", "What if"} < set(titles)
    async with launch(table) as user:
        await user.press("enter")
        await user.press("6")
        page = user.app.frame.page
        assert page.titles == titles
        page.show_view("What if")
        assert render(page.exportable()["this view"], "markdown") == before


@pytest.mark.parametrize("study", range(4))
async def test_a_simulation_comes_back(launch, table, study):
    async with launch(table) as user:
        await user.press("7", *["down"] * study, "enter")
        before = render(user.app.frame.page.shown.sections, "markdown")
    async with launch(table) as user:
        await user.press("enter")
        await user.press("7", "tab")
        assert "The results are those of the study" in user.screen
        assert render(user.app.frame.page.shown.sections, "markdown") == before


async def test_coursework_leaves_no_saved_state(launch, table):
    async with launch(table) as user:
        await user.press("7", "end", "enter")
        assert "Identity number" in user.screen
    assert not list(state_folder.folders())


async def test_opening_the_same_file_again_offers_the_work_just_left(launch, table):
    async with launch(table) as user:
        await user.press("4", "enter")
        await user.type("ot.csv", "enter")
        assert "1 finished search" in user.screen and "another regsel" not in user.screen
        await user.press("enter")
        assert len(user.bench.work.runs) == 1


async def test_impossible_folds_are_refused_in_their_form(launch, table):
    async with launch(table) as user:
        await user.type("3x1", "enter")
        assert "no number of folds" in user.screen and user.bench.plan.cv.cv is None
        await user.type("0", "enter")
        assert user.bench.plan.cv.cv == "10"


async def test_a_study_on_the_data_set_belongs_to_its_plan(launch, table):
    async with launch(table) as user:
        await user.press("7", "c", *["down"] * 6, "right", "enter")
        assert "Mean F" in user.screen and "earlier plan" not in user.screen
        await user.press("1", "space", "7")
        assert "earlier plan" in user.screen


@pytest.mark.parametrize(("file", "keys"), [("test.csv", ["i"]), ("t.csv", ["a"])])
async def test_results_on_a_file_that_has_changed_are_stale(launch, table, file, keys):
    Path("test.csv").write_text(table.read_text())
    async with launch(table, response="y", test_file="test.csv") as user:
        await user.press("4", "enter")
        Path(file).write_text("".join(table.read_text().splitlines(keepends=True)[:41]))
        await user.press("1", *keys)
        said = user.screen
        await user.press("u")
        assert "has changed on disk" in said + user.screen
        await user.press("4")
        assert "earlier plan" in user.screen
        await user.press("3", "enter")
        await user.press("4")
        assert "earlier plan" not in user.screen
        await user.press("1", "i", "u", "4")
        assert "earlier plan" not in user.screen
        await user.press("S", *"p.toml", "enter")
    assert len(reproduce(open_plan("p.toml"), Job())[1].runs) == 1


async def test_another_test_sheet_is_no_change_on_disk(launch):
    with pd.ExcelWriter("book.xlsx") as book:
        for seed, name in enumerate(("train", "one", "two")):
            noise(30, 2, seed).to_excel(book, sheet_name=name, index=False)
    async with launch("book.xlsx", test_file="book.xlsx", test_sheet="one") as user:
        await user.press("4", "enter")
        await user.press("1", "t", *"file", "enter", *"book.xlsx", "enter", *"two", "enter")
        assert user.bench.plan.split.test_sheet == "two"
        assert "has changed on disk" not in user.screen
        await user.press("u", "4")
        assert "earlier plan" not in user.screen


async def test_saved_work_does_not_overrule_a_response_that_was_given(launch, table):
    async with launch(table, response="y") as user:
        await user.press("y", "i")
    async with launch(table, response="y") as user:
        assert "the plan for a" in user.screen
        await user.press("2", "enter")
        assert user.bench.plan.terms.response == "y"
    async with launch(table) as user:
        await user.press("z", "enter")
        assert user.bench.plan.terms.response == "a"


async def test_a_forced_product_goes_with_the_interactions(launch, table):
    async with launch(table, response="y", force=["a"]) as user:
        await user.press("i", "tab", "end", "m")
        assert len(user.bench.plan.terms.force) == 2
        await user.press("i")
        assert (user.bench.plan.terms.interactions, user.bench.plan.terms.force) == (1, ("a",))


async def test_a_report_prefers_the_current_plan_and_says_when_it_cannot(launch, table):
    async with launch(table, response="y") as user:
        await user.press("4", "enter")
        await user.press("space", "1", "t", "enter", "enter")
        await user.press("R", *"old.md", "enter")
        assert "from before the latest changes" in " ".join(user.screen.split())
        await user.press("3", "enter")
        await user.press("4", "space", "R", *"new.md", "enter")
    assert "from before the latest changes" in Path("old.md").read_text()
    assert "held out for testing" in Path("new.md").read_text()


async def test_studies_redo_the_search_that_a_model_came_from_and_never_an_endless_one(launch, table):
    async with launch(table, response="y") as user:
        await user.press("6")
        assert _search_plan(user.bench, user.app.frame.page.model, None).search.time_limit == 1
        await user.press("3", "enter")
        best = user.bench.run
        await user.press(*["down"] * 4, "enter")
        assert user.bench.plan.search.method == "cv-forward"
        assert _search_plan(user.bench, toggle_term(best.chosen, "a"), None) == best.plan


async def test_sheets_can_be_changed_and_one_can_hold_the_test_rows(launch):
    with pd.ExcelWriter("book.xlsx") as book:
        for name, frame in (("first", noise(20, "p q")), ("train", noise(40, 2)), ("test", noise(9, 2, 1))):
            frame.to_excel(book, sheet_name=name, index=False)
    Path("broken.xlsx").write_bytes(Path("book.xlsx").read_bytes()[:99])
    async with launch("book.xlsx") as user:
        await user.press("r", *["down"] * 5, "right", "right", "enter")
        assert (user.bench.plan.source.read.sheet, user.bench.plan.terms.response) == ("train", "y")
        await user.press("t", *"file", "enter", *"broken.xlsx", "enter")
        assert "cannot be read" in user.screen
        for sheet, words in (("train", "is the training file"), ("test", "9 test")):
            await user.press("escape")
            await user.press("t", *"file", "enter", *"book.xlsx", "enter", *sheet, "enter")
            assert words in user.screen
