"""Model files: JSON with all that prediction needs, and none of the training rows."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from regsel.analysis.design.terms import Candidates
from regsel.analysis.storage.candidates import checked
from regsel.analysis.storage.documents import DocumentKind
from regsel.analysis.storage.files import FilePath, write_file
from regsel.analysis.storage.plan_tables import from_settings_table, settings_table
from regsel.data.dataset import Column
from regsel.data.source import ReadOptions

MODEL = DocumentKind("model", 1, "Save the model again, from regsel-tui or with --save-model.")

Vector = tuple[float, ...]


@dataclass(frozen=True)
class Uncertainty:
    """Of a least-squares fit. For a row x of [1, working columns], the leverage is |x·whitener|²."""

    sigma: float
    residual_df: float
    whitener: tuple[Vector, ...]
    largest_leverage: float  # of a training row, weights aside


@dataclass(frozen=True)
class Alias:
    """A column that had no coefficient. Only rows with x·relation = 0, as in training, can be predicted."""

    name: str
    relation: Vector
    tolerance: float


@dataclass(frozen=True)
class SavedModel:
    formula: str
    method: str
    coefficients: dict[str, float]  # in the original units, for people; prediction uses `solution`
    trained_on: str
    rows_used: int
    selected: bool
    weights: str | None
    read: ReadOptions  # those that concern values, and so hold for new rows too
    inputs: tuple[Column, ...]
    ranges: dict[str, tuple[float, float]]  # of the numeric inputs; a date counts days since 1970
    candidates: Candidates  # the model's own variables and columns
    solution: Vector  # over [1, working columns], for the shifted response
    uncertainty: Uncertainty | None
    aliases: tuple[Alias, ...]
    shrunk: bool = False  # then a row that breaks an alias has a prediction all the same


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def save_model(path: FilePath, model: SavedModel, overwrite: bool = False) -> Path:
    content = msgspec.to_builtins(model) | {"read": settings_table(model.read)}
    document = MODEL.header() | content | {"checksum": _checksum(content)}
    lines = [f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in document.items()]
    return write_file(path, "{\n" + ",\n".join(lines) + "\n}\n", overwrite)


def open_model(path: FilePath) -> SavedModel:
    content = MODEL.read(path, json.loads)
    with MODEL.checking(path):
        if content.pop("checksum", None) != _checksum(content):
            raise ValueError("its content does not match its checksum")
        from_settings_table(ReadOptions(), content["read"])
        model = msgspec.convert(content, SavedModel)
        _check(model)
    return model


def _check(model: SavedModel) -> None:
    width = len(checked(model.candidates).columns) + 1
    vectors = [model.solution, *(alias.relation for alias in model.aliases)]
    if model.uncertainty is not None:
        vectors.append(tuple(np.array(model.uncertainty.whitener).sum(axis=1)))
    if any(len(vector) != width or not np.isfinite(vector).all() for vector in vectors):
        raise ValueError("its numbers do not match its columns")
    if not {column.name for column in model.inputs} >= {*model.candidates.sources, *model.ranges}:
        raise ValueError("it does not describe all of its inputs")
