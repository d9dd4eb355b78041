"""The tables and designs of stored plans, each made once, and checked against their fingerprints."""

from collections.abc import Callable
from dataclasses import replace

from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.design.roles import require_known
from regsel.analysis.design.terms import Candidates
from regsel.analysis.job import Job
from regsel.analysis.plan import Plan
from regsel.analysis.storage.plan_tables import StampedPlan
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.load import load
from regsel.data.source import Source

Tell = Callable[[str], None]


class DataChanged(RegselError):
    """The table is not the one that the results came from."""


class Designs:
    """With `file`, that file stands in for the one that the plans name. Changes go to `accept`, if given."""

    def __init__(self, job: Job, file: str | None = None, accept: Tell | None = None) -> None:
        self.job, self.file, self.accept = job, file, accept
        self.datasets: dict[Source, Dataset] = {}
        self.changes: set[str] = set()
        self._designs: dict[tuple[object, ...], Design] = {}

    def plan(self, stamped: StampedPlan) -> Plan:
        plan = stamped.plan
        return plan if self.file is None else replace(plan, source=Source(self.file, read=plan.source.read))

    def dataset(self, stamped: StampedPlan) -> Dataset:
        source = self.plan(stamped).source
        if source not in self.datasets:
            self.datasets[source] = load(source, self.job)
        self._compare(self.datasets[source], stamped.fingerprint, stamped.rows)
        return self.datasets[source]

    def design(self, stamped: StampedPlan, candidates: Candidates | None = None) -> Design:
        plan, dataset = self.plan(stamped), self.dataset(stamped)
        if plan.design_key not in self._designs:
            self._designs[plan.design_key] = build_design(dataset, plan, progress=self.job)
        design = self._designs[plan.design_key]
        if plan.split.test_file and design.test is not None:
            self._compare(design.test.source.dataset, stamped.test_fingerprint, None)
        if candidates is None or candidates == design.candidates:
            return design
        key = (*plan.design_key, candidates)
        if key not in self._designs:
            for name in (*candidates.response.sources, *candidates.sources):
                require_known(name, dataset.columns)
            self._designs[key] = design.with_candidates(candidates)
        return self._designs[key]

    def _compare(self, dataset: Dataset, fingerprint: str | None, rows: int | None) -> None:
        if fingerprint in (None, dataset.fingerprint) or dataset.name in self.changes:
            return
        how = "its values or column names differ"
        if rows not in (None, dataset.row_count):
            how = f"it had {rows:,} rows and now has {dataset.row_count:,}"
        cause = f"{dataset.name} has changed since this was saved: {how}."
        if self.accept is None:
            raise DataChanged(cause, "Put the original back, or use it as it is with --accept-changes.")
        self.changes.add(dataset.name)
        self.accept(f"{cause} Results may differ from the saved ones.")
