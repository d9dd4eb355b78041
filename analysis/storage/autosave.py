"""Save the app's work as it goes, and bring it back.

Each result is written once, to a file of its own. A small index names the files that count, and
replacing it is the one step that makes a save take effect.
"""

import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.plan import Plan, TermSettings
from regsel.analysis.run import Run
from regsel.analysis.storage import state_folder
from regsel.analysis.storage.designs import Designs, Tell
from regsel.analysis.storage.files import cannot_write, writing
from regsel.analysis.storage.packing import pack, to_bytes
from regsel.analysis.storage.plan_tables import StampedPlan, Tables, from_tables, to_tables
from regsel.analysis.storage.saved_work import SavedWork, with_results
from regsel.analysis.storage.snapshot import Document, model_document, run_document
from regsel.analysis.storage.state_index import (
    STATE,
    FindingPlace,
    Index,
    ModelPlace,
    Pin,
    location,
    read_index,
)
from regsel.analysis.work import Finding, Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.source import Source

Result = Run | Model | Finding


class Autosave:
    """The saved state of one open table. Nothing is written until there is something to lose."""

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._claim: tuple[Path, int] | None = None
        self._files: dict[Result, int] = {}
        self._count = 0
        self._index: Index | None = None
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
        used: set[Result] = set()

        def stored(result: Result, document: Callable[[], Document]) -> int:
            if result not in self._files:
                self._count += 1
                _write(folder / str(self._count), document())
                self._files[result] = self._count
            used.add(result)
            return self._files[result]

        def run_file(run: Run) -> int:
            return stored(run, partial(run_document, run))

        def place(model: Model) -> ModelPlace:
            for run in work.all_runs:
                if model in run.models:
                    return ModelPlace(run_file(run), run.models.index(model))
            return ModelPlace(stored(model, lambda: model_document(model)))

        def finding_place(found: Finding) -> FindingPlace:
            return FindingPlace(
                found.name,
                stored(found, lambda: {"sections": pack(found.sections)}),
                _plan_tables(found.plan),
                place(found.model) if found.model else None,
                tuple(run_file(run) if run else None for run in found.runs),
            )

        # Runs and models carry their table's fingerprint, but a plan does not say that its file has changed.
        revision = work.plan.source.revision
        findings = [f for f in work.findings if f.plan is None or f.plan.source.revision == revision]
        index = Index(
            location(work.plan.source),
            to_tables(StampedPlan(work.plan, dataset.row_count, dataset.fingerprint), None),
            tuple(map(run_file, work.runs)),
            stored(running, partial(run_document, running, with_details=False)) if running else None,
            tuple(Pin(pin.name, place(pin.model), _plan_tables(pin.plan)) for pin in work.pinned),
            place(work.chosen) if work.chosen else None,
            tuple(map(finding_place, findings)),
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
            index = read_index(saved.folder)  # a copy that still runs may have saved again
            stamped = from_tables(index.plan, None)
        dataset = designs.dataset(StampedPlan(stamped.plan))
        work = Work(designs.plan(stamped))
        if dataset.fingerprint == stamped.fingerprint:
            work = with_results(work, index, saved.folder, designs, problems)
        else:
            problems.append(f"{dataset.name} has changed, so only the plan is restored.")
        for problem in dict.fromkeys(problems):
            if tell is not None:
                tell(problem)
        self._resumed = None if problems else saved
        return dataset, work


def _worth_keeping(work: Work, running: Run | None) -> bool:
    plan = work.plan
    if not plan.source.can_be_reopened:
        return False
    as_opened = Plan(Source(plan.source.file, plan.source.example), TermSettings(plan.terms.response))
    return work.has_results or running is not None or plan != as_opened


def _plan_tables(plan: Plan | None) -> Tables | None:
    return to_tables(StampedPlan(plan), None) if plan else None


def _write(path: Path, document: Document) -> None:
    content = to_bytes(STATE.header() | document)
    with writing(path, overwrite=True, mode=0o600) as file:
        file.write(content)
