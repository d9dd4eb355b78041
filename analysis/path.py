"""What every method returns: candidate models in order of complexity."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from regsel.analysis.design.design import Design
from regsel.analysis.design.folds import Fold
from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Section
from regsel.analysis.plan import Plan, SearchSettings
from regsel.data.arrays import Floats

Axis = Literal["size", "step", "lambda", "components"]


@dataclass(frozen=True, eq=False)
class ModelPath:
    models: tuple[Model, ...]  # all of one design, from the intercept-only or forced-only model on
    summary: str  # such as "proved optimal over 524,288 models"
    axis: Axis = "size"
    proved: bool = False
    stopped: bool = False  # by the user or a time limit
    final: int | None = None  # the model that the method itself arrives at, if it does
    fold_settings: SearchSettings | None = None  # make a fold's path share this axis, where the plan's do not
    # The models' squared errors on a fold, where that is quicker than making the fold's path. It pickles.
    fold_errors: Callable[[Fold, Job], Floats] | None = None
    details: Callable[[], tuple[Section, ...]] | None = None  # steps, coefficient paths, loadings, near-ties
    resume: Callable[[Plan, Job], "ModelPath"] | None = None  # goes on with a stopped search

    @property
    def design(self) -> Design:
        return self.models[0].design

    def at(self, position: float, variant: float = 0.0) -> Model:
        """The model at this place on the axis or, failing that, the nearest simpler one."""
        sign = -1 if self.axis == "lambda" else 1
        reached = [model for model in self.models if sign * model.position <= sign * position]
        return max(
            reached or self.models[:1],
            key=lambda model: (sign * model.position, model.variant == variant, -model.variant),
        )

    def counterparts(self, other: "ModelPath") -> list[Model]:
        """For each model here, the one that plays its part in a fold's path."""
        exact = {(model.position, model.variant): model for model in other.models}
        found = [exact.get((m.position, m.variant)) or other.at(m.position, m.variant) for m in self.models]
        if self.final is not None and other.final is not None:
            found[self.final] = other.models[other.final]
        return found
