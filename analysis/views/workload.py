"""How much a method has to do, known before it runs."""

from dataclasses import dataclass

from regsel.analysis.design.design import Design
from regsel.analysis.output.blocks import Table
from regsel.analysis.output.cells import counted
from regsel.analysis.plan import COMPONENTS, PENALISED, Plan
from regsel.analysis.run import with_defaults
from regsel.analysis.subset.counting import count_models


@dataclass(frozen=True)
class Workload:
    sentence: str
    by_size: tuple[Table, ...] = ()


def workload(design: Design, plan: Plan) -> Workload:
    settings, columns = with_defaults(design, plan).search, counted(len(design.candidates.columns), "column")
    if (count := count_models(design, settings)) is not None:
        return Workload(
            f"It chooses among {count.text} of {counted(len(design.terms), 'term')}.", (count.table(),)
        )
    if settings.method in PENALISED:
        grid = counted(len(settings.lambdas), "given value") if settings.lambdas else "an automatic grid"
        return Workload(f"It fits {columns} along {grid} of λ.")
    if settings.method in COMPONENTS:
        return Workload(f"It fits one model for each number of components, from {columns}.")
    if settings.method == "full":
        return Workload(f"It fits one model, of {columns}.")
    return Workload("At each step it tries every product of the current degree.")
