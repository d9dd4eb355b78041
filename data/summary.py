"""The distribution of one column, worked out when it is asked for."""

from dataclasses import dataclass, replace

import numpy as np

from regsel.data.arrays import Floats
from regsel.data.dataset import Dataset

COMMONEST = 10


@dataclass(frozen=True)
class Summary:
    """Figures that do not apply to the column's kind, or that too few values leave open, are None."""

    distinct: int
    sampled: bool  # the figures describe the sample of a table that is not in memory
    minimum: float | None = None
    lower_quartile: float | None = None
    median: float | None = None
    upper_quartile: float | None = None
    maximum: float | None = None
    mean: float | None = None
    sd: float | None = None
    histogram: tuple[int, ...] = ()  # equal bins from minimum to maximum, or the commonest levels' counts
    commonest: tuple[tuple[str, int], ...] = ()
    earliest: str | None = None
    latest: str | None = None


def summarise(dataset: Dataset, name: str, bins: int = 10) -> Summary:
    column, series = dataset.columns[name], dataset.frame[name]
    sampled = len(series) < dataset.row_count
    if column.kind in ("factor", "text"):
        counts = series.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        counts = counts[counts > 0]
        commonest = tuple((str(label), int(count)) for label, count in counts.head(COMMONEST).items())
        histogram = tuple(counts.head(bins).tolist())
        return Summary(len(column.levels) or len(counts), sampled, histogram=histogram, commonest=commonest)
    values = np.sort(series.dropna().to_numpy())
    if not len(values):
        return Summary(0, sampled)
    summary = Summary(1 + int(np.count_nonzero(values[1:] != values[:-1])), sampled)
    if column.kind == "date":
        earliest, latest = (
            str(text).replace("T", " ") for text in np.datetime_as_string(values[[0, -1]], "auto")
        )
        histogram = _histogram((values - values[0]).astype(np.float64), bins)
        return replace(summary, earliest=earliest, latest=latest, histogram=histogram)
    # A power of two rescales exactly, and keeps squares of huge or tiny numbers in range.
    scale = np.ldexp(1.0, int(np.frexp(max(-values[0], values[-1]))[1]) - 1)
    scaled = values / scale
    lower, median, upper = (np.quantile(scaled, [0.25, 0.5, 0.75]) * scale).tolist()
    return replace(
        summary,
        minimum=float(values[0]),
        lower_quartile=lower,
        median=median,
        upper_quartile=upper,
        maximum=float(values[-1]),
        mean=float(scaled.mean() * scale),
        sd=float(scaled.std(ddof=1) * scale) if len(values) > 1 else None,
        histogram=_histogram(scaled, bins),
    )


def _histogram(ordered: Floats, bins: int) -> tuple[int, ...]:
    inner_edges = np.linspace(ordered[0], ordered[-1], bins + 1)[1:-1]
    return tuple(np.diff([0, *np.searchsorted(ordered, inner_edges), len(ordered)]).tolist())
