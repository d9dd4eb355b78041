"""The small file that says which files of a state folder count, and what each is."""

from pathlib import Path

import msgspec

from regsel.analysis.storage import state_folder
from regsel.analysis.storage.documents import DocumentKind
from regsel.analysis.storage.files import absolute
from regsel.analysis.storage.packing import from_bytes
from regsel.analysis.storage.plan_tables import Tables
from regsel.data.source import Source

STATE = DocumentKind("state", 1, "Do that part of the work again.")


class ModelPlace(msgspec.Struct, frozen=True):
    file: int
    index: int | None = None  # within the run that the file holds; None where it holds a model


class Pin(msgspec.Struct, frozen=True):
    name: str
    model: ModelPlace
    plan: Tables | None


class FindingPlace(msgspec.Struct, frozen=True):
    name: str
    file: int
    plan: Tables | None
    model: ModelPlace | None
    runs: tuple[int | None, ...]


class Index(msgspec.Struct, frozen=True):
    location: str
    plan: Tables
    runs: tuple[int, ...]
    running: int | None
    pinned: tuple[Pin, ...]
    chosen: ModelPlace | None
    findings: tuple[FindingPlace, ...]

    @property
    def has_results(self) -> bool:
        return bool(self.runs or self.running or self.pinned or self.chosen or self.findings)


def read_index(folder: Path) -> Index:
    return msgspec.convert(STATE.read(folder / state_folder.INDEX, from_bytes), Index)


def location(source: Source) -> str:
    if source.file is None:
        return f"example {source.example}"
    return source.file if source.file == "-" else str(absolute(source.file).resolve())
