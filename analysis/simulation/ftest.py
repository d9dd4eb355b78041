"""The F test of a fixed design: simulated, and exact. With one tested column, F is the square of t."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from regsel.analysis.job import Job
from regsel.analysis.simulation.runs import BATCH_NUMBERS
from regsel.data.arrays import Floats

_LARGEST_NONCENTRALITY = 1e9  # scipy's series gives up not far above it


@dataclass(frozen=True, eq=False)
class FTest:
    basis: Floats  # orthonormal columns of the larger model
    tested: int  # how many of them, at the end, the smaller model lacks

    @staticmethod
    def of(columns: Floats, tested: int) -> "FTest":
        return FTest(np.linalg.qr(columns)[0], tested)

    @property
    def rows(self) -> int:
        return len(self.basis)

    @property
    def residual_df(self) -> int:
        return self.rows - len(self.basis.T)

    def signal(self, mean: Floats) -> float:
        """The noncentrality at σ = 1."""
        return float(np.sum((mean @ self.basis[:, -self.tested :]) ** 2))

    def simulated(self, mean: Floats, strengths: Floats, rng: np.random.Generator, job: Job) -> Floats:
        """F of one fit for each strength, to y = strength · mean + fresh standard normal noise."""
        flat = strengths.ravel()
        statistics = np.empty(len(flat))
        step = max(BATCH_NUMBERS // self.rows, 1)
        # The mean lies in the span of the basis, so it adds to the coordinates and leaves the residuals.
        shift = mean @ self.basis[:, -self.tested :]
        for start in range(0, len(flat), step):
            job.check()
            strength = flat[start : start + step, None]
            noise = rng.standard_normal((len(strength), self.rows))
            coordinates = noise @ self.basis
            noise -= coordinates @ self.basis.T
            effects = coordinates[:, -self.tested :] + strength * shift
            ratio = np.einsum("ij,ij->i", effects, effects) / np.einsum("ij,ij->i", noise, noise)
            statistics[start : start + step] = ratio * (self.residual_df / self.tested)
        return statistics.reshape(strengths.shape)


def critical_f(alpha: ArrayLike, tested: int, residual_df: ArrayLike) -> Floats:
    """The F whose p-value is alpha. The reciprocal of the other tail keeps the digits of a small alpha."""
    with np.errstate(divide="ignore"):
        return np.asarray(1 / special.fdtri(residual_df, tested, alpha))


def chance_above(f: ArrayLike, tested: int, residual_df: ArrayLike, noncentrality: ArrayLike) -> Floats:
    """P(F > f) under the non-central F distribution."""
    # Far out, F is proportional to the noncentrality, so both can be scaled down together.
    excess = np.maximum(np.asarray(noncentrality) / _LARGEST_NONCENTRALITY, 1.0)
    f, noncentrality = np.asarray(f) / excess, np.asarray(noncentrality) / excess
    below = special.ncfdtr(tested, residual_df, noncentrality, f)
    # scipy gives NaN where a tail underflows.
    return np.asarray(1 - np.where(np.isnan(below), f * tested > noncentrality + tested, below))
