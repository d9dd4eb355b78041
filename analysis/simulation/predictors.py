"""The fixed predictors of a study: drawn once from the seed, or those of a data set."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.design.roles import formula_of, require_known
from regsel.analysis.design.rows import RowBlock, Rows
from regsel.analysis.design.syntax import names_in
from regsel.analysis.job import Job
from regsel.analysis.plan import Plan, SplitSettings, TermSettings
from regsel.analysis.simulation.runs import fixed_generator
from regsel.analysis.simulation.settings import MAX_PREDICTORS, SelectionSettings, SignificanceSettings
from regsel.data.arrays import Floats
from regsel.data.dataset import Column, Dataset
from regsel.data.errors import RegselError
from regsel.data.load import from_frame
from regsel.data.synthetic import RESPONSE, as_frame, draw_predictors

_MOST_CELLS = 4_000_000  # a larger data set is sampled, as every run needs all its rows at once
_NEVER_SAMPLED_ROWS = 5_000
_LISTED_SLOPES = 9


def design_of_predictors(dataset: Dataset, plan: Plan) -> Design:
    """A design whose response does not matter: it may be constant, have gaps, or not be named at all."""
    if plan.terms.response is None and plan.terms.formula is None:
        unused = RESPONSE
        while unused in dataset.columns:
            unused += "'"
        responses: tuple[str, ...] = (unused,)
        plan = replace(plan, terms=replace(plan.terms, response=unused))
    else:
        responses = names_in(formula_of(plan).response)
        for name in responses:
            require_known(name, dataset.columns)
    rows = len(dataset.frame)
    frame = dataset.frame.assign(**dict.fromkeys(responses, np.linspace(1, 2, rows)))
    columns = dataset.columns | {name: Column(name, "numeric", 0) for name in responses}
    name = dataset.name
    if not dataset.in_memory:
        name = f"a sample of {name}"
        columns = {n: replace(c, missing=int(frame[n].isna().sum())) for n, c in columns.items()}
    return build_design(Dataset(name, columns, rows, frame), replace(plan, split=SplitSettings()))


def rows_to_simulate(rows: Rows, seed: int) -> Rows:
    width = len(rows.source.candidates.columns) + 2
    return rows.sample(max(_MOST_CELLS // width, _NEVER_SAMPLED_ROWS), seed)


@dataclass(frozen=True, eq=False)
class Predictors:
    design: Design  # its response is never used
    origin: str

    @cached_property
    def block(self) -> RowBlock:
        return self.design.rows.gathered()

    @cached_property
    def independent(self) -> Floats:
        """The constant, if there is one, and the columns that are not aliased; weighted."""
        in_use = np.concatenate([[self.design.intercept], self.design.full_fit[0], [False]])
        return self.block.weighted[:, in_use]

    def require_residual_df(self) -> None:
        rows, fitted = self.independent.shape
        if fitted == self.design.intercept:
            raise RegselError("There are no predictors to simulate on.", "Use at least one that varies.")
        if rows <= fitted:
            raise RegselError(
                f"{rows} rows leave no residual degrees of freedom for {len(self.design.candidates.columns)} "
                "predictors.",
                "Use more rows or fewer predictors.",
            )


@dataclass(frozen=True, eq=False)
class TrueModel:
    predictors: Predictors
    coefficients: Floats  # in the original units, over [1, columns]

    @property
    def solution(self) -> Floats:
        """The same over the working columns."""
        return self.predictors.design.basis.to_working.apply(self.coefficients)

    @property
    def weighted_mean(self) -> Floats:
        """The expected response times the root of each row's weight, which evens out the noise."""
        return self.predictors.block.weighted[:, :-1] @ self.solution

    @property
    def terms(self) -> tuple[int, ...]:
        """Those with a slope, and any that the hierarchy adds."""
        candidates = self.predictors.design.candidates
        return candidates.with_needs(candidates.owner[self.coefficients[1:] != 0].tolist())

    @property
    def note(self) -> str:
        columns = self.predictors.design.candidates.columns
        slopes = [(c.name, b) for c, b in zip(columns, self.coefficients[1:].tolist(), strict=True) if b]
        listed = "".join(f" {'-' if b < 0 else '+'} {abs(b):g} {name}" for name, b in slopes[:_LISTED_SLOPES])
        more = " + ..." if len(slopes) > _LISTED_SLOPES else ""
        mean = f"{self.coefficients[0]:g}{listed}{more}".removeprefix("0 + ")
        return f"True mean: {mean}, on {self.predictors.origin}."


def from_design(design: Design, seed: int) -> Predictors:
    rows, name = rows_to_simulate(design.rows, seed), design.rows.source.dataset.name
    if len(rows) == design.n:
        return Predictors(design.on_rows(rows, design.known_summary), f"{design.n:,} rows of {name}")
    return Predictors(design.on_rows(rows), f"a sample of {len(rows):,} of the {design.n:,} rows of {name}")


def true_model(
    settings: SignificanceSettings | SelectionSettings, design: Design | None, job: Job
) -> TrueModel:
    slopes = settings.slopes
    if not 0 < len(slopes) <= MAX_PREDICTORS:
        raise RegselError(f"There are {len(slopes):,} slopes.", f"Give 1 to {MAX_PREDICTORS:,}.")
    if design is None:
        rng = fixed_generator(settings.seed)
        drawn = draw_predictors(settings.rows, len(slopes), settings.correlation, rng, job)
        dataset = from_frame(as_frame(np.resize([0.0, 1.0], settings.rows), drawn))
        plan = Plan(terms=TermSettings(response=RESPONSE))
        predictors = Predictors(build_design(dataset, plan), f"{settings.rows:,} drawn rows")
    else:
        predictors = from_design(design, settings.seed)
    predictors.design.summarise(job.silent())
    count = len(predictors.design.candidates.columns)
    if any(slopes[count:]):
        raise RegselError(
            f"There are {len(slopes)} slopes for the {count} predictor columns of the data set.",
            "Give at most one slope for each column, with --slopes.",
        )
    coefficients = np.zeros(count + 1)
    coefficients[0] = settings.intercept * predictors.design.intercept
    coefficients[1 : len(slopes) + 1] = slopes[:count]
    return TrueModel(predictors, coefficients)
