"""Forward search by degree: add the product that lowers the CV error most, one total degree at a time."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.design.terms import Parts
from regsel.analysis.job import Job
from regsel.analysis.linalg.factor import merge
from regsel.analysis.model import fit_members
from regsel.analysis.output.blocks import Chart, Heading, Section, Series, Table
from regsel.analysis.output.cells import counted
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.analysis.validation.cross import scored_assignment
from regsel.analysis.validation.pool import Pools
from regsel.analysis.validation.products import Products, sub_products, term_index
from regsel.analysis.validation.schemes import Scheme
from regsel.analysis.validation.steering import Steering
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError, Stopped
from regsel.data.limits import MAX_DESIGN_COLUMNS, require_memory
from regsel.data.progress import Update

MAX_CELLS = 60_000_000  # over all folds; a degree above 2 that needs more is not tried
_TIE = 1e-10  # errors that differ by a smaller share are equal
_EXACT = 1e-9  # a CV error below this share of the intercept's own is rounding error


class Step(NamedTuple):
    products: tuple[Parts, ...]
    degree: int
    error: float  # the CV RMSE that steered the search


def forward_by_degree(design: Design, plan: Plan, job: Job) -> ModelPath:
    """Position 0 is the intercept-only or forced-only model, 1 has all main effects, and so on by step."""
    search = DegreeSearch(design, plan, job)
    try:
        ending = search.run()
    except Stopped:
        if not search.steps:
            raise
        return search.path(tuple(search.steps), search.reduced, "stopped", stopped=True)
    return search.path(tuple(search.steps), search.reduced, ending)


class DegreeSearch:
    def __init__(self, design: Design, plan: Plan, job: Job) -> None:
        self.design, self.plan, self.job = design, plan, job
        self.products = Products(design, plan.search.max_power)
        self.scheme = Scheme(design, plan.cv)
        repeats = [scored_assignment(self.scheme, plan.seed, r, job) for r in range(self.scheme.repeats)]
        self.fewest_rows = design.n - max(int(np.bincount(folds + 1)[1:].max()) for folds, _ in repeats)
        self.steps: list[Step] = []
        self.tried = 0  # candidates cross-validated
        self.pools = Pools(design, self.products, repeats, job)
        self.reduced: Design | None = None  # with every candidate of the latest degree, if rows are many
        self._exact_error = 0.0

    def run(self) -> str:
        """Fill `steps`, and say why there are no more."""
        for degree in itertools.count(2):
            width = self._width(degree)
            cells = self.pools.cells(width)
            if degree == 2:
                if width > MAX_DESIGN_COLUMNS:
                    raise RegselError(
                        f"Degree 2 has {width:,} columns, and the limit is {MAX_DESIGN_COLUMNS:,}.",
                        "Narrow the predictors down first, by forward selection or the lasso.",
                    )
                remedy = "Drop some predictors, or use fewer folds or repeats."
                require_memory(12 * cells, f"cross-validating {width:,} columns of degree 2", remedy)
            elif cells > MAX_CELLS or width > MAX_DESIGN_COLUMNS:
                return f"degree {degree} was not tried, as its {width:,} columns are too many"
            try:
                added = self._search(degree, width)
            except RegselError as refusal:  # a product overflows
                if degree == 2:
                    raise
                return f"degree {degree} was not tried: {refusal.cause.removesuffix('.')}"
            if self.steps[-1].error <= self._exact_error:
                return "the fit is exact"
            if not added:
                break
        return f"degree {degree} adds nothing"

    def _pool_degrees(self, degree: int) -> range:
        return range(1 if self.plan.search.sub_products else degree, degree + 1)

    def _width(self, degree: int) -> int:
        """At most how many columns the model and the candidates have together."""
        in_model = sum(self.products.columns_of(parts) for step in self.steps for parts in step.products)
        offered = sum(map(self.products.columns_of_degree, self._pool_degrees(degree)))
        return 2 + (in_model or self.products.columns_of_degree(1)) + offered

    def _search(self, degree: int, width: int) -> int:
        """Take every step of this degree, and count them."""
        self._report(degree)
        products = self.products
        model = [parts for step in self.steps for parts in step.products]
        model = model or list(dict.fromkeys([*products.forced, *products.of_degree(1)]))
        offered = [products.of_degree(d) for d in self._pool_degrees(degree)]
        pool = self.pools.of(list(dict.fromkeys(itertools.chain(model, *offered))), width)
        groups = [[parts] for parts in offered[-1]]
        if self.plan.search.sub_products:
            groups = [[*filter(pool.columns.__contains__, sub_products(parts)), parts] for (parts,) in groups]
        steering = Steering(
            pool, groups, self.design.intercept, self.plan.cv.cv_average == "pooled", self.job
        )
        if self.steps:
            steering.add(model)
        else:
            self._start(steering, model)
        self.reduced = pool.design

        before, error = len(self.steps), steering.error()
        waiting = list(range(len(groups)))
        while waiting and error > self._exact_error:
            self._report(degree)
            errors = steering.errors(np.array(waiting))
            self.tried += len(waiting)
            best = self._best(steering, [groups[g] for g in waiting], errors, error)
            if best is None:
                break
            error = float(errors[best])
            self.steps.append(Step(steering.add(groups[waiting.pop(best)]), degree, error))
        return len(self.steps) - before

    def _start(self, steering: Steering, model: list[Parts]) -> None:
        null_error, forced = steering.error(), tuple(self.products.forced)
        steering.add(forced)
        first = Step(forced, 0, steering.error())
        main_effects = steering.add(model[len(forced) :])
        if steering.rank >= self.fewest_rows and self.design.rows.selection is None:
            raise RegselError(
                f"The main effects use up all {self.fewest_rows} training rows of a fold.",
                "Drop some predictors, or use forward selection or the lasso.",
            )
        self._exact_error = _EXACT * null_error
        self.steps = [first, Step(main_effects, 1, steering.error())]

    def _best(
        self, steering: Steering, groups: list[list[Parts]], errors: Floats, current: float
    ) -> int | None:
        """The first of the groups that lower the error most, are not aliased, and leave rows to spare."""
        errors = np.where(errors < current * (1 - _TIE), errors, np.inf)
        while np.isfinite(lowest := errors.min()):
            self.job.check()
            best = int(np.argmax(errors <= max(lowest * (1 + _TIE), self._exact_error)))
            ranks = steering.ranks_added(groups[best])
            if ranks[-1] and steering.rank + sum(ranks) < self.fewest_rows:
                return best
            errors[best] = np.inf
        return None

    def _report(self, degree: int) -> None:
        if not self.job.due:
            return
        if not self.steps:
            self.job.report(Update("Fitting the main effects"))
            return
        steps = tuple(self.steps)
        message = (
            f"Degree {degree}, step {len(steps) - 1}: added {self._added(steps[-1])}; "
            f"CV RMSE {steps[-1].error:.5g} (optimistic)"
        )
        so_far = partial(self.path, steps, self.reduced, f"searching degree {degree}", stopped=True)
        self.job.report(Update(message, partial=so_far))

    def _added(self, step: Step) -> str:
        if step.degree == 1:
            return "main effects"
        return " + ".join(map(self.products.label, step.products)) or "none"

    def path(
        self, steps: Sequence[Step], pool: Design | None, ending: str, stopped: bool = False
    ) -> ModelPath:
        candidates = self.products.candidates([parts for step in steps for parts in step.products])
        design = self.design.with_candidates(candidates)
        if pool is not None and (stopped or pool.rows.source.whole is None):
            design = _from_pool(pool, design)
        term = term_index(candidates)
        members = np.array([candidates.mask(term[parts] for parts in step.products) for step in steps])
        models = fit_members(design, np.logical_or.accumulate(members), positions=range(len(steps)))
        rows = [
            (number, self._added(step), step.degree or None, model.size, step.error)
            for number, (step, model) in enumerate(zip(steps, models, strict=True))
        ]
        summary = f"{counted(len(steps) - 2, 'addition')} to the main effects; {ending}"
        details = partial(_sections, rows, self.scheme.description, f"{summary}. {self.tried:,} tries.")
        return ModelPath(models, summary, "step", stopped=stopped, final=len(steps) - 1, details=details)


def _from_pool(pool: Design, wanted: Design) -> Design:
    """Spare a pass over many rows, by taking the factor of the pool's unshifted columns."""
    if any(column.parts not in pool.candidates.column_index for column in wanted.candidates.columns):
        return wanted
    candidates = replace(wanted.candidates, variables=pool.candidates.variables)
    places = [0, *(pool.candidates.column_index[column.parts] for column in candidates.columns), -1]
    design = wanted.with_candidates(candidates)
    design.known_summary = pool.summarise()._replace(factor=merge(pool.factor[:, places]))
    return design


def _sections(
    rows: Sequence[tuple[int, str, int | None, int, float]], scheme: str, summary: str
) -> tuple[Section, ...]:
    headings = (
        Heading("Step", "step"),
        Heading("Added", "added"),
        Heading("Degree", "degree"),
        Heading("Size", "size"),
        Heading("CV RMSE (optimistic)", "steering_cv_rmse", ".6g"),
    )
    notes = (
        summary,
        f"This error ({scheme}) chose the steps, so it is optimistic. For an honest one, redo the search "
        "inside each fold: compare the model, or set the folds.",
    )
    curve = Series([row[0] for row in rows[1:]], [row[-1] for row in rows[1:]])
    chart = Chart("CV RMSE that steered the search (optimistic)", [curve], "Step", "CV RMSE")
    return (Section("Steps", [Table("Steps by degree", headings, rows, notes), chart]),)
