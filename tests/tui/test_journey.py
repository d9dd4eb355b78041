from pathlib import Path

import pytest
from model_helpers import noise


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
async def test_from_a_file_to_a_markdown_table(launch, shared, size):
    async with launch(size=size) as user:
        await user.type(str(shared / "data/ENB2012_train.csv"), "enter")
        assert "Y1 ~ 8 terms" in user.screen
        await user.type("tfile", "enter", *str(shared / "data/ENB2012_test.csv"), "enter")
        assert "576 rows, 192 test" in user.screen
        await user.press("2")
        assert "X2 = X3 + 2·X4" in user.screen
        await user.press("d")
        assert user.bench.plan.terms.drop == ("X2",)
        assert "219.26" in user.screen
        await user.press("3", "enter")
        await user.press("4")
        assert "BIC: best at" in user.screen
        assert "Test RMSE: best at" in user.screen
        await user.press("home", *["down"] * 4, "space", "down", "down", "space", "5", "a")
        assert [pin.name for pin in user.bench.work.pinned] == ["Best 4", "Best 6", "All terms"]
        await user.type("eout.md", "enter")
    assert "| Best 6 " in Path("out.md").read_text()


async def test_the_plots_are_two_keys_away(launch):
    async with launch(example="houses") as user:
        await user.press("4", "enter")
        assert "◆" in user.screen
        assert "proved" in user.screen


async def test_from_an_example_to_a_report_a_plan_and_predictions(launch):
    async with launch() as user:
        await user.type("houses", "enter", "2", "d", "1", "t", "enter", "enter", "3", "enter")
        await user.press("4", "space", "enter", "5", "a", "r")
        assert "Use " in user.screen
        await user.press("R", "enter")
        await user.press("S", "enter")
        await user.press("6", "m", "enter")
        user.bench.dataset.frame.head(7).to_csv("new.csv", index=False)
        await user.type("pnew.csv", "enter", "enter")
        assert "Wrote" in user.screen
        formula = user.bench.work.chosen.formula
    assert formula in Path("houses-report.md").read_text()
    assert len(Path("houses-predictions.csv").read_text().splitlines()) == 8
    assert Path("houses-model.json").exists()
    async with launch("houses-plan.toml") as user:
        await user.press("escape")
        assert user.bench.work.chosen.formula == formula
        assert len(user.bench.work.pinned) == 2


async def test_richer_models_are_tested_against_earlier_ones(launch):
    async with launch(example="stackloss") as user:
        for keys in ((), ("1", "i"), ("1", "p")):
            await user.press(*keys, "3", "enter")
            await user.press("4", "end", "space")
        await user.press("5", "tab", "tab")
        assert [pin.name for pin in user.bench.work.pinned] == ["Best 3", "Best 6", "Best 9"]
        assert "[F tests]" in user.screen
        await user.press("3", "tab", "tab")
        assert "earlier plan" in user.screen


async def test_a_running_search_shows_progress_and_stops_with_what_it_found(launch):
    noise(300, 120).to_csv("hard.csv", index=False)
    async with launch("hard.csv") as user:
        await user.press("3", "enter", wait=False)
        await user.until("Proved")
        await user.press("escape")
        (run,) = user.bench.work.runs
        assert run.path.stopped and not run.path.proved
        assert len(run.models) == 121
        await user.press("n", wait=False)
        await user.until("Running for")
        await user.press("escape")
        (again,) = user.bench.work.runs
        assert again.seconds > run.seconds
        assert (again.scores["rss"] <= run.scores["rss"] * (1 + 1e-12)).all()


async def test_every_method_fills_criteria_and_model(launch):
    async with launch(example="stackloss") as user:
        for _ in range(12):
            await user.press("3", "enter")
            for page in "46":
                await user.press(page)
                for _ in user.app.frame.page.titles:
                    await user.press("tab")
                    assert user.app.frame.page.is_filled
            await user.press("3", "down")
        assert len({run.plan.search.method for run in user.bench.work.runs}) == 12


async def test_a_race_entry_can_be_pinned(launch):
    async with launch(example="stackloss") as user:
        await user.press("3", "r")
        assert "Lasso" in user.screen
        await user.press("space")
        assert user.bench.work.pinned[0].model is user.bench.searching.race.runs[0].chosen


async def test_toggling_a_term_refits_and_the_studies_run(launch):
    async with launch(example="stackloss") as user:
        await user.press("6", "t", "end", "t")
        assert user.bench.work.chosen.labels == ("AIRFLOW", "WATERTEMP")
        assert "Removed ACIDCONC" in user.screen
        await user.type("b200", "enter")
        await user.press("tab")
        assert "BCa" in user.screen
        await user.type("y20", "enter")
        assert "[Stability]" in user.screen and "AIRFLOW" in user.screen
        await user.press("w")
        assert "Monte Carlo" in user.screen


async def test_a_study_runs_and_synthetic_data_open(launch):
    async with launch() as user:
        await user.press("escape", "7", "enter")
        assert "2,000 runs" in user.screen
        await user.press("b", *["down"] * 4, "enter")
        await user.press("d")
        assert "y ~ 10 terms   200 rows" in user.screen
