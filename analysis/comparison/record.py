"""A comparison as the plain values that JSON output holds."""

from dataclasses import asdict
from typing import Any

import numpy as np

from regsel.analysis.comparison.compare import Comparison
from regsel.analysis.comparison.evidence import Evidence
from regsel.analysis.inference.coefficients import coefficients
from regsel.analysis.inference.record import assumptions_record, refit_record
from regsel.analysis.views.records import model_record


def comparison_record(comparison: Comparison) -> dict[str, Any]:
    evidence, advice = comparison.evidence, comparison.recommendation
    names = evidence.names
    scores = dict(evidence.scores)
    for key, held_out in ("test", evidence.test), ("cv", evidence.cv):
        if held_out is not None:
            errors = held_out.common
            gaps, spreads = errors.difference(int(np.argmin(errors.rmse)))
            found = {"rmse": errors.rmse, "se": errors.se, "difference": gaps, "difference_se": spreads}
            scores |= {f"{key}_{name}": values for name, values in found.items()}
    record = {
        "rows_used": evidence.models[0].design.n,
        "notes": [*evidence.notes, *(evidence.cv.common.notes if evidence.cv else ())],
        "models": [
            {"name": names[i]} | model_record(model, scores, i) | _checks(evidence, i)
            for i, model in enumerate(evidence.models)
        ],
        "f_tests": [
            {
                "model": names[t.tested],
                "against": names[t.other],
                "nested": t.nested,
                "df": t.df,
                "f": t.f,
                "p": t.p,
            }
            for t in evidence.f_tests
        ],
    }
    if advice is not None:
        keys = "index", "name", "decided_by", "separated", "overfits", "text"
        steps = [
            {"step": s.name, "finding": s.finding, "set_aside": [names[i] for i in s.set_aside]}
            for s in advice.steps
        ]
        record["recommendation"] = {key: getattr(advice, key) for key in keys} | {"steps": steps}
    return record


def _checks(evidence: Evidence, index: int) -> dict[str, Any]:
    checks: dict[str, Any] = {
        "standard_errors": coefficients(evidence.models[index]).standard_errors,
        "test_refit": refit_record(evidence.refits[index]),
    }
    if evidence.treatments:
        checks["cv_treatment"] = evidence.treatments[index]
    if evidence.assumptions:
        stability = evidence.stabilities[index]
        checks["assumptions"] = assumptions_record(evidence.assumptions[index])
        checks["stability"] = None if stability is None else asdict(stability)
    return checks
