"""Start searches and the race, from whichever page asks."""

import time
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from regsel.analysis.criteria import RSS_CRITERIA
from regsel.analysis.job import Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.output.blocks import Table
from regsel.analysis.output.cells import format_seconds
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import SUBSET, CvSettings, Plan
from regsel.analysis.run import Run, finish_run, run_search, with_defaults
from regsel.analysis.views.criteria import criteria_table
from regsel.analysis.views.runs import run_headline
from regsel.analysis.work import Finding
from regsel.data.errors import RegselError
from regsel.tui.frame import CRITERIA, SEARCH

if TYPE_CHECKING:
    from regsel.analysis.race.race import Race
    from regsel.tui.workbench import Workbench

RACE = "Race"


@dataclass(frozen=True)
class BestSoFar:
    run: Run
    table: Table


class Searching:
    def __init__(self, bench: "Workbench") -> None:
        self.bench = bench
        self.searched: Plan | None = None  # by the latest search or race to start

    @property
    def race(self) -> Finding | None:
        """The one that is running, or else the last."""
        if (task := self.bench.tasks.running.get("race")) is not None:
            return Finding(RACE, task.preview or (), self.searched)
        return self.bench.work.finding(RACE)

    def _is_free(self) -> bool:
        busy = not self.bench.tasks.running.keys().isdisjoint(("search", "race"))
        if busy:
            self.bench.say("A search is running. Esc stops it and keeps what it has found.")
        return not busy

    def search(self, plan: Plan, earlier: Run | None = None) -> None:
        """Run the plan's method, or go on with an earlier run."""
        bench, saver = self.bench, self.bench.saver
        design = bench.design if earlier is None else earlier.path.design
        if design is None or not self._is_free():
            return
        plan = with_defaults(design, plan)
        start, self.searched = time.perf_counter(), design.plan

        def preview(path: ModelPath) -> BestSoFar | None:
            halted = Job()
            halted.cancel()  # so that no criterion reads the rows again
            try:
                saver.running = run = finish_run(plan, path, None, time.perf_counter() - start, halted)
            except RegselError:  # the criterion is undefined for the models so far
                return None
            if plan.search.method == "cv-forward" and path.details:  # its steps, with the error that steers
                return BestSoFar(run, next(b for b in path.details()[0].blocks if isinstance(b, Table)))
            criterion = plan.search.criterion if plan.search.criterion in RSS_CRITERIA else "bic"
            return BestSoFar(run, criteria_table(run, ("r2", "adj_r2", criterion, "test_rmse")))

        def done(run: Run) -> None:
            bench.add_run(run, replacing=earlier)
            saver.running = None
            onward = "" if bench.app.frame.number == CRITERIA else " 4 shows the criteria."
            if run.path.resume is not None and bench.app.frame.number == SEARCH:
                onward = " n goes on, and 4 shows the criteria."
            unvalidated = plan.cv != CvSettings() and run.cv is None and not run.path.stopped
            took = (
                "Its cross-validation was stopped."
                if unvalidated
                else f"It took {format_seconds(run.seconds)}."
            )
            bench.say(f"{run_headline(run)} {took}{onward}")

        def failed(error: RegselError) -> None:
            saver.running = None
            bench.app.show_error(error)

        method, work = plan.search.method, partial(run_search, design, plan, earlier=earlier)
        kernels = "subset" if method in (*SUBSET, "full") else "all"
        bench.tasks.start(
            "search", f"{METHODS[method].title}: starting", work, done, failed, preview, kernels
        )

    def start_race(self) -> None:
        design, plan = self.bench.design, self.bench.plan
        if design is None or not self._is_free():
            return

        def work(job: Job) -> "Race":
            from regsel.analysis.race.race import run_race

            return run_race(design, plan, job)

        def done(race: "Race") -> None:
            runs = tuple(entry.run for entry in race.entries)
            if any(runs) or self.race is None:  # one that was stopped at once replaces nothing
                self.bench.keep(Finding(RACE, race.sections(), plan, runs=runs))

        self.searched = plan
        self.bench.tasks.start("race", "Racing", work, done, preview=lambda race: race.sections())
