"""The methods by name. Each is imported when first used."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from regsel.analysis.plan import MethodName, Plan

if TYPE_CHECKING:
    from regsel.analysis.design.design import Design
    from regsel.analysis.job import Job
    from regsel.analysis.path import ModelPath

    Search = Callable[[Design, Plan, Job], ModelPath]


@dataclass(frozen=True)
class Method:
    title: str
    summary: str
    function: str  # module.function in this package, of (design, plan, job)

    def load(self) -> "Search":
        return _imported(self.function)

    def __call__(self, design: "Design", plan: Plan, job: "Job") -> "ModelPath":
        return self.load()(design, plan, job)


@cache
def _imported(function: str) -> "Search":
    module, _, name = function.partition(".")
    search: Search = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    return search


METHODS: dict[MethodName, Method] = {
    "best": Method("Best subset", "Finds and proves the best model of every size.", "best.best_subset"),
    "forward": Method("Forward", "Adds the most useful term, one at a time.", "greedy.forward"),
    "backward": Method("Backward", "Removes the least useful term, one at a time.", "greedy.backward"),
    "stepwise": Method("Stepwise", "Adds and removes terms until no step helps.", "greedy.stepwise"),
    "cv-forward": Method(
        "Forward by degree", "Adds products and powers while CV error falls.", "by_degree.forward_by_degree"
    ),
    "full": Method("Least squares", "Fits all candidates, with no selection.", "full.full_model"),
    "ridge": Method("Ridge", "Shrinks all coefficients, and drops none.", "penalised.ridge"),
    "lasso": Method("Lasso", "Shrinks coefficients, some of them to zero.", "penalised.lasso"),
    "elastic-net": Method("Elastic net", "Mixes the lasso and ridge penalties.", "penalised.elastic_net"),
    "relaxed-lasso": Method(
        "Relaxed lasso", "Selects as the lasso does, and shrinks less.", "penalised.relaxed_lasso"
    ),
    "pcr": Method("PCR", "Regresses on the predictors' principal components.", "components.pcr"),
    "pls": Method("PLS", "Regresses on components that follow the response.", "components.pls"),
}
