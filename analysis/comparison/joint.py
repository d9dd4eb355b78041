"""Several designs on their common rows, reduced together so that the rows are read once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from regsel.analysis.design.design import Design, Summary
from regsel.analysis.design.folds import Fold
from regsel.analysis.design.rows import Rows
from regsel.analysis.design.terms import Candidates, DesignColumn, Parts, Term, Variable
from regsel.analysis.linalg.factor import merge
from regsel.analysis.linalg.rank import least_squares
from regsel.analysis.model import Model
from regsel.data.arrays import Ints, Mask
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.progress import Progress


class Joint:
    """`members[i]` is `originals[i]` on the common rows, and `design` holds the columns of them all."""

    def __init__(self, designs: Sequence[Design], progress: Progress) -> None:
        self.notes: list[str] = []
        self.originals = tuple(designs)
        self.members = list(designs)
        self.design = designs[0]
        self.places = [np.arange(len(self.design.candidates.columns) + 2)]
        if len(designs) > 1:
            self._join(designs, progress)
        self.design.summarise(progress)

    def _join(self, designs: Sequence[Design], progress: Progress) -> None:
        first = designs[0]
        if not all(_same_table(design.rows.source.dataset, first.rows.source.dataset) for design in designs):
            raise RegselError(
                "The models come from different tables, or from one file read with different options.",
                "Fit them on the same table first.",
            )
        if len({design.rows.source.weights for design in designs}) > 1:
            raise RegselError(
                "The models weight the rows differently, so their errors and likelihoods do not compare.",
                "Fit them with the same weights.",
            )
        used = _common([design.rows for design in designs])
        count = int(used.sum())
        if count < 3:
            raise RegselError(f"The models have only {count} rows in common.", "Fit them on the same rows.")
        if any(design.n != count for design in designs):
            counts = ", ".join(f"{n:,}" for n in sorted({design.n for design in designs}))
            self.notes.append(
                f"The models were fitted on different rows ({counts}). All are refitted here on the "
                f"{count:,} rows that they share."
            )
        candidates, self.places = _united([design.candidates for design in designs])
        rows = Rows(replace(first.rows.source, used=used, candidates=candidates))
        self.design = Design(first.plan, rows, first.account)
        summary = self.design.summarise(progress)
        tests = self._common_tests(designs)
        for i, design in enumerate(designs):
            rows = design.rows if design.n == count else Rows(replace(design.rows.source, used=used))
            own = design.known_summary if design.n == count else None
            self.members[i] = Design(
                design.plan, rows, design.account, tests[i], own or self._narrowed(summary, i)
            )

    def _common_tests(self, designs: Sequence[Design]) -> list[Rows | None]:
        tests = [design.test for design in designs if design.test is not None]
        if len(tests) == len(designs) and all(
            _same_table(t.source.dataset, tests[0].source.dataset) for t in tests
        ):
            used = _common(tests)
            if any(len(test) != used.sum() for test in tests) and used.any():
                self.notes.append(f"Test errors are those of the {used.sum():,} test rows that they share.")
            if used.any():
                return [
                    test if len(test) == used.sum() else Rows(replace(test.source, used=used))
                    for test in tests
                ]
        if tests:
            self.notes.append("The models share no test rows, so test errors and refits are left out.")
        return [None] * len(designs)

    def _narrowed(self, summary: Summary, member: int) -> Summary:
        return summary._replace(factor=merge(summary.factor[:, self.places[member]]))

    def fold_of(self, member: int, fold: Fold) -> Fold:
        """A fold of the joint design, as the same fold of one member."""
        if len(self.members) == 1:
            return fold
        design = self.members[member]
        rows, held = (Rows(design.rows.source, part.selection) for part in (fold.train.rows, fold.held_rows))
        train = Design(
            design.plan, rows, design.account, design.test, self._narrowed(fold.train.summarise(), member)
        )
        return Fold(train, held, self._narrowed(fold.held, member), fold.unseen)

    def union(self, first: Model, second: Model) -> tuple[int, float]:
        """The rank and RSS of the columns of two models of one response, the constant included."""
        if first.design is second.design and (first.columns <= second.columns).all():
            return second.size + second.design.intercept, second.rss
        leader = first if first.design.intercept else second
        design = self._for_response[self.members.index(leader.design)]
        wanted = np.zeros((1, len(design.candidates.columns)), np.bool_)
        for model in first, second:
            wanted[0, self.places[self.members.index(model.design)][1:-1][model.columns] - 1] = True
        estimable, _, rss = least_squares(design.reduced, wanted)
        return int(estimable.sum()) + design.intercept, float(rss[0]) * design.tss

    @cached_property
    def _for_response(self) -> list[Design]:
        """The joint columns with each member's response and intercept."""
        if len(self.members) == 1:
            return self.members
        designs, summary = [], self.design.summarise()
        for member, places in zip(self.members, self.places, strict=True):
            own = member.candidates
            rows = self.design.rows.recoded(
                replace(self.design.candidates, response=own.response, intercept=own.intercept)
            )
            factor = np.column_stack([summary.factor[:, :-1], summary.factor[:, places[-1]]])
            designs.append(self.design.on_rows(rows, summary._replace(factor=factor)))
        return designs


def _same_table(first: Dataset, second: Dataset) -> bool:
    return first is second or first.fingerprint == second.fingerprint


def _common(selections: Sequence[Rows]) -> Mask:
    assert all(rows.selection is None for rows in selections), "folds and resamples are not compared"
    return np.asarray(np.logical_and.reduce([rows.source.used for rows in selections]))


def _united(each: Sequence[Candidates]) -> tuple[Candidates, list[Ints]]:
    """Every distinct column, responses too, and where each one's [1, columns, response] are among them."""
    variables: dict[Variable, int] = {}
    columns: dict[Parts, int] = {}
    names: list[str] = []
    places = []
    for candidates in each:
        index = [
            variables.setdefault(v, len(variables)) for v in (*candidates.variables, candidates.response)
        ]
        response = DesignColumn(candidates.response.label, ((len(candidates.variables), 1),))
        own = [0]
        for column in (*candidates.columns, response):
            parts = tuple(sorted((index[i], k) for i, k in column.parts))
            if parts not in columns:
                names.append(column.name)
            own.append(columns.setdefault(parts, len(columns) + 1))
        places.append(np.array(own))
    terms = tuple(Term(name, name, j, j + 1) for j, name in enumerate(names))
    return Candidates(
        each[0].response, each[0].intercept, tuple(variables), tuple(map(DesignColumn, names, columns)), terms
    ), places
