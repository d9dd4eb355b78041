import re

import numpy as np
import pandas as pd
import pytest
from model_helpers import blocks, column, design_of, fitted, noise, text_of
from scipy import stats

from regsel.analysis.comparison.compare import Entry, compare
from regsel.analysis.job import Job, Threads
from regsel.analysis.model import fit_terms
from regsel.analysis.plan import CvSettings, Plan
from regsel.analysis.race.race import run_race
from regsel.analysis.run import run_search, select_model
from regsel.data.errors import RegselError, Stopped
from regsel.data.load import load
from regsel.data.source import ReadOptions, Source

pytestmark = pytest.mark.filterwarnings("error")
BY_COLUMN = Plan(cv=CvSettings(fold_column="fold"))


def table(rows=100, seed=0):
    frame = noise(rows, "a b c y", seed) + np.array([4, 0, 0, 0])
    return frame.assign(y=np.exp(0.3 * (frame.y + frame.a + frame.b)), fold=np.arange(rows) % 5)


def entries(frame, *formulas, **settings):
    return [Entry(name, fitted(frame, f, **settings)) for name, f in zip("ABCDE", formulas, strict=False)]


def quickly(found):
    return compare(found, Plan(), quick=True).evidence


def least_squares(frame, names, y, rows=slice(None)):
    """Predictions for all rows from a fit on some, and that fit's error variance."""
    x = np.column_stack([np.ones(len(frame)), frame[list(names)]])
    slopes, rss = np.linalg.lstsq(x[rows], np.asarray(y)[rows])[:2]
    return x @ slopes, rss[0] / (len(x[rows]) - len(slopes))


def expected_f(small, large):
    df = small.residual_df - large.residual_df, large.residual_df
    f = (small.rss - large.rss) / df[0] / large.sigma**2
    return pytest.approx((*df, f, stats.f.sf(f, *df)))


@pytest.mark.parametrize("small", ["y ~ I(a + b)", "y ~ 0 + a", "y ~ a + I(a^2)", "y ~ 1"])
def test_nesting_goes_by_column_spans(small):
    found = entries(table(), "y ~ poly(a, 2) + b", small)
    (test,) = quickly(found).f_tests
    assert (test.tested, test.other, test.nested) == (1, 0, True)
    assert (*test.df, test.f, test.p) == expected_f(found[1].model, found[0].model)


@pytest.mark.parametrize("start", ["y ~ ", "y ~ 0 + "])
def test_other_pairs_are_tested_against_their_union(start):
    found = entries(table(), start + "a + b", start + "a + c + I(c^2)", weights="a")
    union = fitted(table(), start + "a + b + c + I(c^2)", weights="a")
    tests = quickly(found).f_tests
    assert [test.nested for test in tests] == [False, False]
    for test in tests:
        assert (*test.df, test.f, test.p) == expected_f(found[test.tested].model, union)


def test_models_of_different_rows_are_refitted_on_common_ones():
    frame, test = table(), table(40, 1)
    frame.loc[:7, "b"], frame.loc[95:, "c"], test.loc[:2, "c"] = np.nan, np.nan, np.nan
    result = compare(entries(frame, "y ~ a + b", "y ~ a + c", test=test), BY_COLUMN)
    expected = compare(entries(frame.dropna(), "y ~ a + b", "y ~ a + c", test=test.dropna()), BY_COLUMN)
    for name in "bic", "press", "test_rmse":
        np.testing.assert_allclose(result.evidence.scores[name], expected.evidence.scores[name])
    np.testing.assert_allclose(result.evidence.cv.common.rmse, expected.evidence.cv.common.rmse)
    text = text_of(result.sections())
    assert "refitted here on the 87 rows that they share" in text
    assert "the 37 test rows that they share" in text


def test_test_rows_of_one_model_only_are_left_out():
    found = entries(table(), "y ~ a") + entries(table(), "y ~ a + b", test_fraction=0.3)
    evidence = quickly(found)
    assert (evidence.test, evidence.models[0].design.n, evidence.names) == (None, 70, ("A (1)", "A (2)"))
    assert "share no test rows" in evidence.notes[1]


def test_y_and_its_logarithm_are_put_on_one_scale():
    frame, test = table(), table(50, 1)
    found = entries(frame, "y ~ a + b", "log(y) ~ a + b", "log10(y) ~ a + b", "sqrt(y) ~ a + b", test=test)
    result = compare(found, BY_COLUMN)
    evidence = result.evidence
    both = pd.concat([frame, test])
    mean, variance = least_squares(both, "ab", np.log(both.y), slice(100))
    likelihood = stats.lognorm.logpdf(frame.y, np.sqrt(variance * 97 / 100), scale=np.exp(mean[:100])).sum()
    assert evidence.scores["aic"][1:3] == pytest.approx([8 - 2 * likelihood] * 2)
    on_roots = quickly(found[3:]).scores["aic"][0]
    assert evidence.scores["aic"][3] == pytest.approx(on_roots + np.log(4 * frame.y).sum())
    rmse = np.sqrt(np.mean((test.y - np.exp(mean[100:] + variance / 2)) ** 2))
    assert evidence.test.common.rmse[1:3] == pytest.approx([rmse] * 2)
    errors = np.empty(100)
    for k in range(5):
        mean, variance = least_squares(frame, "ab", np.log(frame.y), frame.fold != k)
        errors[frame.fold == k] = (frame.y - np.exp(mean + variance / 2))[frame.fold == k]
    assert evidence.cv.common.rmse[1] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert not evidence.f_tests
    assert "Jacobian" in text_of(result.sections())


@pytest.mark.parametrize(
    ("frame", "formula", "settings", "message"),
    [
        (table(), "b ~ a", {}, "different responses"),
        (table(), "I(1/y) ~ a", {}, "cannot be put on one scale"),
        (table(), "y ~ a", {"weights": "a"}, "weight the rows differently"),
        (table(seed=1), "y ~ a", {}, "different tables"),
    ],
)
def test_refusals(frame, formula, settings, message):
    with pytest.raises(RegselError, match=message):
        quickly(entries(table(), "y ~ a") + entries(frame, formula, **settings))


def test_paired_differences_on_test_rows_and_folds():
    frame, test = table(), table(60, 1)
    result = compare(entries(frame, "y ~ a", "y ~ a + b", test=test), BY_COLUMN)
    both = pd.concat([frame, test])
    on_test = [(both.y - least_squares(both, n, both.y, slice(100))[0])[100:] ** 2 for n in ("a", "ab")]
    on_folds = [
        [
            ((frame.y - least_squares(frame, n, frame.y, frame.fold != k)[0])[frame.fold == k] ** 2).mean()
            for k in range(5)
        ]
        for n in ("a", "ab")
    ]
    for title, squares in ("Test rows", np.array(on_test)), ("CV", np.array(on_folds)):
        (found,) = blocks(result.sections(), title)
        rmse = np.sqrt(squares.mean(axis=1))
        assert column(found, "difference") == [pytest.approx(rmse[0] - rmse[1]), None]
        paired = stats.sem(squares[0] / (2 * rmse[0]) - squares[1] / (2 * rmse[1]))
        assert column(found, "difference_se")[0] == pytest.approx(paired)


def test_a_rare_level_of_one_model_is_scored_for_none():
    frame = table().assign(g=["p", "q"] * 49 + ["p", "rare"])
    errors = compare(entries(frame, "y ~ a", "y ~ a + g"), BY_COLUMN).evidence.cv.common
    squares = [(frame.y - least_squares(frame, "a", frame.y, frame.fold != k)[0]) ** 2 for k in range(5)]
    assert errors.unseen == 1
    assert errors.rmse[0] == pytest.approx(np.sqrt(np.choose(frame.fold, squares)[:-1].mean()))


@pytest.mark.parametrize(
    "settings", [{"method": "cv-forward"}, {"method": "stepwise"}, {"only_best": True}], ids=str
)
def test_a_search_with_its_own_rule_is_redone_in_each_fold(settings):
    frame = table()
    design = design_of(frame, "y ~ a + b + c", **settings)
    chosen = run_search(design, design.plan).chosen
    found = [Entry("nested", chosen, design.plan), Entry("kept", chosen), Entry("full", fit_terms(design))]
    evidence = compare(found, BY_COLUMN).evidence
    assert evidence.treatments == ("search redone", "optimistic", "refitted")
    total = 0.0
    for k in range(5):
        part = design_of(frame[frame.fold != k], "y ~ a + b + c", frame[frame.fold == k], **settings)
        total += quickly([Entry("", select_model(part, part.plan, Job()))]).test.common.squares.sum()
    assert evidence.cv.common.rmse[0] == pytest.approx(np.sqrt(total / 100))


@pytest.mark.parametrize("method", ["best", "forward", "backward"])
def test_models_of_a_path_get_the_errors_of_their_search(method):
    design = design_of(noise(60, 9), method=method, cv="5")
    run = run_search(design, design.plan)
    found = [Entry(str(size), run.models[size], design.plan) for size in (2, 4)]
    for threads in 1, 2:
        errors = compare(found, design.plan, Job(executor=Threads(threads))).evidence.cv.common
        np.testing.assert_allclose(errors.rmse, run.scores["cv_rmse"][[2, 4]])


@pytest.mark.parametrize("method", ["lasso", "ridge", "pcr"])
def test_shrunk_models_take_part_without_f_tests(method):
    frame = table()
    frame.loc[:4, "c"] = np.nan
    design = design_of(frame, "y ~ a*b", method=method)
    shrunk = Entry(method, run_search(design, design.plan).chosen, design.plan)
    result = compare([shrunk, *entries(frame, "y ~ c")], Plan())
    assert (result.evidence.f_tests, result.evidence.treatments[0]) == ((), "tuning redone")
    assert result.evidence.models[0].design.n == 95
    assert (result.recommendation.name, result.recommendation.decided_by) == (method, "prediction")


@pytest.mark.parametrize("method", ["lasso", "elastic-net", "pls"])
def test_tuning_is_redone_in_each_fold_as_in_the_race(method):
    design = design_of(noise(60, 9), method=method, cv="5")
    race = run_race(design, design.plan, Job())
    (entrant,) = [entry for entry in race.entries if entry.method == method]
    run = entrant.run
    other = next(model for model in run.models[::-1] if model is not run.chosen)
    found = compare([Entry("chosen", run.chosen, run.plan), Entry("other", other, run.plan)], design.plan)
    assert found.evidence.treatments == ("tuning redone", "tuning kept")
    assert found.evidence.cv.common.rmse[0] == pytest.approx(entrant.cv_rmse)


def test_streamed_rows_give_the_same_comparison(tmp_path):
    table().to_csv(tmp_path / "t.csv", index=False)
    datasets = [load(Source(str(tmp_path / "t.csv"), read=ReadOptions(hold=h))) for h in ("auto", "stream")]
    found = [entries(d, "y ~ a*b", "log(y) ~ a + c", "y ~ b", test_fraction=0.2) for d in datasets]
    assert len({text_of(compare(each, Plan()).sections()) for each in found}) == 1


def test_the_quick_comparison_is_the_start_of_the_full_one():
    found = entries(table(), "y ~ a", "y ~ a + b", test=table(30, 1))
    quick, full = compare(found, Plan(), quick=True), compare(found, Plan())
    assert quick.recommendation is None
    titles = [section.title for section in quick.sections()]
    assert [section.title for section in full.sections()] == [*titles, "CV", "Assumptions", "Recommendation"]
    (table_of,) = blocks(quick.sections(), "Coefficients")
    assert column(table_of, "A") == [*found[0].model.coefficients.values(), None]
    assert column(table_of, "B on test") == pytest.approx(fitted(table(30, 1), "y ~ a + b").estimates)


def test_stop():
    found, job = entries(table(), "y ~ a", "y ~ a + b"), Job()
    job.cancel()
    with pytest.raises(Stopped):
        compare(found, Plan(), job)


@pytest.mark.parametrize(("name", "formula"), [("Hitters", "Salary ~ ."), ("Credit", "Balance ~ . - ID")])
def test_criteria_against_r(shared, reference, name, formula):
    design = design_of(pd.read_csv(shared / "data" / f"{name}.csv"), formula)
    expected = reference(name.lower())["best"][2:8]
    # R's lists name a two-level factor by its column, as in DivisionW.
    terms = [
        [design.candidates.find(re.sub("(?<=Division)W|(?<=League)N", "", t)) for t in row["terms"]]
        for row in expected
    ]
    found = [Entry("", fit_terms(design, each)) for each in terms]
    (criteria,) = blocks(compare(found, Plan(), quick=True).sections(), "Models")
    for key in "size", "adj_r2", "cp", "aic", "bic", "press":
        assert column(criteria, key) == pytest.approx([row[key] for row in expected], rel=1e-8)
