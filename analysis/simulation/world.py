"""Fixed rows and a true mean, from which each run gets a design with a fresh response."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regsel.analysis.design.design import Design, RowAccount
from regsel.analysis.design.rows import RowBlock, Rows, RowSource
from regsel.analysis.design.syntax import quote
from regsel.analysis.design.terms import Candidates, Variable
from regsel.analysis.model import Model
from regsel.analysis.plan import Plan
from regsel.data.arrays import Floats
from regsel.data.dataset import Column, Dataset


@dataclass(frozen=True, eq=False)
class World:
    """It holds its own rows and nothing else of their table, so it is cheap to send to a worker."""

    columns: dict[str, Column]
    frame: pd.DataFrame
    candidates: Candidates  # with a plain column as the response, on the scale that is modelled
    weights: str | None
    block: RowBlock  # its response is the true mean

    @staticmethod
    def of(rows: Rows, solution: Floats, *plans: Plan) -> "World":
        """`solution` has working coefficients. Columns that the plans' folds read come along."""
        source = rows.source
        old = source.candidates.response
        response = Variable(quote(old.label), old.label, "numeric", (old.label,), shift=old.shift)
        folding = [name for p in plans for name in (p.cv.strata, p.cv.groups, p.cv.fold_column) if name]
        frame = rows.frame([*source.names, *(name for name in folding if name in source.dataset.columns)])
        columns = {name: source.dataset.columns[name] for name in frame.columns}
        columns[old.label] = Column(old.label, "numeric", 0)
        block = rows.gathered()
        matrix = block.matrix.copy(order="F")
        matrix[:, -1] = matrix[:, :-1] @ solution
        candidates = replace(source.candidates, response=response)
        return World(columns, frame, candidates, source.weights, block._replace(matrix=matrix))

    def draw(self, sigma: float, rng: np.random.Generator) -> Rows:
        """The rows with a new response: the true mean plus normal noise, less of it in heavier rows."""
        noise = sigma * rng.standard_normal(len(self.frame))
        if self.block.weights is not None:
            noise /= np.sqrt(self.block.weights)
        response = self.candidates.response
        matrix = self.block.matrix.copy(order="F")
        matrix[:, -1] += noise
        frame = self.frame.copy(deep=False)
        frame[response.label] = matrix[:, -1] + response.shift
        dataset = Dataset("simulated data", self.columns, len(frame), frame)
        source = RowSource(dataset, np.ones(len(frame), np.bool_), self.candidates, self.weights)
        vars(source)["whole"] = self.block._replace(matrix=matrix)  # spares encoding the same predictors
        return Rows(source)

    def prediction_rmse(self, model: Model, drawn: Rows, sigma: float) -> float:
        """The expected error on new responses at these rows: the noise, and the error of the fit."""
        if model.design.candidates is not self.candidates:  # the method made terms of its own
            drawn = drawn.recoded(model.design.candidates)
        gaps = drawn.gathered().matrix[:, :-1] @ model.solution - self.block.matrix[:, -1]
        weights = np.ones(len(gaps)) if self.block.weights is None else self.block.weights
        return float(np.sqrt((weights @ gaps**2 + len(gaps) * sigma**2) / weights.sum()))


def design_on(plan: Plan, rows: Rows, test: Rows | None = None) -> Design:
    return Design(plan, rows, RowAccount(rows.source.count), test)
