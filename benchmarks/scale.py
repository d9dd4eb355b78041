"""Large files and a cluster.

    python scale.py [ROWS]    best subset, ten-fold CV, on ROWS x 50 and a tenth, beside pandas.read_csv
    python scale.py cluster   a long exact search on one and on two Dask worker processes

Files are written once to the temporary folder, and stay there: ten million rows take 10 GB.
Times are of whole processes, with the file in the system's cache where it fits.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import print_header, print_row

PREDICTORS = 49
TRUE_TERMS = [f"x{j}" for j in range(0, PREDICTORS, 5)]
BLOCK_ROWS = 100_000


def write_files(rows: int, csv: Path, parquet: Path) -> None:
    import numpy as np
    import polars
    import pyarrow.parquet

    rng, writer = np.random.default_rng(1), None
    with csv.open("wb") as text:
        for start in range(0, rows, BLOCK_ROWS):
            count = min(BLOCK_ROWS, rows - start)
            x = rng.standard_normal((PREDICTORS, count)) + rng.standard_normal(count)
            y = x[::5].sum(axis=0) + 3 * rng.standard_normal(count)
            block = polars.DataFrame({"y": y.round(6)} | {f"x{j}": c for j, c in enumerate(x.round(6))})
            block.write_csv(text, include_header=not start)
            writer = writer or pyarrow.parquet.ParquetWriter(
                parquet.with_suffix(".part"), block.to_arrow().schema
            )
            writer.write_table(block.to_arrow())
    writer.close()
    parquet.with_suffix(".part").rename(parquet)


def files(rows: int) -> tuple[Path, Path]:
    folder = Path(tempfile.gettempdir()) / "regsel-scale"
    folder.mkdir(exist_ok=True)
    csv, parquet = folder / f"{rows}.csv", folder / f"{rows}.parquet"
    if not parquet.exists():
        # In a process of its own, as a child inherits this one's peak memory.
        writer = multiprocessing.Process(target=write_files, args=(rows, csv, parquet))
        writer.start()
        writer.join()
    return csv, parquet


def cached(file: Path) -> Path:
    """Read the file once, as pandas' memory may have pushed it out of the system's cache."""
    with file.open("rb") as content:
        while content.read(1 << 24):
            pass
    return file


def measure(*words: object) -> tuple[float, float, str]:
    """The seconds, the peak memory in MB, and the output of a Python process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, megabytes, output


def search(file: Path) -> tuple[float, float, dict]:
    options = "-y", "y", "--cv", "10", "--format", "json", "--quiet"
    seconds, megabytes, output = measure("-m", "regsel.cli.main", "search", cached(file), *options)
    return seconds, megabytes, json.loads(output)


def large_files(rows: int) -> None:
    search(files(1000)[0])  # compiles the kernels
    print_header("Rows", "Work", "Seconds", "Peak MB", "Of read_csv's time", "Of a tenth's time")
    earlier: dict[str, float] = {}
    for count in (rows // 10, rows):
        csv, parquet = files(count)
        peer, megabytes, _ = measure("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", cached(csv))
        print_row(f"{count:,}", "pandas.read_csv", peer, round(megabytes), "", "")
        errors = []
        for name, file in {"CSV": csv, "Parquet": parquet}.items():
            seconds, megabytes, found = search(file)
            assert found["proved"] and found["rows_used"] == count
            assert set(TRUE_TERMS) <= set(found["chosen"]["terms"])
            errors.append(found["chosen"]["cv_rmse"])
            growth = seconds / earlier[name] if name in earlier else ""
            print_row(f"{count:,}", f"search, {name}", seconds, round(megabytes), seconds / peer, growth)
            earlier[name] = seconds
        assert abs(errors[0] / errors[1] - 1) < 1e-9


def cluster(predictors: int = 100) -> None:
    import distributed
    import numpy as np
    import pandas as pd

    from regsel.analysis.cluster import connect
    from regsel.analysis.design.build import build_design
    from regsel.analysis.job import Job, Threads
    from regsel.analysis.plan import Plan, TermSettings
    from regsel.analysis.run import run_search
    from regsel.data.load import from_frame

    def run(count: int, job: Job):
        frame = pd.DataFrame(np.random.default_rng(1).standard_normal((200, count + 1))).add_prefix("x")
        plan = Plan(terms=TermSettings(response="x0"))
        return run_search(build_design(from_frame(frame), plan), plan, job)

    def timed(job: Job) -> tuple[float, list]:
        run(predictors - 12, job)  # loads the kernels in every worker
        found = run(predictors, job)
        assert found.path.proved
        return found.seconds, [(model.labels, model.rss) for model in found.models]

    print_header(
        f"Exact search, {predictors} noise predictors", "1 worker (s)", "2 workers (s)", "Times faster"
    )
    seconds, expected = timed(Job(executor=Threads(2)))
    print_row("threads", "", seconds, "")
    times = []
    for count in (1, 2):
        with (
            distributed.LocalCluster(
                n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            ) as local,
            connect(local.scheduler_address) as executor,
        ):
            seconds, models = timed(Job(executor=executor))
        assert models == expected
        times.append(seconds)
    print_row("Dask processes", *times, times[0] / times[1])


if __name__ == "__main__":
    if sys.argv[1:2] == ["cluster"]:
        cluster(*map(int, sys.argv[2:]))
    else:
        large_files(int(float(sys.argv[1])) if sys.argv[1:] else 10_000_000)
