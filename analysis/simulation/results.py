"""What every study returns."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from regsel.analysis.output.blocks import Cell, Heading, Section, Table
from regsel.analysis.output.records import records
from regsel.analysis.simulation.runs import Tally


class StudyResult(ABC):
    @property
    @abstractmethod
    def table(self) -> Table:
        """One row for each cell of the study, with every figure."""

    @abstractmethod
    def sections(self) -> tuple[Section, ...]:
        """The result as people read it."""

    @property
    def stopped(self) -> bool:
        """Whether it holds less than was asked for."""
        return False

    @property
    def rows(self) -> list[dict[str, Cell]]:
        """The table as strict JSON would have it: keyed by column, with None for what is not finite."""
        return [{key: _finite(value) for key, value in row.items()} for row in records(self.table)]


@dataclass(frozen=True, eq=False)
class RunsResult(StudyResult):
    """The result of repeated runs."""

    tally: Tally

    @property
    def stopped(self) -> bool:
        return self.tally.runs < self.tally.planned

    @property
    def runs_note(self) -> str:
        planned = f" of {self.tally.planned:,}" if self.stopped else ""
        return (
            f"{self.tally.runs:,}{planned} runs, seed {self.tally.seed}; ± is the Monte Carlo standard error."
        )


def _finite(value: Cell) -> Cell:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def estimate(label: str, key: str, format: str = ".4g") -> tuple[Heading, Heading]:
    """The headings of a simulated figure and of its Monte Carlo standard error."""
    return Heading(label, key, format), Heading("±", f"{key}_se", format if "f" in format else ".2g")


def only_columns(table: Table, *keys: str) -> Table:
    """The table with these columns alone, to fit a screen."""
    places = [[heading.key for heading in table.headings].index(key) for key in keys]
    rows = [[row[j] for j in places] for row in table.rows]
    return replace(table, headings=[table.headings[j] for j in places], rows=rows)
