"""Everything that a user has done with one table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from regsel.analysis.plan import Plan

if TYPE_CHECKING:
    from regsel.analysis.comparison.entry import Entry
    from regsel.analysis.model import Model
    from regsel.analysis.run import Run


@dataclass(frozen=True)
class Work:
    """Runs and pins may belong to earlier plans, with other terms, rows or read options."""

    plan: Plan
    runs: tuple["Run", ...] = ()  # oldest first
    pinned: tuple["Entry", ...] = ()
    chosen: "Model | None" = None

    @property
    def has_results(self) -> bool:
        return bool(self.runs or self.pinned or self.chosen)

    def origin(self, model: "Model") -> tuple[int, int] | None:
        """The index of the run that found this model, and the model's index in it."""
        for index, run in reversed(list(enumerate(self.runs))):
            if model in run.models:
                return index, run.models.index(model)
        return None
