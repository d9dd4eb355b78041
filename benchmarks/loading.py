"""Reading files, beside pandas.read_csv.

python benchmarks/loading.py            files of 100 MB
python benchmarks/loading.py 10000000   also that many rows by 50 columns, in two passes (0.5 GB a million)
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from harness import best_time, print_header, print_row

from regsel.data.load import from_frame, load
from regsel.data.source import ReadOptions, Source

BLOCK_ROWS = 100_000


def numbers(random, rows, columns, decimals=None):
    values = random.normal(size=(rows, columns))
    return pd.DataFrame(values if decimals is None else values.round(decimals)).add_prefix("x")


def mixed(random, rows):
    return numbers(random, rows, 6, 3).assign(
        count=random.poisson(40, rows),
        gaps=np.where(random.random(rows) < 0.05, np.nan, random.normal(size=rows).round(2)),
        region=random.choice(["north", "south", "east", "west"], rows),
        shop=np.char.add("shop ", random.integers(0, 200, rows).astype(str)),
        day=(np.datetime64("2020-01-01") + random.integers(0, 1500, rows)).astype(str),
    )


def with_identifier(random, rows):
    return mixed(random, rows).assign(customer=np.char.add("C", random.permutation(rows).astype(str)))


TABLES = {
    "20 columns, 17 digits": lambda random: numbers(random, 255_000, 20),
    "50 columns, 4 decimals": lambda random: numbers(random, 270_000, 50, 4),
    "2,000 columns": lambda random: numbers(random, 6_800, 2_000, 4),
    "whole numbers": lambda random: pd.DataFrame(random.integers(0, 1000, (1_280_000, 20))).add_prefix("x"),
    "numbers, factors, dates": lambda random: mixed(random, 1_350_000),
    "the same with a text ID": lambda random: with_identifier(random, 1_220_000),
}


def write_csv(frame, sink, header=True):
    options = pyarrow.csv.WriteOptions(include_header=header, quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), sink, options)


def compare_in_memory(folder):
    print_header("Table", "MB", "regsel (s)", "pandas (s)", "Times faster")
    file = folder / "table.csv"
    for label, make in TABLES.items():
        frame = make(np.random.default_rng(1))
        write_csv(frame, file)
        exact = frame.select_dtypes("number")
        np.testing.assert_array_equal(load(Source(str(file))).frame[exact.columns], exact)
        ours = best_time(lambda: load(Source(str(file))), 3, 5)
        theirs = best_time(lambda: pd.read_csv(file), 3, 5)
        print_row(label, round(file.stat().st_size / 1e6), ours, theirs, theirs / ours)
    frame = numbers(np.random.default_rng(1), 1000, 60)
    print(f"\nfrom_frame, 1,000 by 60: {1000 * best_time(lambda: from_frame(frame), 50):.2f} ms")


def two_passes(file):
    """The pass that types the columns, then one that sums them."""
    start = time.perf_counter()
    dataset = load(Source(str(file), read=ReadOptions(hold="stream")))
    sums = sum(block.to_numpy().sum(axis=0) for block in dataset.blocks(list(dataset.columns)))
    return time.perf_counter() - start, sums, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def one_pandas_pass(file):
    start = time.perf_counter()
    frame = pd.read_csv(file)
    return (
        time.perf_counter() - start,
        frame.sum().to_numpy(),
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    )


def compare_streamed(folder, rows):
    csv, parquet = folder / "large.csv", folder / "large.parquet"
    random = np.random.default_rng(2)
    schema = pa.Table.from_pandas(numbers(random, 1, 50)).schema
    with (
        csv.open("wb") as text,
        pyarrow.parquet.ParquetWriter(parquet, schema, use_dictionary=False) as binary,
    ):
        for start in range(0, rows, BLOCK_ROWS):
            block = numbers(random, min(BLOCK_ROWS, rows - start), 50, 5)
            write_csv(block, text, header=start == 0)
            binary.write_table(pa.Table.from_pandas(block))
    print_header(f"{rows:,} rows by 50", "Seconds", "Times pandas.read_csv", "Peak MB")
    runs = {
        "pandas.read_csv": (one_pandas_pass, csv),
        "CSV, two passes": (two_passes, csv),
        "Parquet, two passes": (two_passes, parquet),
    }
    results = []
    for label, (work, file) in runs.items():
        # A process of its own for each, so that the peak of memory is its own too.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            results.append(pool.submit(work, file).result())
        seconds, sums, peak_kilobytes = results[-1]
        np.testing.assert_allclose(sums, results[0][1], rtol=1e-9, atol=1e-6)
        print_row(label, seconds, seconds / results[0][0], peak_kilobytes // 1000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_in_memory(Path(scratch))
        if len(sys.argv) > 1:
            compare_streamed(Path(scratch), int(sys.argv[1]))
