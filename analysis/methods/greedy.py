"""Forward, backward and stepwise selection."""

from functools import partial
from typing import NamedTuple

import numpy as np

from regsel.analysis.criteria import CRITERIA, RSS_CRITERIA, criterion_values
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.model import fit_members
from regsel.analysis.output.blocks import Heading, Section, Table
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.analysis.subset.inputs import largest_size, linear_score, problem_of
from regsel.analysis.subset.problem import TIE
from regsel.analysis.subset.steps import Moves, Stepper, best_move
from regsel.analysis.subset.terms import OUT
from regsel.data.arrays import Floats, Mask
from regsel.data.progress import Update


class Step(NamedTuple):
    term: int | None  # that entered or left; None at the start
    members: Mask
    size: int
    rss: float  # as a share of the total


def forward(design: Design, plan: Plan, job: Job) -> ModelPath:
    return _Walk(design, plan, job, plan.search.stop_rule, adding=True, removing=False).run()


def backward(design: Design, plan: Plan, job: Job) -> ModelPath:
    return _Walk(design, plan, job, plan.search.stop_rule, adding=False, removing=True).run(from_full=True)


def stepwise(design: Design, plan: Plan, job: Job) -> ModelPath:
    settings = plan.search
    rule = settings.stop_rule or (settings.criterion if settings.criterion in RSS_CRITERIA else "bic")
    return _Walk(design, plan, job, rule, adding=True, removing=True).run(settings.start == "full")


def _f_test(
    design: Design, rss: Floats, size: Floats, other_rss: Floats, other_size: Floats
) -> tuple[Floats, Floats]:
    """F and its p-value between nested models, whichever is the larger."""
    from scipy.special import fdtrc

    df = np.maximum(abs(size - other_size), 1)
    residual_df = design.n - design.intercept - np.maximum(size, other_size)
    f = abs(rss - other_rss) / df / np.minimum(rss, other_rss) * residual_df
    return f, fdtrc(df, residual_df, f)


class _Walk:
    """Steps until the rule says stop. No model is visited twice, so it cannot cycle."""

    def __init__(self, design: Design, plan: Plan, job: Job, rule: str | None, adding: bool, removing: bool):
        self.design, self.settings, self.job = design, plan.search, job
        self.rule, self.adding, self.removing = rule, adding, removing
        self.largest = largest_size(design, plan.search.max_size)
        # Terms of equal width are ranked by RSS under any criterion. Others need one, and R's step uses AIC.
        self.criterion = rule if rule in RSS_CRITERIA else "aic"
        self.scale, self.offset = linear_score(self.criterion, design, design.largest_size)
        self.stepper = Stepper(problem_of(design))
        self.forced = self._here(None)
        self.steps: list[Step] = []
        self.visited: set[bytes] = set()
        self.notes: list[str] = []

    def _here(self, term: int | None) -> Step:
        return Step(term, self.stepper.model.astype(np.bool_), self.stepper.size, self.stepper.rss)

    def _record(self, term: int | None) -> None:
        self.steps.append(self._here(term))
        self.visited.add(self.stepper.model.tobytes())

    def run(self, from_full: bool = False) -> ModelPath:
        if from_full:
            self._fill()
        self._record(None)
        while not self.job.cancelled:
            # A start above the largest size must come down, whatever the rule says.
            too_large = self.stepper.size > self.largest
            ceiling = self.stepper.size if too_large else self.largest
            if not self._step(
                self.adding and not too_large, self.removing, None if too_large else self.rule, ceiling
            ):
                return self._path(self.steps, finished=True)
            if self.job.due:
                done = len(self.steps) - 1
                message = f"Step {done}: {self.stepper.size} coefficients"
                fraction = None if self.rule else done / max(self.steps[0].size, self.largest)
                self.job.report(Update(message, fraction, partial=partial(self._path, self.steps[:], False)))
        return self._path(self.steps, finished=False)

    def _fill(self) -> None:
        """Go to the model with all terms but the aliased or, if that is too large, far forward."""
        design, stepper, ceiling = self.design, self.stepper, len(self.scale) - 1
        if len(design.candidates.columns) > ceiling and design.full_fit[0].sum() > ceiling:
            self.notes.append("All candidates are too many for the rows, so it starts from a forward search.")
            while not self.job.cancelled and self._step(True, False, None, ceiling):
                self.job.report(
                    Update(f"Finding a start: {stepper.size} coefficients", stepper.size / ceiling)
                )
            self.steps.clear()
            self.visited.clear()
            return
        if stepper.fill():
            return
        left_out = []
        for t, term in enumerate(design.terms):
            self.job.check()
            allowed = all(any(stepper.model[parent] for parent in group) for group in term.needs)
            if not stepper.model[t] and not (allowed and stepper.add(t)):
                left_out.append(term.label)
        if left_out:
            self.notes.append(
                f"Aliased, or in need of an aliased term, and so left out: {', '.join(left_out)}."
            )

    def _step(self, adding: bool, removing: bool, rule: str | None, ceiling: int) -> bool:
        stepper = self.stepper
        moves = stepper.moves(adding, removing, min(ceiling, len(self.scale) - 1))
        while (term := self._by_test(moves) if rule == "p" else self._by_score(moves, rule)) is not None:
            after = bytearray(stepper.model.data)
            after[term] ^= 1
            if bytes(after) not in self.visited and (not after[term] or stepper.add(term, moves)):
                if not after[term]:
                    stepper.remove(term, moves)
                self._record(term)
                return True
            moves.rss[term] = np.inf
        return False

    def _by_score(self, moves: Moves, rule: str | None) -> int | None:
        stepper, scale, offset = self.stepper, self.scale, self.offset
        to_beat = (stepper.rss * scale[stepper.size] + offset[stepper.size]) * (1 - TIE) if rule else np.inf
        term = best_move(moves.rss, moves.size, stepper.model, scale, offset, to_beat)
        return None if term < 0 else term

    def _by_test(self, moves: Moves) -> int | None:
        """Remove the least significant term or, if all pass the threshold, add the most significant."""
        terms = np.flatnonzero(np.isfinite(moves.rss))
        here = np.array(self.stepper.rss), np.array(self.stepper.size)
        f, p = _f_test(self.design, moves.rss[terms], moves.size[terms].astype(np.float64), *here)
        order = np.lexsort((-f, p))  # F tells apart the p-values that underflow
        terms, p = terms[order], p[order]
        inside = self.stepper.model[terms] != OUT
        leaving, entering = (
            terms[inside & (p > self.settings.p_remove)],
            terms[~inside & (p < self.settings.p_enter)],
        )
        return int(leaving[-1]) if leaving.size else int(entering[0]) if entering.size else None

    def _path(self, steps: list[Step], finished: bool) -> ModelPath:
        """The best model visited at each size; at the last one's size, that one."""
        by_size = {step.size: step for step in sorted([*steps, self.forced], key=lambda step: -step.rss)}
        by_size[steps[-1].size] = steps[-1]
        sizes = sorted(size for size in by_size if size <= self.largest)
        count = f"{len(steps) - 1} step{'s' * (len(steps) != 2)}"
        rule = "p-values" if self.rule == "p" else CRITERIA[self.criterion].label
        summary = (
            f"stopped after {count}" if not finished else f"{count}, ended by {rule}" if self.rule else count
        )
        return ModelPath(
            fit_members(self.design, np.array([by_size[size].members for size in sizes])),
            " ".join([f"{summary}.", *self.notes]) if self.notes else summary,
            stopped=not finished,
            final=sizes.index(steps[-1].size) if finished and self.rule else None,
            details=partial(_history, self.design, steps, self.criterion, tuple(self.notes)),
        )


def _history(
    design: Design, steps: list[Step], criterion: str, notes: tuple[str, ...]
) -> tuple[Section, ...]:
    rss, sizes = np.array([step.rss for step in steps]), np.array([step.size for step in steps], np.float64)
    f, p = _f_test(design, rss[1:], sizes[1:], rss[:-1], sizes[:-1])
    rss = np.where(rss > design.reduced.rss_floor, rss * design.tss, 0.0)
    values = criterion_values(criterion, rss, sizes, design)
    rows = [
        (
            i,
            "start"
            if step.term is None
            else f"{'+' if step.members[step.term] else '-'} {design.terms[step.term].label}",
            step.size,
            float(rss[i]),
            float(values[i]),
            float(f[i - 1]) if i and rss[i - 1 : i + 1].all() else None,
            float(p[i - 1]) if i and rss[i - 1 : i + 1].all() else None,
        )
        for i, step in enumerate(steps)
    ]
    headings = (
        Heading("Step", "step"),
        Heading("Change", "change"),
        Heading("Size", "size"),
        Heading("RSS", "rss", CRITERIA["rss"].format),
        Heading(CRITERIA[criterion].label, criterion, CRITERIA[criterion].format),
        Heading("F", "f", ".4g"),
        Heading("p", "p", "p"),
    )
    caveat = "Each p-value is that of the most extreme of several terms, so it is no valid test."
    return (Section("Steps", [Table("Steps", headings, rows, (*notes, caveat))]),)
