"""The lasso and the elastic net, solved to rounding error by a warm-started active-set method.

The kernels minimise ½‖y - X·b‖² + l1·‖b‖₁ + ½·l2·‖b‖², where x[j] is column j and no column is longer than 1.
With the active columns A and their signs s fixed, the minimum is one Newton step away:

    (X_A'X_A + l2·I)·d = X_A'r - l2·b - l1·s,    r = y - X_A·b.

The step is cut short where a coefficient reaches zero, and that column leaves. At the minimum, columns with
|x_j'r| > l1 enter. A fit counts as converged only once these optimality conditions have been checked on
its true residual, so rounding in the Cholesky factor costs steps and never accuracy.

Once the elastic net has more active columns than there are coordinates, the smaller matrix
X_A·X_A' + l2·I is factored instead (the "dual" form), and the step follows from Woodbury's identity.
"""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import inner_kernel, kernel
from regsel.analysis.shrinkage.cholesky import (
    Flag,
    add_outer,
    add_row,
    delete,
    dot,
    factor_rows,
    inverse_trace,
    row_dot,
    solve,
)
from regsel.analysis.shrinkage.problem import Problem, Slopes
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.progress import Progress

_RELATIVE_SLACK = 1e-10  # in the optimality conditions, as a share of l1
_ROUNDING_SLACK = 1e-15  # for each unit of ‖b‖₁, which sets the rounding error of the residual
_SAFE_PIVOT = 0.1  # a column that is closer than this to the active span enters only as the worst violator
_STEPS_PER_COLUMN = 50
_STEPS_SAVED = 24  # factoring takes k³ / 6 products, and saves about three steps in four


@inner_kernel
def _violators(
    x: Floats, theta: Floats, travel: float, due: Floats, limit: float, found: Ints, values: Floats
) -> int:
    """List the inactive columns that pass |x_j'θ| = limit by most, where θ = r / l1. The worst is first.

    x_j'θ moves no faster than θ does, so a column needs no look until θ has travelled as far as its margin.
    """
    looks = 0
    for j in range(due.size):  # free of branches, which would be mispredicted
        found[looks] = j
        looks += due[j] <= travel
    largest = limit
    for c in range(looks):
        values[c] = dot(x, found[c], theta, theta.size)
        due[found[c]] = travel + 1 - abs(values[c])
        largest = max(largest, abs(values[c]))
    bar = max(limit, 1 + (largest - 1) / 8)
    count = 0
    for c in range(looks):
        j, value = found[c], values[c]
        if abs(value) > bar:
            found[count], values[count] = j, value
            if abs(value) > abs(values[0]) + (limit - 1):  # of columns that tie, the first stays ahead
                found[count], values[count] = found[0], values[0]
                found[0], values[0] = j, value
            count += 1
    return count


@kernel
def _follow_path(
    x: Floats, y: Floats, l1s: Floats, l2s: Floats, with_df: bool, flag: Flag,
    slopes: Floats, refits: Floats, df: Floats, ever: Mask,
) -> int:  # fmt: skip
    """Solve for each (l1, l2) in turn, and return how many converged.

    Fills rows of `slopes`, `df` and, if it has rows, `refits`: least squares on the lasso's active columns.
    """
    p, m = x.shape
    room = min(p, m) + 1
    gram, lower = np.empty((room, room)), np.empty((room, room))
    active, found = np.empty(p, np.int64), np.empty(p, np.int64)
    b, signs, products, step, values = np.empty(p), np.empty(p), np.empty(p), np.empty(p), np.empty(p)
    residual, theta, spare, due = np.empty(m), np.zeros(m), np.empty(m), np.zeros(p)
    none = p - p  # given a literal 0, numba would compile each callee twice
    k = factored = none
    travel = shift = wasted = 0.0  # `shift` is the l2 in the factor
    dual, moved = False, True
    for fit in range(l1s.size):
        l1, l2 = l1s[fit], l2s[fit]
        converged = False
        for _ in range(_STEPS_PER_COLUMN * (room + 10)):
            if flag[0]:
                return fit
            if moved:
                for r in range(m):
                    residual[r] = y[r]
                for i in range(k):
                    add_row(residual, -b[i], x, active[i], m)
                for i in range(k):
                    products[i] = dot(x, active[i], residual, m)
                moved = False
            worst, slack = 0.0, _RELATIVE_SLACK * l1 + _ROUNDING_SLACK
            for i in range(k):
                step[i] = products[i] - l2 * b[i] - l1 * signs[i]
                worst = max(worst, abs(step[i]))
                slack += _ROUNDING_SLACK * abs(b[i])

            if worst <= slack:
                distance = 0.0
                for r in range(m):
                    distance += (residual[r] / l1 - theta[r]) ** 2
                    theta[r] = residual[r] / l1
                travel += np.sqrt(distance)
                count = _violators(x, theta, travel, due, 1 + 4 * slack / l1, found, values)
                if count == 0:
                    converged = True
                    break
                for c in range(count):
                    j = found[c]
                    if k == m and l2 > 0 and not dual:
                        dual = True
                        gram = np.zeros((room, room))
                        for i in range(k):
                            add_outer(gram, 1.0, x, active[i])
                    active[k] = j
                    if dual:
                        add_outer(gram, 1.0, x, j)
                        factored = none
                    elif k == room:
                        break
                    else:
                        for i in range(k + 1):
                            gram[k, i] = row_dot(x, j, active[i], m)
                    if l2 == 0:
                        factor_rows(gram, l2, lower, k, k + 1, flag)
                        if c and lower[k, k] * _SAFE_PIVOT > 1:
                            continue
                        factored = k + 1
                    b[k], signs[k], products[k] = 0.0, np.sign(values[c]), l1 * values[c]
                    step[k] = products[k] - l1 * signs[k]
                    due[j] = np.inf
                    k += 1

            # A factor with an earlier, larger l2 still gives steps downhill, only shorter ones. It is renewed
            # once those have cost as much as renewing would.
            size = m if dual else k
            wasted += k * (2.0 * m + k)
            if shift != l2 and (dual or shift < l2 or wasted > k**3 / _STEPS_SAVED):
                shift, factored, wasted = l2, none, 0.0
            factor_rows(gram, shift, lower, factored, size, flag)
            factored = size
            if dual:
                for r in range(m):
                    spare[r] = 0.0
                for i in range(k):
                    add_row(spare, step[i], x, active[i], m)
                solve(lower, m, spare)
                for i in range(k):
                    step[i] = (step[i] - dot(x, active[i], spare, m)) / l2
            else:
                solve(lower, k, step)

            length, gone = 1.0, -1
            for i in range(k):
                if signs[i] * (b[i] + length * step[i]) < 0:
                    length, gone = max(-b[i] / step[i], 0.0), i
            total = 0.0
            for i in range(k):
                b[i] += length * step[i]
                total += abs(b[i])
            if not total < np.inf:
                return fit
            moved = length > 0
            if gone >= 0:
                due[active[gone]] = 0.0
                if dual:
                    add_outer(gram, -1.0, x, active[gone])
                    factored = none
                else:
                    delete(gram, lower, k, gone, step, values)
                    factored -= 1
                k -= 1
                for i in range(gone, k):
                    active[i], b[i], signs[i] = active[i + 1], b[i + 1], signs[i + 1]
                    products[i] = products[i + 1]
        if not converged:
            return fit

        for i in range(k):
            slopes[fit, active[i]] = b[i]
            ever[active[i]] = True
        df[fit] = k
        if with_df and l2 > 0:
            size = m if dual else k
            factor_rows(gram, l2, lower, factored if shift == l2 else none, size, flag)
            shift, factored = l2, size
            df[fit] = size - l2 * inverse_trace(lower, size, step, flag)
        if refits.shape[0]:
            for i in range(k):
                step[i] = products[i]
            solve(lower, k, step)
            for i in range(k):
                refits[fit, active[i]] = b[i] + step[i]
    return l1s.size


class SparseFits(NamedTuple):
    slopes: Slopes
    refits: Floats  # beside `slopes.values`; empty unless they were asked for
    df: Floats  # tr X_A·(X_A'X_A + l2·I)⁻¹·X_A'; the number of active columns unless it was asked for


def sparse_fits(
    problem: Problem, l1: Floats, l2: Floats, progress: Progress, with_df: bool, with_refits: bool
) -> SparseFits:
    """Fits for falling, positive `l1`. From the first that does not converge, all are NaN."""
    count, width = len(l1), len(problem.x)
    slopes, refits = np.zeros((count, width)), np.zeros((count * with_refits, width))
    df, ever = np.empty(count), np.zeros(width, np.bool_)
    flag = np.frombuffer(progress.flag, np.uint8)
    solved = _follow_path(problem.x, problem.y, l1, l2, with_df, flag, slopes, refits, df, ever)
    progress.check()
    ever[:1] |= solved < count  # a failure needs a column to show in
    columns = np.flatnonzero(ever)
    slopes, refits = slopes[:, columns], refits[:, columns]
    slopes[solved:] = refits[solved:] = df[solved:] = np.nan
    return SparseFits(Slopes(columns, slopes), refits, df)
