"""Which coefficients a resample leaves undetermined, as when it draws no row of some level."""

from dataclasses import replace

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.model import Model
from regsel.data.arrays import Mask

_NEGLIGIBLE = 1e-7


def undetermined(fitted: Model, lost: Mask, original: Design) -> Mask:
    """Of [1, columns]: the `lost` columns, and all that they are a combination of in the resample.

    Without its reference level, for example, a factor's other coefficients and the intercept would all
    mean something else.
    """
    factor, kept = fitted.design.factor[:, :-1], fitted.in_use
    lengths = np.linalg.norm(original.factor[:, :-1], axis=0)
    lengths[lengths == 0] = 1.0
    places = np.flatnonzero(lost) + 1
    relations = np.zeros((len(places), len(lengths)))
    relations[np.arange(len(places)), places] = -1.0
    scaled = factor / lengths
    relations[:, kept] = np.linalg.lstsq(scaled[:, kept], scaled[:, places], rcond=0)[0].T
    relations[np.abs(relations) < _NEGLIGIBLE] = 0.0
    relations /= lengths
    to_shown = original.basis.to_shown
    sizes = replace(to_shown, values=np.abs(to_shown.values))
    moved = np.abs(to_shown.apply(relations)) > _NEGLIGIBLE * sizes.apply(np.abs(relations))
    return np.asarray(moved.any(axis=0))


def became_constant(resample: Design, original: Design) -> Mask:
    """Of [1, columns]: the rule for fits that are not least squares, which exist at any rank."""
    lost = original.reduced.x.any(axis=1) & ~resample.reduced.x.any(axis=1)
    return np.concatenate([[False], lost])
