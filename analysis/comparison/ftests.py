"""The general linear F test between models, nested or not."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from regsel.analysis.comparison.joint import Joint
from regsel.analysis.model import Model
from regsel.data.progress import Progress


@dataclass(frozen=True)
class FTest:
    """Whether model `tested` lacks something that model `other` has. Both are indices of entries."""

    tested: int
    other: int
    nested: bool  # the columns of `other` span those of `tested`; if not, the test is against their union
    df: tuple[int, int]  # no degrees of freedom in the numerator: the two are one model
    f: float
    p: float


def f_tests(models: Sequence[Model], joint: Joint, progress: Progress) -> tuple[FTest, ...]:
    """For each pair of least-squares models of one response: one test if they are nested, or else two."""
    tests = []
    ranks = [model.size + model.design.intercept for model in models]
    plain = [i for i in sorted(range(len(models)), key=ranks.__getitem__) if models[i].is_least_squares]
    for small, large in itertools.combinations(plain, 2):
        if len({models[i].design.candidates.response.code for i in (small, large)}) > 1:
            continue
        progress.check()
        rank, rss = joint.union(models[small], models[large])
        nested = rank <= ranks[large]
        if nested:
            rank, rss = ranks[large], models[large].rss
        for tested, other in [(small, large)] if nested else [(small, large), (large, small)]:
            df = rank - ranks[tested], joint.design.n - rank
            tests.append(FTest(tested, other, nested, df, *_f_and_p(models[tested].rss, rss, df)))
    return tuple(tests)


def _f_and_p(restricted: float, full: float, df: tuple[int, int]) -> tuple[float, float]:
    if min(df) < 1:
        return np.nan, np.nan
    gain = max(restricted - full, 0.0)
    f = gain / df[0] / (full / df[1]) if full else np.inf if gain else 0.0
    return f, float(special.fdtrc(*df, f))
