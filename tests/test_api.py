import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from model_helpers import noise

from regsel import analysis


@pytest.fixture
def frame():
    frame = noise(120, "y a b c").assign(g=["u", "v", "w"] * 40).set_axis(range(500, 620))
    return frame.assign(y=frame.y + 2 * frame.a - frame.b)


def test_a_search_finds_the_true_terms_and_leaves_the_frame_alone(frame):
    before = frame.copy()
    run = analysis.search(frame, "y", cv=5, threads=1)
    assert run.chosen.labels == ("a", "b")
    assert analysis.tables(run)["Criteria"]["bic"].tolist() == run.scores["bic"].tolist()
    assert "| Size |" in analysis.to_text(run)
    pd.testing.assert_frame_equal(frame, before)


def test_predictions_equal_statsmodels_also_from_a_saved_model(frame, tmp_path):
    model, new = analysis.fit(frame, "y ~ a * g"), frame.tail(4)
    expected = smf.ols("y ~ a * g", frame).fit().get_prediction(new).summary_frame()
    analysis.save_model(model, tmp_path / "m.json")
    for source in (model, tmp_path / "m.json"):
        found = analysis.predict_rows(source, new)
        assert found.index.equals(new.index)
        np.testing.assert_allclose(found.iloc[:, :5], expected.drop(columns="mean_se"))


def test_the_other_entry_points(frame):
    small, run = analysis.fit(frame, "y ~ a"), analysis.search(frame, "y", method="forward")
    assert analysis.compare({"small": small, "found": run}).recommendation.name == "found"
    assert analysis.check_collinearity(frame.assign(s=frame.a + frame.b), "y").aliases[0].terms == (
        "a",
        "b",
        "s",
    )
    assert analysis.describe(frame)["Type"].tolist() == ["numeric"] * 4 + ["factor"]
    assert analysis.bootstrap_model(run, resamples=50).names == ("Intercept", "a", "b")
    assert "a" in analysis.to_text(analysis.check_stability(frame, "y", resamples=20, method="forward"))
    assert analysis.race_methods(frame, "y", cv=3).winner.cv_rmse < frame.y.std()
    assert len(analysis.simulate("significance", frame, "y", runs=20, sigmas=1).rows) == 2
    assert analysis.simulate("recovery", frame, "y", runs=20, method="forward").rows[0]["contains_true"] == 1


def test_arguments_of_the_wrong_kind_are_explained(frame):
    model = analysis.fit(frame, "y", reference={"g": "w"})
    assert "g[u]" in model.coefficients
    for call in (
        lambda: analysis.search(frame.to_numpy(), "y"),
        lambda: analysis.compare([model, model]),
        lambda: analysis.predict_rows(frame, model),
        lambda: analysis.predict_rows(model, frame.to_numpy()),
        lambda: analysis.resume(model),
        lambda: analysis.tables(frame),
    ):
        with pytest.raises(analysis.RegselError, match="will not do"):
            call()


def test_a_search_that_ran_out_of_time_can_be_finished():
    frame = noise(200, 56)
    stopped = analysis.search(frame, "y", time_limit=0)
    assert not stopped.path.proved
    finished = analysis.resume(stopped)
    assert finished.path.proved
    assert finished.scores["rss"] == pytest.approx(analysis.search(frame, "y").scores["rss"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"maxsize": 3}, "no setting 'maxsize'"),
        ({"degree": "2"}, "whole number"),
        ({"mix": 0.5}, "does not apply"),
        ({"weights": np.ones(120)}, "cannot be a whole ndarray"),
        ({"threads": "2"}, "whole number of threads"),
    ],
)
def test_mistaken_options_are_refused(frame, options, words):
    with pytest.raises(analysis.RegselError, match=words):
        analysis.search(frame, "y", **options)


@pytest.mark.parametrize("options", [{"method": "forward"}, {"method": "stepwise"}, {"time_limit": 0.5}])
def test_on_wide_data_the_default_choice_is_no_interpolation(options):
    frame = noise(80, 300)
    run = analysis.search(frame.assign(y=frame.y + 2 * frame.x3 - 2 * frame.x7), "y", **options)
    assert run.chosen.labels == ("x3", "x7")
