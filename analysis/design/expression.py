"""Arithmetic on columns, with a fixed list of functions."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from regsel.analysis.design.syntax import Call, Chain, Name, Negation, Node, Number, unparse
from regsel.analysis.output.cells import counted
from regsel.data.errors import RegselError

Functions = Mapping[str, tuple[int, Callable[..., Any]]]  # name: (number of arguments, function)

# Each works row by row, so a term built from them learns nothing from the other rows.
ROW_FUNCTIONS: Functions = {
    "I": (1, np.positive),
    **{
        name: (1, getattr(np, name))
        for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")
    },
    "pmin": (2, np.minimum),
    "pmax": (2, np.maximum),
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal,
    "==": np.equal, "!=": np.not_equal,
}  # fmt: skip


def evaluate(node: Node, column: Callable[[str], Any], functions: Functions = ROW_FUNCTIONS) -> Any:
    """The node's value, from float columns. Where it is undefined, it is NaN or infinite."""

    def value(node: Node) -> Any:
        match node:
            case Name(name):
                return column(name)
            case Number(number):
                return np.float64(number)
            case Negation(operand):
                return -value(operand)
            case Call(name, arguments):
                if name not in functions:
                    raise RegselError(f"There is no function {name} here.", f"Use {', '.join(functions)}.")
                count, function = functions[name]
                if len(arguments) != count:
                    raise RegselError(
                        f"{unparse(node)} has the wrong number of arguments.",
                        f"Give {name} {counted(count, 'argument')}.",
                    )
                return function(*map(value, arguments))
            case Chain(first, rest) if rest[0][0] in _OPERATORS:
                result = value(first)
                for operator, operand in rest:
                    right = value(operand)
                    outcome = _OPERATORS[operator](result, right)
                    if outcome.dtype == np.bool_:
                        outcome = np.where(np.isnan(result) | np.isnan(right), np.nan, outcome)
                    result = outcome
                return result
        raise RegselError(f"{unparse(node)} is not arithmetic.", "Use + - * / ^ on columns and numbers.")

    with np.errstate(all="ignore"):
        return value(node)
