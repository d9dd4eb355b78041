"""Open a table, an example or a plan, and offer the work that was saved on it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job, open_executor
from regsel.analysis.output.blocks import Paragraph
from regsel.analysis.plan import Plan, SplitSettings, TermSettings
from regsel.analysis.settings import Setting, all_settings, updated
from regsel.analysis.storage.saved_work import SavedWork, find_saved
from regsel.analysis.work import Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.examples import EXAMPLES
from regsel.data.load import load
from regsel.data.source import ReadOptions, Source
from regsel.tui.dialogs.chooser import Choice, Chooser
from regsel.tui.dialogs.files import FilePicker
from regsel.tui.dialogs.notice import Notice, Question

if TYPE_CHECKING:
    from regsel.tui.workbench import Workbench

_RESPONSE_NAMES = ("y", "response", "target", "outcome")


@dataclass(frozen=True)
class Opened:
    dataset: Dataset
    work: Work
    design: Design | None = None
    message: str = ""
    remarks: tuple[str, ...] = ()
    saved: tuple[SavedWork, ...] = ()
    asked: Plan = field(default_factory=Plan)  # with the settings that the user gave


def design_for(dataset: Dataset, plan: Plan, job: Job) -> Design | None:
    """None until there is a response."""
    return build_design(dataset, plan, progress=job) if plan.terms.response or plan.terms.formula else None


def _likely_response(dataset: Dataset, plan: Plan) -> str | None:
    if plan.source.example is not None:
        return EXAMPLES[plan.source.example].response
    usable = [
        name
        for name, column in dataset.columns.items()
        if column.kind == "numeric"
        and not (column.constant or column.row_counter or name in plan.bookkeeping_columns)
    ]
    return next((name for name in usable if name.lower() in _RESPONSE_NAMES), usable[-1] if usable else None)


def prepare(dataset: Dataset, plan: Plan, job: Job) -> Opened:
    """The table opens even where its plan does not work, so that the plan can be put right on screen."""
    message = ""
    if not (plan.terms.response or plan.terms.formula):
        plan = updated(plan, {"response": _likely_response(dataset, plan)})
        if plan.terms.response and plan.source.example is None:
            message = (
                f"The response is taken to be {plan.terms.response}. To change it, press y on another column."
            )
    try:
        return Opened(dataset, Work(plan), design_for(dataset, plan, job), message)
    except RegselError as error:
        bare = replace(plan, terms=TermSettings(), split=SplitSettings())
        return Opened(dataset, Work(bare), remarks=() if message else (error.cause, error.remedy))


def _settings(plan: Plan) -> list[tuple[Setting, object]]:
    test_file = plan.split.test_file and os.path.realpath(os.path.expanduser(plan.split.test_file))
    return list(all_settings(updated(plan, {"test_file": test_file})))


class Opening:
    def __init__(self, bench: "Workbench") -> None:
        self.bench, self.app = bench, bench.app
        self.plan_file: str | None = None  # the latest that was opened

    def start(self, plan: Plan) -> None:
        """Connect to the workers, then open what the command line named."""

        def connect(job: Job) -> None:
            executor = open_executor(self.app.threads, self.app.scheduler)
            self.bench.tasks.executor = self.bench.resources.enter_context(executor)

        def go_on(error: RegselError | None = None) -> None:
            if error is not None:
                self.bench.say(f"{error.cause} The work runs on this machine.")
                self.app.show_error(error, go_on)
            elif plan.source.can_be_reopened:
                self.open(plan)
            else:
                self.pick()

        self.bench.tasks.start("plan", "Connecting", connect, go_on, go_on, kernels=None)

    def pick(self) -> None:
        examples = [
            Choice(name, f"example: {example.title}", partial(self.open, Plan(Source(example=name))))
            for name, example in EXAMPLES.items()
        ]
        picker = FilePicker(
            "Open a table, a plan or an example", lambda file: self.open(Plan(Source(file))), examples
        )
        self.app.push_screen(picker)

    def leave(self, go_on: Callable[[], object]) -> None:
        """Work on a file or an example can be resumed. Ask before leaving any other."""
        if self.bench.work.has_results and not self.bench.plan.source.can_be_reopened:
            question = "This table has no file, so its results and pinned models will be lost."
            self.app.push_screen(Question("Leave this table?", question, go_on))
        else:
            go_on()

    def open(self, plan: Plan, retry: Callable[[RegselError], object] | None = None) -> None:
        if (plan.source.file or "").lower().endswith(".toml"):
            self._open_plan(plan.source.file or "", accept_changes=False)
            return

        def read(job: Job) -> Opened:
            dataset = load(plan.source, job)
            return replace(prepare(dataset, plan, job), saved=find_saved(dataset, plan.source), asked=plan)

        failed = retry or partial(self._ask_how_to_read, plan)
        self.bench.tasks.start("plan", "Opening", read, self.arrive, failed, kernels=None)

    def _ask_how_to_read(self, plan: Plan, error: RegselError) -> None:
        """Where an option for reading would help, go straight to it."""
        from regsel.tui.dialogs.form import settings_form

        def again(read: ReadOptions, retry: Callable[[RegselError], object]) -> None:
            self.open(replace(plan, source=replace(plan.source, read=read)), retry)

        form = settings_form(
            f"How to read {os.path.basename(plan.source.file or '')}", plan.source.read, again
        )
        if form.point_at(error):
            self.app.push_screen(form)
        else:
            self.app.show_error(error)

    def arrive(self, opened: Opened) -> None:
        if any(saved.in_use for saved in opened.saved):  # perhaps only by this app, until now
            self.bench.saver.close()
            opened = replace(opened, saved=find_saved(opened.dataset, opened.work.plan.source))
        self.bench.begin(opened.dataset, opened.design, opened.work)
        self.bench.say(opened.message)
        if opened.saved:
            self._offer(opened)
        self._show_remarks(opened)

    def _offer(self, opened: Opened) -> None:
        """Work that would overrule a setting that the user has just given comes after starting afresh."""
        given = [(setting, value) for setting, value in _settings(opened.asked) if value != setting.default]
        agreeing: list[Choice] = []
        others: list[Choice] = []
        for saved in opened.saved[:9]:
            settings = _settings(saved.plan)
            choice = Choice("Resume", saved.description, partial(self._resume, saved))
            (agreeing if all(pair in settings for pair in given) else others).append(choice)
        choices = [*agreeing, Choice("Start afresh", "The saved work is kept.", lambda: None), *others]
        self.app.push_screen(Chooser(f"There is saved work on {opened.dataset.name}", choices, narrows=False))

    def _show_remarks(self, opened: Opened) -> None:
        if opened.remarks:
            self.app.push_screen(Notice("Please note", list(map(Paragraph, opened.remarks))))

    def _resume(self, saved: SavedWork) -> None:
        dataset, source, autosave = self.bench.dataset, self.bench.plan.source, self.bench.saver.autosave
        assert dataset is not None

        def restore(job: Job) -> Opened:
            remarks: list[str] = []
            table, work = autosave.restore(saved, dataset, source, job, remarks.append)
            return Opened(table, work, design_for(table, work.plan, job), remarks=tuple(remarks))

        def restored(opened: Opened) -> None:
            self.bench.adopt(opened.dataset, opened.design, opened.work)
            self.bench.say("Resumed.")
            self._show_remarks(opened)

        self.bench.tasks.start("plan", "Restoring the saved work", restore, restored, kernels="fit")

    def _open_plan(self, file: str, accept_changes: bool) -> None:
        from regsel.analysis.storage.plans import open_plan
        from regsel.analysis.storage.replay import DataChanged, reproduce

        self.plan_file = file

        def replay(job: Job) -> Opened:
            remarks: list[str] = []
            dataset, work = reproduce(
                open_plan(file), job, accept_changes=accept_changes, tell=remarks.append
            )
            saved = find_saved(dataset, work.plan.source)
            return Opened(
                dataset, work, design_for(dataset, work.plan, job), "", tuple(remarks), saved, work.plan
            )

        def failed(error: RegselError) -> None:
            if isinstance(error, DataChanged) and not accept_changes:
                question = f"{error.cause} Apply the plan to the data as they are now?"
                self.app.push_screen(
                    Question("The data have changed", question, partial(self._open_plan, file, True))
                )
            else:
                self.app.show_error(error)

        self.bench.tasks.start("plan", "Reproducing the plan", replay, self.arrive, failed)
