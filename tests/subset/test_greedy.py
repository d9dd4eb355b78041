from itertools import pairwise

import numpy as np
import pytest
import statsmodels.formula.api as smf
from subset.designs import clear_case, correlated, design_of, search

from regsel.analysis.job import Job


def steps_of(path):
    """The label of the term that each step moves, and whether it enters."""
    return [(row[1][2:], row[1][0] == "+") for row in path.details()[0].blocks[0].rows[1:]]


@pytest.mark.parametrize("seed", range(40))
def test_each_step_is_the_best_that_brute_force_finds(seed):
    design, models = clear_case(seed)
    length = np.maximum(np.sqrt(models.rss), np.sqrt(design.reduced.rss_floor))
    score = length * np.exp(models.size / design.n)  # ranks as AIC does

    def neighbours(index):
        return [index ^ 1 << t for t in range(len(design.terms)) if models.admissible[index ^ 1 << t]]

    def assert_no_better(chosen, rivals):
        assert all(score[chosen] <= score[rival] + 3 * models.rounding(chosen, rival) for rival in rivals)

    forward = [models.index(model) for model in search(design, method="forward").models]
    for before, after in pairwise(forward):
        assert_no_better(after, [other for other in neighbours(before) if other > before])
    backward = search(design, method="backward")
    here = models.index(backward.models[-1])
    for label, _ in steps_of(backward):
        before, here = here, here ^ 1 << design.candidates.find(label)
        assert_no_better(here, [other for other in neighbours(before) if other < before])
    assert here == forward[0]
    for start in ("empty", "full"):
        path = search(design, method="stepwise", stop_rule="aic", start=start)
        final = models.index(path.models[path.final])
        assert_no_better(final, neighbours(final))


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
def test_p_value_rules_end_where_statsmodels_says(method):
    frame = correlated(80, 10, seed=3, signals=4)
    frame["g"] = np.resize(list("abc"), 80)
    frame["y"] += 2 * (frame["g"] == "b")
    path = search(design_of(frame), method=method, stop_rule="p")
    kept = set(path.models[path.final].labels)

    def p_value(term):
        large, small = (
            smf.ols(f"y ~ {'+'.join(terms)}", frame).fit() for terms in (kept | {term}, kept - {term})
        )
        return large.compare_f_test(small)[1]

    assert "g" in kept
    if method != "forward":
        assert max(map(p_value, kept)) <= 0.10
    if method != "backward":
        assert min(map(p_value, set(frame) - kept - {"y"})) >= 0.05
    assert path.details()[0].blocks[0].rows[-1][-1] == pytest.approx(p_value(steps_of(path)[-1][0]))


def test_stepwise_removes_a_term_that_later_ones_replace():
    frame = correlated(200, 3, signals=1)
    frame["x0"], frame["y"] = frame["x1"] + frame["x2"] + 0.5 * frame["x0"], frame["x1"] + frame["x2"]
    frame["y"] += 0.1 * np.random.default_rng(1).normal(size=200)
    path = search(design_of(frame), method="stepwise")
    assert steps_of(path)[0] == ("x0", True)
    assert steps_of(path)[-1] == ("x0", False)
    assert path.models[path.final].labels == ("x1", "x2")


def test_thresholds_that_invite_a_cycle_still_end():
    path = search(design_of(correlated(40, 6)), method="stepwise", stop_rule="p", p_enter=0.9, p_remove=0.01)
    here, visited = frozenset(), {frozenset()}
    for label, _ in steps_of(path):
        here ^= {label}
        assert here not in visited
        visited.add(here)


def test_backward_on_noise_ends_at_the_intercept():
    path = search(design_of(correlated(200, 6, seed=1, signals=0)), method="backward", stop_rule="bic")
    assert path.models[path.final].size == 0


def test_backward_names_the_aliased_term_and_respects_a_size_cap():
    frame = correlated(50, 6)
    frame["x5"] = frame["x0"] - frame["x1"]
    path = search(design_of(frame), method="backward", max_size=2, stop_rule="aic")
    assert "left out: x5" in path.summary
    assert path.models[path.final].size == path.models[-1].size == 2


@pytest.mark.parametrize("method", ["best", "forward", "backward"])
def test_a_path_on_wide_data_leaves_a_degree_of_freedom(method):
    assert [model.size for model in search(design_of(correlated(10, 12)), method=method).models] == [
        *range(9)
    ]


def test_a_stop_keeps_the_steps_so_far():
    updates = []
    job = Job(lambda update: (updates.append(update), job.cancel()))
    design = design_of(correlated(50, 8))
    design.summarise()
    path = search(design, job, method="forward")
    assert path.stopped
    assert (
        [model.size for model in path.models]
        == [model.size for model in updates[0].partial().models]
        == [0, 1]
    )
