import numpy as np
import pandas as pd
import pytest
from model_helpers import design_of

from regsel.analysis.design.folds import NEVER_HELD, make_folds
from regsel.analysis.plan import CvSettings
from regsel.analysis.validation.schemes import Scheme, assign_folds
from regsel.data.errors import RegselError

N = 120


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    subject = np.repeat(rng.permutation(30), 4)
    return pd.DataFrame({
        "x": rng.normal(size=N), "y": rng.normal(size=N), "subject": subject,
        "arm": np.where(subject < 10, "rare", "common"), "age": subject * 1.5,
        "fold": np.arange(N) % 5, "half": np.arange(N) % 2, "same": 1,
    })  # fmt: skip


@pytest.fixture(scope="module")
def design(table):
    return design_of(table, "y ~ x")


def folds(design, seed=1, repeat=0, **settings):
    return assign_folds(design, CvSettings(**settings), seed, repeat)


def never_split(units, assignment):
    return (pd.Series(assignment).groupby(np.asarray(units)).nunique() == 1).all()


def test_random_folds_are_even_and_follow_seed_and_repeat(design):
    first = folds(design, cv="7")
    assert set(np.bincount(first)) == {17, 18}
    assert (first == folds(design, cv="7")).all()
    assert (first != folds(design, cv="7", seed=2)).any()
    assert (first != folds(design, cv="7", repeat=1)).any()


def test_strata_balance_levels_and_numbers(design, table):
    assert (pd.crosstab(folds(design, strata="arm"), table.arm).to_numpy() == [8, 4]).all()
    tenths = pd.qcut(table.y, 10, labels=False)
    assert (pd.crosstab(folds(design, cv="4", strata="y"), tenths).to_numpy() == 3).all()


@pytest.mark.parametrize(
    "extra", [{}, {"strata": "arm"}, {"strata": "age"}, {"blocks": True}, {"holdout": 0.3}, {"cv": "loo"}]
)
def test_groups_stay_whole(design, table, extra):
    assignment = folds(design, groups="subject", **extra)
    assert never_split(table.subject, assignment)
    assert len(set(assignment)) == (2 if "holdout" in extra else 30 if "cv" in extra else 10)


def test_groups_are_stratified(design, table):
    assignment = folds(design, cv="5", groups="subject", strata="arm")
    assert (pd.crosstab(assignment, table.arm).to_numpy() == [16, 8]).all()


@pytest.mark.parametrize("extra", [{}, {"groups": "subject"}])
def test_blocks_are_contiguous(design, extra):
    assert (folds(design, cv="5", blocks=True, **extra) == np.arange(N) // 24).all()


def test_holdout(design, table):
    held = folds(design, holdout=0.25, strata="arm") != NEVER_HELD
    assert table.arm[held].value_counts().to_dict() == {"common": 20, "rare": 10}
    assert (np.flatnonzero(folds(design, holdout=0.25, blocks=True) == 0) == np.arange(90, N)).all()


def test_fold_column(design, table):
    assert (folds(design, fold_column="fold") == table.fold).all()
    assert (folds(design, fold_column="fold", cv="5") == table.fold).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cv": "1"}, "no number of folds"),
        ({"cv": "ten"}, "no number of folds"),
        ({"cv": "9" * 5000}, "no number of folds"),
        ({"cv": "121"}, "120 rows cannot fill"),
        ({"cv": "31", "groups": "subject"}, "30 groups cannot fill"),
        ({"groups": "same"}, "one group"),
        ({"groups": "subjet"}, "Did you mean 'subject'"),
        ({"fold_column": "same"}, "one value"),
        ({"fold_column": "fold", "cv": "10"}, "makes 5 folds"),
        ({"fold_column": "fold", "groups": "subject"}, "splits a group"),
        ({"fold_column": "fold", "strata": "arm"}, "fixes the folds"),
        ({"fold_column": "fold", "repeats": 2}, "same folds"),
        ({"cv": "loo", "repeats": 2}, "same folds"),
        ({"blocks": True, "repeats": 2}, "same folds"),
        ({"blocks": True, "strata": "arm"}, "cannot be balanced"),
        ({"holdout": 0.3, "cv": "5"}, "take the place"),
        ({"holdout": 1.0}, "one part empty"),
        ({"holdout": 0.001}, "one part empty"),
        ({"holdout": 0.99}, "fewer than two"),
    ],
)
def test_impossible_settings_are_refused(design, settings, cause):
    with pytest.raises(RegselError, match=cause):
        folds(design, **settings)


def test_folds_that_cannot_differ_are_not_repeated(design):
    scheme = Scheme(design, CvSettings(groups="fold", repeats=4))
    assert (scheme.folds, scheme.repeats, scheme.description) == (5, 1, "leave one fold out")


@pytest.mark.parametrize(
    ("settings", "inner"),
    [
        ({"fold_column": "fold", "cv": "5"}, 4),
        ({"fold_column": "half"}, 10),
        ({"groups": "half"}, 10),
        ({"cv": "loo"}, N - 1),
        ({"cv": str(N)}, N - 1),
        ({"groups": "subject", "cv": "30"}, 29),
    ],
)
def test_settings_give_way_inside_a_fold(design, settings, inner):
    train = next(make_folds(design, folds(design, **settings))).train
    assert set(folds(train, **settings)) == set(range(inner))


@pytest.mark.parametrize(
    "settings",
    [{}, {"cv": "loo"}, {"strata": "arm"}, {"blocks": True}, {"holdout": 0.2}, {"groups": "subject"}],
)
def test_copies_of_a_row_share_a_fold(design, settings):
    index = np.sort(np.random.default_rng(3).integers(N, size=N))
    resample = design.resample(index)
    assert never_split(index, folds(resample, **settings))
    train = next(make_folds(resample, folds(resample))).train
    assert never_split(train.rows.index, folds(train, **settings))
