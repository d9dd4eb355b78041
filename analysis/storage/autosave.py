"""Save the app's work as it goes, and bring it back.

Each run and model is written once, to a file of its own. A small index names the files that count, and
replacing it is the one step that makes a save take effect.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.output.cells import counted
from regsel.analysis.plan import Plan, TermSettings
from regsel.analysis.run import Run
from regsel.analysis.storage import state_folder
from regsel.analysis.storage.designs import Designs, Tell
from regsel.analysis.storage.documents import DocumentKind
from regsel.analysis.storage.files import absolute, cannot_write, writing
from regsel.analysis.storage.packing import from_bytes, to_bytes
from regsel.analysis.storage.plan_tables import StampedPlan, Tables, from_tables, to_tables
from regsel.analysis.storage.snapshot import Document, model_document, model_from, run_document, run_from
from regsel.analysis.work import Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.source import Source

STATE = DocumentKind("state", 1, "Do that part of the work again.")


class _ModelPlace(msgspec.Struct, frozen=True):
    file: int
    index: int | None = None  # within the run that the file holds; None where it holds a model


class _Pin(msgspec.Struct, frozen=True):
    name: str
    model: _ModelPlace
    plan: Tables | None


class _Index(msgspec.Struct, frozen=True):
    location: str
    plan: Tables
    runs: tuple[int, ...]
    running: int | None
    pinned: tuple[_Pin, ...]
    chosen: _ModelPlace | None

    @property
    def has_results(self) -> bool:
        return bool(self.runs or self.running or self.pinned or self.chosen)


@dataclass(frozen=True)
class SavedWork:
    """Work on a table that an earlier, or another, copy of the app has saved."""

    folder: Path
    saved_at: float
    plan: Plan
    index: _Index
    data_changed: bool  # then only the plan comes back
    in_use: bool  # by a copy of the app that still runs

    @property
    def description(self) -> str:
        index = self.index
        parts = ["the plan"]
        if not self.data_changed:
            runs = len(index.runs)
            parts += [f"{runs} finished search{'es' * (runs > 1)}"] if runs else []
            parts += ["an interrupted search"] if index.running is not None else []
            parts += [counted(len(index.pinned), "pinned model")] if index.pinned else []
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
            index = _read_index(folder)
            if index.location != _location(source):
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


def _read_index(folder: Path) -> _Index:
    return msgspec.convert(STATE.read(folder / state_folder.INDEX, from_bytes), _Index)


def _location(source: Source) -> str:
    if source.file is None:
        return f"example {source.example}"
    return source.file if source.file == "-" else str(absolute(source.file).resolve())


class Autosave:
    """The saved state of one open table. Nothing is written until there is something to lose."""

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._claim: tuple[Path, int] | None = None
        self._files: dict[Run | Model, int] = {}
        self._count = 0
        self._index: _Index | None = None
        self._resumed: SavedWork | None = None
        self._closed = False

    def save(self, work: Work, dataset: Dataset, running: Run | None = None) -> None:
        """`dataset` is the table as the current plan reads it, and `running` a search's best so far.

        After a RegselError, the last save that succeeded is intact, and a later call may succeed.
        """
        with self._mutex:
            if self._closed or not (self._claim or _worth_keeping(work, running)):
                return
            try:
                self._save(work, dataset, running)
            except (OSError, RegselError) as error:
                reason = error if isinstance(error, OSError) else error.__cause__
                if not isinstance(reason, OSError):
                    raise
                raise RegselError(
                    f"Your latest work is not saved. {cannot_write(state_folder.state_root(), reason).cause}",
                    "What was saved before is safe. Free some space, or point XDG_STATE_HOME elsewhere.",
                ) from error

    def close(self) -> None:
        """Wait for a save in progress, and release the folder. Later saves do nothing."""
        with self._mutex:
            if self._claim is not None and not self._closed:
                os.close(self._claim[1])
            self._closed = True

    def _save(self, work: Work, dataset: Dataset, running: Run | None) -> None:
        if self._claim is None:
            self._claim = state_folder.claim_folder()
            state_folder.prune()
        folder = self._claim[0]
        used: set[Run | Model] = set()

        def stored(result: Run | Model, document: Callable[[], Document]) -> int:
            if result not in self._files:
                self._count += 1
                _write(folder / str(self._count), document())
                self._files[result] = self._count
            used.add(result)
            return self._files[result]

        def place(model: Model) -> _ModelPlace:
            if (origin := work.origin(model)) is not None:
                return _ModelPlace(runs[origin[0]], origin[1])
            return _ModelPlace(stored(model, lambda: model_document(model)))

        runs = tuple(stored(run, partial(run_document, run)) for run in work.runs)
        index = _Index(
            _location(work.plan.source),
            to_tables(StampedPlan(work.plan, dataset.row_count, dataset.fingerprint), None),
            runs,
            stored(running, partial(run_document, running, with_details=False)) if running else None,
            tuple(
                _Pin(pin.name, place(pin.model), to_tables(StampedPlan(pin.plan), None) if pin.plan else None)
                for pin in work.pinned
            ),
            place(work.chosen) if work.chosen else None,
        )
        if index == self._index:
            return
        _write(folder / state_folder.INDEX, msgspec.to_builtins(index))
        state_folder.sync(folder)
        self._index = index
        for result in self._files.keys() - used:
            (folder / str(self._files.pop(result))).unlink(missing_ok=True)
        # A save that was asked for before the resume holds none of the old results.
        if self._resumed is not None and (work.has_results or not self._resumed.index.has_results):
            self._resumed.discard()
            self._resumed = None

    def restore(
        self, saved: SavedWork, dataset: Dataset, source: Source, job: Job, tell: Tell | None = None
    ) -> tuple[Dataset, Work]:
        """The table as the saved plan reads it, and the work. `dataset` was loaded from `source`.

        A part that cannot come back is left out, and `tell` hears why. Where all came back, the old state
        is removed after the next save.
        """
        designs = Designs(job, source.file)
        designs.datasets[source] = dataset
        problems: list[str] = []
        with STATE.checking(saved.folder):
            index = _read_index(saved.folder)  # a copy that still runs may have saved again
            stamped = from_tables(index.plan, None)
        dataset = designs.dataset(StampedPlan(stamped.plan))
        work = Work(designs.plan(stamped))
        if dataset.fingerprint == stamped.fingerprint:
            work = _with_results(work, index, saved.folder, designs, problems)
        else:
            problems.append(f"{dataset.name} has changed, so only the plan is restored.")
        for problem in dict.fromkeys(problems):
            if tell is not None:
                tell(problem)
        self._resumed = None if problems else saved
        return dataset, work


def _worth_keeping(work: Work, running: Run | None) -> bool:
    plan = work.plan
    if plan.source.file is None and plan.source.example is None:
        return False  # it could not be opened again
    as_opened = Plan(Source(plan.source.file, plan.source.example), TermSettings(plan.terms.response))
    return work.has_results or running is not None or plan != as_opened


def _write(path: Path, document: Document) -> None:
    content = to_bytes(STATE.header() | document)
    with writing(path, overwrite=True, mode=0o600) as file:
        file.write(content)


def _with_results(work: Work, index: _Index, folder: Path, designs: Designs, problems: list[str]) -> Work:
    @cache
    def read(number: int, build: Callable[[Document, Designs], Any]) -> Any:
        try:
            document = STATE.read(folder / str(number), from_bytes)
            with STATE.checking("the saved work"):
                return build(document, designs)
        except RegselError as error:
            problems.append(f"A saved result is left out. {error.cause}")
            return None

    def model_at(place: _ModelPlace) -> Model | None:
        found = read(place.file, model_from if place.index is None else run_from)
        model: Model | None = found if found is None or place.index is None else found.models[place.index]
        return model

    runs = [read(number, run_from) for number in index.runs]
    if index.running is not None and (run := read(index.running, run_from)):
        runs.append(replace(run, path=replace(run.path, stopped=True)))
    pinned = [
        Entry(pin.name, model, None if pin.plan is None else designs.plan(from_tables(pin.plan, None)))
        for pin in index.pinned
        if (model := model_at(pin.model))
    ]
    return Work(
        work.plan, tuple(filter(None, runs)), tuple(pinned), model_at(index.chosen) if index.chosen else None
    )
