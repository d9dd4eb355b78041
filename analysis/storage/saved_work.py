"""Find the work that was saved on a table, and read its results."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.model import Model
from regsel.analysis.output.cells import counted
from regsel.analysis.plan import Plan
from regsel.analysis.storage import state_folder
from regsel.analysis.storage.designs import Designs
from regsel.analysis.storage.packing import from_bytes, unpack
from regsel.analysis.storage.plan_tables import Tables, from_tables
from regsel.analysis.storage.snapshot import Document, model_from, run_from
from regsel.analysis.storage.state_index import (
    STATE,
    FindingPlace,
    Index,
    ModelPlace,
    location,
    read_index,
)
from regsel.analysis.work import Finding, Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.source import Source


@dataclass(frozen=True)
class SavedWork:
    """Work on a table that an earlier, or another, copy of the app has saved."""

    folder: Path
    saved_at: float
    plan: Plan
    index: Index
    data_changed: bool  # then only the plan comes back
    in_use: bool  # by a copy of the app that still runs

    @property
    def description(self) -> str:
        index = self.index
        terms = self.plan.terms
        parts = [f"the plan for {terms.formula or terms.response or 'this table'}"]
        if not self.data_changed:
            runs = len(index.runs)
            parts += [f"{runs} finished search{'es' * (runs > 1)}"] if runs else []
            parts += ["an interrupted search"] if index.running is not None else []
            parts += [counted(len(index.pinned), "pinned model")] if index.pinned else []
            names = dict.fromkeys(found.name for found in index.findings)
            parts += [f"other results ({', '.join(names)})"] if names else []
        text = (
            f"Saved {time.strftime('%d %b %Y at %H:%M', time.localtime(self.saved_at))}: {', '.join(parts)}."
        )
        text += " The file has changed since, so its results no longer hold." * self.data_changed
        return text + " It is still open in another regsel." * self.in_use

    def discard(self) -> None:
        state_folder.remove_unless_in_use(self.folder)


def find_saved(dataset: Dataset, source: Source) -> tuple[SavedWork, ...]:
    """Work on the table that `source` names, newest first. State that cannot be read is passed over."""
    found = []
    for folder in state_folder.folders():
        with contextlib.suppress(RegselError, OSError), STATE.checking(folder):
            index = read_index(folder)
            if index.location != location(source):
                continue
            stamped = from_tables(index.plan, None)
            # A table that was read in another way can be compared only by reading it so, as `restore` does.
            changed = stamped.plan.source.read == source.read and stamped.fingerprint != dataset.fingerprint
            if not (changed and source.file == "-"):
                saved_at = (folder / state_folder.INDEX).stat().st_mtime
                found.append(
                    SavedWork(folder, saved_at, stamped.plan, index, changed, state_folder.in_use(folder))
                )
    return tuple(sorted(found, key=lambda saved: -saved.saved_at))


def with_results(work: Work, index: Index, folder: Path, designs: Designs, problems: list[str]) -> Work:
    @cache
    def read(number: int, build: Callable[[Document, Designs], Any]) -> Any:
        try:
            document = STATE.read(folder / str(number), from_bytes)
            with STATE.checking("the saved work"):
                return build(document, designs)
        except RegselError as error:
            problems.append(f"A saved result is left out. {error.cause}")
            return None

    def model_at(place: ModelPlace) -> Model | None:
        found = read(place.file, model_from if place.index is None else run_from)
        model: Model | None = found if found is None or place.index is None else found.models[place.index]
        return model

    def plan_of(tables: Tables | None) -> Plan | None:
        return None if tables is None else designs.plan(from_tables(tables, None))

    def finding_at(place: FindingPlace) -> Finding | None:
        """None unless all its parts come back."""
        sections = read(place.file, _sections_from)
        model = model_at(place.model) if place.model else None
        runs = tuple(read(number, run_from) if number else None for number in place.runs)
        if sections is None or (place.model and not model) or runs.count(None) > place.runs.count(None):
            return None
        return Finding(place.name, sections, plan_of(place.plan), model, runs)

    runs = [read(number, run_from) for number in index.runs]
    if index.running is not None and (run := read(index.running, run_from)):
        runs.append(replace(run, path=replace(run.path, stopped=True)))
    pinned = [
        Entry(pin.name, model, plan_of(pin.plan)) for pin in index.pinned if (model := model_at(pin.model))
    ]
    chosen = model_at(index.chosen) if index.chosen else None
    findings = tuple(filter(None, map(finding_at, index.findings)))
    return Work(work.plan, tuple(filter(None, runs)), tuple(pinned), chosen, findings)


def _sections_from(document: Document, _: Designs) -> Any:
    return unpack(document["sections"], None)
