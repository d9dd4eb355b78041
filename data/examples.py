"""Tables to try without a file or a network. Imports nothing heavy."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from regsel.data.errors import RegselError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Example:
    title: str
    response: str
    credit: str
    read: Callable[[], pd.DataFrame]


def _from_statsmodels(name: str) -> pd.DataFrame:
    """Read the file itself, since importing statsmodels takes seconds."""
    import pandas as pd

    package = importlib.util.find_spec("statsmodels")
    file = (
        Path(package.origin).parent / "datasets" / name / f"{name}.csv"
        if package and package.origin
        else None
    )
    if file is None or not file.is_file():
        raise RegselError(f"The example {name} comes with statsmodels, which lacks it.", "Install it again.")
    return pd.read_csv(file)


def _houses() -> pd.DataFrame:
    """Total area is the sum of two floors. Its worth depends on the district, a garden's on distance."""
    import numpy as np
    import pandas as pd

    rows = 400
    random = np.random.RandomState(7)  # unlike a Generator, it keeps its stream across versions of NumPy
    district = random.randint(0, 3, rows)
    ground, upper = random.randint(45, 130, rows), random.randint(0, 90, rows)
    area = ground + upper
    age, garden = random.randint(0, 90, rows), random.gamma(4, 60, rows).round()
    distance = random.uniform(0.5, 15, rows).round(1)
    garage = random.rand(rows) < 0.55
    price = (
        90 + np.array([2.3, 1.5, 1.1])[district] * area - 0.6 * age + 18 * garage
        + garden * (0.22 - 0.012 * distance) - 1.5 * distance + random.normal(0, 18, rows)
    )  # fmt: skip
    return pd.DataFrame(
        {
            "price": price.round(1),
            "ground_area": ground,
            "upper_area": upper,
            "total_area": area,
            "rooms": (area / 28 + random.normal(0, 0.7, rows)).round().clip(1),
            "age": age,
            "garden": garden,
            "distance": distance,
            "district": np.array(["centre", "suburb", "village"])[district],
            "garage": np.where(garage, "yes", "no"),
            "elevation": random.normal(120, 25, rows).round(),
            "days_listed": random.randint(1, 180, rows),
        }
    )


def _shipped(name: str, title: str, response: str, credit: str) -> dict[str, Example]:
    return {name: Example(title, response, f"{credit}, from statsmodels", partial(_from_statsmodels, name))}


EXAMPLES: dict[str, Example] = {
    "houses": Example("House prices: factors, a dependency, interactions", "price", "simulated", _houses),
    **_shipped("statecrime", "Violent crime in US states, 2009", "violent", "Statistical Abstract of the US"),
    **_shipped("longley", "Employment, with strong collinearity", "TOTEMP", "Longley (1967)"),
    **_shipped("stackloss", "Ammonia lost by a plant, with outliers", "STACKLOSS", "Brownlee (1965)"),
    **_shipped(
        "grunfeld", "Investment by 11 firms over 20 years", "invest", "Grunfeld; Kleiber and Zeileis (2008)"
    ),
    **_shipped("randhie", "Visits to a doctor, 20,190 rows", "mdvis", "RAND Health Insurance Experiment"),
}


def find_example(name: str) -> Example:
    if name not in EXAMPLES:
        raise RegselError(f"There is no example named {name}.", f"Choose one of: {', '.join(EXAMPLES)}.")
    return EXAMPLES[name]
