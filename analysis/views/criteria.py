"""A run's criteria against complexity: the table, the charts and the grid of terms."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from regsel.analysis.criteria import CRITERIA, best_index, why_no_cp
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Cell, Chart, Heading, Series, SeriesStyle, Table
from regsel.analysis.plan import SUBSET
from regsel.analysis.run import Run, is_wide, simplest_within_one_se
from regsel.data.arrays import Floats

_AXES = {"size": "Size", "step": "Step", "lambda": "λ", "components": "Components"}
_PLOTTED = ("cv_rmse", "bic", "test_rmse", "cp", "adj_r2", "aic", "press", "aicc", "r2", "ebic")
_TABULATED = (
    "r2", "adj_r2", "cp", "aic", "aicc", "bic", "ebic", "press", "cv_rmse", "cv_se", "train_rmse",
    "test_rmse", "test_mae", "test_r2", "rss",
)  # fmt: skip


def _available(run: Run, names: Sequence[str]) -> list[str]:
    return [name for name in names if name in run.scores and not np.isnan(run.scores[name]).all()]


def plotted_criteria(run: Run) -> list[str]:
    """Those that have a chart, the one that chose the model first."""
    beyond_base = slice(len(run.models) > 1, None)
    names = [n for n in _available(run, _PLOTTED) if not np.isnan(run.scores[n][beyond_base]).all()]
    names = names or _available(run, _PLOTTED)
    if "ebic" in names and run.chosen_by != "EBIC":
        names.remove("ebic")
    return sorted(
        names, key=lambda name: not run.chosen_by.startswith(CRITERIA[name].label.removesuffix(" RMSE"))
    )


def place_name(run: Run, index: int) -> str:
    """Where a model lies on its path, in a word or two."""
    model = run.models[index]
    if run.path.axis == "size":
        return f"size {model.size}" + (f" #{int(model.variant) + 1}" if model.variant else "")
    return model.detail or f"step {model.position:g}"


def one_se_index(run: Run) -> int | None:
    if "cv_rmse" not in run.scores:
        return None
    return simplest_within_one_se(run.path, run.plan.search, run.scores)


def _change(before: Model | None, after: Model) -> str:
    if before is None:
        return " ".join(after.labels) or ("intercept only" if after.design.intercept else "no terms")
    parts = []
    for sign, members in (("+", after.members & ~before.members), ("-", before.members & ~after.members)):
        labels = [after.design.terms[t].label for t in np.flatnonzero(members)[:13]]
        if labels:
            parts.append(f"{sign} {' '.join(labels[:12])}" + " …" * (len(labels) > 12))
    return "  ".join(parts)


def _changes(run: Run) -> tuple[Heading, list[str]]:
    """Where several penalised paths are interleaved, each model is set against the last of its own path."""
    models = run.models
    if run.path.axis != "lambda" or len({model.variant for model in models}) == 1:
        return Heading("Change from the row above", "change"), list(map(_change, [None, *models], models))
    last: dict[float, Model] = {}
    changes = []
    for model in models:
        changes.append(_change(last.get(model.variant), model))
        last[model.variant] = model
    return Heading("Change along its path", "change"), changes


def criteria_table(run: Run, names: Sequence[str] | None = None) -> Table:
    """One row for each model, with all criteria or those named."""
    names = _available(run, [name for name in _TABULATED if names is None or name in names])
    best_by = defaultdict(list)
    for name in plotted_criteria(run):
        if name != "r2" and name in names:
            best_by[best_index(name, run.scores[name])].append(CRITERIA[name].label.removesuffix(" RMSE"))
    best_by[one_se_index(run)].append("1 SE")
    axis, models = run.path.axis, run.models
    places: list[tuple[Heading, Sequence[Cell]]] = []
    if axis != "size":
        positions = [m.position if axis == "lambda" else int(m.position) for m in models]
        places.append((Heading(_AXES[axis], axis, ".4g"), positions))
    places.append((Heading("Size"), [m.size for m in models]))
    if len({m.variant for m in models}) > 1:
        label = {"elastic-net": "Mix", "relaxed-lasso": "γ"}.get(run.plan.search.method, "Rank")
        places.append(
            (
                Heading(label, format=".6g"),
                [int(m.variant) + 1 if label == "Rank" else m.variant for m in models],
            )
        )
    if axis == "lambda":
        places.append((Heading("df", format=".1f"), [float(m.df) for m in models]))
    if run.plan.search.method == "best" and not run.path.proved:
        places.append((Heading("Proved"), [m.proved for m in models]))
    columns = [
        *places,
        *((Heading(CRITERIA[n].label, n, CRITERIA[n].format), run.scores[n].tolist()) for n in names),
        (Heading("Best by"), [", ".join(best_by[i]) for i in range(len(models))]),
        _changes(run),
    ]
    headings, cells = zip(*columns, strict=True)
    return Table(f"{run.title}: criteria", headings, list(zip(*cells, strict=True)), _notes(run))


def _notes(run: Run) -> list[str]:
    notes = [why_no_cp(run.path.design)] if np.isnan(run.scores["cp"]).all() else []
    if run.plan.search.method in SUBSET and run.plan.search.max_size and is_wide(run.path.design):
        largest = run.plan.search.max_size
        notes.append(f"With more columns than rows, sizes end at {largest}. --max-size changes that.")
    if any(model.rss == 0 for model in run.models):
        notes.append("Some models fit exactly. They tie, and the smallest is best.")
    if "press" not in run.scores and run.chosen.is_least_squares and not run.path.stopped:
        notes.append("PRESS takes another pass over many rows; set the criterion to press to compute it.")
    if run.chosen_by == CRITERIA["test_rmse"].label:
        notes.append("The test rows chose the model, so its test error is too low.")
    if run.cv is not None:
        notes += run.cv.notes
    if run.path.axis == "lambda":
        from regsel.analysis.shrinkage.views import edge_notes

        notes += edge_notes(run.plan.search, run.models, run.chosen)
    return notes


def _curve(run: Run, variant: float) -> list[int]:
    """The models that form one curve. The base model is left out: it would flatten all the rest."""
    variant = 0 if run.path.axis == "size" else variant
    return [
        i for i, model in enumerate(run.models) if model.variant == variant and (i or len(run.models) < 5)
    ]


def _series(
    run: Run, values: Floats, indices: Sequence[int], label: str, style: SeriesStyle, by_size: bool
) -> Series:
    def place(model: Model) -> float:
        if by_size:
            return model.df
        if run.path.axis != "lambda":
            return model.position
        return math.log10(model.position) if model.position > 0 else math.nan

    x = [place(run.models[i]) for i in indices]
    return Series(x, values[list(indices)].tolist(), label, style)


def criterion_chart(
    run: Run,
    name: str,
    cursor: int | None = None,
    others: Sequence[Run] = (),
    label: Callable[[Run], str] = lambda run: run.title,
) -> Chart:
    """One criterion along the path, its optimum marked. `others` are overlaid, against degrees of freedom."""
    others = [other for other in others if name in other.scores]
    if name in ("cp", "ebic"):  # these depend on the candidates
        others = [other for other in others if other.plan.design_key == run.plan.design_key]
    by_size = any(other.path.axis != run.path.axis for other in others)
    values = run.scores[name]
    best = best_index(name, values)
    curve = _curve(run, run.models[best or 0].variant)
    if best is not None and best not in curve:
        curve = sorted([*curve, best])

    def series(
        values: Floats, label: str = "", style: SeriesStyle = "points", at: Sequence[int] = curve
    ) -> Series:
        return _series(run, values, at, label, style, by_size)

    overlaid = [
        _series(
            other, other.scores[name], _curve(other, other.chosen.variant), label(other), "points", by_size
        )
        for other in others
    ]
    own_label = label(run) if others else "test" if name == "test_rmse" else ""
    parts = [series(values, own_label), *overlaid]
    title, variant = CRITERIA[name].label, ""
    if best is not None:
        place, _, variant = place_name(run, best).removeprefix("size ").partition(", ")
        title += f": best at {place}"
        parts.append(series(values, style="best", at=[best]))
    if name == "test_rmse" and not others:
        parts.append(series(run.scores["train_rmse"], "train", "faint"))
    if name == "cv_rmse" and run.cv is not None and not others:
        if len(run.cv.by_repeat) > 1:
            parts += [
                series(rmse, "" if r else "repeats", "faint") for r, rmse in enumerate(run.cv.by_repeat[:20])
            ]
        band: SeriesStyle = "line" if len(run.cv.by_repeat) > 1 else "faint"
        parts += [series(values + run.cv.se, "± SE", band), series(values - run.cv.se, "± SE", band)]
        if (simplest := one_se_index(run)) is not None and simplest != best:
            parts.append(series(values, "1 SE", "best", [simplest]))
    if cursor is not None and cursor != best and (cursor or cursor in curve):
        parts.append(series(values, style="cursor", at=[cursor]))
    x_label = "df" if by_size else "log10 λ" if run.path.axis == "lambda" else _AXES[run.path.axis].lower()
    return Chart(title, parts, f"{x_label}, {variant}" if variant else x_label)


def term_grid(run: Run) -> Table:
    """Terms by model, those that are in most models first."""
    members = np.array([model.members for model in run.models])
    counts = members.sum(axis=0)
    order = [t for t in np.argsort(-counts, kind="stable") if counts[t]]
    shown = range(len(run.models))[:: max(len(run.models) * len(order) // 200_000, 1)]

    def heading(model: Model) -> Heading:
        if run.path.axis == "size":
            return Heading(f"{model.size}" + (f".{int(model.variant) + 1}" if model.variant else ""))
        return Heading(f"{model.position:.3g}")

    terms = run.path.design.terms
    rows = [[terms[t].label, *("■" if members[i, t] else "·" for i in shown)] for t in order]
    headings = [
        Heading(f"Term, by {_AXES[run.path.axis].lower()}", "term"),
        *(heading(run.models[i]) for i in shown),
    ]
    return Table(f"{run.title}: terms in each model", headings, rows)
