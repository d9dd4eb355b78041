"""Whether a model's coefficients hold up when it is refitted on the test rows."""

from dataclasses import dataclass

import numpy as np

from regsel.analysis.inference.coefficients import coefficients, t_quantile
from regsel.analysis.inference.residuals import Residuals, examine_residuals
from regsel.analysis.model import Model
from regsel.data.progress import Progress

STABILITY_LEVEL = 0.01  # the chance of calling a sound model unstable, over all its coefficients


@dataclass(frozen=True)
class Stability:
    coefficient: str  # the one that moves most
    shift: float  # in standard errors of the difference
    limit: float

    @property
    def stable(self) -> bool:
        return self.shift <= self.limit


def stability(residuals: Residuals, refit: Model | None, progress: Progress) -> Stability | None:
    """None where the test rows cannot estimate the same coefficients, or where a fit leaves no error."""
    model = residuals.model
    if refit is None or refit.size != model.size or not model.in_use.any() or not model.rss or not refit.rss:
        return None
    # The larger of the two errors: HC3 allows for unequal variances, but is itself noisy in few rows.
    errors = [
        np.maximum(coefficients(fit.model).errors, fit.robust.errors)
        for fit in (residuals, examine_residuals(refit, progress))
    ]
    shifts = np.abs(model.estimates - refit.estimates)[model.in_use] / np.hypot(*errors)
    limit = t_quantile(1 - STABILITY_LEVEL / len(shifts), min(model.residual_df, refit.residual_df))
    worst = int(shifts.argmax())
    return Stability(residuals.robust.names[worst], float(shifts[worst]), limit)
