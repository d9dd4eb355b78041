import csv
import json

import numpy as np
import pytest
from model_helpers import noise
from statsmodels.regression.linear_model import OLS

from regsel.cli.main import main


@pytest.fixture
def frame():
    frame = noise(80, "a b c y")
    return frame.assign(y=frame.y + 2 * frame.a - frame.b, s=frame.a + frame.b + 1)


@pytest.fixture
def regsel(frame, tmp_path, capsys):
    frame.to_csv(tmp_path / "t.csv", index=False)

    def run(command, *words, status=0):
        assert main([command, str(tmp_path / "t.csv"), *words]) == status
        out, err = capsys.readouterr()
        if status:
            return err
        return json.loads(out, parse_constant=pytest.fail) if "json" in words else out

    return run


def test_collinearity(regsel):
    found = regsel("collinearity", "-y", "y", "--format", "json")
    assert found["vif"] == {"a": None, "b": None, "c": pytest.approx(1, abs=0.1), "s": None}
    assert [(each["terms"], each["relation"]) for each in found["aliases"]] == [
        (["a", "b", "s"], "s = a + b + 1")
    ]
    assert "Exact dependency: s = a + b + 1" in regsel("collinearity", "-y", "y")
    assert not regsel("collinearity", "-y", "y", "--drop", "s", "--format", "json")["aliases"]


def test_fit(regsel, frame):
    expected = OLS(frame.y, frame.assign(Intercept=1.0)[["Intercept", "a", "b", "c"]]).fit()
    found = regsel("fit", "-y", "y", "--format", "json")
    assert (found["rows_used"], found["size"], found["aliased"]) == (80, 3, ["s"])
    assert {"terms", "rss", "r2", "adj_r2", "cp", "aic", "bic"} <= found.keys()
    assert found["coefficients"] == pytest.approx(expected.params.to_dict())
    assert found["standard_errors"] == pytest.approx(expected.bse.to_dict())
    assert found["hc3_standard_errors"] == pytest.approx(expected.HC3_se.to_dict())
    rows = list(csv.DictReader(regsel("fit", "-y", "y", "--level", "0.9", "--format", "csv").splitlines()))
    np.testing.assert_allclose([float(row["lower"]) for row in rows], expected.conf_int(0.1)[0])


def test_fit_prints_diagnostics(regsel):
    text = regsel("fit", "-y", "y", "--curve", "b", "--cv", "5", "--test-fraction", "0.25")
    for part in "60 rows used", "CV RMSE", "On test", "Normal Q-Q", "Breusch-Pagan", "y along b":
        assert part in text


def test_fit_with_a_method(regsel):
    chosen = regsel("fit", "-y", "y", "--drop", "s", "--method", "forward", "--format", "json")
    assert (chosen["terms"], chosen["selected"]) == (["a", "b"], True)
    shrunk = regsel("fit", "-y", "y", "--method", "ridge", "--lambda", "2", "--format", "json")
    assert (shrunk["lambda"], set(shrunk["standard_errors"].values())) == (2, {None})


def test_compare_formulas(regsel, tmp_path):
    (tmp_path / "copy.csv").write_bytes((tmp_path / "t.csv").read_bytes())
    words = "--formula", "y ~ a", "--formula", "y ~ a + b", "--test", str(tmp_path / "copy.csv")
    found = regsel("compare", *words, "--format", "json")
    small, large = found["models"]
    (test,) = found["f_tests"]
    assert test["f"] == pytest.approx((small["rss"] - large["rss"]) / large["sigma"] ** 2)
    assert large["test_refit"]["coefficients"] == pytest.approx(large["coefficients"])
    assert small["cv_difference"] == pytest.approx(small["cv_rmse"] - large["cv_rmse"])
    assert (found["recommendation"]["name"], found["recommendation"]["decided_by"]) == ("M2", "prediction")
    assert "Use M2, decided by its lower prediction error." in regsel(
        "compare", *words, "--format", "markdown"
    )


def test_compare_methods(regsel):
    found = regsel("compare", "-y", "y", "--method", "forward", "--method", "full", "--format", "json")
    treatments = {model["name"]: model["cv_treatment"] for model in found["models"]}
    assert treatments == {"forward": "search redone", "full": "refitted"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["compare", "--formula", "y ~ a"], "at least two"),
        (["compare", "--formula", "y ~ a", "--formula", "c ~ a"], "different responses"),
        (["compare", "--formula", "y ~ a", "--formula", "y ~ b", "--cv", "500"], "folds"),
        (["compare", "-y", "y", "--method", "full", "--method", "nope"], "nope"),
        (["fit", "-y", "y", "--level", "95"], "confidence level"),
        (["fit", "-y", "y", "--curve", "nope"], "nope"),
        (["fit", "-y", "y", "--lambda", "1"], "--lambda"),
    ],
)
def test_mistakes(regsel, words, message):
    assert message in regsel(*words, status=2)
