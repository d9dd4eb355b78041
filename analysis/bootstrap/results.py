"""The result of bootstrapping coefficients or statistics, and how it is shown."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regsel.analysis.bootstrap.intervals import Intervals, intervals
from regsel.analysis.output.blocks import Cell, Chart, Heading, Section, Series, Table
from regsel.analysis.output.cells import counted
from regsel.data.arrays import Floats

MAX_HISTOGRAMS = 24
_BINS = 30


@dataclass(frozen=True, eq=False)
class Bootstrap:
    names: tuple[str, ...]
    estimates: Floats
    draws: Floats  # (resamples, names); NaN where a resample does not determine the value
    jackknife: Floats | None  # (leave-outs, names)
    level: float
    rows: int  # in each resample
    seed: int
    remarks: tuple[str, ...] = ()
    stopped: bool = False
    shrinks_to_zero: bool = False

    @cached_property
    def intervals(self) -> dict[str, Intervals]:
        return {
            name: intervals(
                float(self.estimates[j]),
                self.draws[:, j],
                None if self.jackknife is None else self.jackknife[:, j],
                self.level,
            )
            for j, name in enumerate(self.names)
        }

    @property
    def standard_errors(self) -> dict[str, float]:
        return {name: found.standard_error for name, found in self.intervals.items()}

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [headline(len(self.draws), self.rows, self.seed, self.stopped), *self.remarks]
        if lacking := int((~np.isfinite(self.draws)).any(axis=1).sum()):
            notes.append(
                f"In {counted(lacking, 'resample')} a value is undetermined, as when a level is not drawn. "
                "Such a resample is left out for that value alone; Draws counts the rest."
            )
        return tuple(notes)

    def sections(self) -> tuple[Section, ...]:
        shown = self.names[:MAX_HISTOGRAMS]
        return (
            Section("Bootstrap", [self._errors_table()]),
            Section("Intervals", [self._intervals_table()]),
            Section("Histograms", [self.histogram(name) for name in shown]),
        )

    def histogram(self, name: str) -> Chart:
        j = self.names.index(name)
        draws, estimate = self.draws[np.isfinite(self.draws[:, j]), j], float(self.estimates[j])
        if not len(draws):
            return Chart(f"{name}: no resample determines it", [])
        if np.ptp(draws) <= 1e-12 * np.abs(draws).max():
            centres, counts = draws[:1], np.array([len(draws)])
        else:
            counts, edges = np.histogram(draws, min(_BINS, len(draws)))
            centres = (edges[:-1] + edges[1:]) / 2
        series = [
            Series(centres.tolist(), counts.tolist(), style="bars"),
            Series([estimate], [0], "estimate", "best"),
        ]
        return Chart(name, series, "Value", "Resamples")

    def record(self) -> dict[str, object]:
        """Plain values for JSON."""
        values = [
            {"name": name, "estimate": float(estimate), **found._asdict()}
            for estimate, (name, found) in zip(self.estimates, self.intervals.items(), strict=True)
        ]
        return {
            "rows_used": self.rows,
            "resamples": len(self.draws),
            "seed": self.seed,
            "level": self.level,
            "stopped": self.stopped,
            "estimates": values,
            "standard_errors": self.standard_errors,
            "notes": self.notes,
        }

    def _errors_table(self) -> Table:
        percent = f"{100 * self.level:g}%"
        headings = [
            Heading("Name", "name"),
            Heading("Estimate", "estimate"),
            Heading("SE", "standard_error", ".4g"),
            Heading("Bias", "bias", ".3g"),
            Heading(f"{percent} low", "percentile_low", ".4g"),
            Heading(f"{percent} high", "percentile_high", ".4g"),
        ]
        rows: list[list[Cell]] = [
            [name, float(estimate), found.standard_error, found.bias, *found.percentile]
            for estimate, (name, found) in zip(self.estimates, self.intervals.items(), strict=True)
        ]
        extra: dict[Heading, list[Cell]] = {}
        if not np.isfinite(self.draws).all():
            extra[Heading("Draws", "draws")] = [found.draws for found in self.intervals.values()]
        if self.shrinks_to_zero:
            extra[Heading("Not 0", "nonzero", ".0%")] = (np.abs(self.draws) > 0).mean(axis=0).tolist()
        for heading, cells in extra.items():
            headings.append(heading)
            rows = [[*row, cell] for row, cell in zip(rows, cells, strict=True)]
        return Table("Standard errors and percentile intervals", headings, rows, self.notes)

    def _intervals_table(self) -> Table:
        kinds = {"Pct": "percentile", "Normal": "normal", "BCa": "bca"}
        ends = [
            Heading(f"{label} {end}", f"{key}_{end}", ".4g")
            for label, key in kinds.items()
            for end in ("low", "high")
        ]
        rows = [
            (name, *found.percentile, *found.normal, *found.bca) for name, found in self.intervals.items()
        ]
        notes = [
            "Percentile; normal, about the estimate less its bias; bias-corrected and accelerated (BCa)."
        ]
        if self.jackknife is None:
            notes.append("BCa needs the jackknife, which follows the last resample.")
        elif any(np.isnan(found.bca[0]) for found in self.intervals.values()):
            notes.append(
                "BCa is blank where it is undefined, as when all draws lie on one side of the estimate."
            )
        if extreme := [name for name, found in self.intervals.items() if found.bca_at_extreme]:
            listed = ", ".join(extreme[:5]) + (", ..." if len(extreme) > 5 else "")
            notes.append(f"BCa ends at the most extreme draws for {listed}: use more resamples.")
        return Table(f"{100 * self.level:g}% intervals", [Heading("Name", "name"), *ends], rows, notes)


def headline(resamples: int, rows: int, seed: int, stopped: bool) -> str:
    return f"{counted(resamples, 'resample')}{' so far' * stopped} of {counted(rows, 'row')}, seed {seed}."
