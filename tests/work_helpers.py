"""A small table on disk, and work done on it."""

import numpy as np
import pandas as pd

from regsel.analysis.design.build import build_design
from regsel.analysis.plan import Plan
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.data.load import load
from regsel.data.source import Source


def table(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(3) + np.array([10, 0, 5]), columns=["a", "b", "c"])
    frame["g"] = rng.choice(["low", "mid", "top"], rows)
    frame["h"] = rng.choice(["no", "yes"], rows)
    frame["w"] = rng.uniform(0.5, 3, rows).round(2)
    signal = 2 * frame.a + frame.a * frame.b / 2 + frame.b**2 + 2 * (frame.g == "top")
    return frame.assign(y=20 + signal + rng.normal(size=rows)).round(3)


def written(path, frame=None):
    (table() if frame is None else frame).to_csv(path, index=False)
    return Source(str(path))


def searched(source, **settings):
    """The table as these settings read it, and the run."""
    plan = updated(Plan(source), settings if "formula" in settings else {"response": "y", **settings})
    dataset = load(plan.source)
    return dataset, run_search(build_design(dataset, plan), plan)


def varied_work(source):
    """Runs under several plans, with pins and a chosen model that belong to no run."""
    from regsel.analysis.comparison.entry import Entry
    from regsel.analysis.inference.toggle import toggle_term
    from regsel.analysis.work import Work

    _, lasso = searched(source, method="lasso", cv="4", seed=7, missing=["c=5.0"], drop=["h"])
    _, grown = searched(source, method="cv-forward", cv="4", drop=["g", "h", "w"])
    _, dropped = searched(source, method="pls", cv="4")
    dataset, best = searched(source, nbest=2, cv="4")
    pinned = (
        Entry("lasso", lasso.models[20], lasso.plan),
        Entry("grown", grown.chosen),
        Entry("pls", dropped.models[2], dropped.plan),
        Entry("best", best.chosen, best.plan),
    )
    return dataset, Work(best.plan, (lasso, best), pinned, toggle_term(best.chosen, "w"))


def assert_same_work(found, wanted):
    assert found.plan == wanted.plan
    assert [(pin.name, pin.plan) for pin in found.pinned] == [(pin.name, pin.plan) for pin in wanted.pinned]
    pairs = [(a.model, b.model) for a, b in zip(found.pinned, wanted.pinned, strict=True)]
    pairs += [(found.chosen, wanted.chosen)] if found.chosen or wanted.chosen else []
    for one, other in pairs:
        assert found.origin(one) == wanted.origin(other)
    for one, other in zip(found.runs, wanted.runs, strict=True):
        assert (one.plan, one.chosen_index, one.chosen_by) == (
            other.plan,
            other.chosen_index,
            other.chosen_by,
        )
        assert (one.path.summary, one.path.stopped) == (other.path.summary, other.path.stopped)
        assert one.scores.keys() == other.scores.keys()
        for name, values in one.scores.items():
            np.testing.assert_allclose(values, other.scores[name], rtol=1e-10, atol=1e-12)
        pairs += zip(one.models, other.models, strict=True)
    for one, other in pairs:
        assert (one.formula, one.recipe, one.design.n) == (other.formula, other.recipe, other.design.n)
        np.testing.assert_allclose(one.estimates, other.estimates, rtol=1e-10, atol=1e-12)
