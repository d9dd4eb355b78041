"""The result of redoing a search on resamples, and how it is shown."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regsel.analysis.bootstrap.intervals import intervals
from regsel.analysis.bootstrap.results import headline
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Chart, Heading, Section, Series, Table
from regsel.analysis.output.cells import counted
from regsel.data.arrays import Floats

MAX_MODELS_LISTED = 50
_BAR = 20


@dataclass(frozen=True, eq=False)
class Stability:
    chosen: Model  # on the rows themselves
    models: tuple[tuple[str, ...], ...]  # the terms chosen on each resample
    names: tuple[str, ...]
    coefficients: Floats  # (resamples, names): zero where not chosen, NaN where undetermined
    level: float
    seed: int
    remarks: tuple[str, ...] = ()
    stopped: bool = False

    @cached_property
    def term_frequencies(self) -> dict[str, float]:
        """The share of resamples that chose each term, highest first."""
        counts = Counter(dict.fromkeys((term.label for term in self.chosen.design.terms), 0))
        counts.update(label for model in self.models for label in model)
        return {label: count / len(self.models) for label, count in counts.most_common()}

    @cached_property
    def model_frequencies(self) -> dict[frozenset[str], float]:
        """The share of resamples that chose exactly each set of terms, highest first."""
        counts = Counter(map(frozenset, self.models))
        return {terms: count / len(self.models) for terms, count in counts.most_common()}

    @cached_property
    def averaged(self) -> dict[str, float]:
        """Each coefficient's mean over the resamples' models, counting zero where it was not chosen."""
        known = np.isfinite(self.coefficients).sum(axis=0)
        means = np.nansum(self.coefficients, axis=0) / np.where(known, known, np.nan)
        return dict(zip(self.names, means.tolist(), strict=True))

    @property
    def notes(self) -> tuple[str, ...]:
        share = self.model_frequencies.get(frozenset(self.chosen.labels), 0.0)
        return (
            headline(len(self.models), self.chosen.design.n, self.seed, self.stopped),
            *self.remarks,
            f"They chose {counted(len(self.model_frequencies), 'different model')}, and the one "
            f"chosen on the rows themselves in {share:.1%}.",
            "Resamples choose weak terms more often than new data would.",
        )

    def sections(self) -> tuple[Section, ...]:
        sizes = Counter(map(len, self.models))
        span = range(min(sizes), max(sizes) + 1)
        bars = Series(list(span), [sizes[size] for size in span], style="bars")
        return (
            Section("Stability", [self._terms_table()]),
            Section("Models", [self._models_table()]),
            Section("Averaged", [self._averaged_table()]),
            Section("Sizes", [Chart("Terms in the chosen model", [bars], "Terms", "Resamples")]),
        )

    def record(self) -> dict[str, object]:
        """Plain values for JSON."""
        return {
            "rows_used": self.chosen.design.n,
            "resamples": len(self.models),
            "seed": self.seed,
            "level": self.level,
            "stopped": self.stopped,
            "chosen_terms": self.chosen.labels,
            "term_frequencies": self.term_frequencies,
            "models": [
                {"terms": self._ordered(terms), "frequency": share}
                for terms, share in self.model_frequencies.items()
            ],
            "averaged_coefficients": self.averaged,
            "notes": self.notes,
        }

    def _ordered(self, terms: frozenset[str]) -> list[str]:
        return sorted(terms, key=self._ranks.__getitem__)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {label: rank for rank, label in enumerate(self.term_frequencies)}

    def _terms_table(self) -> Table:
        headings = (
            Heading("Term", "term"),
            Heading("Chosen", "frequency", ".1%"),
            Heading("± SE", "frequency_se", ".1%"),
            Heading("In the model", "in_model"),
            Heading("Share", "bar"),
        )
        members, count = set(self.chosen.labels), len(self.models)
        rows = [
            (
                label,
                share,
                math.sqrt(share * (1 - share) / count),
                label in members,
                "█" * round(_BAR * share),
            )
            for label, share in self.term_frequencies.items()
        ]
        return Table("How often each term is chosen", headings, rows, self.notes)

    def _models_table(self) -> Table:
        headings = (
            Heading("Rank", "rank"),
            Heading("Chosen", "frequency", ".1%"),
            Heading("Terms", "term_count"),
            Heading("Change from the chosen model", "change"),
        )
        own, rows = frozenset(self.chosen.labels), []
        for rank, (terms, share) in enumerate(self.model_frequencies.items(), 1):
            if rank <= MAX_MODELS_LISTED or terms == own:
                changes = {"+": self._ordered(terms - own), "-": self._ordered(own - terms)}
                change = "  ".join(f"{sign} {' '.join(labels)}" for sign, labels in changes.items() if labels)
                rows.append((rank, share, len(terms), change or "none"))
        rest = len(self.model_frequencies) - len(rows)
        notes = [f"The chosen model: {self.chosen.formula}"]
        notes += [f"Not listed: {counted(rest, 'rarer model')}."] if rest else []
        return Table("How often each model is chosen", headings, rows, notes)

    def _averaged_table(self) -> Table:
        percent = f"{100 * self.level:g}%"
        headings = (
            Heading("Name", "name"),
            Heading("In the model", "estimate"),
            Heading("Averaged", "averaged"),
            Heading("SE", "standard_error", ".4g"),
            Heading(f"{percent} low", "percentile_low", ".4g"),
            Heading(f"{percent} high", "percentile_high", ".4g"),
        )
        own, rows = self.chosen.coefficients, []
        for (name, mean), draws in zip(self.averaged.items(), self.coefficients.T, strict=True):
            found = intervals(mean, draws, None, self.level)
            rows.append((name, own.get(name), mean, found.standard_error, *found.percentile))
        notes = ["A term that was not chosen counts as zero, so the errors include those of selection."]
        if lacking := int(np.isnan(self.coefficients).any(axis=1).sum()):
            notes.append(
                f"A coefficient that is undetermined is left out, in {counted(lacking, 'resample')}."
            )
        return Table("Model-averaged coefficients", headings, rows, notes)
