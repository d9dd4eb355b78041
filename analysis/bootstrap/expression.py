"""A statistic of the columns, typed as an expression that cannot run code."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from regsel.analysis.design.expression import ROW_FUNCTIONS, Functions, evaluate
from regsel.analysis.design.syntax import names_in, parse, unparse
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError

_MAD_TO_SD = 1.4826  # as R's mad() has it


def _over_rows(name: str, reduce: Callable[..., Any], count: int = 1) -> tuple[int, Callable[..., Floats]]:
    """Rows lie on the last axis, which stays with length 1, so that X - mean(X) lines up."""

    def function(*columns: Floats) -> Floats:
        if any(np.shape(column)[-1:] in ((), (1,)) for column in columns):
            raise RegselError(
                f"{name} was given a single number.", f"Give {name} a column, or arithmetic on columns."
            )
        return np.expand_dims(reduce(*columns), -1)

    return count, function


def _covariance(x: Floats, y: Floats) -> Floats:
    centred = x - x.mean(axis=-1, keepdims=True)
    other = centred if y is x else y - y.mean(axis=-1, keepdims=True)
    return np.asarray((centred * other).sum(axis=-1) / (x.shape[-1] - 1))


def _sd(x: Floats) -> Floats:
    return np.sqrt(_covariance(x, x))


def _quantile(x: Floats, share: Floats) -> Floats:
    if np.ndim(share) or not 0 <= share <= 1:
        raise RegselError("A quantile's share is no number from 0 to 1.", "Write it like quantile(X, 0.9).")
    return _over_rows("quantile", lambda x: np.quantile(x, share, axis=-1))[1](x)


def _mad(x: Floats) -> Floats:
    return np.asarray(_MAD_TO_SD * np.median(np.abs(x - np.median(x, axis=-1, keepdims=True)), axis=-1))


_OF_ONE: dict[str, Callable[[Floats], Any]] = {
    "mean": lambda x: x.mean(axis=-1),
    "median": lambda x: np.median(x, axis=-1),
    "var": lambda x: _covariance(x, x),
    "sd": _sd,
    "sum": lambda x: x.sum(axis=-1),
    "min": lambda x: x.min(axis=-1),
    "max": lambda x: x.max(axis=-1),
    "IQR": lambda x: np.subtract(*np.quantile(x, [0.75, 0.25], axis=-1)),
    "mad": _mad,
}
FUNCTIONS: Functions = {
    **{name: _over_rows(name, reduce) for name, reduce in _OF_ONE.items()},
    "cov": _over_rows("cov", _covariance, 2),
    "cor": _over_rows("cor", lambda x, y: _covariance(x, y) / _sd(x) / _sd(y), 2),
    "quantile": (2, _quantile),
    **ROW_FUNCTIONS,
}


class Statistic:
    """Such as `cov(X, Y) / var(X)`. Variances divide by n - 1."""

    def __init__(self, text: str) -> None:
        self._node = parse(text)
        self.label = unparse(self._node, quoted=False)
        self.names = names_in(self._node)
        if not self.names:
            raise RegselError(f"{self.label} names no column.", "Write a statistic such as mean(X) / sd(Y).")

    def __call__(self, columns: Mapping[str, Floats]) -> Floats:
        """One value for each sample. Columns have two or more rows, on their last axis."""
        values = evaluate(self._node, columns.__getitem__, FUNCTIONS)
        if values.shape[-1] != 1:
            raise RegselError(
                f"{self.label} gives a value for each row, not one number.",
                "Summarise it with a function such as mean, median, sd or cor.",
            )
        return np.asarray(values[..., 0])
