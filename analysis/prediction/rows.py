"""Predictions for one block of rows, with intervals and a note on each row that needs one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import repeat

import numpy as np
import pandas as pd

from regsel.analysis.design.encoding import UNSEEN, categories, encode, level_codes, numbers
from regsel.analysis.design.terms import MISSING_LEVEL
from regsel.analysis.storage.models import SavedModel
from regsel.data.arrays import Floats, Mask

INTERVALS = ("ci_lower", "ci_upper", "pi_lower", "pi_upper")


class Marks:
    """What is wrong with which rows, by kind."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._details: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))

    def add(self, kind: str, where: Mask, detail: str | Sequence[str]) -> None:
        """`detail` is one text for all these rows, or one for each."""
        details = repeat(detail) if isinstance(detail, str) else detail
        for row, text in zip(np.flatnonzero(where).tolist(), details, strict=False):
            self._details[kind][row].append(text)

    def marked(self) -> Mask:
        marked = np.zeros(self.count, np.bool_)
        for rows in self._details.values():
            marked[list(rows)] = True
        return marked

    def tally(self) -> Counter[str]:
        return Counter({kind: len(rows) for kind, rows in self._details.items()})

    def notes(self) -> list[str | None]:
        notes: list[str | None] = [None] * self.count
        for kind, rows in self._details.items():
            for row, details in rows.items():
                note = f"{kind}: {', '.join(dict.fromkeys(details))}"
                notes[row] = note if notes[row] is None else f"{notes[row]}; {note}"
        return notes


def predict_rows(model: SavedModel, frame: pd.DataFrame, level: float) -> tuple[dict[str, Floats], Marks]:
    """`prediction` and those of INTERVALS that apply. A value is NaN where the row's mark says why."""
    marks = Marks(len(frame))
    _mark_gaps(model, frame, marks)
    matrix = encode(model.candidates, frame, response=False)
    with np.errstate(all="ignore"):
        fitted = matrix @ np.array(model.solution) + model.candidates.response.shift
        if (undefined := ~np.isfinite(fitted) & ~marks.marked()).any():
            names = [column.name for column in model.candidates.columns]
            culprits = np.nan_to_num(np.abs(matrix[undefined, 1:]), nan=np.inf).argmax(axis=1)
            marks.add("undefined", undefined, [names[j] for j in culprits])
        usable = ~marks.marked()
        for alias in model.aliases:
            relation = np.array(alias.relation)
            allowed = alias.tolerance + 1e-9 * (np.abs(matrix) @ np.abs(relation))
            broken = usable & (np.abs(matrix @ relation) > allowed)
            kind = "extrapolation" if model.shrunk else "not estimable"
            marks.add(kind, broken, f"{alias.name} was aliased in training")
        usable = usable if model.shrunk else ~marks.marked()
        _mark_ranges(model, frame, usable, marks)
        values = {"prediction": fitted}
        if model.uncertainty is not None:
            values |= _intervals(model, frame, matrix, fitted, level, marks)
    _mark_gap_levels(model, frame, marks)
    return {key: np.where(usable, value, np.nan) for key, value in values.items()}, marks


def _mark_gaps(model: SavedModel, frame: pd.DataFrame, marks: Marks) -> None:
    for name in model.ranges:
        marks.add("missing", frame[name].isna().to_numpy(), name)
    for variable in model.candidates.variables:
        if variable.kind == "factor":
            name = variable.sources[0]
            unseen = level_codes(variable, frame) == UNSEEN
            codes, levels = categories(frame[name][unseen])
            marks.add("missing", unseen & frame[name].isna().to_numpy(), name)
            unseen[unseen] = codes >= 0
            marks.add("unseen level", unseen, [f"{name} = {levels[code]}" for code in codes[codes >= 0]])


def _mark_ranges(model: SavedModel, frame: pd.DataFrame, usable: Mask, marks: Marks) -> None:
    dates = {column.name for column in model.inputs if column.kind == "date"}
    for name, ends in model.ranges.items():
        values = numbers(frame, name)
        low, high = (
            str(np.datetime64(int(end // 1), "D")) if name in dates else f"{end:.10g}" for end in ends
        )
        marks.add("extrapolation", usable & (values < ends[0]), f"{name} below {low}")
        marks.add("extrapolation", usable & (values > ends[1]), f"{name} above {high}")


def _intervals(
    model: SavedModel, frame: pd.DataFrame, matrix: Floats, fitted: Floats, level: float, marks: Marks
) -> dict[str, Floats]:
    from scipy.special import stdtrit

    fit = model.uncertainty
    assert fit is not None
    leverage = np.square(matrix @ np.array(fit.whitener)).sum(axis=1)
    hidden = (leverage > fit.largest_leverage * (1 + 1e-6)) & ~marks.marked()
    marks.add("extrapolation", hidden, "an unusual combination of values")
    unit = fit.sigma * stdtrit(fit.residual_df, (1 + level) / 2)
    margins = [unit * np.sqrt(leverage)]
    if model.weights is None:
        margins.append(unit * np.sqrt(leverage + 1))
    elif model.weights in frame:
        weights = numbers(frame, model.weights)
        marks.add("no weight", ~(weights > 0), f"the prediction interval needs a positive {model.weights}")
        margins.append(unit * np.sqrt(leverage + 1 / np.where(weights > 0, weights, np.nan)))
    bounds = [fitted + sign * margin for margin in margins for sign in (-1, 1)]
    return dict(zip(INTERVALS, bounds, strict=False))


def _mark_gap_levels(model: SavedModel, frame: pd.DataFrame, marks: Marks) -> None:
    """A gap in a factor is predicted where the training rows had such gaps, but it is still worth a note."""
    for variable in model.candidates.variables:
        if MISSING_LEVEL in variable.levels:
            name = variable.sources[0]
            marks.add("missing, as a level", frame[name].isna().to_numpy(), name)
