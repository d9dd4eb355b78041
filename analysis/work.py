"""Everything that a user has done with one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from regsel.analysis.plan import Plan

if TYPE_CHECKING:
    from regsel.analysis.comparison.entry import Entry
    from regsel.analysis.design.design import Design
    from regsel.analysis.model import Model
    from regsel.analysis.output.blocks import Section
    from regsel.analysis.run import Run


@dataclass(frozen=True, eq=False)
class Finding:
    """The result of a race, a bootstrap or a simulation, as it is shown."""

    name: str
    sections: Sequence["Section"]
    plan: Plan | None = None  # whose rows and terms it used, where it has no model to say so
    model: "Model | None" = None  # that it is about
    runs: tuple["Run | None", ...] = ()  # one for each row of its first table


@dataclass(frozen=True)
class Work:
    """Runs and pins may belong to earlier plans, with other terms, rows or read options."""

    plan: Plan
    runs: tuple["Run", ...] = ()  # oldest first
    pinned: tuple["Entry", ...] = ()
    chosen: "Model | None" = None
    findings: tuple[Finding, ...] = ()  # oldest first

    @property
    def has_results(self) -> bool:
        return bool(self.runs or self.pinned or self.chosen or self.findings)

    @property
    def all_runs(self) -> list["Run"]:
        """Those of a race too."""
        return [*self.runs, *(run for found in self.findings for run in found.runs if run)]

    @property
    def designs(self) -> list["Design"]:
        """Of all its results."""
        models = [self.chosen, *(pin.model for pin in self.pinned), *(found.model for found in self.findings)]
        return [*(run.path.design for run in self.all_runs), *(model.design for model in models if model)]

    def on_current_files(self) -> "Work":
        """Without the searches and models from before a file changed, which nothing can reproduce."""

        def holds(design: "Design") -> bool:
            return design.plan.source.revision == self.plan.source.revision

        return replace(
            self,
            runs=tuple(run for run in self.runs if holds(run.path.design)),
            pinned=tuple(pin for pin in self.pinned if holds(pin.model.design)),
            chosen=self.chosen if self.chosen and holds(self.chosen.design) else None,
        )

    def with_finding(self, new: Finding) -> "Work":
        """It replaces an older one of the same name and model."""
        others = (old for old in self.findings if old.name != new.name or old.model is not new.model)
        return replace(self, findings=(*others, new))

    def finding(self, *names: str) -> Finding | None:
        """The latest with one of these names."""
        return next((found for found in reversed(self.findings) if found.name in names), None)

    def origin(self, model: "Model") -> tuple[int, int] | None:
        """The index of the run that found this model, and the model's index in it."""
        for index, run in reversed(list(enumerate(self.runs))):
            if model in run.models:
                return index, run.models.index(model)
        return None
