"""From relations among working columns to equations in the units and columns that users see."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regsel.analysis.collinearity.measures import ShownColumns, as_matrix
from regsel.analysis.collinearity.relations import Relation
from regsel.analysis.output.equations import linear_sum
from regsel.data.arrays import Floats, Ints

_DIGITS = 7
_ROUNDING = 32 * float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Equation:
    columns: Ints  # all that take part, on either side; the response is the column after the last
    text: str


class _Solved(NamedTuple):
    """left = slopes · others + a constant."""

    left: int
    others: Ints
    slopes: Floats
    doubts: Floats  # of the slopes; none for a round number, so that large means hide no constant
    allowed: float  # the length of the residual that the relation has in these units


class EquationWriter:
    """Give it relations in column order: each is cleared of the columns that earlier ones explain."""

    def __init__(self, shown: ShownColumns) -> None:
        self.design = design = shown.design
        candidates = design.candidates
        self.names = [*(column.name for column in candidates.columns), candidates.response.label]
        self.to_shown = as_matrix(design.basis.to_shown)[1:, 1:]
        self.magnitudes = abs(self.to_shown)
        self.means = np.append(shown.means, design.scaling.means[-1] + candidates.response.shift)
        self.values = np.column_stack([shown.values, design.factor[int(design.intercept) :, -1]])
        self.lengths = np.linalg.norm(self.values, axis=0)
        self.explained: dict[int, tuple[Ints, Floats, Floats]] = {}

    def write(self, relation: Relation) -> Equation:
        values, errors = self._shown(relation)
        # Round each number as far as its own uncertainty allows, but no further than keeps the equation true.
        for care in (1.0, 1e-2, 1e-4, 1e-6):
            clear = np.abs(values) > care * errors
            clear[relation.column] = True
            columns = np.flatnonzero(clear)
            solved = self._solved(relation, columns, values[columns], care * errors[columns])
            miss = self.values[:, solved.left] - self.values[:, solved.others] @ solved.slopes
            rounding = 1e-9 * self.lengths[solved.left] + 1e-11 * self.lengths[solved.others] @ abs(
                solved.slopes
            )
            if np.linalg.norm(miss) <= 2 * solved.allowed + rounding:
                break
        if relation.exact:
            own = values[relation.column]
            self.explained[relation.column] = columns, values[columns] / own, errors[columns] / abs(own)
        parts = list(zip(solved.slopes.tolist(), (self.names[j] for j in solved.others), strict=True))
        if self.design.intercept and (constant := self._constant(solved)):
            parts.append((constant, ""))
        sign = "=" if relation.exact else "≈"
        return Equation(columns, f"{self.names[solved.left]} {sign} {linear_sum(parts, _DIGITS, 12)}")

    def _shown(self, relation: Relation) -> tuple[Floats, Floats]:
        """Coefficients over [columns, response] of a sum that is constant, and their uncertainty."""
        lengths = self.design.scaling.lengths
        scale = lengths[relation.column] / lengths[relation.members]
        values, errors = np.zeros((2, len(lengths)))
        values[relation.members], values[relation.column] = -relation.weights * scale, 1.0
        errors[relation.members] = relation.errors * scale
        errors[:-1] = self.magnitudes @ (errors + _ROUNDING * np.abs(values))[:-1]
        values[:-1] = self.to_shown @ values[:-1]
        for column in sorted(self.explained.keys() & np.flatnonzero(values).tolist()):
            others, amounts, doubts = self.explained[column]
            errors[others] += abs(values[column]) * doubts + errors[column] * np.abs(amounts)
            values[others] -= values[column] * amounts
        return values, errors

    def _solved(self, relation: Relation, columns: Ints, values: Floats, errors: Floats) -> _Solved:
        left = int(columns.searchsorted(relation.column))
        for side in (values > 0, values < 0):
            # A total reads best as the sum of its parts, wherever it stands in the table.
            if len(columns) > 2 and side.sum() == 1 and columns[-1] < len(self.names) - 1:
                left = int(side.argmax())
        slopes = np.delete(values, left) / -values[left]
        doubts = (np.delete(errors, left) + np.abs(slopes) * errors[left]) / abs(values[left])
        short = np.array([_shortest(*pair, _DIGITS) for pair in zip(slopes, doubts, strict=True)], np.float64)
        is_round = ~np.isnan(short)
        allowed = relation.residual * self.design.scaling.lengths[relation.column] / abs(values[left])
        others = np.delete(columns, left)
        return _Solved(columns[left], others, np.where(is_round, short, slopes), doubts * ~is_round, allowed)

    def _constant(self, solved: _Solved) -> float:
        mean, means = self.means[solved.left], self.means[solved.others]
        error = (solved.doubts + _ROUNDING * np.abs(solved.slopes)) @ np.abs(means) + _ROUNDING * abs(mean)
        error += (solved.allowed + _ROUNDING * self.lengths[solved.left]) / abs(self.design.factor[0, 0])
        value = float(mean - solved.slopes @ means)
        return 0.0 if abs(value) <= error else float(np.nan_to_num(_shortest(value, error, 16), nan=value))


def _shortest(value: float, error: float, most_digits: int) -> float:
    """The number with fewest digits within `error` of the value; NaN if all are too long."""
    shortened = (float(f"{value:.{digits}g}") for digits in range(1, most_digits))
    return next((number for number in shortened if abs(number - value) <= error), np.nan)
