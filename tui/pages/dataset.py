"""Screen 1: the columns and rows, and what each does in the analysis."""

from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from regsel.analysis.design.syntax import quote
from regsel.analysis.output.blocks import Block, Heading, Paragraph, Table
from regsel.analysis.output.cells import counted, printable
from regsel.analysis.plan import Plan
from regsel.analysis.settings import own_settings
from regsel.analysis.views.dataset import columns_table, rows_notes, terms_table
from regsel.data.dataset import Dataset, Hint
from regsel.data.hints import hints
from regsel.tui.dialogs.column import column_form
from regsel.tui.dialogs.form import Retry, settings_form
from regsel.tui.dialogs.split import split_chooser
from regsel.tui.pages.background import Pending
from regsel.tui.pages.page import Page, Panes, Views, remark
from regsel.tui.pages.roles import drop_or_restore, force_or_free, toggled, without
from regsel.tui.palette import MUTED
from regsel.tui.widgets.frame_rows import frame_table

_MARKS = {"response": "y", "forced": "!", "predictor": "•", "candidate": "•"}
_REMEDIES = {"missing-code": "make it a missing code", "factor": "make it a factor", "drop": "drop it"}
_ON_A_COLUMN = ("response", "factor", "column")


class DatasetPage(Page):
    NEEDS_RESPONSE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "response", "Response", tooltip="Make this column the response"),
        Binding("space", "use", "Use", tooltip="Drop or restore this column or term"),
        Binding("c", "factor", "Factor", tooltip="Treat this column as a factor, or as numbers again"),
        Binding("m", "force", "Force", tooltip="Force this term into every model, or free it"),
        Binding(
            "enter",
            "column",
            "Column",
            show=False,
            tooltip="This column's type, reference level and missing codes",
        ),
        Binding("a", "apply_hint", "Apply", tooltip="Act on the suggestion for this column or note"),
        Binding("i", "interactions", "Interactions", tooltip="Add or remove all pairwise interactions"),
        Binding("p", "powers", "Powers", tooltip="Add squares, then cubes, then neither"),
        Binding("f", "formula", "Formula", tooltip="Type an R-style formula"),
        Binding("t", "test_rows", "Test set", tooltip="Hold out test rows: a file, a column or a share"),
        Binding("w", "term_settings", "More", tooltip="Hierarchy, weights, split factors and the seed"),
        Binding("r", "reading", "Reading", tooltip="Change how the file is read"),
    ]

    @property
    def dataset(self) -> Dataset:
        assert self.bench.dataset is not None
        return self.bench.dataset

    def views(self) -> Views:
        if self.bench.dataset is None:
            return remark(
                "" if self.bench.changing else "No table is open. Press o to open a file or an example."
            )
        views: Views = {
            "Columns": self._columns,
            "Terms": self._terms,
            "Rows": self._rows,
            "Notes": self._notes,
        }
        return {title: view for title, view in views.items() if title != "Terms" or self.bench.design}

    def _described(self) -> tuple[Table, tuple[Hint, ...]]:
        dataset, design = self.dataset, self.bench.design
        key = dataset, design
        return self.background.get(
            "columns", key, lambda _: (columns_table(dataset, design), hints(dataset)), "Summarising", None
        )

    def _columns(self) -> Panes:
        table, found = self._described()
        hinted = {hint.column for hint in found if self._is_open(hint)}
        marks = {
            i: "?" if row[0] in hinted else _MARKS.get(str(row[1]), "") for i, row in enumerate(table.rows)
        }
        return Panes([table], marks=marks)

    def _terms(self) -> Panes:
        design = self.bench.design
        assert design is not None
        table = self.background.get(
            "terms", (design,), lambda _: terms_table(design), "Listing the terms", None
        )
        return Panes([table], marks={i: _MARKS.get(str(row[1]), "") for i, row in enumerate(table.rows)})

    def _rows(self) -> Panes:
        dataset = self.dataset
        table = self.background.get(
            "rows", (dataset,), lambda _: frame_table("Rows", dataset.frame), "", None
        )
        sample = f"A sample of {len(dataset.frame):,} of the {dataset.row_count:,} rows. Models use them all."
        return Panes([table] if dataset.in_memory else [Paragraph(sample), table])

    def _notes(self) -> Panes:
        dataset, design = self.dataset, self.bench.design
        size = f"{counted(dataset.row_count, 'row')} and {counted(len(dataset.columns), 'column')}"
        sheets = f" Sheets: {', '.join(dataset.sheets)}." if len(dataset.sheets) > 1 else ""
        blocks: list[Block] = [
            Paragraph(f"{size}, read as: {dataset.how_read or 'a table in memory'}.{sheets}")
        ]
        if design is not None and (notes := rows_notes(design)):
            blocks.append(Paragraph("\n".join(notes)))
        found = self._described()[1]
        blocks += [Paragraph(hint.message) for hint in found if hint.action is None]
        if rows := [(h.value or h.column, _REMEDIES[h.action or ""], h.message) for h in self._open_hints()]:
            blocks.append(Table("Suggestions", [Heading("On"), Heading("Press a to"), Heading("Why")], rows))
        return Panes(blocks)

    def _is_open(self, hint: Hint) -> bool:
        terms = self.bench.plan.terms
        settled = (*terms.drop, *terms.factor, terms.response)
        return hint.action == "missing-code" or (hint.action is not None and hint.column not in settled)

    def _open_hints(self) -> list[Hint]:
        try:
            return [hint for hint in self._described()[1] if self._is_open(hint)]
        except Pending:
            return []

    def _hint(self) -> Hint | None:
        """The suggestion that `a` would act on."""
        if not self.is_filled or self.main.row_index is None:
            return None
        found = self._open_hints()
        if self.view == "Notes":
            return found[self.main.row_index] if self.main.row_index < len(found) else None
        own = [hint for hint in found if hint.column == self.name_here or hint.column is None]
        return own[0] if own and self.view == "Columns" else None

    @property
    def name_here(self) -> str:
        return str(self.main.row[0]) if self.main.row else ""

    def status(self) -> Text:
        if self.bench.dataset is None:
            return Text()
        design = self.bench.design
        if design is not None and self.view == "Columns" and self.name_here in design.account.set_aside:
            reason = design.account.set_aside[self.name_here]
            text = f"{self.name_here} is set aside: {reason}. Space restores it."
        elif (hint := self._hint()) is not None:
            remedy = _REMEDIES[hint.action or ""]
            text = f"{hint.message} Press a to {'do so' if remedy in hint.message else remedy}."
        elif design is None:
            text = "Press y on the column to explain."
        else:
            notes = [*(note.message for note in self.dataset.notes), *rows_notes(design)]
            text = notes[0] + f" {len(notes) - 1} more under Notes." * (len(notes) > 1) if notes else ""
        return Text(printable(text), MUTED)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.bench.dataset is None:
            return False
        if action in ("formula", "reading"):
            return action == "formula" or self.bench.plan.source.file is not None
        if action == "apply_hint":
            return self._hint() is not None
        if action != "response" and self.bench.design is None:
            return action == "column" and self.view == "Columns"
        if action in (*_ON_A_COLUMN, "use", "force"):
            return self.view in (("Columns",) if action in _ON_A_COLUMN else ("Columns", "Terms"))
        return True

    def action_response(self) -> None:
        if name := self.name_here:
            terms = self.bench.plan.terms
            formula = terms.formula and f"{quote(name)} ~{terms.formula.partition('~')[2]}"
            cleared = {key: without(getattr(terms, key), name) for key in ("drop", "force", "factor")}
            self.bench.edit(f"The response is {name}.", None, response=name, formula=formula, **cleared)

    def action_use(self) -> None:
        if self.name_here:
            drop_or_restore(self.bench, self.name_here)

    def action_force(self) -> None:
        if self.name_here:
            force_or_free(self.bench, self.name_here)

    def action_factor(self) -> None:
        name, factors = self.name_here, self.bench.plan.terms.factor
        if name and self.dataset.columns[name].kind == "factor":
            self.bench.say(f"{name} holds labels, so it is a factor. Enter changes its type.")
        elif name:
            reference = tuple(
                entry for entry in self.bench.plan.terms.reference if not entry.startswith(f"{name}=")
            )
            message = f"{name} is {'no longer ' * (name in factors)}a factor."
            self.bench.edit(message, factor=toggled(factors, name), reference=reference)

    def action_column(self) -> None:
        if self.name_here:
            self.app.push_screen(column_form(self.bench, self.name_here))

    def action_apply_hint(self) -> None:
        hint, plan = self._hint(), self.bench.plan
        if hint is None:
            return
        if hint.action == "missing-code":
            self.bench.edit(
                f"{hint.value} now means missing.", missing=(*plan.source.read.missing, hint.value)
            )
        elif hint.action == "factor":
            self.bench.edit(f"{hint.column} is a factor.", factor=(*plan.terms.factor, hint.column))
        else:
            self.bench.edit(f"Dropped {hint.column}.", drop=(*plan.terms.drop, hint.column))

    def action_interactions(self) -> None:
        adding = self.bench.plan.terms.interactions == 1
        message = f"{'Added' if adding else 'Removed'} the pairwise interactions."
        self.bench.edit(message, interactions=1 + adding, force=self._forced_without(":", not adding))

    def action_powers(self) -> None:
        degree = self.bench.plan.terms.degree + 1 if self.bench.plan.terms.degree < 3 else 1
        message = ("Removed the powers.", "Added squares.", "Added squares and cubes.")[degree - 1]
        self.bench.edit(message, degree=degree, force=self._forced_without("^", degree == 1))

    def _forced_without(self, sign: str, removing: bool) -> list[str]:
        """A product or power that goes is no longer forced. One that the formula names does not go."""
        terms = self.bench.plan.terms
        return [
            label
            for label in terms.force
            if not removing
            or sign not in label
            or label in self.dataset.columns
            or label in (terms.formula or "")
        ]

    def action_formula(self) -> None:
        plan = self.bench.plan
        terms = plan.terms
        offered = terms.formula or f"{quote(terms.response or 'y')} ~ ."

        def submit(typed: Plan, retry: Retry) -> None:
            if typed.terms.formula != offered or terms.formula:
                self.bench.apply(typed, retry)

        shown = replace(plan, terms=replace(terms, formula=offered))
        self.app.push_screen(settings_form("Formula", shown, submit, ["formula"]))

    def action_test_rows(self) -> None:
        self.app.push_screen(split_chooser(self.bench))

    def action_term_settings(self) -> None:
        names = (
            "interactions",
            "degree",
            "hierarchy",
            "split_factors",
            "weights",
            "drop_missing_levels",
            "seed",
        )
        columns = list(self.dataset.columns)
        self.app.push_screen(
            settings_form("Terms and rows", self.bench.plan, self.bench.apply, names, columns)
        )

    def action_reading(self) -> None:
        names = [setting.name for setting in own_settings(type(self.bench.plan.source.read))]
        heading, columns = f"Read as: {self.dataset.how_read}", list(self.dataset.columns)
        self.app.push_screen(
            settings_form(heading, self.bench.plan, self.bench.reread, names, columns, self.dataset.sheets)
        )
