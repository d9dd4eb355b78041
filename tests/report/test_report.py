import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from work_helpers import searched, table, varied_work, written

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS, Method
from regsel.analysis.report.report import report_markdown, report_sections
from regsel.analysis.work import Work
from regsel.cli.main import main
from regsel.tui.plotting import plain_chart


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return written("my data.csv")


def code_in(markdown, language):
    return [token.content for token in MarkdownIt().parse(markdown) if token.info == language]


def test_the_report_has_every_part_in_order(source):
    dataset, work = varied_work(source)
    assert [section.title for section in report_sections(work, dataset, Job())] == [
        "Summary", "Data", "Collinearity", "Searches", "Search 1: Lasso", "Search 2: Best subset",
        "Comparison", "Recommendation", "The model", "Diagnostics", "Reproducing",
    ]  # fmt: skip


def test_the_commands_in_a_report_reproduce_it(source, capsys):
    dataset, first = searched(source, method="forward", seed=9, test_fraction=0.25)
    second = searched(source, method="ridge", seed=9, test_fraction=0.25)[1]
    report = report_markdown(Work(second.plan, (first, second)), dataset, Job(), plain_chart)
    assert "seed 9" in report
    assert len(code_in(report, "text")) >= 4
    Path("plan.toml").write_text(*code_in(report, "toml"))
    whole, searches = code_in(report, "sh")
    assert main(shlex.split(whole)[1:]) == 0
    assert capsys.readouterr().out.partition("## Reproducing")[0] == report.partition("## Reproducing")[0]
    for line, run in zip(searches.splitlines(), (first, second), strict=True):
        assert main([*shlex.split(line)[1:], "--format", "json"]) == 0
        assert json.loads(capsys.readouterr().out)["chosen"]["rss"] == run.chosen.rss


@pytest.mark.parametrize("method", METHODS)
def test_names_stay_text_whatever_the_method(source, method):
    names = {"a": "<b>x</b>", "b": "*b*|[l](u)", "g": "\x1b[2J_g_", "y": "# y"}
    source = written("odd.csv", table().rename(columns=names))
    dataset, run = searched(source, response="# y", method=method, cv="3")
    report = report_markdown(Work(run.plan, (run,)), dataset, Job())
    tokens = MarkdownIt("commonmark").enable("table").parse(report)
    assert {child.type for token in tokens for child in token.children or ()} <= {"text", "code_inline"}
    assert "\x1b" not in report


def test_a_report_before_any_search_and_one_of_models_that_cannot_be_compared(source):
    dataset, run = searched(source)
    assert "No model has been chosen" in report_markdown(Work(run.plan), dataset, Job())
    other = searched(source, response="a")[1]
    pinned = (Entry("y", run.chosen), Entry("a", other.chosen))
    assert "The models are not compared" in report_markdown(Work(run.plan, (run,), pinned), dataset, Job())


def test_a_stopped_search_is_not_repeated_in_the_folds(source, monkeypatch):
    dataset, run = searched(source)
    stopped = replace(run, path=replace(run.path, stopped=True))
    pinned = tuple(Entry(f"size {model.size}", model, run.plan) for model in run.models[1:3])
    monkeypatch.delattr(Method, "load")
    assert "## Recommendation" in report_markdown(Work(run.plan, (stopped,), pinned), dataset, Job())
