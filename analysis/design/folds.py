"""Training designs and held-out errors for folds, from one pass over the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from regsel.analysis.design.design import Design, Summary, summarise_groups
from regsel.analysis.design.encoding import level_codes
from regsel.analysis.design.rows import Rows
from regsel.analysis.linalg.factor import each_left_out
from regsel.analysis.model import Model
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.progress import Progress

NEVER_HELD = -1


@dataclass(frozen=True, eq=False)
class Fold:
    train: Design
    held_rows: Rows  # those that are scored
    held: Summary
    unseen: int  # held-out rows that no model is scored on, as the training rows lack one of their levels

    def squared_errors(self, models: Sequence[Model]) -> Floats:
        """The weighted sum of squared held-out errors of each model, all from one design."""
        candidates = models[0].design.candidates
        factor = self.held.factor
        if candidates is not self.train.candidates and self.held.n:  # the method made terms of its own
            factor = self.train.on_rows(self.held_rows.recoded(candidates)).factor
        if not self.held.n:
            return np.zeros(len(models))
        errors = factor[:, -1:] - factor[:, :-1] @ np.array([model.solution for model in models]).T
        return np.asarray(np.einsum("ij,ij->j", errors, errors))


def make_folds(design: Design, assignment: Ints, progress: Progress | None = None) -> Iterator[Fold]:
    """The folds 0, 1, ... of `assignment`, which has one entry for each row. Reads the rows at once."""
    count = int(assignment.max()) + 1
    unseen = _in_one_fold_only(design, assignment)
    # Groups: each fold's scored rows, then each fold's unscored rows, then the rows that are never held out.
    group = np.where(assignment == NEVER_HELD, 2 * count, assignment + count * unseen)
    summaries = summarise_groups(design.rows, group, 2 * count + 1, progress or Progress())
    if design.known_summary is None:
        design.known_summary = Summary.merged(*summaries)
    whole = design.known_summary
    pairs = list(zip(summaries[:count], summaries[count:], strict=False))
    held = [Summary.merged(scored, unscored) if unscored.n else scored for scored, unscored in pairs]

    def folds() -> Iterator[Fold]:
        for k, factor in enumerate(each_left_out([part.factor for part in held], summaries[-1].factor)):
            summary = Summary(factor, whole.n - held[k].n, whole.log_weights - held[k].log_weights)
            train = design.on_rows(design.rows.where(assignment, k, equal=False), summary)
            yield Fold(train, design.rows.where(group, k), pairs[k][0], pairs[k][1].n)

    return folds()


def _in_one_fold_only(design: Design, assignment: Ints) -> Mask:
    """The rows with a level that occurs in no other fold."""
    unseen = np.zeros(len(assignment), np.bool_)
    factors = [variable for variable in design.candidates.variables if variable.kind == "factor"]
    if factors:
        frame = design.rows.frame([variable.sources[0] for variable in factors])
        for variable in factors:
            codes = level_codes(variable, frame)
            some_fold = np.zeros(len(variable.levels), assignment.dtype)
            some_fold[codes] = assignment
            elsewhere = np.bincount(codes[assignment != some_fold[codes]], minlength=len(variable.levels))
            unseen |= elsewhere[codes] == 0
    return np.logical_and(unseen, assignment != NEVER_HELD)
