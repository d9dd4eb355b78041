"""Screen 3: pick a method, watch it run, and compare the runs."""

import time
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from regsel.analysis.methods.registry import METHODS
from regsel.analysis.output.blocks import Heading, Paragraph, Table
from regsel.analysis.output.cells import format_seconds, printable
from regsel.analysis.plan import CvSettings, MethodName, Plan, SearchSettings
from regsel.analysis.run import Run, chooses_by_cv, criterion_of, with_defaults
from regsel.analysis.settings import own_settings, updated
from regsel.analysis.validation.schemes import Scheme
from regsel.analysis.views.runs import pin_name, run_headline, runs_table
from regsel.analysis.views.workload import Workload, workload
from regsel.data.errors import RegselError
from regsel.tui.dialogs.form import Retry, settings_form
from regsel.tui.dialogs.values import value_text
from regsel.tui.frame import CRITERIA
from regsel.tui.pages.background import Pending
from regsel.tui.pages.page import Page, Panes, Views, section_views
from regsel.tui.palette import MUTED

_NAMES = list(METHODS)
_METHODS = Table("Methods", [Heading("Method")], [*([m.title] for m in METHODS.values()), ["Race them all"]])
_RACE = (
    "Runs least squares, best subset, stepwise, the penalised fits, PCR and PLS on the same folds, "
    "each tuned within its fold, and ranks them by prediction error."
)
_RACE_SETTINGS = ("criterion", "max_size", "time_limit")


class SearchPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "go", "Run", tooltip="Run this method"),
        Binding("enter", "open", "Criteria", tooltip="Show this run's criteria"),
        Binding("c", "settings", "Settings", tooltip="This method's settings"),
        Binding("x", "cross_validation", "CV", tooltip="Cross-validate: folds, repeats, strata, groups"),
        Binding("r", "race", "Race", tooltip="Race all methods on the same folds"),
        Binding("space", "pin", "Pin", tooltip="Pin the model that this run chose"),
        Binding("n", "resume", "Continue", tooltip="Go on with a search that was stopped"),
        Binding("d", "forget", "Remove", tooltip="Remove this run from the list"),
    ]

    def on_mount(self) -> None:
        self.start_over()

    def start_over(self) -> None:
        super().start_over()
        self.steps_shown = 0
        self.picked = self.places["Method"].row = _NAMES.index(self.bench.plan.search.method)

    @property
    def method(self) -> MethodName | None:
        """The one under the cursor; None for the race."""
        index = self.main.row_index if self.main.view and self.main.view.table is _METHODS else None
        self.picked = self.picked if index is None else index
        return _NAMES[self.picked] if self.picked < len(_NAMES) else None

    @property
    def plan(self) -> Plan:
        return updated(self.bench.plan, {"method": self.method}) if self.method else self.bench.plan

    def cursor_moved(self) -> None:
        if self.view == "Method":
            self.redraw()

    def views(self) -> Views:
        bench = self.bench
        views: Views = {"Method": self._method, "Sizes": self._sizes, "Runs": self._runs}
        if bench.tasks.is_slow("search"):
            if "Progress" not in self.titles:
                self.view, self.steps_shown = "Progress", 0
                self.places.pop("Progress", None)
            views["Progress"] = self._progress
        if (found := bench.searching.race) is not None:
            race = section_views(found.sections)
            first = (
                race.pop(next(iter(race))) if race else lambda: Panes([Paragraph("\nThe race is starting…")])
            )
            views |= {"Race": lambda: self._with_pins(first())} | race
        return views

    def _workload(self) -> Workload:
        design, plan = self.bench.design, self.plan
        assert design is not None
        return self.background.get(
            "workload", (design, plan.search), lambda _: workload(design, plan), "Counting", None
        )

    def _method(self) -> Panes:
        plan, method = self.plan, self.method
        text = [METHODS[method].summary if method else _RACE]
        try:
            text.append(self._workload().sentence if method else "")
        except Pending:
            text.append("Counting the models…")
        except RegselError as error:
            text.append(str(error))
        shown = [
            f"{setting.option.label}: {value_text(setting, getattr(part, setting.name))}"
            for part, names in ((plan.search, self._setting_names()), (plan.cv, None))
            for setting in own_settings(type(part))
            if (names is None or setting.name in names) and getattr(part, setting.name) != setting.default
        ]
        if plan.search.criterion is None and method not in (None, "full", "cv-forward"):
            shown.insert(0, f"Criterion: {criterion_of(self._settled(plan).search)}")
        if plan.cv == CvSettings():
            folded = method in (None, "cv-forward") or chooses_by_cv(plan.search)
            shown.append(f"Cross-validation: {'10 folds' if folded else 'off'}")
        side = [Paragraph(part) for part in (*text, "\n".join(shown)) if part]
        runs, room = self.bench.work.runs, max(self.app.size.height - len(_METHODS.rows) - 9, 2)
        table = runs_table(runs, self.bench.plan)
        return Panes([_METHODS], side, [Table("", table.headings, table.rows[-room:])] if runs else [])

    def _settled(self, plan: Plan) -> Plan:
        return plan if self.bench.design is None else with_defaults(self.bench.design, plan)

    def _sizes(self) -> Panes:
        if self.method is None:
            return Panes(
                [Paragraph("\nThe race has no count of its own. Pick one method to see its models.")]
            )
        found = self._workload()
        return Panes([Paragraph(f"{METHODS[self.method].title}. {found.sentence}"), *found.by_size])

    def _runs(self) -> Panes:
        if not self.bench.work.runs:
            return Panes([Paragraph("\nNothing has run yet. Under Method, Enter runs one.")])
        return self._with_pins(Panes([runs_table(self.bench.work.runs, self.bench.plan)]))

    def _listed_runs(self) -> list[Run | None]:
        race = self.bench.searching.race
        if self.view == "Race":
            return list(race.runs) if race else []
        return list(self.bench.work.runs) if self.view == "Runs" else []

    def _with_pins(self, panes: Panes) -> Panes:
        pinned = {
            i: "*" for i, run in enumerate(self._listed_runs()) if run and self.bench.pin_of(run.chosen)
        }
        return Panes(panes.main, marks=pinned)

    def _progress(self) -> Panes:
        task = self.bench.tasks.running["search"]
        elapsed = format_seconds(max(round(time.monotonic() - task.started), 1))
        if task.preview is None:
            return Panes([Paragraph(f"Running for {elapsed}. Esc stops it. {task.update.advice}")])
        table = task.preview.table
        if task.preview.run.path.axis == "step" and self.view == "Progress":
            if self.places["Progress"].row >= self.steps_shown - 1:  # unless the user has moved up to read
                self.wanted_row = len(table.rows) - 1
            self.steps_shown = len(table.rows)
        state = f"Running for {elapsed}. Esc stops it and keeps these models. {task.update.advice}"
        return Panes([Paragraph(state), table])

    @property
    def run_here(self) -> Run | None:
        runs, index = self._listed_runs(), self.main.row_index
        return runs[index] if index is not None and index < len(runs) and not self.main.place.table else None

    def _resumable(self) -> Run | None:
        run = self.run_here if self.view == "Runs" else next(iter(self.bench.work.runs[-1:]), None)
        return run if run is not None and run.path.resume is not None else None

    def is_stale(self) -> bool:
        if self.view in ("Method", "Sizes", "Runs"):
            return False
        race = self.bench.searching.race
        plan = self.bench.searching.searched if self.view == "Progress" or race is None else race.plan
        return plan is not None and not self.bench.is_current(plan)

    def status(self) -> Text:
        return Text(printable(run_headline(self.run_here)) if self.run_here else "", MUTED)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.bench.design is None or self.view == "Progress":
            return False
        picking = self.view in ("Method", "Sizes")
        available = {
            "go": picking,
            "open": self.run_here is not None,
            "settings": picking,
            "pin": self.run_here is not None,
            "forget": self.view == "Runs" and self.run_here is not None,
            "resume": self._resumable() is not None,
        }
        return available.get(action, True)

    async def action_open(self) -> None:
        if (run := self.run_here) is not None:
            if run not in self.bench.work.runs:
                self.bench.add_run(run)
            self.bench.run = run
            await self.bench.app.frame.action_page(CRITERIA)

    def action_go(self) -> None:
        if self.method is None:
            self.action_race()
        else:
            self.bench.change(self.plan)
            self.bench.searching.search(self.bench.plan)

    def action_race(self) -> None:
        self.bench.searching.start_race()
        if "race" in self.bench.tasks.running:
            self.places.pop("Race", None)
            self.show_view("Race")

    def action_resume(self) -> None:
        if (run := self._resumable()) is not None:
            self.bench.searching.search(run.plan, earlier=run)

    def action_pin(self) -> None:
        if (run := self.run_here) is not None:
            self.bench.toggle_pin(run.chosen, pin_name(run, run.chosen_index), run.plan)

    def action_forget(self) -> None:
        from regsel.tui.dialogs.notice import Question

        if (run := self.run_here) is not None:
            question = (
                f"Remove {run.title}, which took {format_seconds(run.seconds)}? Its pinned models stay."
            )
            self.app.push_screen(Question("Remove the run?", question, lambda: self.bench.remove_run(run)))

    def _setting_names(self) -> list[str]:
        if (method := self.method) is None:
            return list(_RACE_SETTINGS)
        settings = own_settings(SearchSettings)
        return [s.name for s in settings if s.name != "method" and method in (s.option.methods or (method,))]

    def _edit(self, heading: str, names: list[str]) -> None:
        columns = list(self.bench.dataset.columns) if self.bench.dataset else []

        def submit(plan: Plan, retry: Retry) -> None:
            cv, design = plan.cv, self.bench.design
            # Refuse impossible folds while the form can come back. Folds by a column need the rows read.
            if (
                design is not None
                and cv != self.bench.plan.cv
                and not (cv.strata or cv.groups or cv.fold_column)
            ):
                Scheme(design, cv)
            self.bench.apply(plan, retry)

        self.app.push_screen(settings_form(heading, self.plan, submit, names, columns))

    def action_settings(self) -> None:
        self._edit(METHODS[self.method].title if self.method else "Race", self._setting_names())

    def action_cross_validation(self) -> None:
        self._edit("Cross-validation", [*(setting.name for setting in own_settings(CvSettings)), "seed"])
