"""Put models of y and of a transformation of y on one scale, that of y."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from regsel.analysis.design.rows import Rows
from regsel.analysis.design.syntax import Call, Name, parse
from regsel.analysis.design.terms import Variable
from regsel.analysis.model import Model
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError
from regsel.data.progress import Progress


@dataclass(frozen=True)
class Scale:
    """Both take values z on the model's own scale. With a variance of zero, `mean` is the inverse."""

    mean: Callable[[Floats, Floats | float], Floats]  # of y, where z is normal with this variance
    log_slope: Callable[[Floats], Floats]  # log(dz/dy)


def _logarithm(base: float, offset: float = 0.0) -> Scale:
    unit = float(np.log(base))
    return Scale(
        lambda z, variance: np.exp(unit * z + unit**2 * variance / 2) - offset,
        lambda z: -unit * z - np.log(unit),
    )


SCALES = {
    "log": _logarithm(np.e),
    "log2": _logarithm(2),
    "log10": _logarithm(10),
    "log1p": _logarithm(np.e, 1.0),
    "sqrt": Scale(lambda z, variance: z**2 + variance, lambda z: -np.log(2 * z)),
}


def scales_of(responses: Sequence[Variable]) -> tuple[str, ...]:
    """For each response, the transformation to undo, or nothing. Refuses responses with no common scale."""
    labels = list(dict.fromkeys(response.label for response in responses))
    if len(labels) == 1:
        return ("",) * len(responses)
    if len({response.sources for response in responses}) > 1:
        raise RegselError(
            f"The models explain different responses ({', '.join(labels)}), so no figure of theirs compares.",
            "Compare models of one response.",
        )
    return tuple(map(_transformation, responses))


def _transformation(response: Variable) -> str:
    match parse(response.code):
        case Name():
            return ""
        case Call(function, (Name(),)) if function in SCALES:
            return function
    raise RegselError(
        f"A model of {response.label} cannot be put on one scale with the others: "
        f"only {', '.join(SCALES)} of a column can be undone.",
        "Compare models of the same response.",
    )


def log_jacobian(model: Model, scale: str, progress: Progress) -> float:
    """What the log-likelihood gains on the scale of y; NaN where that is undefined, as for sqrt at zero."""
    total = 0.0
    for block in model.design.rows.blocks() if scale else ():
        progress.check()
        with np.errstate(divide="ignore"):
            total += (
                SCALES[scale].log_slope(block.matrix[:, -1] + model.design.candidates.response.shift).sum()
            )
    return float(total) if np.isfinite(total) else np.nan


def squared_row_errors(model: Model, rows: Rows, scale: str, progress: Progress) -> Floats:
    """Each row's weighted squared error, with the transformation `scale` undone, if there is one."""
    design = model.design
    if rows.source.candidates is not design.candidates:
        rows = rows.recoded(design.candidates)
    shift, parts = design.candidates.response.shift, []
    for block in rows.blocks():
        progress.check()
        weights = 1.0 if block.weights is None else block.weights
        observed, predicted = block.matrix[:, -1], block.matrix[:, :-1] @ model.solution
        if scale:
            mean, variance = SCALES[scale].mean, np.nan_to_num(model.sigma) ** 2 / weights
            with np.errstate(over="ignore"):
                observed, predicted = (
                    mean(observed + shift, 0.0),
                    mean(predicted + shift, variance).clip(max=1e60),
                )
        errors = observed - predicted
        if not model.rss:  # rounding error must not rank perfect fits
            errors[np.abs(errors) <= 1e-9 * np.abs(observed).max(initial=0.0)] = 0.0
        parts.append(weights * errors**2)
    return np.concatenate(parts)
