"""The leaderboard of a race: who leads, by how much, and who cannot be told from the leader."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.special import stdtrit

from regsel.analysis.criteria import CRITERIA
from regsel.analysis.design.design import Design
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.output.blocks import Cell, Heading, Paragraph, Section, Table
from regsel.analysis.output.cells import counted, format_seconds
from regsel.analysis.plan import MethodName, Plan
from regsel.analysis.run import Run
from regsel.analysis.shrinkage.views import edge_notes
from regsel.analysis.validation.cross import CvErrors
from regsel.analysis.views.records import model_record

LEVEL = 0.95
_SAME = 1e-9  # a difference in RMSE below this share is rounding error

State = Literal["running", "stopped", "done"]


@dataclass(frozen=True, eq=False)
class Entry:
    """One method. Its errors are those of the whole procedure, and are None until a fold is scored."""

    method: MethodName
    run: Run | None = None  # on all training rows; `run.chosen` is the model to pin
    skipped: str = ""  # the reason, if it takes no part
    cv_rmse: float | None = None
    cv_se: float | None = None
    behind: float | None = None  # its CV RMSE less the winner's
    behind_se: float | None = None  # from paired folds
    tied: bool = False  # it is the winner, or cannot be told from it

    @property
    def title(self) -> str:
        return METHODS[self.method].title

    @property
    def test_rmse(self) -> float | None:
        if self.run is None or "test_rmse" not in self.run.scores:
            return None
        return float(self.run.scores["test_rmse"][self.run.chosen_index])


@dataclass(frozen=True, eq=False)
class Race:
    design: Design
    plan: Plan
    entries: tuple[Entry, ...]  # the winner first, and the skipped last
    errors: CvErrors | None  # of the folds so far
    state: State

    @property
    def winner(self) -> Entry | None:
        return self.entries[0] if self.entries[0].cv_rmse is not None else None

    @property
    def headline(self) -> str:
        if self.winner is None or self.errors is None:
            return {
                "running": "No fold is scored yet.",
                "stopped": "Stopped before a fold was scored.",
                "done": "No method could be cross-validated on these rows.",
            }[self.state]
        text = f"{self.winner.title} has the lowest CV RMSE"
        if self.state != "done":
            start = "So far" if self.state == "running" else "Stopped"
            return f"{start}, after {counted(len(self.errors.weights), 'fold')}: {text}."
        tied = [entry for entry in self.entries if entry.tied]
        if len(tied) == 1:
            return f"{text}, clearly below every other method."
        size, _, title = min((e.run.chosen.size, i, e.title) for i, e in enumerate(tied) if e.run)
        return (
            f"{text}, but {counted(len(tied) - 1, 'other method')} cannot be told from it. "
            f"The smallest model among them all is from {title}: {counted(size, 'coefficient')}."
        )

    def sections(self) -> tuple[Section, ...]:
        """The first table has one row for each entry, in order."""
        return (
            Section("Leaderboard", [Paragraph(self.headline), self._leaderboard()]),
            Section("Choices", [self._choices()]),
        )

    def record(self) -> dict[str, Any]:
        """The plain values that JSON output holds."""
        return {
            "rows_used": self.design.n,
            "seed": self.plan.seed,
            "folds": 0 if self.errors is None else len(self.errors.weights),
            "stopped": self.state == "stopped",
            "winner": self.winner and self.winner.method,
            "entries": [_entry_record(entry) for entry in self.entries],
        }

    def _verdict(self, entry: Entry) -> str:
        if entry.skipped:
            return "skipped"
        if entry.behind_se is None:
            return "waiting" if self.state == "running" else "stopped"
        if entry is self.winner:
            return "winner" if self.state == "done" else "leads"
        return "tied" if entry.tied else "behind"

    def _leaderboard(self) -> Table:
        entries = self.entries
        columns: list[tuple[Heading, Sequence[Cell]]] = [
            (Heading("Method", "method"), [entry.title for entry in entries]),
            (Heading("CV RMSE", "cv_rmse"), [entry.cv_rmse for entry in entries]),
            (Heading("SE", "cv_se", ".3g"), [entry.cv_se for entry in entries]),
            (Heading("Test RMSE", "test_rmse"), [entry.test_rmse for entry in entries]),
            (Heading("Size", "size"), [e.run.chosen.size if e.run else None for e in entries]),
            (Heading("Seconds", "seconds", ".3f"), [e.run.seconds if e.run else None for e in entries]),
            (Heading("Verdict", "verdict"), [self._verdict(entry) for entry in entries]),
        ]
        if self.design.test is None:
            del columns[3]
        headings, cells = zip(*columns, strict=True)
        notes = [f"Tied: the {LEVEL:.0%} interval of its paired difference from the winner includes zero."]
        notes += [f"{entry.title} is skipped. {entry.skipped}" for entry in entries if entry.skipped]
        if self.errors is not None:
            notes += self.errors.notes
        return Table("Leaderboard", headings, list(zip(*cells, strict=True)), notes)

    def _choices(self) -> Table:
        rows: list[list[Cell]] = []
        notes = ["Each method chose again within every fold. Size, time and choice are those on all rows."]
        for entry in self.entries:
            if (run := entry.run) is None:
                continue
            choice = run.chosen.detail or counted(len(run.chosen.terms), "term")
            rule = "" if entry.method == "full" else f" by {_rule(run)}"
            rows.append([entry.title, entry.behind, entry.behind_se, float(run.chosen.df), choice + rule])
            notes += [
                f"{entry.title}: {note}" for note in edge_notes(run.plan.search, run.models, run.chosen)
            ]
            if run.path.stopped and (limit := run.plan.search.time_limit) is not None:
                notes.append(
                    f"{entry.title} reached its limit of {format_seconds(limit)}, and is not proved."
                )
        headings = [
            Heading("Method", "method"),
            Heading("Behind", "behind", ".3g"),
            Heading("SE", "behind_se", ".3g"),
            Heading("df", "df", ".1f"),
            Heading("Choice", "choice"),
        ]
        return Table("What each method chose", headings, rows, notes)


def _rule(run: Run) -> str:
    name = run.plan.search.criterion or ""
    return {"cv": "CV", "cv-1se": "CV, 1 SE"}.get(name) or CRITERIA[name].label


def _entry_record(entry: Entry) -> dict[str, Any]:
    run = entry.run
    names = ("method", "cv_rmse", "cv_se", "test_rmse", "behind", "behind_se", "tied")
    return {name: getattr(entry, name) for name in names} | {
        "skipped": entry.skipped or None,
        "size": run and run.chosen.size,
        "seconds": run and run.seconds,
        "chosen": run and model_record(run.chosen, run.scores, run.chosen_index),
    }


def standings(
    design: Design, plan: Plan, entries: Sequence[Entry], errors: CvErrors | None, state: State
) -> Race:
    """`errors` has a column for each entry with a run. Methods with equal errors keep their order."""
    if errors is not None:
        scored = iter(_scored([entry for entry in entries if entry.run is not None], errors, design))
        entries = [entry if entry.run is None else next(scored) for entry in entries]
    ranked = sorted(entries, key=lambda e: (bool(e.skipped), math.inf if e.behind is None else e.behind))
    return Race(design, plan, tuple(ranked), errors, state)


def _scored(entries: Sequence[Entry], errors: CvErrors, design: Design) -> list[Entry]:
    failure = "It cannot be fitted to the training rows of every fold, which are fewer."
    scored = [Entry(entry.method, skipped=failure) for entry in entries]
    rmse = errors.rmse
    if np.isnan(rmse).all():
        return scored
    rounding = _SAME * math.sqrt(design.tss / design.summarise().total_weight)
    same = rmse <= np.nanmin(rmse) + rounding
    behind, behind_se = errors.difference(int(same.argmax()))
    behind[same] = 0.0
    behind_se[behind_se < rounding] = 0.0
    # Too few folds give no interval, and so cannot tell any two methods apart.
    clear = behind > stdtrit(errors.degrees_of_freedom, (1 + LEVEL) / 2) * behind_se
    figures = np.column_stack([rmse, errors.se, behind, behind_se]).tolist()
    for i in np.flatnonzero(~np.isnan(rmse)).tolist():
        cv_rmse, cv_se, gap, gap_se = figures[i]
        scored[i] = replace(
            entries[i], cv_rmse=cv_rmse, cv_se=cv_se, behind=gap, behind_se=gap_se, tied=not clear[i]
        )
    return scored
