"""Principal components regression and partial least squares, for every number of components at once."""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import kernel
from regsel.analysis.linalg.rank import project_out
from regsel.analysis.shrinkage.cholesky import Flag
from regsel.analysis.shrinkage.problem import Problem
from regsel.data.arrays import Floats
from regsel.data.progress import Progress

_SETTLED = 1e-14  # a correlation with the residual below this is rounding error


class Components(NamedTuple):
    """Row k of each belongs to component k + 1."""

    scores: Floats  # orthonormal, in the problem's coordinates
    slopes: Floats  # of the fit on the components up to this one


def principal_components(problem: Problem, limit: int, progress: Progress) -> Components:
    left, values, _ = problem.spectrum
    scores = left[:limit]
    coefficients = scores @ problem.y / values[:limit]
    return Components(scores, problem.from_principal(np.tri(len(scores)) * coefficients))


def partial_least_squares(problem: Problem, limit: int, progress: Progress) -> Components:
    """Fewer than `limit` components come back once they reproduce least squares."""
    x, y, tolerance, floor = problem.reduced
    limit = min(limit, *x.shape)
    scores, slopes = np.empty((limit, len(y))), np.empty((limit, len(x)))
    count = _extract(x, y, tolerance, floor, np.frombuffer(progress.flag, np.uint8), scores, slopes)
    progress.check()
    return Components(scores[:count], slopes[:count])


@kernel
def _extract(
    x: Floats, y: Floats, tolerance: Floats, floor: float, flag: Flag, scores: Floats, slopes: Floats
) -> int:
    """PLS without deflating X, and with both bases reorthogonalised. Returns the number of components.

    w_k ∝ X'r_k is orthogonal to the earlier w. The score t_k = X·d_k is X·w_k made orthonormal to the
    earlier t, and the slopes grow by (t_k'y)·d_k.
    """
    p, m = x.shape
    limit = len(scores)
    weights, directions = np.empty((limit, p)), np.empty((limit, p))
    overlap, residual = np.empty(limit), y.copy()
    for k in range(limit):
        rss = 0.0
        for r in range(m):
            rss += residual[r] * residual[r]
        w, d, t = weights[k], directions[k], scores[k]
        for j in range(p):
            dot = 0.0
            for r in range(m):
                dot += x[j, r] * residual[r]
            w[j] = dot
        length = np.sqrt(project_out(weights, k, w, overlap))
        if flag[0] or rss <= floor or length <= _SETTLED * np.sqrt(rss):
            return k
        for r in range(m):
            t[r] = 0.0
        for j in range(p):
            weight = d[j] = w[j] = w[j] / length
            for r in range(m):
                t[r] += weight * x[j, r]
        length = np.sqrt(project_out(scores, k, t, overlap))
        for i in range(k):
            for j in range(p):
                d[j] -= overlap[i] * directions[i, j]
        allowed = 0.0
        for j in range(p):
            allowed += (d[j] * tolerance[j]) ** 2
        if length * length <= allowed:  # the rank rule: this direction is null
            return k
        gain = 0.0
        for r in range(m):
            t[r] /= length
            gain += t[r] * residual[r]
        for r in range(m):
            residual[r] -= gain * t[r]
        for j in range(p):
            d[j] /= length
            slopes[k, j] = gain * d[j] + (slopes[k - 1, j] if k else 0.0)
    return limit


def pls_degrees_of_freedom(problem: Problem, scores: Floats) -> Floats:
    """Σ ∂ŷ_i/∂y_i for each number of components, which exceeds that number as the scores depend on y.

    Along principal direction i, let the fit leave the share q_i of y, and let the scores have leverage h_i.
    The sum is then Σ 1 - q_i·(1 - 2·h_i). It is an estimate that can stray, so it is kept between the
    number of components and the rank.
    """
    left = problem.spectrum.left
    response, principal = left @ problem.y, scores @ left.T
    fitted = np.cumsum((principal @ response)[:, None] * principal, axis=0)
    # Where y has no part, it has no say in the fit either.
    unfitted = 1 - np.divide(fitted, response, out=np.zeros_like(fitted), where=np.abs(response) > 1e-12)
    df = (1 - unfitted * (1 - 2 * np.cumsum(principal**2, axis=0))).sum(axis=1)
    return np.asarray(np.clip(df, np.arange(1, len(df) + 1), len(left)))
