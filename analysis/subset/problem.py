"""What a search reads and never changes."""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.rank import Reduced
from regsel.analysis.subset.lanes import padded
from regsel.analysis.subset.terms import Status, Terms
from regsel.data.arrays import Floats

EPSILON = float(np.finfo(np.float64).eps)
TIE = 1e-11  # scores that differ by less than this share are tied

# The free columns from which the relaxation repays its set-up. Once set up, it pays down to half as many.
_RELAX_FROM = 23


class Problem(NamedTuple):
    x: Floats  # (p, m), as in `Reduced`
    across: Floats  # (m, p padded), the transpose: all inner products with a vector are one pass over it
    y: Floats
    tolerance: Floats
    rss_floor: float
    terms: Terms
    relax_from: int


def make_problem(reduced: Reduced, terms: Terms) -> Problem:
    p, m = reduced.x.shape
    across = np.zeros((m, padded(p)))
    across[:, :p] = reduced.x.T
    return Problem(
        reduced.x, across, reduced.y, reduced.tolerance, float(reduced.rss_floor), terms, _RELAX_FROM
    )


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    count = int(np.prod(shape))
    memory = np.zeros(count + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + count].reshape(shape)


Flag = Status  # one byte, which turns 1 to stop the search
