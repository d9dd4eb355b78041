"""The fitted response along one predictor, with the others at typical values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regsel.analysis.design.encoding import categories, encode, numbers, variable_values
from regsel.analysis.design.roles import require_known
from regsel.analysis.design.terms import MISSING_LEVEL
from regsel.analysis.inference.coefficients import t_quantile, why_no_errors
from regsel.analysis.model import Model
from regsel.analysis.scores import whitener
from regsel.data.arrays import Floats
from regsel.data.progress import Progress

PLOTTED_ROWS = 5000
_GRID = 101
_MOST_TRIED = 8
_REACH = 1.5  # ranges of the response, from its mean


@dataclass(frozen=True, eq=False)
class Curve:
    predictor: str
    levels: tuple[str, ...]  # of a factor, which stand at 1, 2, ...
    x: Floats  # of the rows
    y: Floats  # their response, moved to the typical values of the other predictors
    grid: Floats
    fitted: Floats
    margin: Floats  # half the width of the confidence band; NaN where there is none
    held_at: str  # where the other predictors stay, if there are any
    leaves_data: bool  # holding the others moves the rows far outside the range of the response


def curve_choices(model: Model) -> tuple[str, ...]:
    """The data columns that the model reads, numeric ones first."""
    names = dict.fromkeys(name for t in model.terms for name in model.design.candidates.term_sources(t))
    factors = _factors(model)
    return tuple(sorted(names, key=lambda name: name in factors))


def _factors(model: Model) -> set[str]:
    return {
        variable.sources[0] for variable in model.design.candidates.variables if variable.kind == "factor"
    }


def fitted_curve(
    model: Model, predictor: str | None, job: Progress | None = None, level: float = 0.95
) -> Curve:
    """Points are the curve plus their residual. The default predictor is the first that can vary alone."""
    choices, candidates = curve_choices(model), model.design.candidates
    if predictor is not None:
        require_known(predictor, choices, "predictor of the model")
    names = list(dict.fromkeys([*candidates.sources, *candidates.response.sources]))
    frames = []
    for part in model.design.rows.sample(PLOTTED_ROWS, model.design.plan.seed).frames(names):
        (job or Progress()).check()
        frames.append(part[names])
    frame = pd.concat(frames, ignore_index=True)
    factors = _factors(model)
    middles = {
        name: _commonest(frame[name])
        if name in factors
        else int(np.argsort(frame[name].to_numpy())[len(frame) // 2])
        for name in choices
    }
    # Among collinear predictors, no row need be anywhere near all the medians at once.
    anchors = {
        "their median or commonest level": middles,
        "the values of the most typical row": dict.fromkeys(choices, _most_typical(frame, middles, factors)),
    }
    first = None
    for name in choices[:_MOST_TRIED] if predictor is None else [predictor]:
        for held_at, rows in anchors.items():
            (job or Progress()).check()
            curve = _along(model, frame, name, rows, held_at * (len(choices) > 1), level)
            if not curve.leaves_data:
                return curve
            first = first or curve
    assert first is not None
    return first


def _most_typical(frame: pd.DataFrame, middles: dict[str, int], factors: set[str]) -> int:
    distance = np.zeros(len(frame))
    for name, row in middles.items():
        values = categories(frame[name])[0] if name in factors else numbers(frame, name)
        away = np.abs(values - values[row])
        distance += away > 0 if name in factors else away / (away.mean() or 1.0)
    return int(distance.argmin())


def _along(
    model: Model, frame: pd.DataFrame, predictor: str, rows: dict[str, int], held_at: str, level: float
) -> Curve:
    """Each other predictor keeps its value in the row that `rows` gives for it."""
    candidates, factors = model.design.candidates, _factors(model)
    typical = frame.copy()
    for name, row in rows.items():
        if name != predictor:
            typical[name] = frame[name].iloc[np.full(len(frame), row)].array

    levels: tuple[str, ...] = ()
    if predictor in factors:
        codes, labels = categories(frame[predictor])
        present, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
        levels = tuple(labels[code] if code >= 0 else MISSING_LEVEL for code in present)
        x, along = places.astype(np.float64) + 1, typical.iloc[firsts]
        grid = np.arange(1, len(levels) + 1, dtype=np.float64)
    else:
        x = numbers(frame, predictor)
        grid = np.linspace(x.min(), x.max(), _GRID)
        along = typical.iloc[np.zeros(_GRID, np.int64)].copy()
        along[predictor] = grid

    def columns(rows: pd.DataFrame) -> Floats:
        return encode(candidates, rows, response=False)

    solution, on_grid = model.solution, columns(along)
    with np.errstate(invalid="ignore"):  # a transformation may be undefined between or beside the rows
        observed = variable_values(candidates.response, frame)
        y = observed + (columns(typical) - columns(frame)) @ solution
        fitted = on_grid @ solution + candidates.response.shift
        margin = np.full(len(grid), np.nan)
        if not why_no_errors(model):
            spread = model.sigma * np.linalg.norm(on_grid[:, model.in_use] @ whitener(model), axis=1)
            margin = t_quantile(level, model.residual_df) * spread
    leaves_data = bool((np.abs(y - observed.mean()) > _REACH * np.ptp(observed)).any())
    return Curve(predictor, levels, x, y, grid, fitted, margin, held_at, leaves_data and bool(held_at))


def _commonest(values: "pd.Series[float]") -> int:
    """A row with the commonest level."""
    _, firsts, counts = np.unique(categories(values)[0], return_index=True, return_counts=True)
    return int(firsts[counts.argmax()])
