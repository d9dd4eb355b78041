"""Read, check and write any dataclass of `option` fields. Imports nothing heavy."""

import dataclasses
import math
import types
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar

from regsel.data.errors import RegselError
from regsel.data.fields import Option

T = TypeVar("T")

_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Setting:
    name: str
    option: Option
    default: Any
    kind: type  # bool, int, float or str
    choices: tuple[str, ...]
    optional: bool
    repeated: bool

    @property
    def flag(self) -> str:
        return self.option.flag or "--" + self.name.replace("_", "-")

    def parse(self, text: str) -> Any:
        """One value from what a user typed."""
        try:
            value = self.kind(text)
        except ValueError:
            value = text
        return self._checked_item(value)

    def checked(self, value: Any) -> Any:
        """The value with the field's own type, from Python or from a stored plan."""
        if value is None and self.optional:
            return None
        if not self.repeated:
            return self._checked_item(value)
        if isinstance(value, Mapping):  # such as {"g": "u"}, for g=u
            value = [f"{key}={item}" for key, item in value.items()]
        items = [value] if isinstance(value, str) or not hasattr(value, "__iter__") else value
        return tuple(map(self._checked_item, items))

    def _checked_item(self, value: Any) -> Any:
        if getattr(value, "shape", None) == ():  # a numpy scalar
            value = value.item()
        if type(value) is int and self.kind in (float, str):
            value = self.kind(str(value))
        low, high = self.option.low, self.option.high
        has_kind = type(value) is self.kind
        if not has_kind or (self.kind is float and not math.isfinite(value)):
            wanted = "a column's name" if self.option.metavar == "COLUMN" else _WANTED[self.kind]
        elif self.choices and value not in self.choices:
            wanted = "one of " + ", ".join(self.choices)
        elif (low is not None and value < low) or (high is not None and value > high):
            wanted = f"a value from {low:,}" + ("" if high is None else f" to {high:,}")
        else:
            return value
        raise RegselError(f"{self.option.label} ({self.flag}) cannot be {_shown(value)}.", f"Give {wanted}.")


def _shown(value: Any) -> str:
    return f"a whole {type(value).__name__}" if hasattr(value, "shape") else repr(value)


def own_settings(cls: type) -> tuple[Setting, ...]:
    """The settings of one dataclass, without those of the dataclasses within it."""
    return _declared(cls)


@cache
def _declared(cls: type) -> tuple[Setting, ...]:
    settings = []
    for field in dataclasses.fields(cls):
        if "option" not in field.metadata:
            continue
        kind: Any = field.type
        optional = typing.get_origin(kind) in (typing.Union, types.UnionType)
        kind = typing.get_args(kind)[0] if optional else kind
        repeated = typing.get_origin(kind) is tuple
        kind = typing.get_args(kind)[0] if repeated else kind
        choices = typing.get_args(kind) if typing.get_origin(kind) is Literal else ()
        option = field.metadata["option"]
        settings.append(
            Setting(field.name, option, field.default, str if choices else kind, choices, optional, repeated)
        )
    return tuple(settings)


def _parts(settings: Any) -> dict[str, Any]:
    values = {field.name: getattr(settings, field.name) for field in dataclasses.fields(settings)}
    return {name: value for name, value in values.items() if dataclasses.is_dataclass(value)}


def all_settings(settings: Any) -> Iterator[tuple[Setting, Any]]:
    """Each setting and its value, in a dataclass such as a plan and in those within it."""
    for part in _parts(settings).values():
        yield from all_settings(part)
    for setting in own_settings(type(settings)):
        yield setting, getattr(settings, setting.name)


def updated(settings: T, changes: Mapping[str, Any]) -> T:
    """A copy with checked changes, by field name at any depth: updated(plan, {"method": "forward"})."""
    remaining = dict(changes)

    def update(part: Any) -> Any:
        new = {name: update(inner) for name, inner in _parts(part).items()}
        for setting in own_settings(type(part)):
            if setting.name in remaining:
                new[setting.name] = setting.checked(remaining.pop(setting.name))
        return dataclasses.replace(part, **new)

    result: T = update(settings)
    if remaining:
        known = ", ".join(setting.name for setting, _ in all_settings(settings))
        raise RegselError(f"There is no setting '{next(iter(remaining))}'.", f"The settings are {known}.")
    return result


def command_options(settings: Any) -> list[str]:
    """The command-line options that give these settings, defaults left out."""
    words: list[str] = []
    for setting, value in all_settings(settings):
        if value == setting.default:
            continue
        if setting.kind is bool:
            words.append(setting.flag)
            continue
        for text in map(str, value if setting.repeated else [value]):
            joint = "=" if setting.flag.startswith("--") else ""
            words += [setting.flag + joint + text] if text.startswith("-") else [setting.flag, text]
    return words
