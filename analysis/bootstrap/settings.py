"""The settings of the bootstrap. Imports nothing heavy."""

from dataclasses import dataclass

from regsel.data.fields import option


@dataclass(frozen=True)
class BootstrapSettings:
    resamples: int = option(1000, "Resamples", "how many times to redraw the rows", low=2, high=1_000_000)
    level: float = option(0.95, "Level", "the coverage of the intervals", low=0.5, high=0.999)
    statistic: str | None = option(
        None,
        "Statistic",
        "bootstrap an expression of the columns, such as 'mean(X) / sd(Y)', in place of a model",
        metavar="EXPRESSION",
    )
    stability: bool = option(False, "Stability", "redo the whole search on each resample")
    sample_rows: int = option(
        100_000, "Most rows", "a larger table is represented by a random sample of this many", low=10
    )
