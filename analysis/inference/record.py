"""Inference and diagnostics of one model as the plain values that JSON output holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regsel.analysis.inference.assumptions import AssumptionTest, assumption_tests
from regsel.analysis.inference.coefficients import (
    Coefficients,
    coefficients,
    refit_on_test_rows,
    standardised,
)
from regsel.analysis.inference.residuals import examine_residuals
from regsel.analysis.inference.views import equation, influence_table
from regsel.analysis.model import Model
from regsel.analysis.output.records import records
from regsel.data.arrays import Floats
from regsel.data.progress import Progress


def _named(fit: Coefficients, values: Floats) -> dict[str, Any]:
    return dict(zip(fit.names, values.tolist(), strict=True))


def inference_record(model: Model, job: Progress | None = None, level: float = 0.95) -> dict[str, Any]:
    fit = coefficients(model)
    intervals = np.column_stack(fit.interval(level))
    residuals = examine_residuals(model, job)
    return {
        "equation": equation(model),
        "selected": model.selected,
        "standard_errors": fit.standard_errors,
        "p_values": _named(fit, fit.p),
        "level": level,
        "intervals": _named(fit, intervals),
        "hc3_standard_errors": residuals.robust.standard_errors,
        "standardised": _named(fit, standardised(model)),
        "test_refit": refit_record(refit_on_test_rows(model, job)),
        "assumptions": assumptions_record(assumption_tests(residuals)),
        "influential_rows": records(influence_table(residuals)),
    }


def refit_record(refit: Model | None) -> dict[str, Any] | None:
    if refit is None:
        return None
    fit = coefficients(refit)
    return {
        "coefficients": refit.coefficients,
        "standard_errors": fit.standard_errors,
        "p_values": _named(fit, fit.p),
    }


def assumptions_record(tests: Sequence[AssumptionTest]) -> dict[str, Any]:
    return {t.key: {"statistic": t.statistic, "df": t.df, "p": t.p, "note": t.note} for t in tests}
