"""Small builders shared by the tests of collinearity, inference and comparison."""

import numpy as np
import pandas as pd

from regsel.analysis.design.build import build_design
from regsel.analysis.model import fit_terms
from regsel.analysis.output.blocks import Chart, Table
from regsel.analysis.output.render import render
from regsel.analysis.plan import Plan
from regsel.analysis.settings import updated
from regsel.data.load import frame_like, from_frame


def noise(rows, names, seed=0):
    names = names.split() if isinstance(names, str) else [f"x{j}" for j in range(names)] + ["y"]
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(names))), columns=names)


def design_of(frame, formula="y ~ .", test=None, **settings):
    dataset = from_frame(frame) if isinstance(frame, pd.DataFrame) else frame
    plan = updated(Plan(), {"formula": formula, **settings})
    return build_design(dataset, plan, None if test is None else frame_like(test, dataset))


def fitted(frame, formula="y ~ .", test=None, **settings):
    return fit_terms(design_of(frame, formula, test, **settings))


def blocks(sections, title, kind=Table):
    (section,) = [section for section in sections if section.title == title]
    return [block for block in section.blocks if isinstance(block, kind)]


def column(table, key):
    place = [heading.key for heading in table.headings].index(key)
    return [row[place] for row in table.rows]


def text_of(sections):
    """As the command line prints them, on one line. Every chart must be drawable."""
    for section in sections:
        for chart in (block for block in section.blocks if isinstance(block, Chart)):
            for series in chart.series:
                assert len(series.x) == len(series.y)
                assert np.isfinite([series.x, series.y]).all()
    return " ".join(render(sections, "table", lambda chart: chart.title).split())
