"""Synthetic tables with known coefficients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regsel.data.arrays import Floats
from regsel.data.errors import RegselError
from regsel.data.limits import require_memory
from regsel.data.progress import Progress, Update

RESPONSE = "y"
SPLIT_COLUMN = "set"
VALIDATION_ROWS = 30
IDENTITY_DIGITS = 8
_QUICK_CELLS = 1_000_000
_SLOPE_RANGE = 0.5, 3.0


@dataclass(frozen=True, eq=False)
class Synthetic:
    """The frame has the response first. `slopes` names every predictor, with zero for the noise."""

    frame: pd.DataFrame
    intercept: float
    slopes: dict[str, float]
    sigma: float


def draw_predictors(
    rows: int, count: int, correlation: float, rng: np.random.Generator, progress: Progress
) -> Floats:
    """Standard normal columns with the same correlation between any two."""
    require_memory(40 * rows * (count + 2), f"a table of {rows:,} rows and {count:,} predictors")
    predictors = np.empty((count, rows))
    for j, column in enumerate(predictors):
        progress.check()
        if rows * count > _QUICK_CELLS:
            progress.report(Update(f"Drawing predictor {j + 1:,} of {count:,}", j / count))
        rng.standard_normal(out=column)
    common = np.sqrt(correlation) * rng.standard_normal(rows)
    for column in predictors if correlation else ():
        progress.check()
        column *= np.sqrt(1 - correlation)
        column += common
    return predictors.T


def as_frame(response: Floats, predictors: Floats) -> pd.DataFrame:
    names = [RESPONSE, *(f"x{j}" for j in range(1, predictors.shape[1] + 1))]
    return pd.DataFrame(np.vstack([response, predictors.T]).T, columns=names, copy=False)


def synthesise(
    rows: int,
    informative: int,
    noise_predictors: int,
    correlation: float,
    intercept: float,
    sigma: float,
    rng: np.random.Generator,
    progress: Progress,
) -> Synthetic:
    """The informative predictors are scattered among the others, with slopes of either sign."""
    count = informative + noise_predictors
    if not count:
        raise RegselError("The data set would have no predictors.", "Ask for at least one.")
    slopes = np.zeros(count)
    sizes = rng.uniform(*_SLOPE_RANGE, informative).round(2)
    slopes[rng.permutation(count)[:informative]] = sizes * np.resize([1.0, -1.0], informative)
    predictors = draw_predictors(rows, count, correlation, rng, progress)
    frame = as_frame(intercept + predictors @ slopes + sigma * rng.standard_normal(rows), predictors)
    return Synthetic(frame, intercept, dict(zip(frame.columns[1:], slopes.tolist(), strict=True)), sigma)


def identity_digits(text: str) -> str:
    """The digits of a number such as 12.345.678-Z or X1234567L. No message repeats it."""
    digits = "".join(character for character in text if character in "0123456789")
    letters = sum(character.isalpha() for character in text)
    if not 4 <= len(digits) <= 20 or letters > 2:
        raise RegselError(
            "That is not an identity number.", "Give 4 to 20 digits; a check letter and dots may stay."
        )
    return digits


def draw_identity(rng: np.random.Generator) -> str:
    return "".join(map(str, rng.integers(10, size=IDENTITY_DIGITS)))


def personal_data(digits: str) -> Synthetic:
    """The table that an identity number fixes. Its last column marks the validation rows."""
    numbers = [int(digit) for digit in digits]
    d1, d2, d3, d4 = numbers[:4]
    rng = np.random.default_rng([len(numbers), *numbers])
    rows = 200 + 10 * d1
    data = synthesise(rows, 10 + d2, d3, 0.0, round(rng.uniform(2, 10), 2), 1.0 + d4, rng, Progress())
    data.frame[SPLIT_COLUMN] = np.where(rng.permutation(rows) < VALIDATION_ROWS, "validation", "train")
    return data
