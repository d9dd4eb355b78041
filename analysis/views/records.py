"""Models and runs as the plain values that JSON output holds."""

from typing import Any

from regsel.analysis.design.design import Design
from regsel.analysis.model import Model
from regsel.analysis.plan import COMPONENTS, PENALISED
from regsel.analysis.run import Run
from regsel.analysis.scores import Scores


def model_record(model: Model, scores: Scores, index: int = 0) -> dict[str, Any]:
    """`index` is the model's place in `scores`."""
    record: dict[str, Any] = {
        "size": model.size,
        "terms": list(model.labels),
        "formula": model.formula,
        "coefficients": model.coefficients,
        "df": model.df,
        "sigma": model.sigma,
        "proved": model.proved,
    }
    record |= {name: float(values[index]) for name, values in scores.items()}
    method = model.recipe.method if model.recipe else None
    if method is None:
        record["aliased"] = list(model.aliased)
    elif method in PENALISED:
        record["lambda"] = model.position
        if method in ("elastic-net", "relaxed-lasso"):
            record["mix" if method == "elastic-net" else "gamma"] = model.variant
    elif method in COMPONENTS:
        record["components"] = int(model.position)
    return record


def rows_record(design: Design) -> dict[str, Any]:
    return {
        "rows_used": design.n,
        "test_rows": 0 if design.test is None else len(design.test),
        "rows_lost": design.account.lost_by_column,
        "set_aside": design.account.set_aside,
    }


def run_record(run: Run) -> dict[str, Any]:
    models = [model_record(model, run.scores, i) for i, model in enumerate(run.models)]
    for record, model in zip(models, run.models, strict=True):  # the base model may be plain least squares
        if run.path.axis in ("lambda", "components"):
            record.setdefault(run.path.axis, model.position)
    return {
        "method": run.plan.search.method,
        "summary": run.path.summary,
        **rows_record(run.path.design),
        "seed": run.plan.seed,
        "proved": run.path.proved,
        "stopped": run.path.stopped,
        "seconds": run.seconds,
        "chosen_by": run.chosen_by,
        "chosen": models[run.chosen_index],
        "models": models,
    }
