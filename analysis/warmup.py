"""A tiny analysis that calls every kernel, so that each is compiled, or loaded, before it is needed."""

import numpy as np
import pandas as pd

from regsel.analysis.design.build import build_design
from regsel.analysis.job import SERIAL, Job
from regsel.analysis.plan import COMPONENTS, PENALISED, SUBSET, Plan
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.data.load import from_frame

_METHODS = {"fit": ("full",), "subset": SUBSET, "all": (*PENALISED, *COMPONENTS, "cv-forward")}


def exercise_kernels(stage: str) -> None:
    """Stage `fit` covers single models, `subset` the subset searches, and `all` the other methods."""
    table = pd.DataFrame(np.random.default_rng(0).standard_normal((24, 5)), columns=[*"abcdy"])
    plan = updated(Plan(), {"response": "y", "cv": "2"})
    design = build_design(from_frame(table), plan)
    for method in _METHODS[stage]:
        run_search(design, updated(plan, {"method": method}), Job(executor=SERIAL))
    if stage == "fit":
        from regsel.analysis.collinearity.assess import assess_collinearity

        assess_collinearity(design)


if __name__ == "__main__":
    for each in _METHODS:
        exercise_kernels(each)
