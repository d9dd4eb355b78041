"""Searches as a whole: one in full, or several side by side."""

from collections.abc import Sequence

from regsel.analysis.criteria import CRITERIA
from regsel.analysis.output.blocks import Cell, Heading, Paragraph, Section, Table
from regsel.analysis.output.cells import counted
from regsel.analysis.plan import Plan
from regsel.analysis.run import Run
from regsel.analysis.views.criteria import criteria_table, place_name
from regsel.analysis.views.dataset import rows_notes

_BRIEF = ("adj_r2", "cp", "aic", "bic", "cv_rmse", "cv_se", "test_rmse")


def run_headline(run: Run) -> str:
    summary = run.path.summary.removesuffix(".")
    return f"{run.title}: {summary}. Chosen by {run.chosen_by}: {place_name(run, run.chosen_index)}."


def run_sections(run: Run, brief: bool = False) -> tuple[Section, ...]:
    """With `brief`, only the main criteria, to fit a terminal."""
    design = run.path.design
    held = "" if design.test is None else f", and {len(design.test):,} more to test"
    rows = " ".join([f"{counted(design.n, 'row')} used{held}.", *rows_notes(design)])
    coefficients = Table(
        "Coefficients",
        [Heading("Term"), Heading("Coefficient", format=".6g")],
        list(run.chosen.coefficients.items()),
        [f"Left out as aliased: {', '.join(run.chosen.aliased)}."]
        if run.chosen.is_least_squares and run.chosen.aliased
        else [],
    )
    table = criteria_table(run, _BRIEF if brief else None)
    return (
        Section("Criteria", [Paragraph(run_headline(run)), Paragraph(rows), table]),
        Section("Chosen model", [Paragraph(run.chosen.formula, code="r"), coefficients]),
        *(run.path.details() if run.path.details else ()),
    )


def runs_table(runs: Sequence[Run], current: Plan | None = None) -> Table:
    """Each run's chosen model. A run on other rows or terms than the current plan's is marked as earlier."""
    bic = "ebic" if runs and all(run.plan.search.criterion == "ebic" for run in runs) else "bic"
    names = [name for name in (bic, "cv_rmse", "test_rmse") if any(name in run.scores for run in runs)]
    rows: list[list[Cell]] = []
    times = [f"{run.seconds:.4f} s" for run in runs]  # in one unit and one width, so that they sort
    width = max(map(len, times), default=0)
    for number, (run, time) in enumerate(zip(runs, times, strict=True), 1):
        scores = [float(run.scores[n][run.chosen_index]) if n in run.scores else None for n in names]
        state = ["stopped" if run.path.stopped else "proved" if run.path.proved else "done"]
        if current is not None and run.plan.design_key != current.design_key:
            state.append("earlier plan")
        rows.append([
            f"{number} {run.title}", len(run.path.design.terms), time.rjust(width), run.chosen.size,
            *scores, ", ".join(state), run.chosen.formula,
        ])  # fmt: skip
    headings = [
        *map(Heading, ("Run", "Terms", "Time", "Size")),
        *(Heading(CRITERIA[name].label, name, CRITERIA[name].format) for name in names),
        *map(Heading, ("State", "Chosen model")),
    ]
    return Table("Runs", headings, rows)


def short_title(run: Run) -> str:
    short = {"best": "Best", "cv-forward": "By degree", "relaxed-lasso": "Relaxed"}
    return short.get(run.plan.search.method, run.title)


def pin_name(run: Run, index: int) -> str:
    """Short enough for a column heading."""
    model = run.models[index]
    place = f"λ={model.position:.3g}" if run.path.axis == "lambda" else str(model.size)
    return f"{short_title(run)} {int(model.position) if run.path.axis == 'components' else place}"
