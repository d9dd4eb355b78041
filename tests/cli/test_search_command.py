import json
import subprocess
import sys

import pytest
from model_helpers import noise

from regsel.cli.main import COMMANDS, main

SCORES = ("rss", "r2", "adj_r2", "cp", "aic", "bic", "press")


@pytest.fixture
def table(tmp_path):
    frame = noise(60, "y a b c").assign(g=["u", "v", "w"] * 20, one=1)
    frame["y"] += 3 * frame.a
    frame.to_csv(tmp_path / "t.csv", index=False)
    return str(tmp_path / "t.csv")


def as_json(capsys, *words):
    assert main([*map(str, words), "--format", "json"]) == 0
    return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)


def assert_path(found, expected):
    by_size = {model["size"]: model for model in found["models"]}
    assert sorted(by_size) == [0, *(model["size"] for model in expected)]
    for model in expected:
        assert {k: by_size[model["size"]][k] for k in SCORES} == pytest.approx(
            {k: model[k] for k in SCORES}, rel=1e-8
        )


@pytest.mark.parametrize("method", ["best", "forward", "backward"])
def test_hitters_paths(shared, reference, capsys, method):
    found = as_json(capsys, "search", shared / "data/Hitters.csv", "-y", "Salary", "--method", method)
    assert (found["rows_used"], found["proved"]) == (263, method == "best")
    assert_path(found, reference("hitters")[method])


@pytest.mark.parametrize(("criterion", "size"), [("bic", 6), ("cp", 10), ("adj_r2", 11)])
def test_hitters_choices(shared, capsys, criterion, size):
    found = as_json(capsys, "search", shared / "data/Hitters.csv", "-y", "Salary", "--criterion", criterion)
    assert found["chosen"]["size"] == size


@pytest.mark.parametrize("name", ["Credit", "Carseats"])
def test_factors_and_hierarchy(shared, reference, capsys, name):
    expected = reference(name.lower())
    assert_path(
        as_json(capsys, "search", shared / f"data/{name}.csv", "--formula", expected["formula"]),
        expected["best"],
    )


@pytest.mark.parametrize(("key", "options"), [("first_order_with_x2", []), ("first_order", ["--drop", "X2"])])
def test_first_order_energy(shared, reference, capsys, key, options):
    assert_path(
        as_json(capsys, "search", shared / "data/ENB2012_train.csv", "-y", "Y1", *options),
        reference("energy")[key],
    )


def test_json_has_the_documented_keys(table, capsys):
    found = as_json(capsys, "search", table, "-y", "y", "--force", "g", "--cv", "5", "--test-fraction", "0.2")
    assert found["chosen"] in found["models"]
    assert found["chosen"]["terms"] == ["a", "g"]
    assert set(found["chosen"]["coefficients"]) == {"Intercept", "a", "g[v]", "g[w]"}
    assert {"size", "cv_rmse", "test_rmse", *SCORES} <= set(found["chosen"])
    assert (found["rows_used"], found["set_aside"]) == (48, {"one": "it is constant"})
    assert found["seconds"] > 0


def test_describe_gives_roles_and_summaries(table, capsys):
    columns = {column["name"]: column for column in as_json(capsys, "describe", table, "-y", "y")["columns"]}
    assert [columns[name]["role"] for name in ("y", "g", "one")] == ["response", "predictor", "set aside"]
    assert columns["g"]["distinct"] == 3


def test_output_follows_the_ending_and_is_never_overwritten_unasked(table, tmp_path, capsys):
    words = ["search", table, "-y", "y", "-o", str(tmp_path / "out.md")]
    assert main(words) == 0
    assert "| Size |" in (tmp_path / "out.md").read_text()
    (tmp_path / "out.md").write_text("mine")
    assert main(words) == 2
    assert (tmp_path / "out.md").read_text() == "mine"
    assert main([*words, "--overwrite"]) == 0
    assert (tmp_path / "out.md").read_text() != "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("{folder}/none.csv -y y", "none.csv"),
        ("{folder}/empty.csv -y y", "empty"),
        ("{table}", "No response"),
        ("{table} -y nope", "no column 'nope'"),
        ("{table} -y g", "holds text"),
        ("{table} -y one", "constant"),
        ("{table} --formula y~a+", "Expected"),
        ("{table} -y y --drop zz", "no column or term 'zz'"),
        ("{table} -y y --method magic", "one of best"),
        ("{table} -y y --max-size -1", "from 0"),
        ("{table} -y y --lambda 1", "does not apply"),
        ("{table} -y y --threads 0", "threads"),
        ("{table} -y y -o {folder}/no/such/file.md", "file.md"),
    ],
)
def test_bad_input_exits_2_with_one_message(table, tmp_path, capsys, words, cause):
    (tmp_path / "empty.csv").touch()
    assert main(["search", *words.format(table=table, folder=tmp_path).split()]) == 2
    out, err = capsys.readouterr()
    assert not out
    assert cause in err.splitlines()[-1]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0
    assert "usage" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("import regsel.cli.main, regsel.cli.arguments", "numpy"),
        ("import regsel.tui.main, regsel.tui.app", "numpy"),
        ("import regsel.analysis.api, regsel.cli.commands.search", "textual plotext statsmodels scipy.stats"),
    ],
)
def test_start_up_imports_nothing_that_it_does_not_need(statement, unwanted):
    check = f"{statement}; import sys; print(*set({unwanted.split()}) & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout
        == "\n"
    )
