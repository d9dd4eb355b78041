"""Training designs and held-out errors for folds, from one pass over the rows.

A held-out row with a level that its fold's training rows lack is scored for no model, so that all models are
scored on the same rows. It still trains the other folds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from regsel.analysis.design.design import Design, Summary, summarise_groups
from regsel.analysis.design.rows import Rows
from regsel.analysis.linalg.factor import each_left_out
from regsel.analysis.model import Model
from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.progress import Progress, Update

NEVER_HELD = -1
_AT_ONCE = 512  # more folds than this are made in batches, so that leave-one-out takes flat memory
_EXTRAPOLATION = 1e4  # how much larger rounding errors may be, squared, on held-out rows


@dataclass(frozen=True, eq=False)
class Fold:
    train: Design  # keeps the design's test rows, for a procedure that chooses by them
    held_rows: Rows  # those that are scored
    held: Summary
    unseen: int  # held-out rows that no model is scored on, as the training rows lack one of their levels

    def squared_errors(self, models: Sequence[Model]) -> Floats:
        """The weighted sum of squared held-out errors of each model, all from one design."""
        if not self.held.n:
            return np.zeros(len(models))
        design, factor = models[0].design, self.held.factor
        if design.candidates is not self.train.candidates:  # the method made terms of its own
            factor = self.train.on_rows(self.held_rows.recoded(design.candidates)).factor
        errors = factor[:, -1:] - factor[:, :-1] @ np.array([model.solution for model in models]).T
        squares: Floats = np.einsum("ij,ij->j", errors, errors)
        exact = np.array([model.rss == 0 for model in models])
        if exact.any():  # rounding error must not rank perfect fits
            squares[exact & (squares <= _EXTRAPOLATION * design.reduced.rss_floor * design.tss)] = 0.0
        return squares


def make_folds(
    design: Design, assignment: Ints, progress: Progress | None = None, unseen: Mask | None = None
) -> Iterator[Fold]:
    """The folds 0, 1, ... of `assignment`, which has one entry for each row. Reads the rows at once.

    `unseen` is the result of `unseen_rows`, where the caller has it already.
    """
    progress = progress or Progress()
    unseen = unseen_rows(design, assignment, progress) if unseen is None else unseen
    count = int(assignment.max()) + 1
    batch = 1 if count <= _AT_ONCE else _AT_ONCE
    batches = assignment if batch == 1 else assignment // batch  # NEVER_HELD stays what it is
    parts, never_held = _summarise_folds(design.rows, batches, unseen, progress)
    if design.known_summary is None:
        design.known_summary = Summary.merged(never_held, *(summary for part in parts for summary in part))
    whole = design.known_summary
    scored_fold = np.where(unseen, NEVER_HELD, assignment) if unseen.any() else assignment

    def folds(first: int, parts: list[tuple[Summary, Summary]], outside: Floats) -> Iterator[Fold]:
        for k, (held, factor) in enumerate(_with_the_rest(parts, outside), first):
            summary = Summary(factor, whole.n - held.n, whole.log_weights - held.log_weights)
            rows = design.rows.where(assignment, k, equal=False)
            train = Design(design.plan, rows, design.account, design.test, summary)
            scored, unscored = parts[k - first]
            yield Fold(train, design.rows.where(scored_fold, k), scored, unscored.n)

    def in_batches() -> Iterator[Fold]:
        for b, (_, outside) in enumerate(_with_the_rest(parts, never_held.factor)):
            places = np.flatnonzero(batches == b)
            rows, quiet = design.rows.take(places), Progress(flag=progress.flag)
            inner = _summarise_folds(rows, assignment[places] - b * batch, unseen[places], quiet)[0]
            yield from folds(b * batch, inner, outside)

    return folds(0, parts, never_held.factor) if batch == 1 else in_batches()


def _summarise_folds(
    rows: Rows, assignment: Ints, unseen: Mask, progress: Progress
) -> tuple[list[tuple[Summary, Summary]], Summary]:
    """The scored and the unscored rows of each fold, and the rows that are never held out."""
    count = int(assignment.max()) + 1
    group = assignment.astype(np.min_scalar_type(-2 * count - 1))  # a large file has many rows
    group[unseen] += count
    group[assignment == NEVER_HELD] = 2 * count
    summaries = summarise_groups(rows, group, 2 * count + 1, progress)
    return list(zip(summaries[:count], summaries[count:-1], strict=True)), summaries[-1]


def _with_the_rest(parts: list[tuple[Summary, Summary]], outside: Floats) -> Iterator[tuple[Summary, Floats]]:
    """Each part's rows, and the factor of all other rows."""
    held = [Summary.merged(scored, unscored) if unscored.n else scored for scored, unscored in parts]
    return zip(held, each_left_out([part.factor for part in held], outside), strict=True)


def in_pieces(design: Design, fold: Fold, pieces: Ints, progress: Progress) -> list[Fold]:
    """One fold as several with the same training rows. `pieces` numbers the design's scored rows."""
    places = np.flatnonzero(pieces != NEVER_HELD)
    count = int(pieces.max()) + 1
    summaries = summarise_groups(design.rows.take(places), pieces[places], count, progress)
    return [Fold(fold.train, design.rows.where(pieces, k), held, 0) for k, held in enumerate(summaries)]


def unseen_rows(design: Design, assignment: Ints, progress: Progress) -> Mask:
    """The held-out rows with a level that occurs in no other fold."""
    unseen = np.zeros(len(assignment), np.bool_)
    factors = design.candidates.factors
    if not factors:
        return unseen

    def blocks() -> Iterator[tuple[slice, int, Ints]]:
        start = 0
        for block in design.rows.level_blocks():
            progress.check()
            if start:
                progress.report(Update("Looking for rare levels", start / len(assignment)))
            yield from ((slice(start, start + len(codes)), f, codes) for f, codes in enumerate(block))
            start += block.shape[1]

    shape = len(factors), max(len(variable.levels) for variable in factors)
    first, last = np.full(shape, len(assignment)), np.full(shape, NEVER_HELD)
    for rows, f, codes in blocks():
        np.minimum.at(first[f], codes, assignment[rows])
        np.maximum.at(last[f], codes, assignment[rows])
    confined = (first == last) & (first != NEVER_HELD)
    if confined.any():
        for rows, f, codes in blocks():
            unseen[rows] |= confined[f, codes]
    return unseen
