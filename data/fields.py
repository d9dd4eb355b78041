"""Settings declared once, for the command line, the app's forms and saved plans alike.

A setting is a field of a frozen dataclass, made with `option`. Its type is `bool`, `int`, `float`, `str`,
a `Literal` of strings, one of those or `None`, or a tuple of one of those.
"""

from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    label: str  # beside the field in a form
    help: str
    flag: str | None = None  # where it is not the field's name with dashes
    metavar: str | None = None  # "COLUMN" makes a form offer the columns
    low: float | None = None
    high: float | None = None
    methods: tuple[str, ...] = ()  # the methods that use it; empty for all


def option(
    default: T,
    label: str,
    help: str,
    *,
    flag: str | None = None,
    metavar: str | None = None,
    low: float | None = None,
    high: float | None = None,
    methods: tuple[str, ...] = (),
) -> T:
    return field(default=default, metadata={"option": Option(label, help, flag, metavar, low, high, methods)})
