"""A comparison as sections."""

import textwrap
from collections.abc import Sequence

import numpy as np

from regsel.analysis.comparison.evidence import Evidence
from regsel.analysis.comparison.prediction import HeldOut, Treatment
from regsel.analysis.comparison.recommend import THRESHOLDS, Recommendation
from regsel.analysis.criteria import CRITERIA
from regsel.analysis.design.terms import INTERCEPT
from regsel.analysis.inference.coefficients import refit_note
from regsel.analysis.output.blocks import Block, Cell, Heading, Paragraph, Section, Table
from regsel.analysis.validation.errors import CvErrors

_Columns = dict[Heading, Sequence[Cell]]
_TREATMENTS: dict[Treatment, str] = {
    "refitted": "",
    "search redone": "Search redone: each fold repeats the search, so the error counts its luck too.",
    "tuning redone": "Tuning redone: each fold chooses its own penalty or components.",
    "tuning kept": "Tuning kept: each fold uses the same penalty or components, a little optimistic.",
    "optimistic": "Optimistic: terms chosen on these rows stay in each fold, so the error is too low.",
}


def comparison_sections(evidence: Evidence, recommendation: Recommendation | None) -> tuple[Section, ...]:
    """A full comparison only adds sections after those of a quick one."""
    headline = [] if recommendation is None else [Paragraph(recommendation.headline)]
    sections = [
        Section("Models", [*headline, _criteria(evidence)]),
        Section("Coefficients", [_coefficients(evidence)]),
        Section("F tests", [_f_tests(evidence)]),
    ]
    if evidence.test is not None:
        sections.append(Section("Test rows", [_test_errors(evidence, evidence.test)]))
    if evidence.cv is not None:
        sections.append(Section("CV", [_cv_errors(evidence, evidence.cv)]))
    if recommendation is not None:
        sections.append(Section("Assumptions", [_assumptions(evidence)]))
        sections.append(Section("Recommendation", _recommendation(recommendation)))
    return tuple(sections)


def _by_model(title: str, evidence: Evidence, columns: _Columns, notes: Sequence[str]) -> Table:
    """A column without any value is left out."""
    kept = {
        heading: cells for heading, cells in columns.items() if any(c == c and c is not None for c in cells)
    }
    rows = list(zip(evidence.names, *kept.values(), strict=True))
    return Table(title, [Heading("Model", "model"), *kept], rows, [note for note in notes if note])


def _residual_errors(evidence: Evidence) -> _Columns:
    errors = [
        None if scale else m.typical_sigma for m, scale in zip(evidence.models, evidence.scales, strict=True)
    ]
    return {Heading("Resid SE", "residual_se"): errors}


def _criteria(evidence: Evidence) -> Table:
    columns: _Columns = {Heading("Size", "size"): [model.size for model in evidence.models]}
    for name in ("adj_r2", "cp", "aic", "bic", *(["press"] if evidence.test is None else [])):
        columns[Heading(CRITERIA[name].label, name, CRITERIA[name].format)] = evidence.scores[name].tolist()
    columns |= _residual_errors(evidence)
    if evidence.test is not None:
        columns[Heading("Test RMSE", "test_rmse")] = evidence.test.common.rmse.tolist()
    formulas = [
        f"{name}: {textwrap.shorten(model.formula, 200, placeholder=' ...')}"
        + f" ({model.detail})" * bool(model.detail)
        for name, model in zip(evidence.names, evidence.models, strict=True)
        if name != model.formula
    ]
    title = f"Criteria on {evidence.models[0].design.n:,} rows"
    return _by_model(title, evidence, columns, [*evidence.notes, *formulas])


def _coefficients(evidence: Evidence) -> Table:
    headings, fits, notes = [Heading("Coefficient", "coefficient")], [], []
    for name, model, refit in zip(evidence.names, evidence.models, evidence.refits, strict=True):
        headings.append(Heading(name, name))
        fits.append(model.coefficients)
        if refit is not None:
            headings.append(Heading("on test", f"{name} on test"))
            fits.append(refit.coefficients)
        if note := refit_note(model, refit):
            notes.append(f"{name}: {note}")
    if any(evidence.refits):
        notes.insert(0, "On test: the model to its left, refitted on the test rows.")
    if any(evidence.scales):
        notes.append("Coefficients are on the scale of each model's own response.")
    used = {name for fit in fits for name in fit}
    order = [INTERCEPT, *(c.name for model in evidence.models for c in model.design.candidates.columns)]
    rows = [[name, *(fit.get(name) for fit in fits)] for name in dict.fromkeys(order) if name in used]
    return Table("Coefficients", headings, rows, notes)


def _f_tests(evidence: Evidence) -> Block:
    names = evidence.names
    if not evidence.f_tests:
        return Paragraph("An F test needs two least-squares models of the same response.")
    rows = [
        (
            names[t.tested],
            names[t.other],
            "union" if not t.nested else "nested" if t.df[0] else "same",
            *t.df,
            t.f,
            t.p,
        )
        for t in evidence.f_tests
    ]
    selected = any(model.selected for model in evidence.models if model.is_least_squares)
    headings = [
        Heading("Model", "model"), Heading("Against", "against"), Heading("Kind", "kind"),
        Heading("Df", "df"), Heading("Resid df", "residual_df"), Heading("F", "f", ".4g"),
        Heading("p*" if selected else "p", "p", "p"),
    ]  # fmt: skip
    notes = ["A small p says that the model lacks something that the other has."]
    if not all(test.nested for test in evidence.f_tests):
        notes.append("Union: neither contains the other, so each is tested against the columns of both.")
    if any(not test.df[0] for test in evidence.f_tests):
        notes.append("Same: the columns of the two span one space, so their fits are identical.")
    if any(test.df[1] < 1 for test in evidence.f_tests):
        notes.append("There is no test where the columns leave no residual degrees of freedom.")
    if selected:
        notes.append("p*: terms were selected on these rows, so the p-values are too small.")
    if not all(model.is_least_squares for model in evidence.models):
        notes.append("The F test holds for least squares only, so the other models are left out.")
    return Table("General linear F tests", headings, rows, notes)


def _error_columns(label: str, errors: CvErrors) -> _Columns:
    best = int(np.argmin(errors.rmse))
    gaps, spreads = (
        [None if i == best else v for i, v in enumerate(part.tolist())] for part in errors.difference(best)
    )
    key = label.lower()
    return {
        Heading(f"{label} RMSE", f"{key}_rmse"): errors.rmse.tolist(),
        Heading("SE", f"{key}_se", ".3g"): errors.se.tolist(),
        Heading("Over best", "difference", ".3g"): gaps,
        Heading("Its SE", "difference_se", ".3g"): spreads,
    }


_PAIRED = "Its SE is that of the paired difference; a difference within about two of them may be chance."


def _test_errors(evidence: Evidence, test: HeldOut) -> Table:
    columns = _residual_errors(evidence) | _error_columns("Test", test.common)
    if evidence.stabilities:
        shifts = [None if found is None else found.shift for found in evidence.stabilities]
        columns[Heading("Shift", "largest_shift", ".1f")] = shifts
    notes = ["A test RMSE well above the residual standard error is a sign of overfitting.", _PAIRED]
    if any(evidence.stabilities):
        notes.append(
            "Shift: the largest move of a coefficient in the refit on these rows, in standard errors."
        )
    if any(entry.chosen_on_test_rows for entry in evidence.entries):
        notes.append("The error of a model that was chosen by its test RMSE is optimistic.")
    return _by_model(f"Errors on {len(test.common.weights):,} test rows", evidence, columns, notes)


def _cv_errors(evidence: Evidence, cv: HeldOut) -> Table:
    columns = _error_columns("CV", cv.common)
    columns[Heading("In each fold", "treatment")] = evidence.treatments
    kinds = [_TREATMENTS[kind] for kind in dict.fromkeys(evidence.treatments)]
    return _by_model("Errors on shared folds", evidence, columns, [*cv.common.notes, _PAIRED, *kinds])


def _assumptions(evidence: Evidence) -> Table:
    columns: _Columns = {}
    notes = [
        "BP: Breusch-Pagan, constant variance. W: Shapiro-Wilk, normality. DW: Durbin-Watson, independence."
    ]
    for label, tests in zip(("BP", "W", "DW"), zip(*evidence.assumptions, strict=True), strict=True):
        columns[Heading(label, tests[0].key, ".4g")] = [test.statistic for test in tests]
        columns[Heading(f"{label} p", f"{tests[0].key}_p", "p")] = [test.p for test in tests]
        for note in dict.fromkeys(test.note for test in tests if test.note):
            names = [name for name, test in zip(evidence.names, tests, strict=True) if test.note == note]
            notes.append(f"{label}{'' if len(names) == len(tests) else ' of ' + ', '.join(names)}: {note}.")
    return _by_model("Assumption tests", evidence, columns, notes)


def _recommendation(recommendation: Recommendation) -> list[Block]:
    blocks: list[Block] = [Paragraph(recommendation.text)]
    for number, step in enumerate(recommendation.steps, 1):
        told = step.finding in recommendation.text
        finding = "" if told else f" {step.finding}"
        blocks.append(Paragraph(f"Step {number}, {step.name}. {THRESHOLDS[step.name]}{finding}"))
    return blocks
