"""The longer things that can be done with one model, each behind a short form."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Paragraph, Section
from regsel.analysis.output.render import format_of
from regsel.analysis.plan import Plan
from regsel.analysis.settings import own_settings, updated
from regsel.analysis.simulation.settings import RecoverySettings
from regsel.analysis.storage.files import require_no_input
from regsel.data.source import Source
from regsel.tui.dialogs.files import FilePicker
from regsel.tui.dialogs.form import Form, Retry, settings_form
from regsel.tui.exporting import FILE, ask_for_file, suggested_file, when_writable, wrote

if TYPE_CHECKING:
    from regsel.tui.workbench import Workbench

Start = Callable[[str, Callable[[Job], Sequence[Section]]], None]  # a view's title, and the work to fill it
_SEARCH_SECONDS = 1.0  # for each repeat of an exact search that has not been seen to end
_LEVEL = next(setting for setting in own_settings(BootstrapSettings) if setting.name == "level")


def _search_plan(bench: "Workbench", model: Model, found_by: Plan | None) -> Plan:
    """The search that found the model, or that it was edited from, or else the current method."""
    runs = [run for run in (bench.run, *reversed(bench.work.runs)) if run]
    plan = found_by or next((run.plan for run in runs if run.path.design is model.design), None)
    plan = plan or replace(model.design.plan, search=bench.plan.search, cv=bench.plan.cv)
    ends = any(run.plan == plan and not run.path.stopped for run in runs)
    if plan.search.method == "best" and plan.search.time_limit is None and not ends:
        return updated(plan, {"time_limit": _SEARCH_SECONDS})
    return plan


def bootstrap(bench: "Workbench", model: Model, start: Start) -> None:
    dataset, seed, groups = model.design.rows.source.dataset, bench.plan.seed, bench.plan.cv.groups

    def submit(settings: BootstrapSettings, _: Retry) -> None:
        def work(job: Job) -> Sequence[Section]:
            from regsel.analysis.bootstrap.coefficients import bootstrap_coefficients
            from regsel.analysis.bootstrap.statistic import bootstrap_statistic

            if settings.statistic:
                return bootstrap_statistic(
                    dataset, settings.statistic, settings, seed, job, groups
                ).sections()
            return bootstrap_coefficients(model, settings, seed, job, groups).sections()

        if settings.statistic:
            from regsel.analysis.bootstrap.expression import Statistic
            from regsel.analysis.design.roles import require_known

            for name in Statistic(settings.statistic).names:  # while the form can still come back
                require_known(name, dataset.columns)
        start("Bootstrap", work)

    bench.app.push_screen(
        settings_form("Bootstrap", BootstrapSettings(), submit, ["resamples", "level", "statistic"])
    )


def stability(bench: "Workbench", model: Model, found_by: Plan | None, start: Start) -> None:
    plan = _search_plan(bench, model, found_by)

    def submit(settings: BootstrapSettings, _: Retry) -> None:
        def work(job: Job) -> Sequence[Section]:
            from regsel.analysis.bootstrap.stability import stability

            return stability(searched_design(model, plan), plan, settings, job).sections()

        start("Stability", work)

    heading = f"Stability: redo {METHODS[plan.search.method].title} on resamples"
    bench.app.push_screen(settings_form(heading, BootstrapSettings(), submit, ["resamples", "level"]))


def searched_design(model: Model, plan: Plan) -> Design:
    """The design that the search started from; forward by degree ends on one with terms of its own."""
    from regsel.analysis.comparison.entry import Entry
    from regsel.analysis.comparison.prediction import searched_designs

    return searched_designs([Entry("", model, plan)])[0]


def recovery(bench: "Workbench", model: Model, found_by: Plan | None, start: Start) -> None:
    plan = _search_plan(bench, model, found_by)

    def work(job: Job) -> Sequence[Section]:
        from regsel.analysis.simulation.recovery import recovery

        return recovery(model, plan, RecoverySettings(seed=plan.seed), job).sections()

    start("What if", work)


def predict(bench: "Workbench", model: Model, start: Start) -> None:
    def ask_where(file: str) -> None:
        def submit(values: dict[str, Any], retry: Retry) -> None:
            form = format_of(values["file"] or "") or "csv"

            def begin(output: str, overwrite: bool) -> None:
                def work(job: Job) -> Sequence[Section]:
                    from regsel.analysis.predict import portable, write_predictions

                    done = write_predictions(
                        portable(model, job), Source(file), output, form, overwrite, values["level"], job
                    )
                    return [Section(done.title, [Paragraph(wrote(output)), *done.blocks])]

                start("Predictions", work)

            require_no_input(values["file"] or "", [file])
            when_writable(bench, values["file"], begin, retry)

        fields = {FILE: suggested_file(bench, "predictions", ".csv"), _LEVEL: "0.95"}
        bench.app.push_screen(Form(f"Predict for {file}", fields, submit))

    bench.app.push_screen(FilePicker("Rows to predict", ask_where))


def save(bench: "Workbench", model: Model) -> None:
    def write(file: str, overwrite: bool, job: Job) -> str:
        from regsel.analysis.predict import portable
        from regsel.analysis.storage.models import save_model

        save_model(file, portable(model, job), overwrite)
        return f"{wrote(file)}. `regsel predict` applies it."

    ask_for_file(bench, "Save the model", suggested_file(bench, "model", ".json"), write, kernels="fit")
