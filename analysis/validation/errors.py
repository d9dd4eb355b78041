"""Held-out errors on shared folds: their averages, their standard errors, and differences between models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regsel.data.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class CvErrors:
    """Held-out errors of several models. Rows are the folds of all repeats, in order."""

    squares: Floats  # (folds, models): weighted sums of squared errors
    weights: Floats  # (folds,): of the rows scored
    repeat: Ints  # (folds,): from 0
    pooled: bool
    unseen: int  # rows not scored in some repeat, as their fold's training rows lack one of their levels
    scheme: str = ""  # such as "10-fold, repeated 5 times"
    overlap: float = 0.0  # held-out rows for each training row, where the folds are repeated random splits
    unproved: int = 0  # folds in which a search ended at its time limit
    stopped: bool = False  # before the last repeat

    @cached_property
    def rmse(self) -> Floats:
        return self._rmse(np.zeros(1, np.int64)).ravel()

    @property
    def by_repeat(self) -> Floats:
        """The RMSE of each model in each repeat: (repeats, models)."""
        return self._rmse(_starts(self.repeat))

    @cached_property
    def se(self) -> Floats:
        """The standard error of each RMSE. Repeats reuse the rows, so they steady it and do not shrink it."""
        return self._standard_error(self._deviations)

    def difference(self, reference: int) -> tuple[Floats, Floats]:
        """Each model's RMSE less that of one model, and the standard error of that paired difference."""
        paired = self._deviations - self._deviations[:, [reference]]
        return self.rmse - self.rmse[reference], self._standard_error(paired)

    @property
    def degrees_of_freedom(self) -> int:
        """Of the standard errors, for a t interval."""
        return len(self.weights) // len(self._samples) - 1

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these errors has to know."""
        average = "pools all held-out errors" if self.pooled else "is the mean of the folds' RMSE"
        notes = [f"Cross-validation: {self.scheme}. CV RMSE {average}."]
        if self.unseen:
            notes.append(
                f"{self.unseen:,} {'row has' if self.unseen == 1 else 'rows have'} a level that a fold's "
                "training rows lack. No model is scored on such a row in that fold."
            )
        if self.unproved:
            notes.append(
                f"The search reached its time limit in {self.unproved:,} of the folds, so the errors are "
                "those of the best models found in that time, and can differ from run to run."
            )
        if self.stopped:
            notes.append(f"Stopped after {len(_starts(self.repeat))} of the repeats.")
        return tuple(notes)

    def _rmse(self, starts: Ints) -> Floats:
        if self.pooled:
            weights = np.add.reduceat(self.weights, starts)[:, None]
            return np.asarray(np.sqrt(np.add.reduceat(self.squares, starts) / weights))
        counts = np.diff(starts, append=len(self.weights))[:, None]
        return np.asarray(np.add.reduceat(np.sqrt(self.squares / self.weights[:, None]), starts) / counts)

    @cached_property
    def _samples(self) -> Ints:
        """Where each set of folds starts whose spread estimates a variance."""
        return np.zeros(1, np.int64) if self.overlap else _starts(self.repeat)

    @cached_property
    def _sample_sizes(self) -> Ints:
        return np.diff(self._samples, append=len(self.weights))

    @cached_property
    def _deviations(self) -> Floats:
        """Each fold's part in the error of its sample's RMSE, which to first order is their mean.

        Pooled, the mean square is a ratio of sums, so a fold counts by its weight.
        """
        sizes = self._sample_sizes
        rmse = self._rmse(self._samples).repeat(sizes, axis=0)
        if not self.pooled:
            return np.asarray(np.sqrt(self.squares / self.weights[:, None]) - rmse)
        mean_weight = (np.add.reduceat(self.weights, self._samples) / sizes).repeat(sizes)
        excess = (self.squares - rmse**2 * self.weights[:, None]) / mean_weight[:, None]
        return np.asarray(excess / np.where(rmse > 0, 2 * rmse, 1.0))

    def _standard_error(self, deviations: Floats) -> Floats:
        """Random splits share rows, which Nadeau and Bengio's term `overlap` allows for."""
        sizes = self._sample_sizes[:, None]
        spread = np.add.reduceat(deviations**2, self._samples) / np.where(sizes > 1, sizes - 1, np.nan)
        return np.asarray(np.sqrt((spread * (1 / sizes + self.overlap)).mean(axis=0)))


def _starts(repeat: Ints) -> Ints:
    return np.flatnonzero(np.diff(repeat, prepend=-1))


def within_one_se(rmse: Floats, se: Floats, complexity: Sequence[float]) -> int:
    """The simplest model whose error is within one standard error of the lowest."""
    best = int(np.nanargmin(rmse))
    close = np.flatnonzero(rmse <= rmse[best] + np.nan_to_num(se[best])).tolist()
    return int(min(close, key=lambda i: complexity[i]))
