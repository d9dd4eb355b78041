"""Simulated tables, and short ways to run a method on them."""

import numpy as np
import pandas as pd

from regsel.analysis.design.build import build_design
from regsel.analysis.job import SERIAL, Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.plan import Plan
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.data.load import from_frame

PENALISED = ("ridge", "lasso", "elastic-net", "relaxed-lasso")
ALL = (*PENALISED, "pcr", "pls")


def simulated(n, p, seed=0, shared=0.5, noise=1.0):
    """Correlated predictors on very different scales, three of which matter."""
    rng = np.random.default_rng(seed)
    z = np.sqrt(1 - shared) * rng.normal(size=(n, p)) + np.sqrt(shared) * rng.normal(size=(n, 1))
    y = 5 + z[:, :3] @ [3.0, -2.0, 1.5][:p] + noise * rng.normal(size=n)
    x = (z + rng.normal(size=p)) * 10.0 ** (np.arange(p) % 3)
    return pd.DataFrame(x, columns=[f"x{j}" for j in range(p)]).assign(y=y)


def prepared(frame, **settings):
    plan = updated(Plan(), settings if "formula" in settings else {"response": "y"} | settings)
    return build_design(from_frame(frame), plan), plan


def search(frame, **settings):
    return run_search(*prepared(frame, **settings), Job(executor=SERIAL))


def path_of(frame, **settings):
    design, plan = prepared(frame, **settings)
    return METHODS[plan.search.method](design, plan, Job())


def predictors(frame):
    return frame.filter(regex=r"^x\d+$").to_numpy()


def standardised(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)
