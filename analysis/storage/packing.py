"""Results as compact bytes and back. Only the classes listed here are ever built from a file."""

import dataclasses
import zlib
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Chart, Heading, Paragraph, Section, Series, Table
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import SearchSettings
from regsel.analysis.validation.cross import CvErrors

_CLASSES: dict[str, type] = {
    cls.__name__: cls
    for cls in (Model, ModelPath, CvErrors, SearchSettings, Section, Table, Heading, Chart, Series, Paragraph)
}
_ARRAY_TYPES = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}
_PLAIN = (type(None), bool, int, float, str)


def to_bytes(document: object) -> bytes:
    """Compressed, which also gives the file a checksum."""
    return zlib.compress(msgspec.msgpack.encode(document), 1)


def from_bytes(content: bytes) -> Any:
    try:
        return msgspec.msgpack.decode(zlib.decompress(content))
    except zlib.error as error:
        raise ValueError("it fails its checksum") from error


def pack(value: Any) -> Any:
    """Plain values for a result of one design. The design and any functions are left out."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, np.ndarray):
        kind = value.dtype.kind
        return {"": "array", "kind": kind, "shape": value.shape, "bytes": _bytes(value, kind)}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple | range):
        return [pack(item) for item in value]
    if isinstance(value, dict):
        return {key: pack(item) for key, item in value.items()}
    if isinstance(value, Design):
        return {"": "design"}
    if callable(value):
        return None
    if type(value).__name__ not in _CLASSES:
        raise TypeError(f"{type(value).__name__} cannot be stored")
    fields = {field.name: pack(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return {"": type(value).__name__} | fields


def _bytes(array: np.ndarray, kind: str) -> bytes:
    return array.astype(_ARRAY_TYPES[kind], copy=False).tobytes()


def unpack(value: Any, design: Design | None) -> Any:
    if isinstance(value, list):
        return tuple(unpack(item, design) for item in value)
    if not isinstance(value, dict):
        return value
    tag = value.get("")
    if tag == "design":
        return design
    if tag == "array":
        return np.frombuffer(value["bytes"], _ARRAY_TYPES[value["kind"]]).reshape(value["shape"]).copy()
    build: Callable[..., Any] = dict if tag is None else _CLASSES[tag]
    return build(**{key: unpack(item, design) for key, item in value.items() if key})
