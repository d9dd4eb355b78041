"""The figures of a comparison. Every sequence has one item for each entry."""

from dataclasses import dataclass

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.comparison.ftests import FTest
from regsel.analysis.comparison.prediction import HeldOut, Treatment
from regsel.analysis.comparison.stability import Stability
from regsel.analysis.inference.assumptions import AssumptionTest
from regsel.analysis.model import Model
from regsel.analysis.scores import Scores


@dataclass(frozen=True, eq=False)
class Evidence:
    entries: tuple[Entry, ...]
    names: tuple[str, ...]  # made distinct
    models: tuple[Model, ...]  # on the common rows
    notes: tuple[str, ...]  # on rows and scales
    scales: tuple[str, ...]  # the transformation of the response that was undone, if any
    scores: Scores  # NaN where a criterion does not compare
    f_tests: tuple[FTest, ...]
    refits: tuple[Model | None, ...]  # on the test rows
    test: HeldOut | None
    # The rest is absent from a quick comparison.
    cv: HeldOut | None = None
    treatments: tuple[Treatment, ...] = ()
    assumptions: tuple[tuple[AssumptionTest, ...], ...] = ()
    stabilities: tuple[Stability | None, ...] = ()
