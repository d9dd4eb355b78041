"""Pickling for a cluster: rows stay behind until a task reads them, and common objects travel once."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, NoReturn, cast

import cloudpickle

from regsel.analysis.design.rows import Rows, RowSource
from regsel.analysis.design.terms import Candidates
from regsel.analysis.path import ModelPath
from regsel.data.dataset import Dataset

_COMMON = Dataset, RowSource, Candidates


class RowsNeeded(Exception):
    """A task has asked for rows that were left behind."""


class CannotTravel(Exception):
    """The rows come from a pipe or a compressed file, which this process alone can read again."""


class _LeftBehind:
    """Stands for a table, or an array with an entry for each row."""

    def _needed(self, *_: object, **__: object) -> NoReturn:
        raise RowsNeeded

    __getattr__ = __getitem__ = __len__ = __array__ = __eq__ = _needed


class Packer:
    """One end of an exchange. An object in `common` is sent as its number, so it keeps its identity."""

    def __init__(self, with_rows: bool, common: Sequence[object] = ()) -> None:
        self.with_rows = with_rows
        self.common = list(common)

    def pack_context(self, shared: object, first_items: object) -> bytes:
        """All that the tasks have in common, including what the first items point to."""
        found: dict[int, object] = {}
        _Pickler(io.BytesIO(), False, (), found).dump((shared, first_items))
        packed = self.pack((shared, list(found.values())))
        self.common = list(found.values())
        return packed

    def pack(self, value: object) -> bytes:
        file = io.BytesIO()
        _Pickler(file, self.with_rows, self.common, {}).dump(value)
        return file.getvalue()

    def unpack(self, packed: bytes) -> Any:
        return _Unpickler(packed, self.common).load()


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, common: Sequence[object]) -> None:
        super().__init__(io.BytesIO(packed))
        self.common = common

    def persistent_load(self, number: int) -> object:
        return self.common[number]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, with_rows: bool, common: Sequence[object], found: dict[int, object]):
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.with_rows, self.found = with_rows, found
        self.numbers = {id(value): number for number, value in enumerate(common)}

    def persistent_id(self, value: object) -> int | None:
        return self.numbers.get(id(value))

    def reducer_override(self, value: object) -> Any:
        kind = type(value)
        if kind in _COMMON:
            self.found[id(value)] = value
        if kind is _LeftBehind or (kind is Dataset and not self.with_rows):
            return _LeftBehind, ()
        if kind not in (Dataset, RowSource, Rows, ModelPath):
            return super().reducer_override(value)
        # The fields alone: what a cached property holds is made again where it is needed.
        state = {field.name: getattr(value, field.name) for field in fields(kind)}
        if isinstance(value, Dataset) and not value.in_memory and not value.parts:
            raise CannotTravel
        if isinstance(value, ModelPath):
            state |= {"details": None, "resume": None}
        elif isinstance(value, RowSource):
            state |= {"count": value.count} | ({} if self.with_rows else {"used": _LeftBehind()})
        elif isinstance(value, Rows) and is_dataclass(value.selection) and not self.with_rows:
            state |= {"selection": replace(value.selection, labels=cast(Any, _LeftBehind()))}
        return object.__new__, (kind,), state
