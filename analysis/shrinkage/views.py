"""Coefficient paths, degrees of freedom, variance explained and loadings, as sections."""

import math
from collections.abc import Sequence

import numpy as np

from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Cell, Chart, Heading, Paragraph, Section, Series, Table
from regsel.analysis.plan import PENALISED, SearchSettings
from regsel.analysis.shrinkage.explanations import OBJECTIVE
from regsel.analysis.shrinkage.problem import Problem, Slopes
from regsel.data.arrays import Floats

_LABELLED_PATHS = 4
_DRAWN_PATHS = 40
_SHOWN_COMPONENTS = 8
_LOG_LAMBDA = "log10 λ"


def variant_name(method: str, variant: float) -> str:
    """Such as "mix 0.5", with enough digits to tell a mix from 1; empty for a method without variants."""
    digits = 2 + math.ceil(-math.log10(1 - variant)) if variant < 1 else 3
    name = {"elastic-net": "mix", "relaxed-lasso": "relax"}.get(method)
    return f"{name} {variant:.{max(digits, 3)}g}" if name else ""


def penalty_sections(
    method: str, models: Sequence[Model], slopes: Slopes, response_sd: float
) -> tuple[Section, ...]:
    """Row i of `slopes` belongs to models[i]."""
    rows_of: dict[float, list[int]] = {}
    for i, model in enumerate(models):
        if 0 < model.position < math.inf:
            rows_of.setdefault(model.variant, []).append(i)
    objective = Paragraph(f"Each fit minimises {OBJECTIVE}, on standardised columns.")
    if not rows_of or not slopes.values.any():
        return (Section("Paths", [objective]),)
    curves = {variant_name(method, v): [models[i] for i in rows] for v, rows in rows_of.items()}
    if method == "relaxed-lasso":  # relaxing changes neither the columns nor their count
        curves = {"": next(iter(curves.values()))}
    variant = max(rows_of)
    title = ", ".join(filter(None, ["Standardised coefficients", variant_name(method, variant)]))
    shown = [models[i] for i in rows_of[variant]]
    standardised = Slopes(slopes.columns, slopes.values[rows_of[variant]] * response_sd)
    paths = Section("Paths", [_path_chart(title, shown, standardised), objective])
    freedom = [_curve_chart("Effective degrees of freedom", curves, "df")]
    if method == "ridge":
        return paths, Section("Freedom", freedom)
    if method == "elastic-net":  # for the lasso, the two are the same
        freedom.append(_curve_chart("Non-zero coefficients", curves, "size"))
    return paths, Section("Freedom", freedom), Section("Entry", [_entry_table(shown, standardised)])


def _log_lambdas(models: Sequence[Model]) -> list[float]:
    return [math.log10(model.position) for model in models]


def _path_chart(title: str, models: Sequence[Model], slopes: Slopes) -> Chart:
    names = models[0].design.candidates.columns
    sizes = np.abs(slopes.values)
    # By share of each fit, so that the large coefficients of the last, overfitted ones do not take over.
    weight = (sizes / np.maximum(sizes.sum(axis=1, keepdims=True), np.finfo(float).tiny)).sum(axis=0)
    ranked = np.argsort(-weight, kind="stable")[: np.count_nonzero(weight)]
    x = _log_lambdas(models)
    series = [
        Series(x, slopes.values[:, j].tolist(), "", "faint") for j in ranked[_LABELLED_PATHS:_DRAWN_PATHS]
    ]
    series += [
        Series(x, slopes.values[:, j].tolist(), names[slopes.columns[j]].name, "line")
        for j in ranked[:_LABELLED_PATHS]
    ]
    if len(ranked) > _DRAWN_PATHS:
        title += f": the largest {_DRAWN_PATHS} of {len(ranked):,}"
    return Chart(title, series, _LOG_LAMBDA, "per SD")


def _curve_chart(title: str, curves: dict[str, list[Model]], field: str) -> Chart:
    series = [
        Series(_log_lambdas(models), [getattr(model, field) for model in models], label, "line")
        for label, models in curves.items()
    ]
    return Chart(title, series, _LOG_LAMBDA)


def _entry_table(models: Sequence[Model], slopes: Slopes) -> Table:
    """When each column enters, which ranks the columns as the lasso sees them."""
    names = models[0].design.candidates.columns
    nonzero = slopes.values != 0
    first = nonzero.argmax(axis=0)
    last = len(models) - 1 - nonzero[::-1].argmax(axis=0)
    strength = np.abs(slopes.values[first, np.arange(len(first))])
    rows: list[list[Cell]] = [
        [
            names[slopes.columns[j]].name,
            models[first[j]].position,
            models[last[j] + 1].position if last[j] + 1 < len(models) else None,
            float(slopes.values[-1, j]),
        ]
        for j in np.lexsort([-strength, first])
        if nonzero[:, j].any()
    ]
    headings = [
        Heading("Column", "column"),
        Heading("Enters at λ", "enters", ".4g"),
        Heading("Gone from λ", "leaves", ".4g"),
        Heading("Last coefficient, per SD", "last", ".4g"),
    ]
    return Table("Non-zero columns, in order of entry", headings, rows)


def edge_notes(settings: SearchSettings, models: Sequence[Model], chosen: Model) -> list[str]:
    """A remark where the chosen penalty is the smallest that was tried."""
    if settings.method not in PENALISED or len(settings.lambdas) == 1 or not chosen.size:
        return []
    if not 0 < chosen.position <= min(m.position for m in models if m.variant == chosen.variant) < math.inf:
        return []
    return ["The chosen λ is the smallest on the grid, so less shrinkage, or none, may do as well."]


def component_sections(problem: Problem, models: Sequence[Model], scores: Floats) -> tuple[Section, ...]:
    """models[k] has the first k of the components, whose orthonormal scores are the rows of `scores`."""
    if not len(scores):
        return (Section("Variance", [Paragraph("There are no components to show.")]),)
    design = problem.design
    correlations = problem.x @ scores.T
    of_predictors = (correlations**2).sum(axis=0) / np.vdot(problem.x, problem.x)
    r2 = np.array([1 - model.rss / design.tss for model in models])
    counts = list(range(1, len(models)))
    totals = np.cumsum(of_predictors).tolist()
    chart = Chart(
        "Variance explained",
        [Series(counts, totals, "predictors", "line"), Series(counts, r2[1:].tolist(), "response", "line")],
        "components",
    )
    table = Table(
        "Share of variance explained",
        [
            Heading("Component", "component"),
            Heading("Predictors", "x_share", ".4f"),
            Heading("In total", "x_explained", ".4f"),
            Heading("Response", "y_share", ".4f"),
            Heading("In total", "y_explained", ".4f"),
            Heading("df", "df", ".2f"),
        ],
        list(
            zip(
                counts, of_predictors.tolist(), totals, np.diff(r2).tolist(), r2[1:].tolist(),
                [model.df for model in models[1:]],
                strict=True,
            )
        ),
        ["The components are those of what the forced terms leave unexplained."] if design.forced else [],
    )  # fmt: skip
    return Section("Variance", [chart, table]), Section("Loadings", [_loadings(problem, correlations)])


def _loadings(problem: Problem, correlations: Floats) -> Table:
    shown = correlations[:, :_SHOWN_COMPONENTS]
    loadings = shown / np.linalg.norm(shown, axis=0)
    loadings *= np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(shown.shape[1])])
    columns = problem.design.candidates.columns
    headings = [Heading(str(k), f"component_{k}", ".3f") for k in range(1, shown.shape[1] + 1)]
    title = "Loadings"
    if correlations.shape[1] > _SHOWN_COMPONENTS:
        title += f" of the first {_SHOWN_COMPONENTS} components"
    return Table(
        title,
        [Heading("Column", "column"), *headings],
        [[columns[j].name, *loadings[j].tolist()] for j in np.flatnonzero(problem.x.any(axis=1))],
        ["Of the standardised columns. Each component is scaled to length 1, its largest loading positive."],
        shaded=True,
    )
