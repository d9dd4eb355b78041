"""What the benchmarks share: problem files, timing, running R, and printing ratios."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def shared_folder() -> Path:
    folder = os.environ.get("REGSEL_SHARED")
    if not folder:
        sys.exit("Set REGSEL_SHARED to the folder that holds data/ and bench/problems.py.")
    return Path(folder)


def problem_file(name: str, seed: int) -> Path:
    """A public data set, or a simulated problem, written on first use."""
    public = shared_folder() / "data" / f"{name}.csv"
    if public.exists():
        return public
    folder = Path(tempfile.gettempdir()) / f"regsel-problems-{seed}"
    if not (folder / "diabetes64.csv").exists():
        subprocess.run([sys.executable, shared_folder() / "bench/problems.py", folder, str(seed)], check=True)
    return folder / f"{name}.csv"


def best_time(work: Callable[[], object], repeats: int = 5, budget: float = 2.0) -> float:
    """The shortest wall time of up to `repeats` calls, made while the budget in seconds lasts."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


# The same rule as `best_time`, for the R side.
_R_TIMER = """
best_time <- function(work, repeats = 5, budget = 2) {
  times <- c()
  while (length(times) < repeats && sum(times) < budget) {
    start <- Sys.time(); work(); times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  min(times)
}
emit <- function(...) cat(sprintf("%.17g", c(...)), "\\n")
"""


def has_r_package(name: str) -> bool:
    command = ["Rscript", "-e", f"quit(status = !requireNamespace('{name}', quietly = TRUE))"]
    return shutil.which("Rscript") is not None and subprocess.run(command, check=False).returncode == 0


def run_r(code: str, timeout: float | None = None) -> list[list[float]] | None:
    """The numbers of each `emit(...)` in the code, run on one thread; None if the time ran out."""
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    try:
        done = subprocess.run(
            ["Rscript", "-"], input=_R_TIMER + code, env=one_thread, timeout=timeout,
            stdout=subprocess.PIPE, text=True, check=True,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        return None
    return [[float(word) for word in line.split()] for line in done.stdout.splitlines()]


def print_row(*cells: object) -> None:
    """One row of a Markdown table."""
    print("|", " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
