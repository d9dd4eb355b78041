"""From rows of a table to working columns."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from regsel.analysis.design.expression import evaluate
from regsel.analysis.design.syntax import parse
from regsel.analysis.design.terms import MISSING_LEVEL, Candidates, Variable
from regsel.data.arrays import Floats, Ints
from regsel.data.errors import RegselError

UNSEEN = -1
_BULK_ROWS = 5_000  # beyond this, the extra copy costs more than asking pandas for each column
_SECONDS_PER_DAY = 86_400
_parsed = lru_cache(maxsize=4096)(parse)


def numbers(frame: pd.DataFrame, name: str) -> Floats:
    """A column as floats; a date counts days since 1970."""
    values = frame[name].array
    if values.dtype.kind == "f":
        return np.asarray(values)
    if values.dtype.kind == "M":
        seconds = (frame[name].dt.tz_localize(None) - pd.Timestamp(0)).dt.total_seconds()
        return np.asarray(seconds / _SECONDS_PER_DAY, np.float64)
    raise RegselError(
        f"Column '{name}' holds text where numbers are needed.",
        f"Use it as a plain factor, or read it as numbers with --numeric {name}.",
    )


def variable_values(variable: Variable, frame: pd.DataFrame) -> Floats:
    """The values of a numeric variable in its own units; not finite where missing or undefined."""
    if variable.label == variable.sources[0]:
        return numbers(frame, variable.label)
    return np.asarray(evaluate(_parsed(variable.code), lambda name: numbers(frame, name)), np.float64)


def categories(column: "pd.Series[float]") -> tuple[Ints, list[str]]:
    """Codes (-1 where missing) and level names, for a column of any type."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.asarray(column.cat.codes, np.int64), list(column.cat.categories)
    codes, values = pd.factorize(column, sort=True)
    return np.asarray(codes, np.int64), [str(value).removesuffix(".0") for value in values.tolist()]


def level_codes(variable: Variable, frame: pd.DataFrame) -> Ints:
    """Each row's index into the variable's levels, or UNSEEN."""
    codes, names = categories(frame[variable.sources[0]])
    index = {level: k for k, level in enumerate(variable.levels)}
    return np.array([index.get(name, UNSEEN) for name in (*names, MISSING_LEVEL)])[codes]


def plain_numbers(variables: Sequence[Variable], frame: pd.DataFrame) -> list[int]:
    """Which variables are float columns as they stand. pandas hands those over far faster in one piece."""
    floats = {
        name
        for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
        if dtype.kind == "f"
    }
    return [
        i
        for i, v in enumerate(variables)
        if v.kind == "numeric" and v.label in floats and (v.label,) == v.sources
    ]


def columns_of(frame: pd.DataFrame, names: Sequence[str]) -> Floats:
    place = {name: j for j, name in enumerate(frame.columns.tolist())}
    return frame.take([place[name] for name in names], axis=1).to_numpy(np.float64)


def _copy_plain(candidates: Candidates, frame: pd.DataFrame, matrix: Floats) -> set[int]:
    """Fill the columns that are plain variables, and return their places."""
    if len(frame) > _BULK_ROWS:
        return set()
    plain = [i for i in plain_numbers(candidates.variables, frame) if ((i, 1),) in candidates.column_index]
    places = [candidates.column_index[((i, 1),)] for i in plain]
    variables = [candidates.variables[i] for i in plain]
    matrix[:, places] = columns_of(frame, [v.label for v in variables]) - [v.shift for v in variables]
    return set(places)


def encode(candidates: Candidates, frame: pd.DataFrame, response: bool = True) -> Floats:
    """[1, working columns, response - shift], in column order; without the last if `response` is off.

    A cell is not finite where a value that it needs is missing, undefined or an unseen level.
    """
    matrix = np.empty((len(frame), 1 + len(candidates.columns) + response), order="F")
    matrix[:, 0] = 1.0
    values: dict[int, Floats | Ints] = {}

    def part(index: int, k: int) -> Floats:
        variable = candidates.variables[index]
        if index not in values:
            is_factor = variable.kind == "factor"
            values[index] = level_codes(variable, frame) if is_factor else variable_values(variable, frame)
        if variable.kind == "factor":
            return np.where(values[index] == UNSEEN, np.nan, values[index] == k)
        shifted = np.subtract(values[index], variable.shift, dtype=np.float64)
        if variable.scale != 1:
            shifted /= variable.scale
        return shifted if k == 1 else shifted**k

    with np.errstate(all="ignore"):
        for j in sorted(set(range(1, len(candidates.columns) + 1)) - _copy_plain(candidates, frame, matrix)):
            column = candidates.columns[j - 1]
            matrix[:, j] = part(*column.parts[0])
            for other in column.parts[1:]:
                matrix[:, j] *= part(*other)
    if response:
        matrix[:, -1] = variable_values(candidates.response, frame) - candidates.response.shift
    return matrix
