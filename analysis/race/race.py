"""Run every method on the same outer folds, each tuned within its fold."""

import contextlib
import time
from collections.abc import Sequence
from functools import partial

from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.plan import Plan
from regsel.analysis.race.entrants import ENTRANTS, entrant_plan
from regsel.analysis.race.heat import run_heat
from regsel.analysis.race.standings import Entry, Race, standings
from regsel.analysis.run import Run, chooses_by_cv, finish_run
from regsel.analysis.stopwatch import stopwatch
from regsel.analysis.validation.cross import CvErrors, Folds
from regsel.data.errors import RegselError, Stopped
from regsel.data.progress import Update

__all__ = ["Entry", "Race", "run_race"]


def run_race(design: Design, plan: Plan, job: Job | None = None) -> Race:
    """Fit each method to all rows, then cross-validate them together. A stop keeps what is complete.

    Of the plan's search settings, only the criterion, the largest size and the time limit count.
    """
    job = job or Job()
    if plan.search.criterion == "test_rmse":
        raise RegselError(
            "In a race the test rows judge the methods, so they cannot also choose the models.",
            "Use another criterion.",
        )
    folds = Folds(design, plan, job)
    entries = [Entry(method) for method in ENTRANTS]
    errors: CvErrors | None = None
    start, splits_done = time.monotonic(), 0

    def report(message: str, rounds: float) -> None:
        """The fits to all rows count as one round, and each fold as another."""
        fraction = rounds / (folds.count + 1)
        left = (time.monotonic() - start) * (1 / fraction - 1) if rounds >= 1 else None
        so_far = partial(standings, design, plan, tuple(entries), errors, "running")
        job.report(Update(message, fraction, left, partial=so_far))

    def watch(so_far: CvErrors) -> None:
        nonlocal errors, splits_done
        errors, splits_done = so_far, splits_done + 1
        report(f"Racing: fold {splits_done:,} of {folds.count:,}", splits_done + 1)

    with contextlib.suppress(Stopped):
        for i, method in enumerate(ENTRANTS):
            report(f"Fitting to all rows: {METHODS[method].title}", i / len(ENTRANTS))
            try:
                run = _run_on_all_rows(design, entrant_plan(method, design, plan), job.silent())
            except RegselError as error:
                entries[i] = Entry(method, skipped=str(error) if method == "best" else error.cause)
            else:
                job.check()  # a run that was cut short is not what the method would choose
                entries[i] = Entry(method, run)
        report(f"Racing on {folds.count:,} folds", 1)
        errors = folds.collect(run_heat, _plans(entries), "Racing", watch)
    complete = errors is not None and not errors.stopped and splits_done == folds.count
    return standings(design, plan, entries, errors, "stopped" if job.cancelled and not complete else "done")


def _plans(entries: Sequence[Entry]) -> list[Plan]:
    return [entry.run.plan for entry in entries if entry.run is not None]


def _run_on_all_rows(design: Design, plan: Plan, job: Job) -> Run:
    """The run's time is what the method takes: CV counts only where it tunes, and loading kernels never."""
    method = METHODS[plan.search.method].load()
    with stopwatch() as elapsed:
        path = method(design, plan, job)
        cv = Folds(design, plan, job).of_path(path) if chooses_by_cv(plan.search) else None
    return finish_run(plan, path, cv, elapsed(), job)
