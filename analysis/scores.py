"""Every criterion for a list of models, including those that need a pass over rows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.linalg import lapack

from regsel.analysis.criteria import RSS_CRITERIA, criterion_values
from regsel.analysis.design.rows import Rows
from regsel.analysis.linalg.factor import merge
from regsel.analysis.model import Model
from regsel.data.arrays import Floats
from regsel.data.progress import Progress, Update

Scores = dict[str, Floats]  # criterion: one value for each model, NaN where it does not apply

PressNeed = Literal["always", "if quick", "never"]

_QUICK_PRESS = 3e9  # rows × Σ size²: a few tenths of a second


def score(
    models: Sequence[Model], progress: Progress | None = None, with_press: PressNeed = "if quick"
) -> Scores:
    """Criteria of models from one design."""
    design = models[0].design
    rss = np.array([model.rss for model in models])
    df = np.array([model.df for model in models])
    scores = {"rss": rss} | {name: criterion_values(name, rss, df, design) for name in RSS_CRITERIA}
    scores["train_rmse"] = np.sqrt(rss / design.summarise().total_weight)
    plain = [model for model in models if model.is_least_squares]
    quick = design.rows.source.dataset.in_memory and design.n * sum(m.size**2 for m in plain) < _QUICK_PRESS
    if plain and (with_press == "always" or (quick and with_press == "if quick")):
        scores["press"] = np.full(len(models), np.nan)
        scores["press"][[model.is_least_squares for model in models]] = press(plain, progress or Progress())
    if design.test is not None:
        scores |= held_out_scores(models, design.test, None if with_press == "never" else progress)
    return scores


def whitener(model: Model) -> Floats:
    """W such that the model's working columns, weighted, times W are orthonormal: W·W' = (X'X)⁻¹."""
    if not model.in_use.any():
        return np.empty((0, 0))
    return np.asarray(lapack.dtrtri(merge(model.design.factor[:, :-1][:, model.in_use]))[0])


def press(models: Sequence[Model], progress: Progress) -> Floats:
    """The sum of squared leave-one-out errors; NaN where a row has leverage 1, as no other predicts it."""
    design = models[0].design
    totals = np.zeros(len(models))
    done = 0
    for block in design.rows.blocks():
        matrix = block.weighted
        for i, model in enumerate(models):
            progress.check()
            progress.report(Update("Computing PRESS", (done + len(matrix) * i / len(models)) / design.n))
            columns = matrix[:, :-1][:, model.in_use]
            orthonormal = columns @ whitener(model)
            spare = 1 - np.einsum("ij,ij->i", orthonormal, orthonormal)
            errors = (matrix[:, -1] - columns @ model.solution[model.in_use]) * (model.rss > 0)
            totals[i] += np.sum((errors / np.where(spare > 1e-10, spare, np.nan)) ** 2)
        done += len(matrix)
    return totals


def held_out_scores(models: Sequence[Model], rows: Rows, progress: Progress | None = None) -> Scores:
    """Weighted RMSE and MAE, and R² about the mean of those rows."""
    solutions = np.array([model.solution for model in models]).T
    squares, absolutes = np.zeros(len(models)), np.zeros(len(models))
    response = np.zeros((2, 2))
    for block in rows.blocks():
        if progress is not None:
            progress.check()
            progress.report(Update("Predicting the test rows"))
        weights = np.ones(len(block.lines)) if block.weights is None else block.weights
        errors = np.abs(block.matrix[:, -1:] - block.matrix[:, :-1] @ solutions)
        squares += weights @ errors**2
        absolutes += weights @ errors
        response = merge(response, block.weighted[:, [0, -1]])
    weight = response[0, 0] ** 2
    spread = response[1, 1] ** 2 if models[0].design.intercept else (response[:, 1] ** 2).sum()
    return {
        "test_rmse": np.sqrt(squares / weight),
        "test_mae": absolutes / weight,
        "test_r2": 1 - squares / (spread or np.nan),
    }
