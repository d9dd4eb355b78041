import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from shrinkage.tables import predictors, prepared, simulated

from regsel.analysis.job import SERIAL, Job, Threads
from regsel.analysis.output.blocks import Table
from regsel.analysis.output.records import records
from regsel.analysis.race.entrants import ENTRANTS
from regsel.analysis.race.race import run_race
from regsel.analysis.race.standings import Entry, standings
from regsel.analysis.run import run_search
from regsel.analysis.validation.cross import CvErrors
from regsel.cli.main import main
from regsel.data import progress
from regsel.data.errors import RegselError


def race_on(frame, job=None, **settings):
    return run_race(*prepared(frame, **settings), job or Job(executor=SERIAL))


def by_method(race):
    return {entry.method: entry for entry in race.entries}


def leaderboard(race):
    return records(next(block for block in race.sections()[0].blocks if isinstance(block, Table)))


@pytest.mark.parametrize("criterion", [None, "cv-1se"])
def test_each_error_is_that_of_searching_again_on_the_other_folds_alone(criterion):
    frame = simulated(48, 6, noise=3).assign(fold=np.arange(48) % 4)
    race = race_on(frame, fold_column="fold", criterion=criterion)
    assert sorted(by_method(race)) == sorted(ENTRANTS)
    for entry in race.entries:
        errors = []
        for k in range(4):
            train, held = frame[frame.fold != k], frame[frame.fold == k]
            design = prepared(train, fold_column="fold")[0]
            b = run_search(design, entry.run.plan, Job(executor=SERIAL)).chosen.estimates
            errors += list(held.y - b[0] - predictors(held) @ b[1:])
        assert entry.cv_rmse == pytest.approx(np.sqrt(np.mean(np.square(errors)))), entry.method


def test_the_leaderboard_is_in_order_and_each_entry_can_be_pinned():
    design, plan = prepared(simulated(80, 6), test_fraction=0.25, cv="4")
    race = run_race(design, plan, Job(executor=Threads(2)))
    rows = leaderboard(race)
    assert [row["method"] for row in rows] == [entry.title for entry in race.entries]
    assert [row["cv_rmse"] for row in rows] == pytest.approx(sorted(entry.cv_rmse for entry in race.entries))
    assert rows[0]["verdict"] == "winner"
    test = design.test.gathered().matrix
    for row, entry in zip(rows, race.entries, strict=True):
        assert entry.run.chosen.design is design
        assert entry.run.plan.design_key == plan.design_key
        errors = test[:, -1] - test[:, :-1] @ entry.run.chosen.solution
        assert row["test_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    serial = run_race(design, plan, Job(executor=SERIAL))
    assert [e.cv_rmse for e in serial.entries] == [e.cv_rmse for e in race.entries]


def test_noise_has_no_predictive_power_and_unsuited_methods_are_skipped():
    frame = simulated(40, 300, shared=0).assign(y=np.random.default_rng(1).normal(size=40))
    race = race_on(frame, cv="4")
    assert [entry.method for entry in race.entries[-2:]] == ["full", "best"]
    assert "residual degrees of freedom" in race.entries[-2].skipped
    assert "300 columns" in race.entries[-1].skipped
    assert race.winner.cv_rmse > 0.95 * frame.y.std()
    assert [row["verdict"] for row in leaderboard(race)[-2:]] == ["skipped"] * 2


def test_a_method_that_fails_only_in_the_folds_is_skipped():
    entries = by_method(race_on(simulated(16, 12), cv="3"))
    assert "every fold" in entries["full"].skipped
    assert entries["lasso"].cv_rmse > 0


def test_ties_are_judged_on_paired_folds():
    design, plan = prepared(simulated(20, 3), method="full")
    run = run_search(design, plan)
    folds = np.array([1.0, 5, 2, 9, 3, 7])
    rmse = np.column_stack([folds + 0.1, folds, folds + np.array([3, -0.9, 3, -2, 3, -3])])
    errors = CvErrors(rmse**2, np.ones(6), np.zeros(6, int), False, 0)
    race = standings(design, plan, [Entry(m, run) for m in ("ridge", "lasso", "pls")], errors, "done")
    # Ridge is always a little worse, however much the folds vary. PLS is further behind, but erratic.
    assert [(e.method, e.tied) for e in race.entries] == [("lasso", True), ("ridge", False), ("pls", True)]


def test_it_fills_in_live_and_a_stop_keeps_the_folds_so_far(monkeypatch):
    monkeypatch.setattr(progress, "REPORT_INTERVAL", 0)
    seen = []

    def listen(update):
        if update.partial:
            seen.append(update.partial())
            if seen[-1].errors is not None and len(seen[-1].errors.weights) == 3:
                job.cancel()

    job = Job(listen, SERIAL)
    race = race_on(simulated(50, 4), job)
    fitted = [sum(entry.run is not None for entry in partial.entries) for partial in seen]
    assert fitted == [*range(10), 9, 9, 9]
    assert all(len(leaderboard(partial)) == 9 for partial in seen)
    assert race.headline.startswith("Stopped, after 3 folds")
    assert [e.cv_rmse for e in race.entries] == [e.cv_rmse for e in seen[-1].entries]


def test_exact_search_runs_under_the_time_limit():
    frame = simulated(150, 70, noise=30)
    race = race_on(frame, cv="2", time_limit=0.01, criterion="aic")
    assert not by_method(race)["best"].run.path.proved
    assert by_method(race)["best"].cv_rmse > 0
    assert any("time limit" in note for note in race.sections()[0].blocks[1].notes)


@pytest.mark.parametrize(
    "settings", [{"holdout": 0.3}, {"cv": "loo"}, {"cv": "2", "repeats": 2}, {"groups": "g"}]
)
def test_other_fold_schemes(settings):
    frame = simulated(14, 3).assign(g=np.arange(14) % 4)
    race = race_on(frame, formula="y ~ x0 + x1 + x2", **settings)
    assert race.state == "done"
    assert all(entry.cv_rmse > 0 and entry.cv_se > 0 for entry in race.entries)


def test_test_rows_cannot_choose():
    design, plan = prepared(simulated(30, 3), test_fraction=0.3)
    with pytest.raises(RegselError, match="test rows judge"):
        run_race(design, replace(plan, search=replace(plan.search, criterion="test_rmse")))


def test_the_command(tmp_path, capsys):
    frame, file = simulated(40, 4), tmp_path / "table.csv"
    frame.to_csv(file, index=False)
    words = ["race", str(file), "-y", "y", "--cv", "3", "-q"]
    assert main([*words, "--format", "json"]) == 0
    record = json.loads(capsys.readouterr().out)
    expected = race_on(frame, cv="3")
    assert (record["winner"], record["folds"]) == (expected.winner.method, 3)
    assert [e["cv_rmse"] for e in record["entries"]] == pytest.approx([e.cv_rmse for e in expected.entries])
    assert record["entries"][0]["chosen"]["coefficients"] == pytest.approx(
        expected.winner.run.chosen.coefficients
    )

    assert main([*words, "-o", str(tmp_path / "race.csv")]) == 0
    assert list(pd.read_csv(tmp_path / "race.csv")["method"]) == [entry.title for entry in expected.entries]
    assert main([*words, "--cv", "99"]) == 2
    assert "99" in capsys.readouterr().err
