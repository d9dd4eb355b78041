import numpy as np
import pandas as pd
import pytest

from regsel.analysis.design.build import build_design
from regsel.analysis.plan import Plan
from regsel.analysis.settings import updated
from regsel.analysis.simulation.studies import STUDIES
from regsel.data.load import from_frame


@pytest.fixture(scope="session")
def study():
    def run(name, job=None, design=None, **changes):
        changes |= {} if design is None else {"use_data": True}
        return STUDIES[name].run(updated(STUDIES[name].settings, changes), job, design)

    return run


@pytest.fixture(scope="session")
def frame():
    rng = np.random.default_rng(5)
    a = rng.normal(50, 2, 80)
    frame = pd.DataFrame({"a": a, "b": a / 2 + rng.normal(size=80), "c": rng.normal(size=80)})
    frame["g"] = rng.choice(["u", "v", "w"], 80)
    frame["weight"] = rng.uniform(0.2, 5, 80)
    frame["y"] = 100 + frame.a + 2 * (frame.g == "w") + rng.normal(size=80) / np.sqrt(frame.weight)
    return frame


@pytest.fixture(scope="session")
def design_of(frame):
    def build(formula, table=frame, **changes):
        return build_design(from_frame(table), updated(Plan(), {"formula": formula, **changes}))

    return build
