import io
import json

import pandas as pd
import pytest

from regsel.cli.main import main


@pytest.fixture
def simulate(capsys):
    def run(*words, status=0):
        assert main(["simulate", *map(str, words), "--quiet"]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def rows(simulate):
    return lambda *words: json.loads(simulate(*words, "--format", "json").out)["rows"]


def test_published_means_of_f(rows, shared):
    found = rows("significance", shared / "data/study_1.csv")
    for row, published in zip(found, (41, 2.7, 1.5), strict=False):
        assert row["exact_mean_f"] == pytest.approx(published, rel=0.01)
        assert abs(row["mean_f"] - row["exact_mean_f"]) < 3 * row["mean_f_se"]


def test_published_wins_of_the_six_term_model(rows, shared):
    found = rows("selection", shared / "data/study_2.csv", "-y", "y")
    for sigma, published in {1: 0.53, 4: 0.32}.items():
        winner = max((row for row in found if row["sigma"] == sigma), key=lambda row: row["wins"])
        assert winner["size"] == 6
        assert abs(winner["wins"] - published) < 3 * 2**0.5 * winner["wins_se"]  # both runs have that error


def test_json_and_csv_have_one_row_for_each_cell(simulate, rows):
    words = "power", "--rows", "8,12", "--sigma", 2, "--slope-from=-1", "--slope-step", 1, "--runs", 50
    found = rows(*words)
    assert [(row["n"], row["sigma"], row["slope"]) for row in found] == [
        (n, 2, b) for n in (8, 12) for b in range(-1, 3)
    ]
    table = pd.read_csv(io.StringIO(simulate(*words, "--format", "csv").out))
    assert table.power.tolist() == pytest.approx([row["power"] for row in found])


@pytest.mark.parametrize("roles", [(), ("-y", "y"), ("--formula", "log(y) ~ ."), ("--hold", "stream")])
def test_a_placeholder_response_is_no_obstacle(simulate, frame, tmp_path, roles):
    frame[["y", "a", "b", "c"]].assign(y=0).to_csv(tmp_path / "x.csv", index=False)
    text = simulate("significance", "--runs", 5, tmp_path / "x.csv", *roles, "--section", "summary").out
    assert "3 and 76 degrees of freedom" in text and "x.csv" in text


def test_synthetic_data_is_saved_and_recovered(simulate, rows, tmp_path):
    file = tmp_path / "made.csv"
    truth = rows("synthetic", "--rows", 90, "--informative", 2, "--sigma", 0.2, "--save-data", file)
    assert pd.read_csv(file).shape == (90, len(truth))
    assert "exists already" in simulate("synthetic", "--save-data", file, status=2).err
    (row,) = rows("recovery", file, "-y", "y", "--method", "forward", "--max-size", 2, "--runs", 10)
    assert (row["method"], row["found"]) == ("Forward", 1)


@pytest.mark.parametrize("format", ["markdown", "latex", "json"])
def test_coursework_keeps_the_number_to_itself(simulate, format):
    words = "coursework", "--identity", "47281936", "--format", format
    out, err = simulate(*words)
    assert "Elastic net" in out and "47281936" not in out + err
    assert "47281936" in simulate(*words, "--show-identity").out


def test_a_drawn_number_is_told_but_not_exported(simulate):
    out, err = simulate("coursework", "--identity", "random", "--format", "markdown")
    assert err.partition("number ")[2][:8].isdecimal() and err.partition("number ")[2][:8] not in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("power", "--runs", "many"), "Runs (--runs) cannot be"),
        (("power", "-y", "price"), "no table"),
        (("power", "--tested", "x2"), "data set"),
        (("selection", "--compare", "best:nope"), "Criterion"),
    ],
)
def test_bad_input_exits_with_one_message(simulate, words, message):
    out, err = simulate(*words, status=2)
    assert not out and message in err and err.count("\n") == 1


def test_settings_for_drawn_predictors_are_refused_with_a_table(capsys):
    assert main(["simulate", "power", "--example", "stackloss", "--rows", "50"]) == 2
    assert "--rows does not apply" in capsys.readouterr().err
