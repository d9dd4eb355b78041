"""The paths against R's stored answers."""

import pandas as pd
import pytest
from subset.designs import design_of, search

from regsel.analysis.run import run_search
from regsel.analysis.settings import updated


def assert_matches(path, expected, tolerance=1e-8):
    assert [model.size for model in path.models] == [0, *(row["size"] for row in expected)]
    assert [model.rss for model in path.models[1:]] == pytest.approx(
        [row["rss"] for row in expected], rel=tolerance
    )


@pytest.fixture
def hitters(shared):
    return design_of(pd.read_csv(shared / "data/Hitters.csv"), response="Salary")


@pytest.mark.parametrize("method", ["best", "forward", "backward"])
def test_hitters_paths(hitters, reference, method):
    assert_matches(search(hitters, method=method), reference("hitters")[method])


@pytest.mark.parametrize("only_best", [False, True])
@pytest.mark.parametrize(("criterion", "size"), [("bic", 6), ("cp", 10), ("adj_r2", 11)])
def test_hitters_choices(hitters, criterion, size, only_best):
    run = run_search(hitters, updated(hitters.plan, {"criterion": criterion, "only_best": only_best}))
    assert run.chosen.size == size
    assert run.path.summary == "proved optimal over 524,288 models"


@pytest.mark.parametrize("rule", ["aic", "bic"])
def test_hitters_stepwise_takes_the_steps_of_r(hitters, reference, rule):
    path = search(hitters, method="stepwise", stop_rule=rule)
    expected = reference("hitters")[f"stepwise_{rule}"]
    assert [row[1] for row in path.details()[0].blocks[0].rows[1:]] == [f"+ {term}" for term in expected]
    assert set(path.models[path.final].labels) == set(expected)


@pytest.mark.parametrize("name", ["Credit", "Carseats"])
def test_whole_factors(shared, reference, name):
    answer = reference(name.lower())
    design = design_of(pd.read_csv(shared / f"data/{name}.csv"), formula=answer["formula"])
    assert_matches(search(design), answer["best"])


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("first_order_with_x2", {"drop": ()}),
        ("first_order", {}),
        ("interactions_no_hierarchy", {"interactions": 2, "hierarchy": "none"}),
        ("quadratic_no_hierarchy", {"interactions": 2, "degree": 2, "hierarchy": "none"}),
        ("quadratic_strong_hierarchy", {"interactions": 2, "degree": 2}),
    ],
)
def test_energy(shared, reference, key, settings):
    frame = pd.read_csv(shared / "data/ENB2012_train.csv")
    design = design_of(frame, response="Y1", **{"drop": ("X2",)} | settings)
    assert_matches(search(design), reference("energy")[key], 1e-7)
