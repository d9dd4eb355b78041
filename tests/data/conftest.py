import numpy as np
import pandas as pd
import pytest

from regsel.data.formats import delimited, text_piece
from regsel.data.load import load
from regsel.data.source import ReadOptions, Source


@pytest.fixture
def table():
    random = np.random.default_rng(3)
    rows = 60
    return pd.DataFrame(
        {
            "price": (random.normal(0, 3000, rows)).round(2),
            "größe": random.integers(20, 4000, rows),
            "share": np.where(np.arange(rows) % 17 == 5, np.nan, random.random(rows).round(4)),
            "town": random.choice(["Zürich", "São Paulo", "None"], rows),
        }
    )


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Load a path, or text or bytes through a file."""

    def read(content, **options):
        path = write(content) if isinstance(content, str | bytes) else content
        return load(Source(str(path), read=ReadOptions(**options)))

    return read


@pytest.fixture(params=["csv", "polars"])
def small_pieces(request, monkeypatch):
    """Make a file of a few kilobytes go the way of a large one."""
    monkeypatch.setattr(delimited, "PIECE_BYTES", 2000)
    if request.param == "polars":
        monkeypatch.setattr(text_piece, "LARGE_FILE_BYTES", 0)
