import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from work_helpers import searched, table, written

from regsel import analysis
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.predict import Predictions, new_rows, portable, write_predictions
from regsel.analysis.storage.models import open_model, save_model
from regsel.cli.main import main
from regsel.data.errors import RegselError
from regsel.data.source import ReadOptions, Source

FIXTURES = Path(__file__).parents[1] / "storage" / "fixtures"
KEYS = ["prediction", "ci_lower", "ci_upper", "pi_lower", "pi_upper"]
STATSMODELS_KEYS = ["mean", "mean_ci_lower", "mean_ci_upper", "obs_ci_lower", "obs_ci_upper"]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(frame=None, **settings):
    """A model by way of its file, with the training file gone."""
    run = searched(written("train.csv", frame), **{"method": "full", **settings})[1]
    save_model("model.json", portable(run.chosen), overwrite=True)
    Path("train.csv").unlink()
    return open_model("model.json")


def predicted(model, frame, level=0.95):
    return Predictions(model, new_rows(model, frame), level).frame()


@pytest.mark.parametrize(
    ("formula", "theirs", "weights"),
    [
        ("y ~ a * g + log(c)", "y ~ a * g + np.log(c)", None),
        ("y ~ poly(a, 2) + g:h", "y ~ a + I(a**2) + g:h", None),
        ("y ~ 0 + a + b", "y ~ 0 + a + b", None),
        ("y ~ 1", "y ~ 1", None),
        ("y ~ a + g", "y ~ a + g", "w"),
    ],
)
def test_intervals_agree_with_statsmodels(formula, theirs, weights):
    train, new = table(), table(15, seed=1)
    fit = smf.wls(theirs, train, weights=train.w if weights else 1.0).fit()
    wanted = fit.get_prediction(new, weights=new.w if weights else np.ones(15)).summary_frame(alpha=0.1)
    found = predicted(saved(formula=formula, weights=weights), new.drop(columns="y"), 0.9)
    np.testing.assert_allclose(found[KEYS], wanted[STATSMODELS_KEYS], rtol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_reproduces_its_training_fit(method):
    formula = "y ~ a * b + poly(c, 2) + g"
    model = searched(written("train.csv"), formula=formula, method=method, cv="3")[1].chosen
    save_model("model.json", portable(model))
    found = predicted(open_model("model.json"), table())
    assert ((found.prediction - table().y) ** 2).sum() == pytest.approx(model.rss, rel=1e-9)
    assert ("ci_lower" in found) == model.is_least_squares
    assert found.note.isna().all()


def test_a_row_alone_is_predicted_as_it_is_among_others():
    model, new = saved(formula="y ~ poly(a, 3) + g"), table(9, seed=2)
    assert predicted(model, new[4:5]).prediction[0] == pytest.approx(
        predicted(model, new).prediction[4], 1e-13
    )


def test_every_row_comes_out_with_its_marks():
    model = saved(formula="y ~ a + log(c) + g", missing=["-200"])
    Path("new.csv").write_text(
        "a,c,g\n10,5,low\n,5,low\n10,5,odd\n99,5,low\n10,-1,low\n10,5,\n-200,5,odd\n,,\n"
    )
    found = predicted(model, Source("new.csv"))
    assert found.line.tolist() == list(range(2, 10))
    assert found.note.fillna("").tolist() == [
        "", "missing: a", "unseen level: g = odd", f"extrapolation: a above {table().a.max()}",
        "undefined: log(c)", "missing: g", "missing: a; unseen level: g = odd", "missing: a, c, g",
    ]  # fmt: skip
    assert found[KEYS].notna().sum(axis=1).tolist() == [5, 0, 0, 5, 0, 0, 0, 0]


def test_a_gap_that_training_had_is_a_level():
    train = table().assign(g=lambda frame: frame.g.where(frame.g != "top"))
    found = predicted(saved(train, formula="y ~ g"), pd.DataFrame({"g": ["low", None], "other": [1, 2]}))
    assert found.prediction[1] == pytest.approx(train.y[train.g.isna()].mean())
    assert found.note[1] == "missing, as a level: g"


def test_extrapolation_within_each_range_is_marked():
    train = table().assign(b=lambda frame: frame.a + frame.b / 10)
    found = predicted(saved(train, formula="y ~ a + b"), pd.DataFrame({"a": [11.0, 11.0], "b": [11.0, 9.0]}))
    assert found.note.fillna("").tolist() == ["", "extrapolation: an unusual combination of values"]


def test_rows_that_training_cannot_determine_get_no_number():
    train = table().query("g != 'top' or h != 'yes'").assign(s=lambda frame: frame.a + frame.b)
    new = pd.DataFrame(
        {"g": ["top", "top", "low"], "h": ["no", "yes", "no"], "a": 10, "b": 0, "s": [10, 10, 11]}
    )
    found = predicted(saved(train, formula="y ~ a + b + s + g * h"), new)
    assert found.prediction.notna().tolist() == [True, False, False]
    assert found.note[1:].str.startswith("not estimable").all()


def test_what_is_left_out_or_transformed_is_said():
    def about(model, frame):
        predictions = Predictions(model, new_rows(model, frame))
        return predictions.keys[1:-1], " ".join(predictions.notes)

    keys, notes = about(saved(formula="log(y) ~ a"), table())
    assert keys == [f"{key} of log(y)" for key in KEYS]
    assert "of log(y), not of y" in notes
    keys, notes = about(saved(formula="y ~ a", weights="w"), table()[["a"]])
    assert (keys, "needs each row's weight" in notes) == (KEYS[:3], True)
    keys, notes = about(saved(method="ridge", lambdas=[1.0]), table())
    assert (keys, "no intervals" in notes) == (KEYS[:1], True)


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_streamed_file_gives_the_same_rows(format, monkeypatch):
    model, new = saved(), table(500, seed=3)
    new.loc[7, "a"] = np.nan
    wanted = predicted(model, written("new.csv", new))
    monkeypatch.setattr("regsel.analysis.predict._BLOCK_CELLS", 1000)
    section = write_predictions(model, Source("new.csv", read=ReadOptions(hold="stream")), "out", format)
    text = Path("out").read_text()
    found = pd.read_csv(io.StringIO(text)) if format == "csv" else pd.DataFrame(json.loads(text)["rows"])
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False, rtol=1e-13)
    assert "Predicted 499 of 500 rows" in section.blocks[0].text


def test_the_commands_save_and_apply_a_model(capsys):
    written("train.csv")
    written("new.csv", table(2, seed=4).assign(id=["007", "=1+1"]))
    assert main(["fit", "train.csv", "--formula", "y ~ a", "--save-model", "model.json"]) == 0
    capsys.readouterr()
    assert main(["predict", "model.json", "new.csv", "--carry", "id"]) == 0
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert found.id.tolist() == ["007", "'=1+1"]
    np.testing.assert_allclose(found.prediction, smf.ols("y ~ a", table()).fit().predict(table(2, seed=4)))
    assert main(["predict", "model.json", "new.csv", "--format", "markdown"]) == 0
    assert "| Predicted y |" in capsys.readouterr().out
    written("new.csv", table().drop(columns="a"))
    assert main(["predict", "model.json", "new.csv"]) == 2
    assert "lacks a" in capsys.readouterr().err
    assert main(["predict", "model.json", "train.csv", "--level", "95"]) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"solution": [', '"solution": [1, '), "checksum"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 9'), "newer regsel"),
        (lambda text: "[]", "not a regsel model"),
    ],
)
def test_a_bad_model_file_is_explained(change, message):
    Path("model.json").write_text(change((FIXTURES / "model_1.json").read_text()))
    with pytest.raises(RegselError, match=message):
        open_model("model.json")


def test_the_model_of_format_1_still_predicts():
    train = pd.read_csv(FIXTURES / "table.csv")
    fit = smf.ols("y ~ a * g + b + I(b**2) + np.log(c)", train).fit()
    found = predicted(open_model(FIXTURES / "model_1.json"), Source(str(FIXTURES / "table.csv")))
    np.testing.assert_allclose(found[KEYS], fit.get_prediction().summary_frame()[STATSMODELS_KEYS], rtol=1e-9)


@pytest.mark.parametrize("method", ["ridge", "pcr"])
def test_a_shrinkage_model_marks_a_row_that_breaks_a_dependency(method):
    frame = table().assign(s=lambda f: f.a + f.b)
    rows = frame[:2].assign(s=lambda f: f.s + np.array([0, 0.5]))
    found = analysis.predict_rows(analysis.search(frame, "y", method=method), rows)
    assert found.prediction.notna().all()
    assert found.note.fillna("").tolist() == ["", "extrapolation: s was aliased in training"]
