"""One model as sections. Those of coefficients are instant; the others read the rows."""

import numpy as np

from regsel.analysis.criteria import CRITERIA
from regsel.analysis.inference import plots
from regsel.analysis.inference.assumptions import AssumptionTest, assumption_tests
from regsel.analysis.inference.coefficients import (
    coefficients,
    listed,
    refit_note,
    refit_on_test_rows,
    standardised,
    why_no_errors,
)
from regsel.analysis.inference.curve import curve_choices, fitted_curve
from regsel.analysis.inference.residuals import Residuals, examine_residuals
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Block, Cell, Heading, Paragraph, Section, Table
from regsel.analysis.output.equations import linear_sum
from regsel.analysis.scores import score
from regsel.data.arrays import Floats
from regsel.data.progress import Progress

_NAME, _ESTIMATE = Heading("Coefficient", "coefficient"), Heading("Estimate", "estimate")


def model_sections(
    model: Model, job: Progress | None = None, level: float = 0.95, curve: str | None = None
) -> tuple[Section, ...]:
    """`curve` names the predictor along which the fit is drawn; by default, the first numeric one."""
    drawn = curve_section(model, curve, job, level)  # first, so that an unknown name fails at once
    return *coefficient_sections(model, level, job), *diagnostic_sections(model, job, level), drawn


def coefficient_sections(
    model: Model, level: float = 0.95, job: Progress | None = None
) -> tuple[Section, ...]:
    """Coefficients and Fit, neither of which reads the training rows."""
    fit: list[Block] = [Paragraph(equation(model)), fit_table(model)]
    return Section("Coefficients", [coefficient_table(model, level, job)]), Section("Fit", fit)


def diagnostic_sections(
    model: Model, job: Progress | None = None, level: float = 0.95
) -> tuple[Section, ...]:
    """Robust, Residuals, Spread, Tests and Influence, or those of them that apply."""
    residuals = examine_residuals(model, job)
    robust = [] if why_no_errors(model) else [Section("Robust", [robust_table(residuals, level)])]
    if not model.rss:
        return (
            Section(
                "Residuals", [Paragraph("The model fits exactly, so there are no residuals to examine.")]
            ),
        )
    rows = plots.plotted_rows(residuals)
    notes = _sample_note(len(rows.lines), model)
    if model.design.rows.source.weights:
        notes.append(Paragraph("Each residual is multiplied by the root of its weight."))
    leverage: Block = Paragraph("Leverage and Cook's distance are defined for least squares only.")
    if model.is_least_squares:
        leverage = plots.leverage_plot(rows, residuals)
    return (
        *robust,
        Section("Residuals", [plots.residuals_against_fitted(rows), plots.normal_quantiles(rows), *notes]),
        Section("Spread", [plots.scale_location(rows), leverage, *notes]),
        Section("Tests", [assumption_table(assumption_tests(residuals))]),
        Section("Influence", [influence_table(residuals)]),
    )


def curve_section(
    model: Model, curve: str | None = None, job: Progress | None = None, level: float = 0.95
) -> Section:
    choices = curve_choices(model)
    if not choices and curve is None:
        return Section("Curve", [Paragraph("The model has no predictor to draw the fit along.")])
    drawn = fitted_curve(model, curve, job, level)
    blocks: list[Block] = [plots.curve_chart(drawn, model.design.candidates.response.label, level)]
    if drawn.levels:
        blocks.append(
            Paragraph(listed([f"{k} = {name}" for k, name in enumerate(drawn.levels, 1)], 12) + ".")
        )
    if drawn.held_at:
        warning = f" No rows are like that: {drawn.predictor} cannot vary alone, so the curve extrapolates."
        text = f"The curve and the points hold other predictors at {drawn.held_at}."
        blocks.append(Paragraph(text + warning * drawn.leaves_data))
    return Section("Curve", [*blocks, *_sample_note(len(drawn.x), model)])


def _sample_note(count: int, model: Model) -> list[Paragraph]:
    total = model.design.n
    return (
        [Paragraph(f"The points are a sample of {count:,} of the {total:,} rows.")] if count < total else []
    )


def equation(model: Model) -> str:
    values = model.coefficients
    names = ["" if model.design.intercept and not j else name for j, name in enumerate(values)]
    return (
        f"{model.design.candidates.response.label} = {linear_sum(zip(values.values(), names, strict=True))}"
    )


def _by_name(title: str, names: tuple[str, ...], columns: dict[Heading, Floats], notes: list[str]) -> Table:
    rows = list(zip(names, *(values.tolist() for values in columns.values()), strict=True))
    return Table(title, [_NAME, *columns], rows, [note for note in notes if note])


def _interval_headings(level: float) -> tuple[Heading, Heading]:
    tail = 50 * (1 - level)
    return Heading(f"{tail:.4g}%", "lower", ".4g"), Heading(f"{100 - tail:.4g}%", "upper", ".4g")


def _p_heading(model: Model) -> Heading:
    return Heading("p*" if model.selected else "p", "p", "p")


def _selection_note(model: Model, refitted: bool = False) -> str:
    if not model.selected:
        return ""
    note = "p*: the terms were selected on these rows, so p-values are too small and intervals too narrow."
    return f"{note} The refit on the test rows, beside them, is free of this." if refitted else note


def coefficient_table(model: Model, level: float = 0.95, job: Progress | None = None) -> Table:
    fit = coefficients(model)
    columns = {_ESTIMATE: fit.estimates}
    scaled = {Heading("Std", "standardised", ".3f"): standardised(model)}
    meaning = "Std is the coefficient in standard deviations of its column and of the response."
    aliased = f"Aliased, and so left out: {listed(model.aliased)}." if model.aliased else ""
    if reason := why_no_errors(model):
        return _by_name("Coefficients", fit.names, columns | scaled, [reason, meaning])
    columns[Heading("SE", "standard_error", ".4g")] = fit.errors
    columns |= zip(_interval_headings(level), fit.interval(level), strict=True)
    columns[_p_heading(model)] = fit.p
    refit = refit_on_test_rows(model, job)
    if refit is None:
        columns |= scaled
    else:  # the standardised values are beside the robust errors too
        again = coefficients(refit)
        for heading, values in (
            (Heading("On test", "test_estimate", ".4g"), again.estimates),
            (Heading("Test p", "test_p", "p"), again.p),
        ):
            found = dict(zip(again.names, values.tolist(), strict=True))
            columns[heading] = np.array([found.get(name, np.nan) for name in fit.names])
    exact = "" if model.rss else "The model fits exactly, so the errors are zero and there are no p-values."
    notes = [exact or _selection_note(model, refit is not None), refit_note(model, refit), aliased]
    return _by_name("Coefficients", fit.names, columns, [*notes, meaning * (refit is None)])


def fit_table(model: Model) -> Table:
    rows: list[tuple[Cell, Cell]] = [("Rows", model.design.n), ("Size", model.size)]
    if not model.is_least_squares:
        rows.append(("Effective df", model.df))
    rows.append(("Residual SE", model.sigma))
    rows += [
        (CRITERIA[name].label, float(values[0]))
        for name, values in score([model], with_press="never").items()
    ]
    defined = [row for row in rows if row[1] == row[1]]
    notes = [] if model.design.intercept else ["Without an intercept, R² is measured about zero."]
    return Table("Fit", [Heading("Statistic", "statistic"), Heading("Value", "value", ".6g")], defined, notes)


def robust_table(residuals: Residuals, level: float = 0.95) -> Table:
    model, robust = residuals.model, residuals.robust
    columns = {_ESTIMATE: robust.estimates, Heading("HC3 SE", "hc3_standard_error", ".4g"): robust.errors}
    columns |= zip(_interval_headings(level), robust.interval(level), strict=True)
    columns |= {_p_heading(model): robust.p, Heading("Std", "standardised", ".3f"): standardised(model)}
    notes = ["HC3 errors hold even where the variance is not constant.", _selection_note(model)]
    if residuals.full_leverage:
        notes.append(f"Rows of leverage 1 ({residuals.full_leverage:,}) are given the pooled variance.")
    return _by_name("Robust errors", robust.names, columns, notes)


def assumption_table(tests: tuple[AssumptionTest, ...]) -> Table:
    rows = [
        (
            t.name,
            t.assumption,
            t.statistic,
            t.df,
            t.p,
            "" if np.isnan(t.p) else "doubtful" if t.p < 0.05 else "plausible",
        )
        for t in tests
    ]
    headings = [
        Heading("Test", "test"), Heading("Assumption", "assumption"), Heading("Statistic", "statistic"),
        Heading("Df", "df"), Heading("p", "p", "p"), Heading("At 5%", "verdict"),
    ]  # fmt: skip
    notes = [f"{test.name}: {test.note}." for test in tests if test.note]
    return Table(
        "Assumption tests",
        headings,
        rows,
        [*notes, "With many rows, a harmless departure is significant too."],
    )


def influence_table(residuals: Residuals) -> Table:
    model, rows = residuals.model, residuals.influential
    columns = {
        Heading("Line", "line"): rows.lines,
        Heading("Observed", "observed"): rows.observed,
        Heading("Fitted", "fitted"): rows.fitted,
        Heading("Std residual", "standardised_residual", ".2f"): rows.standardised,
    }
    title, notes = "Largest residuals", [f"Lines are those of {model.design.rows.source.dataset.name}."]
    if model.is_least_squares:
        title = "Most influential rows"
        columns[Heading("Leverage", "leverage", ".3f")] = rows.leverage
        columns[Heading("Cook's", "cooks_distance", ".3g")] = rows.cooks
        notes.append(
            f"A Cook's distance above 4/n = {4 / model.design.n:.2g} deserves a look; above 0.5 is large."
        )
    if residuals.full_leverage:
        notes.append(
            "A row of leverage 1 decides a coefficient alone, and has no residual or Cook's distance."
        )
    cells = list(zip(*(values.tolist() for values in columns.values()), strict=True))
    return Table(title, list(columns), cells, notes)
