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
from regsel.analysis.work import Finding, Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.load import load
from regsel.tui.frame import COMPARE
from regsel.tui.history import History, difference
from regsel.tui.opening import Opening, design_for, prepare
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
        self.history = History()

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

    def is_current(self, plan: Plan) -> bool:
        """Whether that plan has the rows and terms of the one in force."""
        return plan.design_key == self.plan.design_key

    def say(self, message: str) -> None:
        self.app.frame.say(message)

    def begin(self, dataset: Dataset, design: Design | None, work: Work) -> None:
        """Start on another table. The last one's work stays saved."""
        for name, task in list(self.tasks.running.items()):
            if not task.writes:
                self.tasks.forget(name)
        self.saver.close()
        self.saver = Saver(self.app)
        self.adopt(dataset, design, work)

    def adopt(self, dataset: Dataset, design: Design | None, work: Work) -> None:
        self.dataset, self.design = dataset, design
        self.run = work.runs[-1] if work.runs else None
        self.history, self.work = History(), work
        self.app.frame.start_over()
        self._set(work)

    def _set(self, work: Work) -> None:
        self.work = work
        if self.dataset is not None:
            self.saver.save(work, self.dataset)
        self.app.frame.redraw()

    def _record(self, work: Work) -> None:
        """Make a change that can be undone."""
        self.history.leave(self.work)
        self._set(work)

    def edit(self, message: str = "", failed: Failed | None = None, **changes: Any) -> None:
        """Change settings of the plan by name."""
        self.change(updated(self.plan, changes), message, failed)

    def apply(self, plan: Plan, failed: Failed | None = None) -> None:
        """Take the plan that a form has made."""
        self.change(plan, failed=failed)

    def reread(self, plan: Plan, failed: Failed) -> None:
        """Take other read options. With other columns, as on another sheet, the roles start afresh."""
        names = list(self.dataset.columns) if self.dataset else []

        def afresh(error: RegselError) -> None:
            def read(job: Job) -> Plan:
                dataset = load(plan.source, job)
                if list(dataset.columns) == names:
                    raise error
                return prepare(dataset, Plan(plan.source, seed=plan.seed), job).work.plan

            message = "The columns are different, so their roles start afresh. u goes back."
            self.tasks.start(
                "plan", "Reading", read, lambda bare: self.change(bare, message, failed), failed, kernels=None
            )

        self.change(plan, failed=afresh)

    def change(self, plan: Plan, message: str = "", failed: Failed | None = None) -> None:
        """Move to another plan, or stay on this one if that one does not work."""

        def moved(plan: Plan) -> None:
            self.say(message)
            self._record(replace(self.work, plan=plan))

        if plan != self.plan:
            self._move_to(plan, moved, failed)

    def undo(self) -> None:
        self._step(back=True)

    def redo(self) -> None:
        self._step(back=False)

    def _step(self, back: bool) -> None:
        def moved(plan: Plan) -> None:
            work = replace(self.history.step(self.work, back), plan=plan)
            what = f"a change ({difference(self.work, work)})"
            self.say(f"Undid {what}. U redoes it." if back else f"Redid {what}.")
            self._set(work)

        if states := self.history.earlier if back else self.history.later:
            self._move_to(states[-1].plan, moved, None)
        else:
            self.say(f"There is nothing to {'undo' if back else 'redo'}.")

    def _move_to(self, plan: Plan, moved: Callable[[Plan], object], failed: Failed | None) -> None:
        """Prepare the plan's rows; `moved` then puts the plan in force."""
        plan = _revised(plan, self.plan.source.revision)
        current, same_source, earlier = self.dataset, plan.source == self.plan.source, self.work.designs

        def build(job: Job) -> tuple[Dataset, Design | None, str]:
            dataset = current if current is not None and same_source else load(plan.source, job)
            design = design_for(dataset, plan, job)
            if changed := design and _changed_file(design, earlier):
                design = design_for(dataset, _revised(plan, plan.source.revision + 1), job)
            return dataset, design, changed or ""

        def arrive(built: tuple[Dataset | None, Design | None, str]) -> None:
            self.dataset, self.design, changed = built
            moved(_revised(plan, plan.source.revision + bool(changed)))
            if changed:
                self.say(f"{changed} has changed on disk. The results so far are for its earlier rows.")

        if self.is_current(plan):
            arrive((self.dataset, self.design, ""))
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

    def keep(self, finding: Finding) -> None:
        self._set(self.work.with_finding(finding))

    def choose(self, model: Model) -> None:
        if model is not self.work.chosen:
            self._record(replace(self.work, chosen=model))

    def open_model(self, model: Model) -> None:
        """Choose a model in place of one that may exist nowhere else."""
        last = self.work.chosen
        if last is not None and last is not model and not (self.work.origin(last) or self.pin_of(last)):
            self.say("This replaces the model that you edited. u brings that one back.")
        self.choose(model)

    def pin_of(self, model: Model) -> Entry | None:
        return next((pin for pin in self.work.pinned if pin.model is model), None)

    def toggle_pin(self, model: Model, name: str, plan: Plan | None = None) -> None:
        """`plan` is that of the search that found the model."""
        pins = self.work.pinned
        if (pin := self.pin_of(model)) is not None:
            pins = tuple(other for other in pins if other is not pin)
            self.say(f"Unpinned {pin.name}. u undoes that.")
        else:
            taken = {other.name for other in pins}
            name = next(
                n for k in range(1, len(pins) + 2) if (n := name if k == 1 else f"{name} ({k})") not in taken
            )
            pins = (*pins, Entry(name, model, plan))
            elsewhere = len(pins) > 1 and self.app.frame.number != COMPARE
            self.say(f"Pinned as {name}." + f" Screen 5 compares the {len(pins)} pinned models." * elsewhere)
        self._record(replace(self.work, pinned=pins))

    def close(self) -> None:
        self.tasks.forget_all()
        self.saver.close()
        self.resources.close()


def _revised(plan: Plan, revision: int) -> Plan:
    return replace(plan, source=replace(plan.source, revision=revision))


def _changed_file(design: Design, earlier: list[Design]) -> str | None:
    """The name of a file that has just been read as before, but no longer gave the same table."""
    for other in (other for other in earlier if other.plan.source == design.plan.source):
        pairs = [(design.rows, other.rows)]
        if design.test and other.test and design.plan.split == other.plan.split:
            pairs.append((design.test, other.test))
        for new, old in ((new.source.dataset, old.source.dataset) for new, old in pairs):
            if new is not old and new.fingerprint != old.fingerprint:
                return new.name
    return None
