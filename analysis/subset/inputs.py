"""From a design to what the kernels take."""

import numpy as np

from regsel.analysis.criteria import CRITERIA, LIKELIHOOD_CRITERIA, criterion_values, penalties, why_no_cp
from regsel.analysis.design.design import Design
from regsel.analysis.design.terms import Candidates
from regsel.analysis.model import fit_terms
from regsel.analysis.subset.problem import Problem, make_problem
from regsel.analysis.subset.terms import Structure, Terms, flat_terms
from regsel.data.arrays import Floats
from regsel.data.errors import RegselError

# Folds and resamples share their candidates, which are slow to hash.
_latest: tuple[Candidates, Structure, Terms] | None = None
_latest_score: tuple[object, tuple[Floats, Floats]] | None = None


def layout_of(candidates: Candidates) -> tuple[Structure, Terms]:
    global _latest
    latest = _latest
    if latest is None or latest[0] is not candidates:
        structure = Structure.of(candidates)
        latest = _latest = candidates, structure, flat_terms(structure)
    return latest[1:]


def problem_of(design: Design) -> Problem:
    return make_problem(design.reduced, layout_of(design.candidates)[1])


def largest_size(design: Design, max_size: int | None) -> int:
    """The cap on size. The forced terms must fit within it."""
    largest = design.largest_size if max_size is None else min(max_size, design.largest_size)
    if design.forced and sum(design.terms[t].stop - design.terms[t].start for t in design.forced) > largest:
        forced = fit_terms(design, design.forced).size
        if forced > design.largest_size:
            raise RegselError(
                f"The forced terms leave no residual degrees of freedom in {design.n} rows.",
                "Force fewer terms.",
            )
        if forced > largest:
            raise RegselError(
                f"The forced terms have {forced} coefficients, and the largest size is {largest}.",
                "Raise the largest size, or force fewer terms.",
            )
    return largest


def linear_score(criterion: str, design: Design, largest: int) -> tuple[Floats, Floats]:
    """Scale and offset by size, with which reduced RSS · scale + offset ranks models as the criterion does.

    They end before the first size at which the criterion is undefined.
    """
    if criterion not in LIKELIHOOD_CRITERIA:
        return _linear_score(criterion, design, largest)
    # These depend on counts alone, which resamples share.
    global _latest_score
    key = criterion, design.n, design.intercept, len(design.candidates.columns), largest
    latest = _latest_score
    if latest is None or latest[0] != key:
        latest = _latest_score = key, _linear_score(criterion, design, largest)
    return latest[1]


def _linear_score(criterion: str, design: Design, largest: int) -> tuple[Floats, Floats]:
    sizes = np.arange(largest + 1)
    if criterion in LIKELIHOOD_CRITERIA:
        penalty = penalties(criterion, sizes, design)
        scale, offset = np.exp((penalty - penalty[0]) / design.n), np.zeros(len(sizes))
    else:
        at_total = criterion_values(criterion, design.tss, sizes, design)
        sign = -1 if CRITERIA[criterion].higher_is_better else 1
        at_zero = criterion_values(criterion, 0.0, sizes, design)
        scale, offset = sign * (at_total - at_zero), sign * (at_zero - at_zero[0])
    defined = np.isfinite(scale)
    if not defined[0]:
        label = CRITERIA[criterion].label
        cause = why_no_cp(design) if criterion == "cp" else f"{label} is undefined for so few rows."
        raise RegselError(cause, "Choose by another criterion.")
    return scale[defined], offset[defined]
