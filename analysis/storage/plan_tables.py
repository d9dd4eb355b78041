"""A plan as plain tables, one for each group of settings, with the fingerprint of its data."""

import dataclasses
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from regsel.analysis.plan import Plan
from regsel.analysis.settings import own_settings, updated
from regsel.analysis.storage.files import absolute
from regsel.data.errors import RegselError
from regsel.data.source import ReadOptions, Source

if TYPE_CHECKING:
    from regsel.analysis.design.design import Design

T = TypeVar("T")
Tables = dict[str, Any]

_GROUPS = {field.name: field.default for field in dataclasses.fields(Plan) if field.name != "source"}
TABLE_NAMES = ("data", "read", *_GROUPS)
_ALWAYS_WRITTEN = ("method",)
_ADDRESS = re.compile(r"[A-Za-z][\w+.-]*://")


class _Data(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    file: str | None = None
    example: str | None = None
    rows: int | None = None
    fingerprint: str | None = None
    test_fingerprint: str | None = None


@dataclass(frozen=True)
class StampedPlan:
    """A plan, and what its data were like. A plan written by hand need not say."""

    plan: Plan
    rows: int | None = None
    fingerprint: str | None = None
    test_fingerprint: str | None = None

    @staticmethod
    def of(plan: Plan, design: "Design") -> "StampedPlan":
        dataset = design.rows.source.dataset
        test = design.test.source.dataset if plan.split.test_file and design.test is not None else None
        return StampedPlan(plan, dataset.row_count, dataset.fingerprint, test.fingerprint if test else None)


def settings_table(settings: Any) -> Tables:
    """The settings that differ from their defaults."""
    values = {setting: getattr(settings, setting.name) for setting in own_settings(type(settings))}
    return {s.name: value for s, value in values.items() if value != s.default or s.name in _ALWAYS_WRITTEN}


def from_settings_table(defaults: T, table: object) -> T:
    return updated(defaults, msgspec.convert(table, dict[str, Any]))


def to_tables(stamped: StampedPlan, folder: Path | None) -> Tables:
    """Paths are relative to the folder or, without one, absolute."""
    plan = stamped.plan
    data = _Data(
        _stored_path(plan.source.file, folder),
        plan.source.example,
        stamped.rows,
        stamped.fingerprint,
        stamped.test_fingerprint,
    )
    plan = updated(plan, {"test_file": _stored_path(plan.split.test_file, folder)})
    tables = {"data": msgspec.to_builtins(data), "read": settings_table(plan.source.read)}
    for name in _GROUPS:
        value = getattr(plan, name)
        tables[name] = settings_table(value) if dataclasses.is_dataclass(value) else value
    return tables


def from_tables(tables: Mapping[str, Any], folder: Path | None) -> StampedPlan:
    """Other keys than TABLE_NAMES are the caller's business."""
    data = msgspec.convert(tables.get("data", {}), _Data)
    read = from_settings_table(ReadOptions(), tables.get("read", {}))
    plan = Plan(Source(_opened_path(data.file, folder), data.example, read))
    for name, default in _GROUPS.items():
        if name in tables and dataclasses.is_dataclass(default):
            group: Any = from_settings_table(default, tables[name])
            plan = dataclasses.replace(plan, **{name: group})
        elif name in tables:
            plan = updated(plan, {name: tables[name]})
    plan = updated(plan, {"test_file": _opened_path(plan.split.test_file, folder)})
    return StampedPlan(plan, data.rows, data.fingerprint, data.test_fingerprint)


def _stored_path(file: str | None, folder: Path | None) -> str | None:
    if file is None or file == "-":
        return file
    path = absolute(file).parent.resolve() / absolute(file).name
    return str(path) if folder is None else os.path.join(".", os.path.relpath(path, folder))


def _opened_path(file: str | None, folder: Path | None) -> str | None:
    if file is None or file == "-":
        return file
    if _ADDRESS.match(file) or "\0" in file:
        raise RegselError(
            f"'{file}' is not a file on this machine.", "Download the table, and give its path."
        )
    path = absolute(os.path.join(folder or "", os.path.expanduser(file)))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
