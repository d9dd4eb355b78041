"""How rows are dealt into folds.

What is dealt is a *unit*: a group, else a row with all its copies in a resample. Settings that cannot be met
are refused for the user's own rows. Inside a fold or resample, which may hold fewer units, they give way.
"""

import numpy as np
import pandas as pd

from regsel.analysis.design.design import Design
from regsel.analysis.design.encoding import categories
from regsel.analysis.design.folds import NEVER_HELD
from regsel.analysis.design.roles import require_known
from regsel.analysis.design.split import evenly_spaced, group_numbers, shuffled_within, strata_of_groups
from regsel.analysis.plan import CvSettings
from regsel.data.arrays import Ints
from regsel.data.errors import RegselError

DEFAULT_FOLDS = 10


class Scheme:
    """Checked settings, applied to the rows of one design."""

    def __init__(self, design: Design, settings: CvSettings) -> None:
        _refuse_conflicts(settings)
        self.design, self.settings = design, settings
        self._nested = design.rows.selection is not None
        self._unit = self._units_of_rows()
        self._units = design.n if self._unit is None else int(self._unit.max()) + 1
        self._strata = self._strata_of_units()
        self._given = self._given_folds()
        self.folds = self._fold_count()  # in one repeat
        fixed = self._given is not None or settings.blocks or self.folds == self._units
        self.repeats = 1 if fixed else settings.repeats

    def assign(self, seed: int, repeat: int = 0) -> Ints:
        """Each row's fold, from 0, or NEVER_HELD."""
        folds = self._given if self._given is not None else self._dealt(np.random.default_rng([seed, repeat]))
        if self.design.n - np.bincount(folds + 1)[1:].max() < 2:
            raise RegselError(
                f"A fold of these {self.design.n:,} rows leaves fewer than two to train on.",
                "Hold out fewer rows at a time, or choose by a criterion such as BIC.",
            )
        return folds

    def pieces(self, assignment: Ints) -> Ints:
        """Cut the held-out rows of a single split into pieces, whose spread gives its standard error."""
        held = assignment != NEVER_HELD
        unit = np.flatnonzero(held) if self._unit is None else self._unit[held]
        rank = np.unique(unit, return_inverse=True)[1]
        count = int(rank.max()) + 1
        pieces = assignment.copy()
        pieces[held] = rank * min(DEFAULT_FOLDS, count) // count
        return pieces

    @property
    def description(self) -> str:
        """Such as "10-fold, stratified by origin, repeated 5 times"."""
        settings = self.settings
        if self._given is not None:
            return f"{self.folds} folds from column {settings.fold_column}"
        if self.folds == self._units:
            return f"leave one {settings.groups} out" if settings.groups else "leave-one-out"
        if settings.holdout is not None:
            words = [f"{'the last' if settings.blocks else 'a random'} {100 * settings.holdout:g}% held out"]
        else:
            words = [f"{self.folds} contiguous blocks" if settings.blocks else f"{self.folds}-fold"]
        words += [f"grouped by {settings.groups}"] * bool(settings.groups)
        words += [f"stratified by {settings.strata}"] * bool(settings.strata)
        return ", ".join(words + [f"repeated {self.repeats} times"] * (self.repeats > 1))

    def _dealt(self, rng: np.random.Generator) -> Ints:
        units, share = self._units, self.settings.holdout
        if share is not None:
            if self._nested:
                share = min(max(share, 1 / units), 1 - 1 / units)
            held = evenly_spaced(shuffled_within(self._strata, units, rng), share)
            folds = np.where(np.sort(held) if self.settings.blocks else held, 0, NEVER_HELD)
        elif self.settings.blocks or self.folds == units:
            folds = np.arange(units) * self.folds // units
        else:
            folds = np.empty(units, np.int64)
            order = shuffled_within(self._strata, units, rng)
            for fold in range(self.folds):  # one array less than a remainder of each row would take
                folds[order[fold :: self.folds]] = fold
        return folds if self._unit is None else folds[self._unit]

    def _column(self, name: str) -> "pd.Series[float]":
        require_known(name, self.design.rows.source.dataset.columns)
        parts = [frame[name] for frame in self.design.rows.frames([name])]
        return parts[0] if len(parts) == 1 else pd.concat(parts)

    def _units_of_rows(self) -> Ints | None:
        """None for single rows."""
        if name := self.settings.groups:
            groups = group_numbers(self._column(name))
            if groups.any():
                return groups
            if not self._nested:
                raise RegselError(
                    f"All rows are in one group of '{name}'.", "Group by a column with several values."
                )
        index = self.design.rows.index
        if index is None or (is_new := np.diff(index, prepend=-1) != 0).all():
            return None
        return np.asarray(np.cumsum(is_new) - 1)

    def _strata_of_units(self) -> "pd.Series[float] | None":
        if not self.settings.strata:
            return None
        values = self._column(self.settings.strata)
        return values if self._unit is None else strata_of_groups(values, self._unit)

    def _given_folds(self) -> Ints | None:
        if not (name := self.settings.fold_column):
            return None
        folds = np.unique(categories(self._column(name))[0], return_inverse=True)[1]
        if self._nested:
            return folds if folds.any() else None
        count = int(folds.max()) + 1
        if count < 2:
            raise RegselError(f"The fold column '{name}' has one value.", "Use a column with two or more.")
        if self.settings.cv not in (None, str(count)):
            raise RegselError(
                f"The fold column '{name}' makes {count:,} folds, but --cv asks for {self.settings.cv}.",
                "Leave out one of the two.",
            )
        if self._unit is not None and len(np.unique(self._unit * count + folds)) > self._units:
            raise RegselError(
                f"The fold column '{name}' splits a group of '{self.settings.groups}'.",
                "Leave out one of the two.",
            )
        return folds

    def _fold_count(self) -> int:
        asked, units = self.settings.cv, self._units
        if units < 2:
            raise RegselError("One row cannot be cross-validated.", "Use a table with more rows.")
        if self._given is not None:
            return int(self._given.max()) + 1
        if self.settings.holdout is not None:
            return 1
        count = DEFAULT_FOLDS if asked is None else units if asked == "loo" else int(asked)
        if count > units and asked is not None and not self._nested:
            raise RegselError(
                f"{units:,} {'groups' if self.settings.groups else 'rows'} cannot fill {count:,} folds.",
                f"Use at most {units:,} folds, or loo.",
            )
        return min(count, units)


def assign_folds(design: Design, settings: CvSettings, seed: int, repeat: int = 0) -> Ints:
    """Each row's fold, from 0, for one repeat."""
    return Scheme(design, settings).assign(seed, repeat)


def _refuse_conflicts(settings: CvSettings) -> None:
    asked = settings.cv
    if asked not in (None, "loo") and not (asked.isdecimal() and len(asked) < 19 and int(asked) >= 2):
        raise RegselError(f"'{asked}' is no number of folds.", "Use 2 or more, or loo for leave-one-out.")
    if settings.holdout is not None and not 0 < settings.holdout < 1:
        raise RegselError(
            f"Holding out {settings.holdout:g} of the rows leaves one part empty.",
            "Choose a share between 0 and 1, such as 0.25.",
        )
    given = {
        "--cv": asked is not None,
        "--cv loo": asked == "loo",
        "--repeats": settings.repeats > 1,
        "--strata": bool(settings.strata),
        "--fold-column": bool(settings.fold_column),
        "--blocks": settings.blocks,
        "--holdout": settings.holdout is not None,
    }
    for first, second, reason in _CONFLICTS:
        if given[first] and given[second]:
            raise RegselError(f"{first} does not go with {second}: {reason}.", "Leave out one of the two.")


_CONFLICTS = (
    *(
        ("--fold-column", other, "the column fixes the folds")
        for other in ("--strata", "--blocks", "--holdout")
    ),
    *(
        (fixed, "--repeats", "every repeat would have the same folds")
        for fixed in ("--fold-column", "--blocks", "--cv loo")
    ),
    ("--blocks", "--strata", "contiguous rows cannot be balanced"),
    ("--holdout", "--cv", "train/test splits take the place of folds"),
)
