"""How rows are dealt into folds."""

import numpy as np
import pandas as pd

from regsel.analysis.design.design import Design
from regsel.analysis.design.encoding import categories
from regsel.analysis.design.folds import NEVER_HELD
from regsel.analysis.design.roles import require_known
from regsel.analysis.design.split import evenly_spaced, shuffled_within
from regsel.analysis.plan import CvSettings
from regsel.data.arrays import Ints
from regsel.data.errors import RegselError

DEFAULT_FOLDS = 10


def assign_folds(design: Design, settings: CvSettings, seed: int, repeat: int = 0) -> Ints:
    """Each row's fold, from 0, for one repeat."""

    def column(name: str) -> "pd.Series[float]":
        require_known(name, design.rows.source.dataset.columns)
        return design.rows.frame([name])[name]

    def distinct(name: str) -> Ints:
        return np.unique(categories(column(name))[0], return_inverse=True)[1]

    rng = np.random.default_rng([seed, repeat])
    if settings.fold_column:
        return distinct(settings.fold_column)
    unit = distinct(settings.groups) if settings.groups else None
    units = design.n if unit is None else int(unit.max()) + 1
    strata = column(settings.strata) if settings.strata else None
    if settings.holdout is not None:
        folds = np.where(evenly_spaced(shuffled_within(strata, units, rng), settings.holdout), 0, NEVER_HELD)
    else:
        count = _fold_count(settings, units)
        if settings.blocks or count == units:
            folds = np.arange(units) * count // units
        else:
            folds = np.empty(units, np.int64)
            folds[shuffled_within(strata, units, rng)] = np.arange(units) % count
    return folds if unit is None else folds[unit]


def _fold_count(settings: CvSettings, units: int) -> int:
    if settings.cv is None:
        return min(DEFAULT_FOLDS, units)
    if settings.cv == "loo":
        return units
    if not settings.cv.isdecimal() or not 2 <= int(settings.cv) <= units:
        raise RegselError(f"'{settings.cv}' is no number of folds.", f"Use 2 to {units:,}, or loo.")
    return int(settings.cv)
