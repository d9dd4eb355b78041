import math
from collections import Counter

import numpy as np
import pytest
from subset.designs import awkward_design, correlated, design_of

from regsel.analysis.plan import SearchSettings
from regsel.analysis.subset import counting
from regsel.analysis.subset.counting import count_models, count_subsets, count_text
from regsel.analysis.subset.terms import Structure


def enumerated(structure):
    bits = np.arange(1 << len(structure.widths))
    inside = bits[:, None] >> np.arange(len(structure.widths)) & 1
    allowed = inside[:, list(structure.forced)].all(axis=1)
    for term, groups in enumerate(structure.needs):
        for group in groups:
            allowed &= inside[:, list(group)].any(axis=1) >= inside[:, term]
    return Counter((inside[allowed] @ structure.widths).tolist())


@pytest.mark.parametrize("seed", range(40))
def test_counts_equal_enumeration(seed):
    structure = Structure.of(awkward_design(seed).candidates)
    count = count_subsets(structure, 0, 1000)
    assert count.by_size == enumerated(structure)
    assert not count.is_upper_bound


@pytest.mark.parametrize("hierarchy", ["strong", "weak"])
@pytest.mark.parametrize(("p", "interactions", "degree"), [(4, 4, 1), (3, 2, 3), (3, 3, 2)])
def test_counts_of_symmetric_designs(hierarchy, p, interactions, degree):
    design = design_of(
        correlated(50, p, signals=1), interactions=interactions, degree=degree, hierarchy=hierarchy
    )
    assert count_models(design, SearchSettings()).by_size == enumerated(Structure.of(design.candidates))


def test_a_thousand_terms_under_hierarchy_are_counted_exactly():
    count = count_models(design_of(correlated(1100, 44), interactions=2), SearchSettings())
    assert count.total == sum(math.comb(44, mains) << math.comb(mains, 2) for mains in range(45))
    assert not count.is_upper_bound


def test_a_count_that_is_too_hard_is_called_an_upper_bound(monkeypatch):
    monkeypatch.setattr(counting, "_EFFORT", 0)
    assert count_subsets(Structure((1, 1, 7), ((), (), ((0,), (1,))), ()), 0, 99).text == "at most 8 models"


def test_counts_of_the_other_methods():
    design = design_of(correlated(50, 20))
    forward, backward = (count_models(design, SearchSettings(method)) for method in ("forward", "backward"))
    assert forward.text == backward.text == "211 models"
    assert (forward.by_size[1], forward.by_size[20], backward.by_size[19], backward.by_size[0]) == (
        20,
        1,
        20,
        1,
    )
    assert count_models(design, SearchSettings("stepwise")).is_upper_bound
    assert count_models(design, SearchSettings(min_size=2, max_size=3)).by_size == {2: 190, 3: 1140}
    assert count_models(design, SearchSettings("lasso")) is None
    assert count_text(2**50000) == "3.2e15051"
