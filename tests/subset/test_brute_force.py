"""The search against brute force. REGSEL_DESIGNS=2000 runs the full check."""

import os
import threading

import numpy as np
import pytest
from subset.designs import clear_case, search

from regsel.analysis.criteria import criterion_values, why_no_cp
from regsel.analysis.subset import inverse, problem, stack
from regsel.analysis.subset import search as schedule

DESIGNS = int(os.environ.get("REGSEL_DESIGNS", "120"))


def assert_best(models, found, expected):
    assert len(found) == len(expected)
    assert len(set(found)) == len(found)
    for got, wanted in zip(found, expected, strict=True):
        assert models.admissible[got]
        assert np.sqrt(models.rss[got]) - np.sqrt(models.rss[wanted]) <= models.rounding(got, wanted)


def check_every_size(design, models, smallest=0, largest=None, keep=1):
    path = search(design, min_size=smallest, max_size=largest, nbest=keep)
    assert path.proved
    assert path.models[0].terms == design.forced
    for model in path.models:
        index = models.index(model)
        assert model.size == models.size[index]
        assert abs(np.sqrt(model.rss / design.tss) - np.sqrt(models.rss[index])) <= models.rounding(index)
    for size in range(smallest, (design.largest_size if largest is None else largest) + 1):
        rivals = np.flatnonzero(models.admissible & (models.size == size))
        found = [models.index(model) for model in path.models if model.size == size]
        assert_best(models, found, rivals[np.argsort(models.rss[rivals])[:keep]])


def check_only_best(design, models, criterion, keep):
    path = search(design, only_best=True, criterion=criterion, nbest=keep)
    sign = -1 if criterion == "adj_r2" else 1

    def values(indices, shift):
        length = np.sqrt(models.rss[indices]) + shift * np.array([models.rounding(i) for i in indices])
        rss = np.maximum(length, np.sqrt(design.reduced.rss_floor)) ** 2 * design.tss
        return np.sort(sign * criterion_values(criterion, rss, models.size[indices], design))

    found = [models.index(model) for model in path.models]
    assert path.proved
    assert models.admissible[found].all()
    lowest = values(np.flatnonzero(models.admissible), 1)[:keep]
    lowest = lowest[~np.isnan(lowest)]
    assert (values(found, -1)[: len(lowest)] <= lowest + 1e-9).all()
    assert values([found[path.final]], -1)[0] <= lowest[0] + 1e-9


@pytest.mark.parametrize("seed", range(DESIGNS))
def test_equals_brute_force(seed, monkeypatch):
    design, models = clear_case(seed)
    random = np.random.default_rng(seed)
    if seed % 3 == 0:  # as a long search runs: in slices, with bands and restarts, and short of memory
        monkeypatch.setattr(schedule, "_FIRST_SLICE", 2e4)
        monkeypatch.setattr(schedule, "_LONG_SEARCH", 0)
        monkeypatch.setattr(inverse, "_MEMORY", 0)
        monkeypatch.setattr(stack, "_spare", threading.local())
    if seed % 5:  # the relaxation must work on designs that are too small to need it
        monkeypatch.setattr(problem, "_RELAX_FROM", 4)
    if seed % 2 == 0:  # the tree must find the optimum by itself
        monkeypatch.setattr(schedule, "warm_start", lambda *arguments: None)
    check_every_size(design, models)
    low, high = np.sort(random.choice(models.size[models.admissible], 2)).tolist()
    check_every_size(design, models, low, high, keep=int(random.integers(1, 6)))
    criteria = ["aic", "bic", "ebic", "adj_r2", "aicc"] + ["cp"] * (not why_no_cp(design))
    check_only_best(design, models, str(random.choice(criteria)), keep=int(random.choice([1, 1, 5])))
