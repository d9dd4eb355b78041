"""What a command is given, and what it returns."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from regsel.analysis.applicable import require_applicable, require_real_drops
from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.options import plan_from
from regsel.analysis.output.blocks import Section
from regsel.analysis.output.cells import printable
from regsel.analysis.plan import Plan
from regsel.analysis.views.dataset import rows_notes, suspect_codes
from regsel.data.dataset import Dataset
from regsel.data.load import load


@dataclass(frozen=True)
class Result:
    """Only the form that the chosen format needs is built. CSV holds the first table alone."""

    sections: Callable[[], Sequence[Section]]
    record: Callable[[], object] | None = None  # for JSON; by default, the sections
    title: str = ""


@dataclass
class Call:
    arguments: Namespace
    job: Job

    @cached_property
    def plan(self) -> Plan:
        return plan_from(self.arguments)

    @cached_property
    def dataset(self) -> Dataset:
        dataset = load(self.plan.source, self.job)
        for note in dataset.notes:
            self.tell(note.message)
        return dataset

    @cached_property
    def design(self) -> Design:
        require_applicable(self.plan)
        design = build_design(self.dataset, self.plan, progress=self.job)
        require_real_drops([design], [self.plan.search.method])
        for name, reason in design.account.set_aside.items():
            remedy = (
                ""
                if "constant" in reason or "empty" in reason
                else " To use it: --keep, or name it in a formula."
            )
            self.tell(f"'{name}' is set aside: {reason}.{remedy}")
        if self.arguments.command != "describe":
            for note in suspect_codes(design):
                self.tell(note)
        if not self.shows_notes:
            for note in rows_notes(design, with_set_aside=False):
                self.tell(note)
        return design

    @property
    def shows_notes(self) -> bool:
        """Whether the result itself says what became of the rows and of the search."""
        arguments = self.arguments
        in_full = arguments.format not in ("csv", "json") and not arguments.section
        return in_full and arguments.command in ("describe", "search", "fit")

    def tell(self, message: str) -> None:
        """A remark for the user that is no part of the result."""
        print(("\r\x1b[K" if sys.stderr.isatty() else "") + "regsel: " + printable(message), file=sys.stderr)
