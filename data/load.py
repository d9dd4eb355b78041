"""From a file, an example or a data frame to a `Dataset`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from regsel.data.dataset import Column, Dataset
from regsel.data.errors import RegselError
from regsel.data.progress import Progress
from regsel.data.source import Source


def load(source: Source, progress: Progress | None = None) -> Dataset:
    file = source.file or ""
    try:
        frame = pd.read_csv(sys.stdin if file == "-" else file, float_precision="round_trip", na_values=["?"])
    except (OSError, ValueError) as error:
        raise RegselError(f"{file} cannot be read: {error}.", "Check the file.") from error
    return from_frame(frame, Path(file).name)


def from_frame(frame: pd.DataFrame, name: str = "data") -> Dataset:
    columns, values = {}, {}
    for label, series in frame.items():
        key = str(label)
        if series.dtype.kind in "fiu":
            numbers = series.to_numpy(np.float64, na_value=np.nan)
            counter = bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
            constant = bool(np.nanmin(numbers) == np.nanmax(numbers))
            columns[key] = Column(key, "numeric", int(np.isnan(numbers).sum()), (), constant, counter)
            values[key] = pd.Series(numbers)
        else:
            cells = pd.Categorical(series.astype("str").str.strip())
            levels = tuple(cells.categories)
            text = len(levels) > len(frame) / 2
            columns[key] = Column(
                key, "text" if text else "factor", int(cells.isna().sum()), levels, len(levels) < 2
            )
            values[key] = pd.Series(cells)
    return Dataset(name, columns, len(frame), pd.DataFrame(values).set_axis(pd.RangeIndex(1, len(frame) + 1)))


def load_like(source: Source, training: Dataset, progress: Progress | None = None) -> Dataset:
    return load(source, progress)
