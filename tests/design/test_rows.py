import numpy as np
import pandas as pd
import pytest
from model_helpers import design_of, fitted, noise

from regsel.analysis import search
from regsel.data.errors import RegselError


def with_factor(rows=60):
    return noise(rows, "y a b").assign(g=np.resize(["u", "v", "w"], rows))


def test_all_models_use_the_same_rows_and_the_loss_is_shown_by_column():
    frame = noise(50, "y a b")
    frame.loc[:3, "a"] = np.nan
    run = search(frame, "y")
    assert (run.path.design.n, run.path.design.account.lost_by_column) == (46, {"a": 4})
    assert run.models[0].rss == pytest.approx(frame.y[4:].var(ddof=0) * 46)


def test_gaps_in_a_factor_are_a_level_unless_asked_otherwise():
    frame = with_factor()
    frame.loc[::2, "g"] = None
    assert design_of(frame).n == 60
    assert "g[(missing)]" in fitted(frame).coefficients
    assert design_of(frame, drop_missing_levels=True).n == 30


def test_a_column_with_many_gaps_is_set_aside_reversibly():
    frame = noise(60, "y a b")
    frame.loc[::3, "b"] = np.nan
    design = design_of(frame)
    assert (design.n, design.account.set_aside) == (60, {"b": "it is missing in 33% of the rows"})
    assert design_of(frame, keep=["b"]).n == design_of(frame, "y ~ a + b").n == 40


def test_constants_identifiers_counters_and_dates_are_set_aside():
    frame = noise(30, "y a").assign(
        one=1.0, only="x", name=[f"n{i}" for i in range(30)], id=range(1, 31),
        day=pd.date_range("2020-01-01", periods=30),
    )  # fmt: skip
    design = design_of(frame)
    assert [term.label for term in design.terms] == ["a"]
    assert set(design.account.set_aside) == {"one", "only", "name", "id", "day"}
    assert list(fitted(frame, keep=["day"]).labels) == ["a", "day"]


@pytest.mark.parametrize(
    ("formula", "words"),
    [("g ~ a", "holds text"), ("one ~ a", "constant"), ("y ~ empty", "0 of the 60 rows")],
)
def test_unusable_responses_and_rows_are_refused(formula, words):
    with pytest.raises(RegselError, match=words):
        design_of(with_factor().assign(one=2.0, empty=np.nan), formula)


def test_a_random_split_is_seeded_stratified_and_unmoved_by_gaps():
    frame = with_factor(120)

    def test_lines(frame, **settings):
        return set(design_of(frame, test_fraction=0.25, test_strata="g", **settings).test.gathered().lines)

    lines = test_lines(frame)
    assert lines == test_lines(frame) != test_lines(frame, seed=2)
    assert frame.g[[line - 1 for line in lines]].value_counts().tolist() == [10, 10, 10]
    frame.loc[:5, "a"] = np.nan
    assert test_lines(frame) == lines - set(range(1, 7))


def test_the_last_rows_can_be_the_test_set():
    assert design_of(noise(20, "y a"), test_fraction=0.2, test_last=True).test.gathered().lines.tolist() == [
        17,
        18,
        19,
        20,
    ]


@pytest.mark.parametrize(
    ("name", "values"),
    [("train", [1, 1, 0]), ("is_test", [False, False, True]), ("set", ["train", "train", "test"])],
)
def test_a_column_marks_the_test_rows_by_what_its_names_say(name, values):
    design = design_of(noise(30, "y a").assign(**{name: np.resize(values, 30)}), test_column=name)
    assert (design.n, len(design.test), len(design.terms)) == (20, 10, 1)


def test_an_unclear_test_column_asks_for_the_value():
    frame = noise(30, "y a").assign(part=np.resize([0, 0, 1], 30))
    with pytest.raises(RegselError, match="--test-value"):
        design_of(frame, test_column="part")
    assert len(design_of(frame, test_column="part", test_value="1").test) == 10


def test_test_rows_train_nothing_and_unseen_levels_are_counted():
    train, test = with_factor(), with_factor(12).assign(a=lambda f: f.a + 50)
    test.loc[:1, "g"] = "new"
    run = search(train, "y ~ poly(a, 2) + g", test=test, method="full")
    assert run.chosen.coefficients == fitted(train, "y ~ poly(a, 2) + g").coefficients
    assert run.path.design.account.test_unseen == 2

    def columns(f):
        return np.column_stack([np.ones(len(f)), f.a, f.a**2, f.g == "v", f.g == "w"])

    errors = test.y[2:] - columns(test[2:]) @ np.linalg.lstsq(columns(train), train.y)[0]
    assert run.scores["test_rmse"][-1] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert run.scores["test_mae"][-1] == pytest.approx(np.mean(abs(errors)))
    assert run.scores["test_r2"][-1] == pytest.approx(1 - np.mean(errors**2) / test.y[2:].var(ddof=0))


def test_zero_weights_leave_and_negative_ones_are_refused():
    frame = noise(20, "y a").assign(w=np.resize([0.0, 1, 2, 3], 20))
    assert design_of(frame, weights="w").n == 15
    with pytest.raises(RegselError, match="negative on line 1"):
        design_of(frame.assign(w=frame.w - 1), weights="w")


@pytest.mark.parametrize("strata", [None, "g"])
def test_a_test_set_takes_whole_groups(strata):
    frame = with_factor(120).assign(subject=np.arange(120) % 24)
    design = design_of(frame, groups="subject", test_fraction=0.25, test_strata=strata)
    training, test = (rows.frame(["subject", "g"]) for rows in (design.rows, design.test))
    assert test.subject.nunique() == 6 and set(test.subject).isdisjoint(training.subject)
    assert strata is None or test.g.value_counts().tolist() == [10, 10, 10]
