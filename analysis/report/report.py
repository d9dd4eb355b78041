"""The full report: the finding first, then the evidence for it, then how to reproduce it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from regsel.analysis.collinearity.assess import assess_collinearity
from regsel.analysis.comparison.compare import Comparison, compare
from regsel.analysis.comparison.entry import Entry
from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.inference.views import model_sections
from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Block, Paragraph, Section, Table
from regsel.analysis.output.render import Draw, render
from regsel.analysis.report.reproducing import reproducing_section
from regsel.analysis.report.summary import same_fit, summary_section
from regsel.analysis.run import Run
from regsel.analysis.views.criteria import criteria_table, criterion_chart, plotted_criteria
from regsel.analysis.views.dataset import dataset_sections
from regsel.analysis.views.runs import run_headline, runs_table
from regsel.analysis.work import Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError

_MOST_ROWS = 40
_CRITERIA = ("adj_r2", "cp", "aic", "bic", "cv_rmse", "cv_se", "test_rmse")


def report_markdown(
    work: Work, dataset: Dataset, job: Job, draw: Draw | None = None, plan_file: str | None = None
) -> str:
    return render(report_sections(work, dataset, job, plan_file), "markdown", draw, report_title(dataset))


def report_title(dataset: Dataset) -> str:
    return f"Regression analysis of {dataset.name}"


def report_sections(
    work: Work, dataset: Dataset, job: Job, plan_file: str | None = None
) -> tuple[Section, ...]:
    """`dataset` is the table as the current plan reads it. Nothing in the report depends on the clock."""
    comparison, refusal = _comparison(work, job)
    model = _final_model(work, comparison)
    design = build_design(dataset, work.plan) if model is None else model.design
    dataset = design.rows.source.dataset
    collinearity = assess_collinearity(design, job)
    sections = [
        summary_section(work, design, model, collinearity, comparison, job),
        Section("Data", _blocks(dataset_sections(dataset, design))),
        Section("Collinearity", _blocks(collinearity.sections(), skip=("Correlations",))),
        *_search_sections(work.runs, design),
    ]
    if comparison is not None:
        parts = comparison.sections()
        repeated = Paragraph(comparison.recommendation.headline) if comparison.recommendation else None
        evidence = [block for block in _blocks(parts, skip=("Recommendation",)) if block != repeated]
        sections.append(Section("Comparison", evidence))
        sections += [part for part in parts if part.title == "Recommendation"]
    elif refusal:
        sections.append(Section("Comparison", [Paragraph(f"The models are not compared. {refusal}")]))
    if model is not None:
        first, *rest = model_sections(model, job)
        fit = [part for part in rest if part.title == "Fit"]
        sections.append(Section("The model", _blocks([first, *fit], most_rows=None)))
        sections.append(Section("Diagnostics", _blocks(rest, skip=("Fit",))))
    sections.append(reproducing_section(work, dataset, model, plan_file))
    return tuple(sections)


def final_model(work: Work, job: Job) -> Model | None:
    """The model that the report presents: the user's choice, else the recommended one, else the latest."""
    return work.chosen or _final_model(work, _comparison(work, job)[0])


def _final_model(work: Work, comparison: Comparison | None) -> Model | None:
    if work.chosen is not None:
        return work.chosen
    if comparison is not None and comparison.recommendation is not None:
        return comparison.evidence.entries[comparison.recommendation.index].model
    return work.runs[-1].chosen if work.runs else work.pinned[-1].model if work.pinned else None


def _comparison(work: Work, job: Job) -> tuple[Comparison | None, str]:
    """Of the pinned models or, with fewer than two, of what the searches chose as well."""
    entries = list(work.pinned)
    others: list[tuple[str, Model]] = []
    if len(entries) < 2:
        titles = Counter(run.title for run in work.runs)
        others += [
            (run.title if titles[run.title] == 1 else f"{run.title} {number}", run.chosen)
            for number, run in enumerate(work.runs, 1)
            if run.plan.design_key == work.plan.design_key
        ]
    others += [("Chosen", work.chosen)] if work.chosen else []
    for name, model in others:
        if not any(same_fit(model, entry.model) for entry in entries):
            origin = work.origin(model)
            entries.append(Entry(name, model, work.runs[origin[0]].plan if origin else None))
    # A search that had to be stopped would never end if each fold repeated it.
    endless = [run.plan for run in work.runs if run.path.stopped and run.plan.search.time_limit is None]
    entries = [replace(entry, plan=None) if entry.plan in endless else entry for entry in entries]
    if len(entries) < 2:
        return None, ""
    try:
        return compare(entries, work.plan, job), ""
    except RegselError as error:
        return None, error.cause


def _search_sections(runs: Sequence[Run], design: Design) -> list[Section]:
    sections = []
    if len(runs) > 1:
        sections.append(Section("Searches", [_without(runs_table(runs, design.plan), "Time")]))
    for number, run in enumerate(runs, 1):
        blocks: list[Block] = [Paragraph(run_headline(run))]
        own = run.path.design
        if run.plan.design_key != design.plan.design_key:
            blocks.append(
                Paragraph(
                    f"This search had other settings: {own.candidates.response.label} on {len(own.terms):,} "
                    f"candidate terms and {own.n:,} rows. Its command is at the end."
                )
            )
        if len(run.models) > 2:
            blocks += [criterion_chart(run, name) for name in plotted_criteria(run)[:2]]
        blocks.append(_along_path(run))
        sections.append(Section(f"Search {number}: {run.title}" if len(runs) > 1 else "Search", blocks))
    return sections


def _without(table: Table, label: str) -> Table:
    kept = [j for j, heading in enumerate(table.headings) if heading.label != label]
    rows = [[row[j] for j in kept] for row in table.rows]
    return replace(table, title="", headings=[table.headings[j] for j in kept], rows=rows)


def _along_path(run: Run) -> Table:
    """The criteria of every model or, on a long path, of the optima and some between them."""
    table = criteria_table(run, _CRITERIA)
    count = len(table.rows)
    if count <= _MOST_ROWS:
        return replace(table, title="")
    best_by = [heading.label for heading in table.headings].index("Best by")
    optima = [i for i, row in enumerate(table.rows) if row[best_by]]
    shown = sorted({*range(0, count, -(-count // 12)), *optima, run.chosen_index, count - 1})
    note = f"{len(shown)} of the {count:,} models are shown, among them the best by each criterion."
    thinned = replace(table, rows=[table.rows[i] for i in shown], notes=[note, *table.notes])
    return _without(thinned, table.headings[-1].label)  # the changes are from rows that are not shown


def _blocks(
    sections: Iterable[Section], skip: Sequence[str] = (), most_rows: int | None = _MOST_ROWS
) -> list[Block]:
    """Several views under one heading, with long tables cut."""
    blocks: list[Block] = []
    for block in (block for section in sections if section.title not in skip for block in section.blocks):
        if isinstance(block, Table) and most_rows is not None and len(block.rows) > 2 * most_rows:
            note = f"The first {most_rows} of {len(block.rows):,} rows are shown."
            block = replace(block, rows=block.rows[:most_rows], notes=[note, *block.notes])
        blocks.append(block)
    return blocks
