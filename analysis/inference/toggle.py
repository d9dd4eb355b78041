"""Add or remove one term by hand, and see what that does."""

from dataclasses import replace

import numpy as np

from regsel.analysis.criteria import CRITERIA
from regsel.analysis.inference.coefficients import listed
from regsel.analysis.model import Model, fit_terms
from regsel.analysis.output.blocks import Cell, Heading, Table
from regsel.analysis.scores import score
from regsel.data.errors import RegselError
from regsel.data.progress import Progress


def toggle_term(model: Model, term: int | str) -> Model:
    """Least squares with the term and what it needs, or without the term and what needs it."""
    design, candidates = model.design, model.design.candidates
    index = candidates.find(term) if isinstance(term, str) else term
    label = design.terms[index].label
    if model.members[index]:
        if index in design.forced:
            raise RegselError(f"{label} is forced into every model.", "Stop forcing it first.")
        terms = candidates.without_orphans(set(candidates.with_needs(model.terms)) - {index})
    else:
        terms = candidates.with_needs([*model.terms, index])
    toggled = fit_terms(design, terms, selected=True)
    if toggled.residual_df < 1:
        raise RegselError(
            f"Least squares on those terms leaves no residual degrees of freedom in {design.n:,} rows.",
            "Start from a smaller model.",
        )
    if not model.members[index] and toggled.size == fit_terms(design, set(terms) - {index}).size:
        raise RegselError(
            f"{label} adds nothing: it is a combination of terms that are in the model.",
            "Remove one of those first; Collinearity names them.",
        )
    return replace(toggled, selected=model.selected or len(terms) < len(design.terms))


def criteria_moved(before: Model, after: Model, job: Progress | None = None) -> Table:
    """Each criterion of two models from one design, and whether it got better."""
    rows: list[list[Cell]] = [["Size", before.size, after.size, after.size - before.size, ""]]
    for name, values in score([before, after], job).items():
        if np.isnan(values).all():
            continue
        criterion = CRITERIA[name]
        old, new = values.tolist()
        change = 0.0 if old == new else new - old
        better = (change > 0) == criterion.higher_is_better
        verdict = "" if np.isnan(change) else "same" if not change else "better" if better else "worse"
        rows.append([criterion.label, old, new, change, verdict])
    added = [label for label in after.labels if label not in before.labels]
    removed = [label for label in before.labels if label not in after.labels]
    changes = [
        f"{verb} {listed(labels)}." for verb, labels in (("Added", added), ("Removed", removed)) if labels
    ]
    if not before.is_least_squares and after.is_least_squares:
        changes.append("The new model is fitted by least squares, without shrinkage.")
    headings = [
        Heading("Criterion", "criterion"),
        Heading("Before", "before", ".6g"),
        Heading("After", "after", ".6g"),
        Heading("Change", "change", "+.4g"),
        Heading("Now", "verdict"),
    ]
    return Table("How the criteria moved", headings, rows, [" ".join(changes)] if changes else [])
