"""An option takes effect or is refused."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from model_helpers import noise

from regsel import analysis
from regsel.analysis.design.build import build_design
from regsel.analysis.plan import Plan
from regsel.analysis.report.commands import plan_words
from regsel.analysis.settings import updated
from regsel.cli.main import main
from regsel.data.load import from_frame
from regsel.data.source import Source


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = noise(60, "y a b c").assign(g=["u", "v", "w"] * 20)
    frame.loc[:1, "b"] = np.nan
    frame.to_csv("t.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("search -y a --formula y~b", "not the formula's response"),
        ("compare -y a --formula y~b --formula y~c", "not the formula's response"),
        ("search -y y --drop a:b", "not among the candidates"),
        ("search -y y --drop g[v]", "not among the candidates"),
        ("search -y y --split-factors --drop g[typo]", "not among the candidates"),
        ("search -y y --drop y", "not among the candidates"),
        ("compare --formula y~a*b --formula y~a --drop a:c", "not among the candidates"),
        ("search -y y --factor y", "cannot be a factor"),
        ("search -y y --method forward --p-enter 0.2", "--stop-rule p"),
        ("search -y y --method lasso --criterion press", "least squares only"),
        ("search -y y --method lasso --lambda 1 --criterion aic", "one penalty"),
        ("search -y y --test-value u", "--test-column"),
        ("search -y y --test-fraction 0.2 --test-last --test-strata g", "last rows"),
        ("search -y y --test ./t.csv", "is the training file"),
        ("search -y y --example houses", "file and an example"),
        ("bootstrap -y y --lambda 2", "does not apply"),
        ("bootstrap --statistic mean(a) --weights c", "--weights does not go with"),
        ("bootstrap -y y --blocks", "--blocks is for cross-validation"),
        ("search -y y -o out.xlsx", "No format has the ending .xlsx"),
        ("search -y y --test-sheet b", "--test"),
        ("describe --drop a", "No response"),
        ("search -y y -o t.csv --overwrite", "is an input"),
        ("search -y y --report ./t.csv --overwrite", "is an input"),
    ],
)
def test_an_option_without_effect_is_refused(capsys, line, words):
    command, *options = shlex.split(line)
    assert main([command, "t.csv", *options]) == 2
    assert words in capsys.readouterr().err


def test_functions_refuse_them_too(frame):
    model = analysis.fit(frame, "y")
    for call, words in (
        (lambda: analysis.search(frame, "y", test=frame, test_fraction=0.2), "two ways"),
        (lambda: analysis.search(frame, "y", drop="a:b"), "not among"),
        (lambda: analysis.compare({"a": model, "b": model}, test_fraction=0.2), "does not apply"),
        (lambda: analysis.race_methods(frame, "y", method="pls"), "does not apply"),
    ):
        with pytest.raises(analysis.RegselError, match=words):
            call()


def test_a_report_gives_a_command_without_the_settings_that_the_app_kept(frame):
    kept = {"response": "a", "lambdas": 2, "p_enter": 0.2, "drop": ["a:b", "c"]}
    plan = updated(Plan(Source("t.csv")), {"formula": "y ~ .", **kept})
    words = plan_words(plan, build_design(from_frame(frame), plan))
    assert words == ["t.csv", "--formula", "y ~ .", "--drop", "c"]


@pytest.mark.parametrize(
    "options",
    [{"method": "forward", "stop_rule": "p", "p_enter": 0.9, "p_remove": 1.0}, {"method": "cv-forward"}],
)
def test_a_criterion_that_is_asked_for_chooses(frame, options):
    run = analysis.search(frame, "y", criterion="bic", **options)
    assert (run.chosen_by, run.chosen.size) == ("BIC", 0)
    assert analysis.search(frame, "y", **options).chosen.size > 0


@pytest.mark.parametrize("criterion", ["bic", "press", "cv", "cv-1se"])
def test_the_smallest_size_binds_every_criterion(frame, criterion):
    assert analysis.search(frame, "y", criterion=criterion, min_size=2).chosen.size >= 2


@pytest.mark.parametrize("command", ["search --format csv", "fit --format json", "bootstrap --resamples 20"])
def test_lost_rows_are_told_where_the_result_has_no_place_for_them(capsys, command):
    assert main([*command.split(), "t.csv", "-y", "y"]) == 0
    assert "2 rows lost to missing values: b 2." in capsys.readouterr().err


@pytest.mark.parametrize(("method", "key"), [("ridge", "lambda"), ("lasso", "lambda"), ("pls", "components")])
def test_every_model_in_json_has_its_place_on_the_path(capsys, method, key):
    assert main(["search", "t.csv", "-y", "y", "--method", method, "--format", "json"]) == 0
    assert all(key in model for model in json.loads(capsys.readouterr().out)["models"])


def test_choosing_by_the_test_rows_is_called_optimistic(frame):
    text = analysis.to_text(analysis.search(frame, "y", criterion="test_rmse", test=frame.tail(9)), "table")
    assert "and 9 more to test" in text
    assert "its test error is too low" in text


@pytest.mark.parametrize("words", [["--bogus"], ["--format", "xml"], ["--cv"]])
def test_a_malformed_command_gets_one_line(capsys, words):
    with pytest.raises(SystemExit, match="2"):
        main(["search", "t.csv", *words])
    assert capsys.readouterr().err.count("\n") == 1


def test_ctrl_c_keeps_the_best_so_far(capsys, monkeypatch):
    columns = noise(300, 120).to_numpy() @ noise(121, 120, seed=1).to_numpy()
    noise(300, 120).assign(**{f"x{j}": columns[:, j] for j in range(120)}).to_csv("hard.csv", index=False)
    pressed = []

    def press_once(self, update):
        if update.partial is not None and not pressed:
            pressed.append(os.kill(os.getpid(), signal.SIGINT))

    monkeypatch.setattr("regsel.cli.execute._StatusLine.show", press_once)
    assert main(["search", "hard.csv", "-y", "y", "--time-limit", "60", "--format", "json"]) == 0
    out, err = capsys.readouterr()
    found = json.loads(out)
    assert (len(pressed), found["stopped"], found["proved"], "not proved" in err) == (1, True, False, True)
    assert len(found["models"]) > 1


def regsel(*words, **options):
    return subprocess.run([sys.executable, "-m", "regsel.cli.main", *words], timeout=120, **options)


def test_output_is_utf8_in_any_locale(frame):
    table = frame.rename(columns={"a": "größe"}).to_csv(index=False).encode()
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = regsel("describe", "-", "--format", "json", input=table, capture_output=True, env=ascii_locale)
    assert json.loads(done.stdout.decode())["columns"][1]["name"] == "größe"


def test_a_closed_pipe_is_no_fault():
    reading, writing = os.pipe()
    os.close(reading)
    done = regsel("describe", "t.csv", stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_explained():
    with Path("/dev/full").open("wb") as full:
        done = regsel("describe", "t.csv", stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n"), b"disk is full" in done.stderr) == (2, 1, True)


def test_a_likely_missing_code_is_pointed_out(capsys, frame):
    frame.assign(y=frame.y.mask(frame.index < 5, -999)).to_csv("t.csv", index=False)
    assert main(["search", "t.csv", "-y", "y", "--report", "report.md"]) == 0
    assert "--missing=-999" in capsys.readouterr().err
    assert "code for missing" in Path("report.md").read_text().split("## ")[1]
    assert main(["search", "t.csv", "-y", "y", "--missing=-999"]) == 0
    assert "code for missing" not in capsys.readouterr().err
