"""Histograms on the scale of a density, so that exact curves can be drawn over them."""

from typing import Literal

import numpy as np

from regsel.analysis.output.blocks import Series
from regsel.data.arrays import Floats

BINS = 24  # about as many as half of a small terminal can show


def bin_edges(low: float, high: float) -> Floats:
    margin = 0.0 if high - low > 1e-9 * abs(high) else max(abs(high), 1.0) / 2
    return np.linspace(low - margin, high + margin, BINS + 1)


def density(edges: Floats, shares: Floats, label: str, style: Literal["bars", "line", "faint"]) -> Series:
    """A series from the share of the distribution in each bin."""
    centres = (edges[1:] + edges[:-1]) / 2
    return Series(centres.tolist(), (shares / np.diff(edges)).tolist(), label, style)


def histogram(values: Floats, edges: Floats, label: str = "simulated") -> Series:
    """Values beyond the edges still count in the total, so the bars keep their true height."""
    return density(edges, np.histogram(values, edges)[0] / len(values), label, "bars")
