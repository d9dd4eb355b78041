import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard
from subset.designs import correlated, design_of, search

from regsel.analysis.subset.near_ties import near_ties
from regsel.data.errors import RegselError


def test_a_sum_of_two_columns_can_be_chosen():
    frame = correlated(100, 4, signals=0, noise=0.3).set_axis([*"abce", "y"], axis=1)
    frame.insert(2, "s", frame["a"] + frame["b"])
    frame["y"] += 3 * frame["s"] + 2 * frame["c"]
    path = search(design_of(frame))
    assert path.models[2].coefficients == pytest.approx({"Intercept": 0, "s": 3, "c": 2}, abs=0.1)
    assert path.models[-1].labels == tuple("abce")


@pytest.mark.parametrize("method", ["best", "forward", "backward"])
def test_of_duplicates_the_first_is_chosen_in_any_units(method):
    frame = correlated(60, 12)
    for unit in (1, 1e-6, 3e5):
        path = search(design_of(frame.assign(copy=frame["x3"] * unit)), method=method)
        assert not any("copy" in model.labels for model in path.models)


def test_the_smallest_perfect_fit_wins():
    frame = correlated(100, 60)
    frame["y"] = frame["x7"] + frame["x41"]
    path = search(design_of(frame), only_best=True)
    assert path.models[path.final].labels == ("x7", "x41")
    every_size = search(design_of(frame))
    assert [model.rss == 0 for model in every_size.models] == [False] * 2 + [True] * 59
    assert [model.labels for model in near_ties(every_size.models).models] == [("x7", "x41")]


def test_billions_of_ties_are_not_enumerated():
    columns = hadamard(64)[:, 1:42].astype(float)
    frame = pd.DataFrame(columns[:, :40]).add_prefix("x").assign(y=columns.sum(axis=1))
    path = search(design_of(frame))
    assert [model.rss for model in path.models] == pytest.approx([64.0 * (41 - size) for size in range(41)])


def test_sizes_that_whole_factors_cannot_make_do_not_stall_it():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.choice(list("abc"), (300, 26))).add_prefix("g")
    frame["y"] = (frame.iloc[:, :8] == "a").sum(axis=1) + random.normal(size=300)
    assert [model.size for model in search(design_of(frame)).models] == [*range(0, 53, 2)]


def test_wide_data_with_a_size_cap():
    frame = correlated(25, 45, signals=3)
    x = (frame - frame.mean()).to_numpy()
    for model in search(design_of(frame), max_size=3).models[1:]:
        basis = np.linalg.qr(x.T[list(itertools.combinations(range(45), model.size))].swapaxes(1, 2))[0]
        assert model.rss == pytest.approx(x[:, -1] @ x[:, -1] - ((x[:, -1] @ basis) ** 2).sum(axis=1).max())


def test_near_ties_share_the_weight():
    frame = correlated(60, 7, signals=2)
    path = search(design_of(frame), only_best=True, nbest=128)
    subsets = [list(s) for size in range(8) for s in itertools.combinations(range(7), size)]
    x, y = frame.to_numpy()[:, :-1], frame["y"]
    rss = np.array([np.linalg.lstsq(np.c_[np.ones(60), x[:, s]], y)[1][0] for s in subsets])
    bic = 60 * np.log(rss) + np.log(60) * np.array([len(s) for s in subsets])
    weights = np.exp((bic.min() - bic) / 2) * (bic <= bic.min() + 6)
    weights /= weights.sum()
    ties = near_ties(path.models)
    assert ties.weights == pytest.approx(np.sort(weights[weights > 0])[::-1])
    assert ties.term_shares == pytest.approx([weights @ [j in s for s in subsets] for j in range(7)])
    assert [section.title for section in path.details()] == ["Near ties", "Term shares"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"min_size": 9}, "smallest size is 9"),
        ({"only_best": True, "criterion": "press"}, "more than the RSS"),
        ({"force": ("x0", "x1"), "max_size": 1}, "forced terms have 2"),
        ({"min_size": 6}, "No model has"),
    ],
)
def test_impossible_requests_are_explained(settings, cause):
    frame = correlated(30, 5)
    with pytest.raises(RegselError, match=cause):
        search(design_of(frame.assign(copy=frame["x0"]), **settings))
