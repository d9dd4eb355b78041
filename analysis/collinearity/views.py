"""Collinearity as tables and paragraphs."""

import textwrap
from collections.abc import Iterator

import numpy as np

from regsel.analysis.collinearity.assess import Collinearity, Dependency
from regsel.analysis.output.blocks import Block, Cell, Heading, Paragraph, Section, Table

HIGH_VIF = 10
HEAT_MAP_COLUMNS = 40
_PARAGRAPHS = 3  # dependencies above the table; all are in a section of their own
_EQUATION_WIDTH = 150


def collinearity_sections(result: Collinearity) -> tuple[Section, ...]:
    sections = [
        Section("Terms", [*map(Paragraph, _findings(result)), terms_table(result)]),
        Section("Condition", [_condition_indices(result)]),
        Section("Correlations", [_heat_map(result)]),
    ]
    dependencies = result.dependencies
    if len(dependencies) > _PARAGRAPHS or any(len(d.relation) > _EQUATION_WIDTH for d in dependencies):
        rows = [(d.suggestion, "exact" if d.exact else "near", e) for d in dependencies for e in d.equations]
        headings = Heading("Drop", "suggestion"), Heading("Kind", "kind"), Heading("Relation", "relation")
        sections.append(Section("Dependencies", [Table("Dependencies", headings, rows)]))
    return tuple(sections)


def _findings(result: Collinearity) -> Iterator[str]:
    design = result.design
    if result.exact_fit is not None:
        yield f"The response is fitted exactly: {result.exact_fit}."
    if copies := list(result.possible_copies.items()):
        listed = ", ".join(f"{label} (R² = {r2:.4f})" for label, r2 in copies[:5])
        more = f" and {len(copies) - 5:,} more" if len(copies) > 5 else ""
        yield f"Possible copy of the response: {listed}{more}. Drop it if it is derived from the response."
    if result.too_wide:
        yield (
            f"{design.n:,} rows can tell at most {result.rank:,} of the {len(design.candidates.columns):,} "
            "columns apart, so no VIF exists. Forward selection, shrinkage and components still work."
        )
    yield from map(_described, result.dependencies[:_PARAGRAPHS])
    if len(result.dependencies) > _PARAGRAPHS:
        yield f"{len(result.dependencies) - _PARAGRAPHS:,} more are listed under Dependencies."
    if not result.dependencies and not result.too_wide:
        yield "No term is an exact or near combination of the others."


def _described(dependency: Dependency) -> str:
    relation = textwrap.shorten(dependency.relation, _EQUATION_WIDTH, placeholder=" ...")
    if dependency.exact:
        found = f"Exact dependency: {relation}"
    else:
        found = f"Near dependency: {relation}, to within {dependency.residual:.0e} of its spread"
    return f"{found}. Suggestion: drop {dependency.suggestion}, as {dependency.reason}."


def terms_table(result: Collinearity) -> Table:
    design = result.design
    near = {label for d in result.dependencies if not d.exact for label in d.terms}
    aliased = {label for d in result.aliases for label in d.terms}
    suggested, copies = {d.suggestion for d in result.dependencies}, result.possible_copies
    rows: list[list[Cell]] = []
    for term in design.terms:
        label, width = term.label, term.stop - term.start
        vif = result.vif[label]
        scaled = None if vif is None else vif ** (0.5 / width)
        high = scaled is not None and scaled**2 > HIGH_VIF
        notes = ["aliased" if label in aliased else "near" if label in near else "high" if high else ""]
        notes += ["drop?" * (label in suggested), "copy?" * (label in copies)]
        partner: tuple[Cell, Cell] = None, None
        if result.closest is not None:
            partners, values = result.closest
            j = term.start + int(np.abs(values[term.start : term.stop]).argmax())
            partner = design.terms[design.candidates.owner[partners[j]]].label, float(values[j])
        note = ", ".join(filter(None, notes))
        rows.append([label, width, vif, scaled, result.r2_alone[label], *partner, note])
    headings = [
        Heading("Term", "term"), Heading("Df", "df"), Heading("VIF", "vif", ".2f"),
        Heading("SE ×", "se_factor", ".2f"), Heading("R² alone", "r2_alone", ".3f"),
        Heading("Closest", "closest"), Heading("r", "correlation", ".2f"), Heading("Note", "note"),
    ]  # fmt: skip
    notes = ["SE × is the factor by which the other terms widen a term's standard error."]
    if len(design.terms) < len(design.candidates.columns):
        notes.append(
            "For a term of several columns, VIF is the generalised VIF, and SE × is GVIF^(1/(2·Df))."
        )
    if not design.intercept:
        notes.append("The model has no intercept, so the VIFs are of uncentred columns.")
    return Table("Variance inflation", headings, rows, notes)


def _condition_indices(result: Collinearity) -> Block:
    indices = result.condition_indices
    if not indices:
        cause = "there are more columns than the rows can tell apart" if result.too_wide else "no term varies"
        return Paragraph(f"There are no condition indices, as {cause}.")
    rows = []
    for entry in indices:
        heavy = sorted(((share, name) for name, share in entry.shares.items() if share > 0.5), reverse=True)
        names = [f"{name} {share:.0%}" for share, name in heavy[:4]]
        more = [f"{len(heavy) - 4:,} more"] if len(heavy) > 4 else []
        rows.append((entry.index, entry.eigenvalue, ", ".join(names + more)))
    headings = [
        Heading("Index", "condition_index", ".1f"),
        Heading("Eigenvalue", "eigenvalue", ".4g"),
        Heading("Coefficients with most of their variance here", "columns"),
    ]
    scaling = "centred, scaled" if result.design.intercept else "scaled"
    notes = [f"Of the {scaling} columns. An index above 30 that two or more coefficients share is harmful."]
    if len(indices) < result.rank:
        notes.append(f"These are the {len(indices)} largest of {result.rank:,}.")
    if aliased := len(result.design.candidates.columns) - result.rank:
        notes.append(f"Aliased columns ({aliased:,}) have an infinite index and are left out.")
    return Table("Condition indices", headings, rows, notes)


def _heat_map(result: Collinearity) -> Table:
    candidates = result.design.candidates
    columns, notes = list(range(len(candidates.columns))), []
    if len(columns) > HEAT_MAP_COLUMNS:
        if result.closest is None:
            order, which = np.argsort(-np.abs(result.columns.response @ result.columns.unit)), "the response"
        else:
            strongest = np.argsort(-np.abs(result.closest[1]), kind="stable")
            order, which = np.column_stack([strongest, result.closest[0][strongest]]).ravel(), "another"
        notes.append(f"The {HEAT_MAP_COLUMNS} of {len(columns):,} columns most correlated with {which}.")
        columns = sorted(list(dict.fromkeys(order.tolist()))[:HEAT_MAP_COLUMNS])
    names = [*(candidates.columns[j].name for j in columns), candidates.response.label]
    values = result.columns.correlations(columns).tolist()
    headings = [Heading("Column", "column"), *(Heading(name, name, ".2f") for name in names)]
    rows = [[name, *row] for name, row in zip(names, values, strict=True)]
    return Table("Correlations", headings, rows, notes, shaded=True)
