"""Compare models, which may come from different designs of one table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.comparison.evidence import Evidence
from regsel.analysis.comparison.ftests import f_tests
from regsel.analysis.comparison.joint import Joint
from regsel.analysis.comparison.prediction import (
    cross_validate,
    errors_on_test_rows,
    searched_designs,
    treatment,
)
from regsel.analysis.comparison.recommend import Recommendation, recommend
from regsel.analysis.comparison.scales import log_jacobian, scales_of
from regsel.analysis.comparison.stability import stability
from regsel.analysis.comparison.views import comparison_sections
from regsel.analysis.criteria import CRITERIA, LIKELIHOOD_CRITERIA
from regsel.analysis.design.design import Design
from regsel.analysis.inference.assumptions import assumption_tests
from regsel.analysis.inference.coefficients import refit_on_test_rows
from regsel.analysis.inference.residuals import examine_residuals
from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Section
from regsel.analysis.plan import CvSettings, Plan
from regsel.analysis.run import refit
from regsel.analysis.scores import Scores, score
from regsel.data.errors import RegselError

__all__ = ["Comparison", "Entry", "compare"]


@dataclass(frozen=True, eq=False)
class Comparison:
    evidence: Evidence
    recommendation: Recommendation | None  # a quick comparison has none

    def sections(self) -> tuple[Section, ...]:
        return comparison_sections(self.evidence, self.recommendation)


def compare(entries: Sequence[Entry], plan: Plan, job: Job | None = None, quick: bool = False) -> Comparison:
    """The plan gives the folds and the seed. `quick` leaves out CV, assumptions and the recommendation."""
    job = job or Job()
    if not entries:
        raise RegselError("There are no models to compare.", "Give at least one.")
    scales = scales_of([entry.model.design.candidates.response for entry in entries])
    starts = [] if quick else searched_designs(entries)
    designs = list(dict.fromkeys([*(entry.model.design for entry in entries), *starts]))
    joint = Joint(designs, job)
    models = tuple(_moved(e.model, joint.members[designs.index(e.model.design)], job) for e in entries)
    scores, score_notes = _comparable_scores(models, scales, job)
    evidence = Evidence(
        tuple(entries),
        _distinct([entry.name for entry in entries]),
        models,
        (*joint.notes, *score_notes),
        scales,
        scores,
        f_tests(models, joint, job),
        tuple(refit_on_test_rows(model, job) for model in models),
        errors_on_test_rows(models, scales, job),
    )
    if quick:
        return Comparison(evidence, None)

    try:
        treatments = tuple(treatment(entry, job) for entry in entries)
        cv = cross_validate(entries, treatments, starts, scales, joint, plan, job)
        evidence = replace(evidence, cv=cv, treatments=treatments)
    except RegselError as error:
        if plan.cv != CvSettings():  # the user asked for these folds
            raise
        evidence = replace(evidence, notes=(*evidence.notes, f"There is no cross-validation. {error}"))
    assumptions, stabilities = [], []
    for model, again in zip(models, evidence.refits, strict=True):
        residuals = examine_residuals(model, job)
        assumptions.append(assumption_tests(residuals))
        stabilities.append(stability(residuals, again, job))
    evidence = replace(evidence, assumptions=tuple(assumptions), stabilities=tuple(stabilities))
    return Comparison(evidence, recommend(evidence, plan))


def _moved(model: Model, design: Design, job: Job) -> Model:
    if design is model.design:
        return model
    return replace(model, design=design) if design.n == model.design.n else refit(model, design, job)


def _distinct(names: list[str]) -> tuple[str, ...]:
    counts = Counter(names)
    return tuple(name if counts[name] == 1 else f"{name} ({i})" for i, name in enumerate(names, 1))


def _comparable_scores(models: Sequence[Model], scales: Sequence[str], job: Job) -> tuple[Scores, list[str]]:
    scores = {name: np.full(len(models), np.nan) for name in CRITERIA}
    designs = list(dict.fromkeys(model.design for model in models))
    for design in designs:
        own = [i for i, model in enumerate(models) if model.design is design]
        for name, values in score([models[i] for i in own], job).items():
            scores[name][own] = values
    notes = []
    if len({(d.candidates.response.code, d.intercept, tuple(t.code for t in d.terms)) for d in designs}) > 1:
        scores["cp"][:] = scores["ebic"][:] = np.nan
        notes.append("Cp is left out: it depends on the candidates, which differ between these models.")
    if len({design.intercept for design in designs}) > 1:
        for name in "r2", "adj_r2", "test_r2":
            scores[name][[not model.design.intercept for model in models]] = np.nan
        notes.append("R² is left out for a model without an intercept, where it measures something else.")
    if any(scales):
        jacobians = np.array([log_jacobian(*each, job) for each in zip(models, scales, strict=True)])
        for name, values in scores.items():
            if name in LIKELIHOOD_CRITERIA:
                values -= 2 * jacobians
            else:
                values[[bool(scale) for scale in scales]] = np.nan
        notes.append(
            f"All figures are on the scale of {designs[0].candidates.response.sources[0]}: AIC and BIC "
            "include the Jacobian of a transformation, and predictions are transformed back to a mean. "
            "What has no such scale is left out, as are F tests between different responses."
        )
    return scores, notes
