"""A model that takes part in a comparison."""

from dataclasses import dataclass

from regsel.analysis.model import Model
from regsel.analysis.plan import Plan


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    model: Model
    plan: Plan | None = None  # of the search that found it, which cross-validation redoes in each fold

    @property
    def chosen_on_test_rows(self) -> bool:
        return self.plan is not None and self.plan.search.criterion == "test_rmse"
