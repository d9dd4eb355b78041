import errno
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
from work_helpers import assert_same_work, searched, table, varied_work, written

from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS, Method
from regsel.analysis.output.blocks import Section
from regsel.analysis.output.render import render
from regsel.analysis.settings import updated
from regsel.analysis.storage import state_folder
from regsel.analysis.storage.autosave import Autosave
from regsel.analysis.storage.saved_work import find_saved
from regsel.analysis.work import Finding, Work
from regsel.data.errors import RegselError
from regsel.data.load import load
from regsel.data.source import Source


@pytest.fixture
def source(tmp_path):
    return written(tmp_path / "data.csv")


def saved_once(work, dataset, running=None):
    autosave = Autosave()
    autosave.save(work, dataset, running)
    autosave.close()


def restored(source, remarks=None, which=0, autosave=None):
    dataset = load(source)
    saved = find_saved(dataset, source)[which]
    tell = pytest.fail if remarks is None else remarks.append
    return (autosave or Autosave()).restore(saved, dataset, source, Job(), tell)[1]


def state_files():
    return {path: path.stat() for path in state_folder.state_root().rglob("*") if path.is_file()}


def test_work_under_several_plans_comes_back(source):
    dataset, work = varied_work(source)
    saved_once(work, dataset)
    assert "2 finished searches, 4 pinned models" in find_saved(dataset, source)[0].description
    assert_same_work(restored(source), work)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_comes_back_with_its_details_and_no_search(source, method, monkeypatch):
    dataset, run = searched(source, method=method, cv="3", test_fraction=0.2)
    work = Work(run.plan, (run,), chosen=run.chosen)
    saved_once(work, dataset)
    monkeypatch.delattr(Method, "load")
    found = restored(source)
    assert_same_work(found, work)
    assert found.runs[0].cv.notes == run.cv.notes
    if run.path.details:
        assert render(found.runs[0].path.details(), "json") == render(run.path.details(), "json")


def test_a_running_search_comes_back_as_stopped(source):
    dataset, run = searched(source)
    saved_once(Work(run.plan), dataset, run)
    (found,) = restored(source).runs
    assert found.path.stopped
    assert found.chosen.formula == run.chosen.formula


def test_other_read_options_are_found_from_the_plain_file(source):
    dataset, run = searched(source, missing=[f"a={table().a[0]}"])
    saved_once(Work(run.plan, (run,)), dataset)
    assert restored(source).runs[0].path.design.n == run.path.design.n < 80


def test_only_what_changed_is_written_and_only_its_owner_can_read_it(source):
    dataset, run = searched(source)
    autosave, work = Autosave(), Work(run.plan, (run,))
    autosave.save(Work(run.plan), dataset)
    assert not state_files()
    autosave.save(work, dataset)
    before = state_files()
    autosave.save(replace(work, plan=updated(run.plan, {"seed": 2})), dataset)
    assert [path.name for path, new in state_files().items() if new.st_ino != before[path].st_ino] == ["work"]
    for _ in range(3):
        autosave.save(work, dataset, replace(run))
    assert len(state_files()) == len(before) + 1
    root = state_folder.state_root().parent
    assert not any(path.stat().st_mode & 0o077 for path in (root, *root.rglob("*")))


@pytest.mark.parametrize("writes_that_succeed", [0, 1])
def test_a_full_disk_loses_nothing_older(source, monkeypatch, writes_that_succeed):
    dataset, run = searched(source)
    autosave, older, newer = Autosave(), Work(run.plan, (run,)), Work(run.plan, (replace(run), replace(run)))
    autosave.save(older, dataset)
    room = iter(range(2 * writes_that_succeed))

    def sync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(RegselError, match=r"not saved.*no space left"):
        patch.setattr(os, "fsync", sync)
        autosave.save(newer, dataset)
    assert_same_work(restored(source), older)
    autosave.save(newer, dataset)
    assert_same_work(restored(source), newer)


def test_two_copies_keep_their_own_state(source):
    dataset, best = searched(source)
    forward = searched(source, method="forward")[1]
    first, second = Autosave(), Autosave()
    first.save(Work(best.plan, (best,)), dataset)
    assert find_saved(dataset, source)[0].in_use
    work = restored(source, autosave=second)
    second.save(replace(work, runs=(*work.runs, forward)), dataset)
    first.save(Work(best.plan, (best,), chosen=best.models[1]), dataset)
    assert sorted(len(restored(source, which=which).runs) for which in (0, 1)) == [1, 2]


def test_resumed_state_is_retired_only_after_it_is_saved_again(source):
    dataset, run = searched(source)
    saved_once(Work(run.plan, (run,)), dataset)
    autosave = Autosave()
    work = restored(source, autosave=autosave)
    (old,) = find_saved(dataset, source)
    autosave.save(Work(updated(run.plan, {"seed": 3})), dataset)  # a save from before the resume
    assert old.folder.exists()
    autosave.save(work, dataset)
    assert not old.folder.exists()
    assert_same_work(restored(source), work)


def test_a_changed_file_gets_its_plan_back_but_no_results(source):
    dataset, run = searched(source, drop=["c"])
    saved_once(Work(run.plan, (run,)), dataset)
    written(source.file, table(seed=1))
    remarks = []
    assert restored(source, remarks) == Work(run.plan)
    assert "has changed" in remarks[0]
    assert not find_saved(dataset, written(f"{source.file}.other.csv"))


def test_damage_costs_only_the_damaged_part(source):
    dataset, run = searched(source)
    saved_once(Work(run.plan, (run, replace(run))), dataset)
    folder = find_saved(dataset, source)[0].folder
    (folder / "1").write_bytes((folder / "1").read_bytes()[:-9])
    remarks = []
    assert len(restored(source, remarks).runs) == len(remarks) == 1
    (folder / "work").write_bytes(b"")
    assert not find_saved(dataset, source)


def test_old_state_is_pruned_unless_it_is_in_use(source):
    dataset, run = searched(source)
    work, live = Work(run.plan, (run,)), Autosave()
    saved_once(work, dataset)
    live.save(work, dataset)
    old = {saved.in_use: saved.folder for saved in find_saved(dataset, source)}
    for folder in old.values():
        os.utime(folder, (time.time() - (state_folder.KEPT_DAYS + 1) * 86_400,) * 2)
    saved_once(work, dataset)
    assert {in_use: folder.exists() for in_use, folder in old.items()} == {True: True, False: False}


def test_the_state_of_format_1_still_opens():
    shutil.copytree(Path(__file__).parent / "fixtures/state_1", state_folder.state_root() / "old")
    work = restored(Source(example="stackloss"))
    assert [run.plan.search.method for run in work.runs] == ["lasso", "best"]
    assert [pin.model for pin in work.pinned] == [run.chosen for run in work.runs]
    assert work.runs[1].chosen.formula == "STACKLOSS ~ AIRFLOW + WATERTEMP"
    assert work.chosen.rss == pytest.approx(178.82996)  # Brownlee's fit with all three predictors
    assert work.finding("Bootstrap").model is work.chosen
    assert "AIRFLOW" in render(work.finding("Bootstrap").sections, "markdown")


def test_a_finding_is_left_out_with_its_damaged_model(source):
    dataset, run = searched(source)
    kept, lost = Finding("Power", [Section("a", [])]), Finding("Bootstrap", [], model=run.chosen)
    saved_once(Work(run.plan, (run,), findings=(kept, lost)), dataset)
    (find_saved(dataset, source)[0].folder / "1").write_bytes(b"")
    remarks = []
    assert [found.name for found in restored(source, remarks).findings] == ["Power"]
    assert len(remarks) == 1
