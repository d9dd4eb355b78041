"""Screen 7: simulation studies and synthetic data."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Heading, Paragraph, Section, Table
from regsel.analysis.settings import Setting, all_settings
from regsel.analysis.simulation.studies import STUDIES
from regsel.analysis.storage.files import write_file
from regsel.analysis.work import Finding
from regsel.tui.dialogs.form import Retry, settings_form
from regsel.tui.dialogs.values import value_text, when_empty
from regsel.tui.exporting import ask_for_file, wrote
from regsel.tui.opening import Opened, prepare
from regsel.tui.pages.page import Page, Panes, Views, section_views
from regsel.tui.palette import MUTED

_NAMES = list(STUDIES)
_STUDIES = Table("Studies", [Heading("Study")], [[study.title] for study in STUDIES.values()])


def _shown(setting: Setting, value: Any) -> str:
    """The list of settings can be exported, so it holds no identity number."""
    hidden = setting.name == "identity" and value is not None
    return "given" if hidden else value_text(setting, value) or when_empty(setting)


class SimulatePage(Page):
    NEEDS_RESPONSE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "run", "Run", tooltip="Run this study"),
        Binding("c", "settings", "Settings", tooltip="Change this study's settings"),
        Binding("b", "back", "Studies", tooltip="Back to the list of studies"),
        Binding("d", "use_data", "Open as data", tooltip="Make the synthetic table the current data set"),
        Binding("w", "save_data", "Save CSV", tooltip="Write the synthetic table to a CSV file"),
    ]

    study = _NAMES[0]
    result: Any = None
    shown = Finding("", ())
    awaiting_first = False

    def on_mount(self) -> None:
        self.settings = {name: study.settings for name, study in STUDIES.items()}
        self.start_over()

    def start_over(self) -> None:
        """A study outlives the open table, unless resumed work brings one of its own."""
        if (saved := self.bench.work.finding(*(study.title for study in STUDIES.values()))) is not None:
            self.result, self.shown = None, saved

    def is_stale(self) -> bool:
        plan = self.shown.plan
        return self.view != "Studies" and plan is not None and not self.bench.is_current(plan)

    def cursor_moved(self) -> None:
        if self.view == "Studies" and self.main.row_index is not None:
            self.study = _NAMES[self.main.row_index]
            self.redraw()

    def views(self) -> Views:
        task = self.bench.tasks.running.get("study")
        results = section_views((task.preview if task else None) or self.shown.sections)
        if results and self.awaiting_first:
            self.view, self.awaiting_first = next(iter(results)), False
        return {"Studies": self._studies} | results

    def _studies(self) -> Panes:
        settings = all_settings(self.settings[self.study])
        lines = [f"{setting.option.label}: {_shown(setting, value)}" for setting, value in settings]
        return Panes([_STUDIES], [Paragraph(STUDIES[self.study].summary), Paragraph("\n".join(lines))])

    def status(self) -> Text:
        identity = getattr(self.result, "identity", None)
        if identity:
            return Text(f"Identity number: {identity}. It goes into no export unless you ask.", MUTED)
        text = f"The results are those of the study: {self.shown.name}."
        return Text(text if self.shown.sections else "", MUTED)

    @property
    def has_table(self) -> bool:
        return hasattr(type(self.result), "csv")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("use_data", "save_data"):
            return self.has_table
        return action != "back" or self.view != "Studies"

    def action_back(self) -> None:
        self.show_view("Studies")

    def action_settings(self) -> None:
        name = self.study

        def submit(settings: Any, retry: Retry) -> None:
            self.settings[name] = settings
            self.action_run(retry)

        self.app.push_screen(settings_form(STUDIES[name].title, self.settings[name], submit))

    def action_run(self, retry: Retry | None = None) -> None:
        study, settings = STUDIES[self.study], self.settings[self.study]
        dataset, design, plan = self.bench.dataset, self.bench.design, self.bench.plan

        def work(job: Job) -> tuple[Any, Sequence[Section]]:
            from regsel.analysis.simulation.predictors import design_of_predictors

            needs_design = design is None and dataset is not None and getattr(settings, "use_data", False)
            result = study.run(
                settings, job, design_of_predictors(dataset, plan) if needs_design and dataset else design
            )
            return result, result.sections()

        def done(outcome: tuple[Any, Sequence[Section]]) -> None:
            self.result, self.shown = outcome[0], replace(self.shown, sections=outcome[1])
            # A synthetic table is quick to make again, and may give away an identity number.
            if self.bench.plan.source.can_be_reopened and not self.has_table:
                self.bench.keep(self.shown)

        self.result, self.awaiting_first = None, True
        self.shown = Finding(study.title, (), plan if getattr(settings, "use_data", False) else None)
        self.bench.tasks.start("study", study.title, work, done, retry, lambda result: result.sections())
        self.redraw()

    def action_use_data(self) -> None:
        result = self.result

        def arrive(opened: Opened) -> None:
            message = "This table has no file, so work on it cannot be resumed. On screen 7, w saves it."
            self.bench.opening.arrive(replace(opened, message=message))

        work = partial(prepare, result.dataset, result.plan)
        self.bench.opening.leave(
            lambda: self.bench.tasks.start("plan", "Opening", work, arrive, kernels=None)
        )

    def action_save_data(self) -> None:
        result = self.result
        ask_for_file(
            self.bench,
            "Save the table",
            "synthetic.csv",
            lambda file, overwrite, _: wrote(write_file(file, result.csv(), overwrite)),
        )
