"""Screen 6: one model, its diagnostics, and what toggling a term does to it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from regsel.analysis.inference.curve import curve_choices
from regsel.analysis.inference.toggle import criteria_moved, toggle_term
from regsel.analysis.inference.views import coefficient_sections, curve_section, diagnostic_sections
from regsel.analysis.job import Job
from regsel.analysis.methods.full import full_model
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Heading, Paragraph, Section, Table
from regsel.analysis.output.cells import printable
from regsel.analysis.plan import Plan
from regsel.analysis.views.runs import pin_name
from regsel.analysis.work import Finding
from regsel.data.errors import RegselError
from regsel.tui import model_studies
from regsel.tui.dialogs.chooser import Choice, Chooser
from regsel.tui.pages.background import Pending
from regsel.tui.pages.page import Page, Panes, Views, section_views
from regsel.tui.palette import MUTED

_DIAGNOSTICS = ("Robust", "Residuals", "Spread", "Tests", "Influence")


def _code(model: Model, job: Job) -> Section:
    from regsel.analysis.report.snippets import snippet

    blocks = [Paragraph(model.formula, "r")]
    for language, code in (("statsmodels", "python"), ("r", "r")):
        try:
            blocks.append(Paragraph(snippet(model, language), code))
        except RegselError as error:
            blocks.append(Paragraph(str(error)))
    return Section("Code", list(dict.fromkeys(blocks)))


class ModelPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "toggle_term", "Toggle terms", tooltip="List the terms; there, add or remove this one"),
        Binding("enter", "toggle_here", "Toggle", show=False, tooltip="Add or remove this term"),
        Binding("space", "pin", "Pin", tooltip="Pin this model for Compare, or unpin it"),
        Binding("c", "curve", "Curve", tooltip="Draw the fit along a predictor of your choice"),
        Binding("b", "bootstrap", "Bootstrap", tooltip="Bootstrap the coefficients or a statistic"),
        Binding("y", "stability", "Stability", tooltip="Redo the search on resamples"),
        Binding(
            "w", "recovery", "What if", tooltip="If this model were true, how often would the search find it?"
        ),
        Binding("p", "predict", "Predict", tooltip="Apply the model to a new file"),
        Binding("m", "save_model", "Save", tooltip="Save the model, for regsel predict"),
    ]

    curve: str | None = None
    moved: tuple[Model, Table] | None = None  # the model that a toggle made, and what that did

    def on_mount(self) -> None:
        self.unsaved: dict[str, Finding] = {}  # studies that have started, and predictions, which hold rows

    def start_over(self) -> None:
        super().start_over()
        self.unsaved, self.moved = {}, None

    @property
    def model(self) -> Model:
        """The chosen model, else the latest search's choice, else the one with all terms."""
        design, plan = self.bench.design, self.bench.plan
        if self.bench.work.chosen is not None:
            return self.bench.work.chosen
        if self.bench.run is not None:
            return self.bench.run.chosen
        assert design is not None
        # Fitted again, the model with all terms would lose its studies.
        for studied in (found.model for found in self.bench.work.findings if found.model):
            same = self.bench.is_current(studied.design.plan) and studied.design.terms == design.terms
            if same and studied.is_least_squares and studied.members.all():
                return studied

        def fit(job: Job) -> Model:
            design.summarise(job)
            return full_model(design, plan, job).models[-1]

        return self.background.get("full", (design,), fit, "Fitting")

    def origin(self) -> tuple[str, Plan | None]:
        """A short name for the model, and the plan of the search that found it."""
        model, work = self.model, self.bench.work
        if (place := work.origin(model)) is not None:
            return pin_name(work.runs[place[0]], place[1]), work.runs[place[0]].plan
        if (pin := self.bench.pin_of(model)) is not None:
            return pin.name, pin.plan
        return (
            f"Edited {model.size}" if work.chosen is not None and not model.members.all() else "All terms",
            None,
        )

    def views(self) -> Views:
        model = self.model
        kernels = "fit" if model.is_least_squares else "all"

        def one(name: str, title: str, work: Callable[[Job], Sequence[Section]], *key: object) -> Panes:
            found = {
                s.title: s.blocks
                for s in self.background.get(name, (model, *key), work, "Examining the model", kernels)
            }
            return Panes(found.get(title, [Paragraph("\nThis does not apply to this model.")]))

        fitted = partial(one, "fit", work=lambda job: coefficient_sections(model, job=job))
        curve = self.curve if self.curve in curve_choices(model) else None
        views: Views = {
            "Coefficients": partial(fitted, "Coefficients"),
            "Terms": self._terms,
            "Fit": partial(fitted, "Fit"),
        }
        for title in _DIAGNOSTICS[not model.is_least_squares :]:
            views[title] = partial(one, "diagnostics", title, partial(diagnostic_sections, model))
        views["Curve"] = partial(one, "curve", "Curve", lambda job: [curve_section(model, curve, job)], curve)
        views["Code"] = partial(one, "code", "Code", lambda job: [_code(model, job)])
        for name, (first, *rest) in self._studies(model).items():
            views |= section_views(
                [Section(name, first.blocks), *(Section(f"{name}: {s.title}", s.blocks) for s in rest)]
            )
        return views

    def _studies(self, model: Model) -> dict[str, Sequence[Section]]:
        studies = {found.name: found.sections for found in self.bench.work.findings if found.model is model}
        for name, started in self.unsaved.items():
            if started.model is not model:
                continue
            if (task := self.bench.tasks.running.get(name)) is not None:
                studies[name] = task.preview or [Section(name, [Paragraph("\nStarting…")])]
            elif name not in studies:
                studies[name] = started.sections or [Section(name, [Paragraph("\nThere is no result.")])]
        return studies

    def _terms(self) -> Panes:
        model = self.model
        table = Table("Terms", [Heading("Term")], [[term.label] for term in model.design.terms])
        marks = {t: "!" if t in model.design.forced else "■" for t in model.terms}
        if self.moved is not None and self.moved[0] is model:
            return Panes([table], [self.moved[1]], marks=marks)
        hint = (
            "■ marks the terms in the model. t or Enter adds or removes the one under the cursor, and "
            "refits at once. u undoes that."
        )
        return Panes([table], [Paragraph(hint)], marks=marks)

    def _shown(self) -> Model | None:
        try:
            return None if self.bench.design is None else self.model
        except (Pending, RegselError):
            return None

    def is_stale(self) -> bool:
        return (model := self._shown()) is not None and not self.bench.is_current(model.design.plan)

    def status(self) -> Text:
        model = self._shown()
        text = Text(printable(f"{self.origin()[0]}: {model.formula}") if model else "", MUTED)
        text.truncate(self.app.size.width - 2, overflow="ellipsis")
        return text

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._shown() is not None and (action != "toggle_here" or self.view == "Terms")

    def action_toggle_term(self) -> None:
        model, term = self.model, self.main.row_index
        if self.view != "Terms":
            self.show_view("Terms")
            return

        def toggle(job: Job) -> tuple[Model, Table]:
            toggled = toggle_term(model, term or 0)
            return toggled, criteria_moved(model, toggled, job)

        def show(moved: tuple[Model, Table]) -> None:
            self.moved = moved
            self.bench.choose(moved[0])

        if term is not None:
            self.bench.tasks.start("plan", "Refitting", toggle, show, kernels="fit")

    action_toggle_here = action_toggle_term

    def action_pin(self) -> None:
        self.bench.toggle_pin(self.model, *self.origin())

    def action_curve(self) -> None:
        def use(name: str) -> None:
            self.curve = name
            self.show_view("Curve")

        choices = [Choice(name, "", partial(use, name)) for name in curve_choices(self.model)]
        if choices:
            self.app.push_screen(Chooser("Draw the fit along", choices, ("Predictor", "")))
        else:
            self.bench.say("This model has no predictor to draw the fit along.")

    def start_study(self, name: str, work: Callable[[Job], Sequence[Section]], writes: bool = False) -> None:
        """Long work on the model, shown live in views of its own."""
        model = self.model

        def done(sections: Sequence[Section]) -> None:
            if writes:
                self.unsaved[name] = Finding(name, sections, model=model)
            else:
                self.bench.keep(Finding(name, sections, model=model))

        self.unsaved[name] = Finding(name, (), model=model)
        self.bench.tasks.start(
            name, name, work, done, preview=lambda result: result.sections(), writes=writes
        )
        self.show_view(name)

    def action_bootstrap(self) -> None:
        model_studies.bootstrap(self.bench, self.model, self.start_study)

    def action_stability(self) -> None:
        model_studies.stability(self.bench, self.model, self.origin()[1], self.start_study)

    def action_recovery(self) -> None:
        model_studies.recovery(self.bench, self.model, self.origin()[1], self.start_study)

    def action_predict(self) -> None:
        model_studies.predict(self.bench, self.model, partial(self.start_study, writes=True))

    def action_save_model(self) -> None:
        model_studies.save(self.bench, self.model)
