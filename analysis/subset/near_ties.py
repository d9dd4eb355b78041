"""The models that a criterion can hardly tell from its best, and how they share the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regsel.analysis.criteria import CRITERIA, LIKELIHOOD_CRITERIA, criterion_values
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Heading, Section, Table
from regsel.data.arrays import Floats

WINDOW = 6.0  # points; a model this far behind has a twentieth of the best one's weight


@dataclass(frozen=True, eq=False)
class NearTies:
    criterion: str
    models: tuple[Model, ...]  # the best first
    differences: Floats
    weights: Floats  # proportional to exp(−difference / 2), with a sum of 1
    term_shares: Floats  # by term, the weight of the models that hold it


def near_ties(models: Sequence[Model], criterion: str | None = None, window: float = WINDOW) -> NearTies:
    """Among these models. BIC stands in for a criterion that is not on the scale of a log-likelihood."""
    design = models[0].design
    rss, sizes = np.array([model.rss for model in models]), np.array([model.size for model in models])
    name = criterion if criterion is not None and criterion in (*LIKELIHOOD_CRITERIA, "cp") else "bic"
    values = criterion_values(name, rss, sizes, design)
    if np.isnan(values).all():
        name, values = "bic", criterion_values("bic", rss, sizes, design)
    if (rss == 0).any():  # no criterion ranks rounding error: the smallest perfect fits tie
        values = np.where((rss == 0) & (sizes == sizes[rss == 0].min()), 0.0, np.inf)
    differences = values - np.fmin.reduce(values)
    order = np.argsort(differences, kind="stable")[: np.count_nonzero(differences <= window)]
    weights = np.exp(-differences[order] / 2)
    weights /= weights.sum()
    kept = tuple(models[i] for i in order)
    members = np.array([model.members for model in kept]).reshape(len(kept), len(design.terms))
    return NearTies(name, kept, differences[order], weights, weights @ members)


def near_tie_sections(ties: NearTies, kept: int) -> tuple[Section, ...]:
    """`kept` is the number of models that the ties were taken from."""
    if not ties.models:
        return ()
    best, label = ties.models[0], CRITERIA[ties.criterion].label
    terms = best.design.terms

    def change(model: Model) -> str:
        added = [f"+ {terms[t].label}" for t in model.terms if not best.members[t]]
        return (
            "  ".join(added + [f"- {terms[t].label}" for t in best.terms if not model.members[t]])
            or "the best"
        )

    scope = f"Among the {kept:,} models kept, those within {WINDOW:g} points of the best {label}."
    models = Table(
        "Near ties",
        (
            Heading("Size", "size"),
            Heading(f"{label} above best", "difference", ".2f"),
            Heading("Weight", "weight", ".3f"),
            Heading("Change from the best", "change"),
        ),
        [
            (model.size, float(difference), float(weight), change(model))
            for model, difference, weight in zip(ties.models, ties.differences, ties.weights, strict=True)
        ],
        (f"{scope} Keep more models to see more of them.",),
    )
    order = np.argsort(-ties.term_shares.round(12), kind="stable")[: np.count_nonzero(ties.term_shares)]
    shares = Table(
        "Term shares",
        (Heading("Term", "term"), Heading("Share of weight", "share", ".3f")),
        [(terms[t].label, float(ties.term_shares[t])) for t in order],
        (scope,),
    )
    return Section("Near ties", [models]), Section("Term shares", [shares])
