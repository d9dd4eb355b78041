"""The app's state, and the one way in which it changes. Holds no widgets."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.plan import Plan
from regsel.analysis.run import Run
from regsel.analysis.settings import updated
from regsel.analysis.views.dataset import design_headline
from regsel.analysis.work import Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.load import load
from regsel.tui.opening import Opening, design_for
from regsel.tui.saver import Saver
from regsel.tui.searching import Searching
from regsel.tui.tasks import Tasks

if TYPE_CHECKING:
    from regsel.tui.app import RegselApp

Failed = Callable[[RegselError], object]


class Workbench:
    def __init__(self, app: "RegselApp") -> None:
        self.app = app
        self.tasks = Tasks(app)
        self.opening = Opening(self)
        self.searching = Searching(self)
        self.saver = Saver(app)
        self.resources = contextlib.ExitStack()
        self.work = Work(Plan())
        self.dataset: Dataset | None = None
        self.design: Design | None = None
        self.run: Run | None = None  # the one that Criteria shows
        self._undo: list[Plan] = []
        self._redo: list[Plan] = []

    @property
    def plan(self) -> Plan:
        return self.work.plan

    @property
    def changing(self) -> bool:
        return "plan" in self.tasks.running

    def headline(self) -> tuple[str, str]:
        if self.dataset is None:
            return "", "opening…" if self.changing else "no table is open"
        if self.design is None:
            return self.dataset.name, f"{self.dataset.row_count:,} rows, no response"
        return self.dataset.name, design_headline(self.design)

    def is_current(self, design: Design) -> bool:
        return design.plan.design_key == self.plan.design_key

    def say(self, message: str) -> None:
        self.app.frame.say(message)

    def begin(self, dataset: Dataset, design: Design | None, work: Work) -> None:
        """Start on another table. The last one's work stays saved."""
        for name in list(self.tasks.running):
            self.tasks.forget(name)
        self.saver.close()
        self.saver = Saver(self.app)
        self._undo, self._redo = [], []
        self.searching.race = None
        self.adopt(dataset, design, work)

    def adopt(self, dataset: Dataset, design: Design | None, work: Work) -> None:
        self.dataset, self.design = dataset, design
        self.run = work.runs[-1] if work.runs else None
        self._set(work)

    def _set(self, work: Work) -> None:
        self.work = work
        if self.dataset is not None:
            self.saver.save(work, self.dataset)
        self.app.frame.redraw()

    def edit(self, message: str = "", failed: Failed | None = None, **changes: Any) -> None:
        """Change settings of the plan by name."""
        self.change(updated(self.plan, changes), message, failed)

    def apply(self, plan: Plan, failed: Failed | None = None) -> None:
        """Take the plan that a form has made."""
        self.change(plan, failed=failed)

    def change(self, plan: Plan, message: str = "", failed: Failed | None = None) -> None:
        """Move to another plan, or stay on this one if that one does not work."""
        before = self.plan

        def remember() -> None:
            self._undo.append(before)
            self._redo.clear()
            self.say(message)

        if plan != before:
            self._move_to(plan, remember, failed)

    def undo(self) -> None:
        self._step(self._undo, self._redo, "Undone. U redoes it.", "There is nothing to undo.")

    def redo(self) -> None:
        self._step(self._redo, self._undo, "Redone.", "There is nothing to redo.")

    def _step(self, source: list[Plan], target: list[Plan], message: str, otherwise: str) -> None:
        before = self.plan

        def moved() -> None:
            source.pop()
            target.append(before)
            self.say(message)

        if source:
            self._move_to(source[-1], moved, None)
        else:
            self.say(otherwise)

    def _move_to(self, plan: Plan, moved: Callable[[], object], failed: Failed | None) -> None:
        current, same_source = self.dataset, plan.source == self.plan.source

        def build(job: Job) -> tuple[Dataset, Design | None]:
            dataset = current if current is not None and same_source else load(plan.source, job)
            return dataset, design_for(dataset, plan, job)

        def arrive(built: tuple[Dataset | None, Design | None]) -> None:
            self.dataset, self.design = built
            moved()
            self._set(replace(self.work, plan=plan))

        if plan.design_key == self.plan.design_key:
            arrive((self.dataset, self.design))
        else:
            self.tasks.start("plan", "Preparing the rows", build, arrive, failed, kernels=None)

    def stop_change(self) -> None:
        """Give up on a slow load, and on the keys that were typed while it ran."""
        self.tasks.forget("plan")
        while not self.app.typed.empty():
            self.app.typed.get_nowait()
            self.app.typed.task_done()
        self.say("Stopped. Nothing has changed.")
        self.app.frame.redraw()

    def add_run(self, run: Run, replacing: Run | None = None) -> None:
        self.run = run
        self._set(replace(self.work, runs=(*(r for r in self.work.runs if r is not replacing), run)))

    def remove_run(self, run: Run) -> None:
        runs = tuple(other for other in self.work.runs if other is not run)
        if self.run is run:
            self.run = runs[-1] if runs else None
        self._set(replace(self.work, runs=runs))

    def choose(self, model: Model) -> None:
        self._set(replace(self.work, chosen=model))

    def pin_of(self, model: Model) -> Entry | None:
        return next((pin for pin in self.work.pinned if pin.model is model), None)

    def toggle_pin(self, model: Model, name: str, plan: Plan | None = None) -> None:
        """`plan` is that of the search that found the model."""
        pins = self.work.pinned
        if (pin := self.pin_of(model)) is not None:
            pins = tuple(other for other in pins if other is not pin)
            self.say(f"Unpinned {pin.name}.")
        else:
            taken = {other.name for other in pins}
            name = next(
                n for k in range(1, len(pins) + 2) if (n := name if k == 1 else f"{name} ({k})") not in taken
            )
            pins = (*pins, Entry(name, model, plan))
            self.say(
                f"Pinned as {name}. 5 compares the {len(pins)} pinned." if pins[1:] else f"Pinned as {name}."
            )
        self._set(replace(self.work, pinned=pins))

    def close(self) -> None:
        for name in list(self.tasks.running):
            self.tasks.forget(name)
        self.saver.close()
        self.resources.close()
