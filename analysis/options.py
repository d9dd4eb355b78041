"""Command-line options made from settings, for both programs. Imports nothing heavy."""

import argparse
import dataclasses
from collections.abc import Collection
from typing import Any, TypeVar

from regsel.analysis.plan import Plan
from regsel.analysis.settings import all_settings, own_settings, updated
from regsel.data.errors import RegselError
from regsel.data.source import Source

T = TypeVar("T")


def add_settings(
    parser: argparse.ArgumentParser, title: str, preset: Any, skip: Collection[str] = ()
) -> None:
    """A group of options for the settings of one dataclass."""
    group = parser.add_argument_group(title)
    for setting in own_settings(type(preset)):
        if setting.name in skip:
            continue
        default = getattr(preset, setting.name)
        text = setting.option.help.replace("%", "%%")
        if setting.kind is bool:
            action = argparse.BooleanOptionalAction if default else "store_true"
            group.add_argument(setting.flag, dest=setting.name, action=action, default=None, help=text)
            continue
        if setting.choices:
            text += ": " + ", ".join(setting.choices)
        if default not in (None, ()):
            text += f" (default: {', '.join(map(str, default)) if setting.repeated else default})"
        group.add_argument(
            setting.flag,
            *([f"--{setting.name}"] if not setting.flag.startswith("--") else []),
            dest=setting.name,
            action="append" if setting.repeated else "store",
            metavar=setting.option.metavar or {int: "N", float: "X"}.get(setting.kind, setting.name.upper()),
            help=text + ("; repeatable" if setting.repeated else ""),
        )


def add_table(parser: argparse.ArgumentParser) -> None:
    """The options that name a table and say how to read it."""
    parser.add_argument("file", nargs="?", metavar="FILE", help="a table; - for standard input")
    parser.add_argument("--example", metavar="NAME", help="a built-in table in place of a file")
    add_settings(parser, "reading", Plan().source.read)


def settings_from(arguments: argparse.Namespace, preset: T, skip: Collection[str] = ()) -> T:
    """The preset with the options that were given. A list of numbers may be given with commas."""
    changes: dict[str, Any] = {}
    for setting, _ in all_settings(preset):
        given = None if setting.name in skip else getattr(arguments, setting.name, None)
        if given is None:
            continue
        if setting.kind is bool:
            changes[setting.name] = given
        elif not setting.repeated:
            changes[setting.name] = setting.parse(given)
        else:
            splits = setting.kind is not str or setting.choices
            words = ",".join(given).split(",") if splits else given
            changes[setting.name] = tuple(map(setting.parse, words))
    return updated(preset, changes)


def plan_from(arguments: argparse.Namespace, skip: Collection[str] = ()) -> Plan:
    plan = settings_from(arguments, Plan(), skip)
    source = Source(getattr(arguments, "file", None), getattr(arguments, "example", None), plan.source.read)
    if source.file is not None and source.example is not None:
        raise RegselError("Both a file and an example are named.", "Give one of the two.")
    return dataclasses.replace(plan, source=source)
