import numpy as np
import pandas as pd
import pytest
from model_helpers import design_of, fitted, noise, text_of

from regsel import analysis
from regsel.analysis.comparison.compare import Entry, compare
from regsel.analysis.plan import Plan
from regsel.analysis.run import run_search

pytestmark = pytest.mark.filterwarnings("error")


def table(rows=200, seed=0, **slopes):
    frame = noise(rows, "a b c y", seed)
    return frame.assign(y=frame.y + sum(slope * frame[name] for name, slope in slopes.items()))


def recommend(frame, *formulas, test=None):
    result = compare([Entry(f, fitted(frame, f, test)) for f in formulas], Plan())
    assert " ".join(result.recommendation.text.split()) in text_of(result.sections())
    return result.recommendation


def test_unstable_coefficients_come_first():
    found = recommend(table(a=1, b=1), "y ~ a + b", "y ~ a", test=table(100, 1, a=1, b=-1))
    assert (found.name, found.decided_by) == ("y ~ a", "stability")
    assert "coefficient of b" in found.text


def test_an_unstable_model_that_predicts_better_is_mentioned():
    found = recommend(table(a=3), "y ~ a", "y ~ 1", test=table(100, 1, a=4))
    assert "y ~ a still predicts clearly better" in found.text


def test_sound_models_are_seldom_called_unstable():
    def unstable(seed):
        frames = [table(80, 2 * seed + k, a=1) for k in range(2)]
        train, test = (frame.assign(y=frame.y * (1 + frame.b.abs())) for frame in frames)
        return not compare([Entry("", fitted(train, test=test))], Plan()).evidence.stabilities[0].stable

    assert sum(map(unstable, range(60))) <= 2


@pytest.mark.parametrize("test", [None, table(100, 1, a=1, b=1)])
def test_clearly_lower_error_decides(test):
    found = recommend(table(a=1, b=1), "y ~ a", "y ~ a + b", "y ~ c", test=test)
    assert (found.name, found.decided_by, found.separated, found.overfits) == (
        "y ~ a + b",
        "prediction",
        True,
        False,
    )


def test_clearly_better_assumptions_decide():
    frame = table(400, a=0.12)
    frame = frame.assign(y=np.exp(frame.y / 4), c=frame.a + 0.1 * frame.c)
    found = recommend(frame, "y ~ a", "log(y) ~ c")
    assert (found.name, found.decided_by) == ("log(y) ~ c", "assumptions")
    assert "Shapiro-Wilk" in found.text


def with_t(value):
    """A table in which b, beside a, has exactly this t statistic."""
    frame = table(a=1)
    q = np.linalg.qr(np.column_stack([np.ones(200), frame.a, frame.b, frame.y]))[0]
    return frame.assign(y=frame.a + np.sqrt(197) * q[:, 3] + value * q[:, 2])


def test_the_f_test_keeps_the_smaller_model_unless_it_rejects():
    kept, rejected = (recommend(with_t(t), "y ~ a + b", "y ~ a") for t in (1.96, 1.99))
    assert (kept.name, kept.decided_by, kept.separated) == ("y ~ a", "F test", False)
    assert "Nothing separates" in kept.text
    assert (rejected.name, rejected.decided_by, rejected.separated) == ("y ~ a + b", "F test", True)


def test_among_several_the_smallest_that_is_not_rejected_wins():
    assert recommend(with_t(2.3), "y ~ a + b + c", "y ~ a", "y ~ a + b").name == "y ~ a + b"
    found = recommend(with_t(2.3), "y ~ a + c", "y ~ a + b")
    assert (found.name, found.decided_by) == ("y ~ a + b", "F test")
    assert "union" in found.text


def test_nothing_separates_models_that_reject_each_other():
    found = recommend(table(a=1, b=1), "y ~ a", "y ~ b")
    assert (found.decided_by, found.separated) == (None, False)
    assert "try a model with the terms of both" in found.text


def test_two_spellings_of_one_model():
    found = recommend(table(a=1), "y ~ a + b", "y ~ I(a + b) + I(a - b)")
    assert (found.index, found.decided_by) == (0, None)
    assert "span the same space" in found.text


def test_of_exact_fits_the_smallest_wins():
    frame = table().assign(y=lambda f: f.a + f.b)
    found = recommend(frame[:150], "y ~ a + b + c", "y ~ a + b", "y ~ a", test=frame[150:])
    assert (found.name, found.overfits) == ("y ~ a + b", False)


def test_terms_selected_from_noise_do_not_win_on_their_own_rows():
    design = design_of(noise(50, 400), method="forward", max_size=10)
    path = run_search(design, design.plan).path
    null, large = Entry("null", path.models[0], design.plan), Entry("ten", path.models[-1], design.plan)
    found = compare([large, null], Plan()).recommendation
    assert (found.name, found.decided_by) == ("null", "prediction")
    assert compare([large], Plan()).recommendation.overfits
    unknown = compare([Entry("ten", large.model), null], Plan())
    assert unknown.recommendation.decided_by != "prediction"
    assert "Optimistic" in text_of(unknown.sections())


def test_overfitting_shows_on_test_rows():
    found = recommend(noise(40, 30), "y ~ .", test=noise(200, 30, 1))
    assert (found.overfits, found.headline) == (True, "y ~ . is the only model.")


@pytest.mark.parametrize("rows", [3, 4])
def test_very_few_rows(rows):
    assert recommend(table(rows), "y ~ a + b", "y ~ a", "y ~ 1", test=table(1, 1)).name in ("y ~ a", "y ~ 1")


def test_energy(shared, reference):
    expected = reference("energy")
    train, test = (pd.read_csv(shared / "data" / f"ENB2012_{part}.csv") for part in ("train", "test"))
    result = compare([Entry("", fitted(train, m["formula"], test)) for m in expected["models"]], Plan())
    (found,) = result.evidence.f_tests
    assert {"f": found.f, "p": found.p} == pytest.approx({k: expected["f_test"][k] for k in "fp"}, rel=1e-8)
    assert list(found.df) == expected["f_test"]["df"]
    np.testing.assert_allclose(
        result.evidence.test.common.rmse, [m["test_rmse"] for m in expected["models"]], 1e-8
    )
    assert (result.recommendation.index, result.recommendation.decided_by) == (1, "F test")
    assert "p = 0.024" in result.recommendation.text


def test_the_energy_models_are_told_apart_also_when_a_search_found_them(shared):
    train, test = (pd.read_csv(shared / "data" / f"ENB2012_{part}.csv") for part in ("train", "test"))
    for rows in (test, None):
        design = design_of(train, "Y1 ~ .", rows, drop=["X2"])
        run = run_search(design, design.plan)
        found = compare([Entry(str(k), run.models[k], run.plan) for k in (4, 6)], run.plan).recommendation
        assert (found.name, found.decided_by) == ("6", "F test")


def test_a_search_in_pure_noise_is_mostly_not_recommended():
    def is_misled(seed):
        frame = noise(100, 20, seed)
        models = {"found": analysis.search(frame, "y"), "none": analysis.fit(frame, "y ~ 1")}
        found = analysis.compare(models).recommendation
        return found.separated and found.name == "found"

    assert sum(map(is_misled, range(30))) <= 6


def test_test_rows_that_chose_a_model_are_no_evidence_for_it():
    for seed in range(6):
        frame, options = noise(100, 20, seed), {"test_fraction": 0.3}
        found = analysis.search(frame, "y", criterion="test_rmse", nbest=20, **options)
        text = analysis.compare(
            {"a": found, "b": analysis.fit(frame, "y ~ 1", **options)}
        ).recommendation.text
        assert "worse than a: its test" not in text and "a shows no sign of overfitting: its test" not in text


def test_components_that_span_everything_get_the_tests_of_least_squares():
    frame = table(a=1, b=1, c=1)
    frame.y += np.exp(frame.a - frame.b) * noise(200, "e", 5).e
    run = analysis.search(frame, "y", method="pcr")
    result = compare([Entry("pcr", run.models[-1]), Entry("ols", fitted(frame))], Plan())
    (pcr, *_), (ols, *_) = result.evidence.assumptions
    assert (pcr.statistic, pcr.df) == (pytest.approx(ols.statistic), 3)
