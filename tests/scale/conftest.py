import contextlib

import numpy as np
import pandas as pd
import pytest

from regsel.analysis.cluster import connect


@pytest.fixture(scope="session")
def local_cluster():
    """A real scheduler and two worker processes, on the loopback interface alone."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_port=0, dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0", silence_logs=60,
    ) as cluster:  # fmt: skip
        yield cluster


@pytest.fixture
def cluster(local_cluster):
    with contextlib.ExitStack() as stack:
        executor = stack.enter_context(connect(local_cluster.scheduler_address))
        executor.client.wait_for_workers(2, timeout=60)
        yield executor


@pytest.fixture(scope="session")
def table():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(6000, 6)).round(5), columns=list("abcdef"))
    frame["g"] = rng.choice(["north", "south", "west"], len(frame))
    frame["h"] = rng.choice(["p", "q"], len(frame))
    frame["y"] = (frame.a - 2 * frame.c + (frame.g == "west") + rng.normal(size=len(frame))).round(5)
    frame.loc[rng.choice(len(frame), 40), "b"] = np.nan
    return frame


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a small CSV file stand for a large one."""
    monkeypatch.setattr("regsel.data.formats.delimited.PIECE_BYTES", 50_000)


@pytest.fixture
def csv_file(table, tmp_path, small_pieces):
    table.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"
