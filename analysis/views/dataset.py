"""A data set's columns, the candidate terms, and what became of the rows."""

from dataclasses import asdict
from functools import lru_cache
from typing import Any

from regsel.analysis.design.design import Design
from regsel.analysis.output.blocks import Block, Cell, Heading, Paragraph, Section, Table
from regsel.analysis.output.cells import counted
from regsel.analysis.views.records import rows_record
from regsel.data.dataset import Dataset
from regsel.data.hints import hints, missing_codes
from regsel.data.summary import Summary, summarise

_BARS = " ▁▂▃▄▅▆▇"  # no full block, which would touch the row above


@lru_cache(maxsize=1)
def _summaries(dataset: Dataset) -> dict[str, Summary]:
    return {name: summarise(dataset, name, bins=8) for name in dataset.columns}


def column_roles(dataset: Dataset, design: Design | None) -> dict[str, str]:
    if design is None:
        return dict.fromkeys(dataset.columns, "")
    candidates, plan = design.candidates, design.plan
    roles = dict.fromkeys(dataset.columns, "unused")
    roles |= dict.fromkeys(design.account.set_aside.keys() & roles.keys(), "set aside")
    roles |= dict.fromkeys(roles.keys() & plan.terms.drop, "dropped")
    organisers = {"weights": plan.terms.weights, "test rows": plan.split.test_column}
    organisers |= {"groups": plan.cv.groups, "folds": plan.cv.fold_column}
    roles |= {name: role for role, name in organisers.items() if name}
    roles |= dict.fromkeys(candidates.sources, "predictor")
    roles |= {name: "forced" for term in design.forced for name in candidates.term_sources(term)}
    return roles | dict.fromkeys(candidates.response.sources, "response")


def columns_table(dataset: Dataset, design: Design | None = None) -> Table:
    roles = column_roles(dataset, design)
    factors = {v.sources[0] for v in design.candidates.variables if v.kind == "factor"} if design else set()
    rows: list[list[Cell]] = []
    for name, summary in _summaries(dataset).items():
        column = dataset.columns[name]
        tallest = max(summary.histogram, default=0) or 1
        shape = "".join(_BARS[-(-7 * count // tallest)] for count in summary.histogram)
        levels = ", ".join(f"{level} ({count:,})" for level, count in summary.commonest)
        dates = f"{summary.earliest} to {summary.latest}" if summary.earliest else ""
        kind = "factor" if name in factors else column.kind
        rows.append([
            name, roles[name], kind, column.missing or None, summary.distinct, shape, summary.mean,
            summary.sd, summary.minimum, summary.median, summary.maximum, levels or dates,
        ])  # fmt: skip
    headings = [Heading(label) for label in ("Column", "Role", "Type", "Missing", "Values", "Shape")]
    headings += [Heading(label, format=".4g") for label in ("Mean", "SD", "Min", "Median", "Max")]
    notes = [] if dataset.in_memory else [f"Summaries are of a sample of {len(dataset.frame):,} rows."]
    return Table("Columns", [*headings, Heading("Commonest")], rows, notes)


def terms_table(design: Design) -> Table:
    """The candidates, and after them what was dropped."""
    rows: list[list[Cell]] = [
        [
            term.label,
            "forced" if t in design.forced else "candidate",
            term.stop - term.start,
            ", ".join(" or ".join(design.terms[parent].label for parent in group) for group in term.needs),
        ]
        for t, term in enumerate(design.terms)
    ]
    rows += [[label, "dropped", None, ""] for label in design.plan.terms.drop]
    return Table("Terms", [Heading("Term"), Heading("Role"), Heading("Columns"), Heading("Needs")], rows)


def design_headline(design: Design) -> str:
    text = f"{design.candidates.response.label} ~ {counted(len(design.terms), 'term')}   {design.n:,}"
    text += " rows" if design.n == design.account.total else f" of {design.account.total:,} rows"
    return text if design.test is None else f"{text}, {len(design.test):,} test"


def rows_notes(design: Design, with_set_aside: bool = True) -> list[str]:
    """Sentences on the rows and columns that are not used as they stand."""
    account = design.account
    notes = []
    if account.lost:
        by_column = ", ".join(f"{name} {count:,}" for name, count in account.lost_by_column.items())
        cause = "missing values" + (
            " or zero weight" if design.plan.terms.weights in account.lost_by_column else ""
        )
        notes.append(f"{counted(account.lost, 'row')} lost to {cause}: {by_column}.")
    for name, count in account.missing_levels.items():
        notes.append(f"{name} is missing in {counted(count, 'row')}, which form a level of their own.")
    if with_set_aside:
        notes += [f"{name} is set aside: {reason}." for name, reason in account.set_aside.items()]
    if account.test_lost:
        notes.append(f"{counted(account.test_lost, 'test row')} lost to missing values.")
    if account.test_unseen:
        notes.append(
            f"{counted(account.test_unseen, 'test row')} left out for a level that training rows lack."
        )
    if design.test is not None and design.test.source.dataset is not design.rows.source.dataset:
        notes += [f"Test rows: {note.message}" for note in design.test.source.dataset.notes]
    return notes


def suspect_codes(design: Design) -> list[str]:
    """Sentences on values in use that may stand for missing ones."""
    source = design.rows.source
    factors = {variable.sources[0] for variable in design.candidates.factors}
    found = missing_codes(source.dataset, [name for name in source.names if name not in factors])
    return [f"{hint.message} If so, give --missing={hint.value}." for hint in found]


def dataset_sections(dataset: Dataset, design: Design | None = None) -> tuple[Section, ...]:
    size = f"{counted(dataset.row_count, 'row')} and {counted(len(dataset.columns), 'column')}"
    sentences = [f"{dataset.name} has {size}" + (f" ({dataset.how_read})." if dataset.how_read else ".")]
    if design is not None:
        held = "" if design.test is None else f", and {len(design.test):,} more to test"
        sentences += [f"{design.n:,} rows are used to fit{held}.", *rows_notes(design)]
    blocks: list[Block] = [Paragraph(" ".join(sentences)), columns_table(dataset, design)]
    blocks += [Paragraph(hint.message) for hint in hints(dataset)]
    return (Section("Data", blocks),)


def dataset_record(dataset: Dataset, design: Design | None = None) -> dict[str, Any]:
    roles = column_roles(dataset, design)
    record: dict[str, Any] = {
        "name": dataset.name,
        "rows": dataset.row_count,
        "how_read": dataset.how_read,
        "columns": [
            {"name": name, "type": column.kind, "role": roles[name] or None, "missing": column.missing}
            | asdict(_summaries(dataset)[name])
            for name, column in dataset.columns.items()
        ],
        "hints": [hint.message for hint in hints(dataset)],
    }
    if design is not None:
        record |= rows_record(design) | {"terms": [term.label for term in design.terms]}
    return record
