import json
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from work_helpers import assert_same_work, searched, table, varied_work, written

from regsel.analysis.job import Job
from regsel.analysis.report.report import report_markdown
from regsel.analysis.run import finish_run
from regsel.analysis.storage import replay
from regsel.analysis.storage.plans import open_plan, save_plan, with_search
from regsel.analysis.storage.replay import DataChanged, reproduce
from regsel.analysis.work import Work
from regsel.cli.main import main
from regsel.data.errors import RegselError

FIXTURES = Path(__file__).parent / "fixtures"
HEADER = 'format = "regsel plan"\nformat_version = 1\n'
DATA = '[data]\nfile = "data.csv"\n'


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return written("data.csv")


def test_a_plan_reproduces_the_work_and_its_report(source):
    dataset, work = varied_work(source)
    save_plan("plan.toml", work, dataset)
    remarks = []
    again, found = reproduce(open_plan("plan.toml"), Job(), tell=remarks.append)
    assert_same_work(found, work)
    assert not remarks
    assert report_markdown(found, again, Job()) == report_markdown(work, dataset, Job())


def test_a_plan_moves_with_its_files(source, tmp_path):
    written("test.csv", table(30, seed=1))
    dataset, run = searched(source, test_file="test.csv")
    Path("old/plans").mkdir(parents=True)
    save_plan("old/plan.toml", Work(run.plan, (run,)), dataset)
    document = tomllib.loads(Path("old/plan.toml").read_text())
    assert [Path(document["data"]["file"]), Path(document["split"]["test_file"])] == [
        Path("../data.csv"),
        Path("../test.csv"),
    ]
    Path("new").mkdir()
    for name in ("old", "data.csv", "test.csv"):
        shutil.move(name, "new")
    found = reproduce(open_plan("new/old/plan.toml"), Job())[1].runs[0]
    assert found.scores["test_rmse"].tolist() == run.scores["test_rmse"].tolist()
    written("new/test.csv", table(30, seed=2))
    with pytest.raises(DataChanged, match=r"test\.csv has changed"):
        reproduce(open_plan("new/old/plan.toml"), Job())


def test_changed_data_are_refused_unless_accepted(source, capsys):
    assert main(["search", "data.csv", "-y", "y", "--save-plan", "plan.toml"]) == 0
    written("data.csv", table(60).assign(y=lambda frame: 50 * frame.c + frame.w))
    assert main(["run", "plan.toml"]) == 2
    assert "it had 80 rows and now has 60" in capsys.readouterr().err
    assert main(["run", "plan.toml", "--accept-changes", "--format", "json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["chosen"]["terms"] == ["c", "w"]
    assert "Search 1 now chooses" in output.err


def test_the_same_table_in_another_file_will_do(source):
    assert main(["search", "data.csv", "-y", "y", "--save-plan", "plan.toml"]) == 0
    Path("data.csv").unlink()
    table().to_csv("other.tsv", sep="\t", index=False)
    assert main(["run", "plan.toml"]) == 2
    assert main(["run", "plan.toml", "--data", "other.tsv"]) == 0


def test_a_stopped_search_is_refitted_and_not_run_again(source, monkeypatch):
    dataset, run = searched(source)
    path = replace(run.path, models=run.models[:3], stopped=True, proved=False, summary="stopped")
    work = Work(run.plan, (finish_run(run.plan, path, None, 1.0),))
    save_plan("plan.toml", work, dataset)
    monkeypatch.delattr(replay, "run_search")
    assert_same_work(reproduce(open_plan("plan.toml"), Job())[1], work)


def test_run_writes_the_report_that_search_wrote(source, capsys):
    saving = ["--save-plan", "plan.toml", "--report", "report.md"]
    assert main(["search", "data.csv", "-y", "y", "--test-fraction", "0.2", "--seed", "5", *saving]) == 0
    assert main(["run", "plan.toml", "-o", "again.md"]) == 0
    assert Path("again.md").read_text() == Path("report.md").read_text()
    assert main(["search", "data.csv", "-y", "y", *saving]) == 2
    assert "exists already" in capsys.readouterr().err


def test_a_plan_written_by_hand_runs_its_search(source, capsys):
    Path("plan.toml").write_text(
        HEADER + DATA + '[terms]\nformula = "y ~ a + b"\n[search]\nmethod = "full"\n'
    )
    assert main(["run", "plan.toml", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["chosen"]["terms"] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a regsel plan"),
        ("a,b\n1,2", "damaged, or is not"),
        (HEADER + '[data]\nfile = "da', "damaged, or is not"),
        (HEADER.replace("1", "2") + DATA, "newer regsel"),
        (HEADER.replace("1", '"x"') + DATA, "format_version"),
        (HEADER, "either a file or an example"),
        (HEADER + "terms = 3\n" + DATA, "damaged"),
        (HEADER + 'scheduler = "x"\n' + DATA, "unknown field `scheduler`"),
        (HEADER + DATA + '[terms]\nrespons = "y"', "no setting 'respons'"),
        (HEADER + DATA + '[search]\nmethod = "os.system"', "one of best"),
        (HEADER + DATA + "[chosen]\nfrom_search = 1", "not there"),
        (HEADER + '[data]\nfile = "https://example.invalid/a.csv"', "not a file on this machine"),
        (HEADER + DATA + "[terms]\nformula = \"y ~ open('made', 'w')\"", "Expected"),
        (HEADER + DATA + '[terms]\nformula = "y ~ eval(a)"', "no function eval"),
        (HEADER + DATA + '[terms]\nformula = "y ~ a*b"\n[chosen]\nmembers = ["a:b"]', "lacks a, b"),
    ],
)
def test_a_bad_plan_is_explained(source, text, message):
    Path("plan.toml").write_text(text)
    with pytest.raises(RegselError, match=message):
        reproduce(with_search(open_plan("plan.toml")), Job())
    assert not Path("made").exists()


def test_the_plan_of_format_1_still_opens():
    remarks = []
    _, work = reproduce(open_plan(FIXTURES / "plan_1.toml"), Job(), tell=remarks.append)
    assert not remarks  # the fingerprints hold, and each search chooses what it chose
    assert [run.plan.search.method for run in work.runs] == ["lasso", "best"]
    found = {pin.name: pin.model.rss for pin in work.pinned} | {"chosen": work.chosen.rss}
    assert found == pytest.approx(json.loads((FIXTURES / "plan_1_rss.json").read_text()), rel=1e-8)


def test_any_name_survives_in_a_plan(source):
    names = {"a": 'say "[', "b": "x],", "c": "größe\\", "w": "{ a = 1 }, # no"}
    source = written("odd.csv", table().rename(columns=names))
    dataset, run = searched(source, method="full", force=list(names.values()))
    work = Work(run.plan, (run,), chosen=run.chosen)
    save_plan("plan.toml", work, dataset)
    assert_same_work(reproduce(open_plan("plan.toml"), Job())[1], work)


@pytest.mark.parametrize("words", ["-o data.csv", "--report data.csv", "-o plan.toml --format table"])
def test_running_a_plan_replaces_none_of_its_inputs(source, words, capsys):
    Path("plan.toml").write_text(f'{HEADER}{DATA}[terms]\nresponse = "y"\n')
    before = [Path(name).read_text() for name in ("data.csv", "plan.toml")]
    assert main(["run", "plan.toml", "--overwrite", *words.split()]) == 2
    assert "is an input" in capsys.readouterr().err
    assert [Path(name).read_text() for name in ("data.csv", "plan.toml")] == before
