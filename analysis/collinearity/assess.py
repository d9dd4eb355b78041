"""Everything about collinearity in one design."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regsel.analysis.collinearity.equations import Equation, EquationWriter
from regsel.analysis.collinearity.measures import ConditionIndex, ShownColumns
from regsel.analysis.collinearity.relations import Relation, find_relations
from regsel.analysis.design.design import Design
from regsel.analysis.design.expansion import without_spare_levels
from regsel.analysis.output.blocks import Section
from regsel.data.arrays import Floats, Ints
from regsel.data.progress import Progress

COPY_R2 = 0.99
_MOST_WEIGHED = 200  # columns of one dependency that are considered for dropping


@dataclass(frozen=True)
class Dependency:
    terms: tuple[str, ...]
    equations: tuple[str, ...]  # one for each column that the terms have too many, in original units
    suggestion: str  # the term to drop
    reason: str
    exact: bool
    residual: float  # as a share of the explained column's spread

    @property
    def relation(self) -> str:
        return "; ".join(self.equations)


@dataclass(frozen=True, eq=False)
class Collinearity:
    design: Design
    vif: dict[str, float | None]  # generalised for a term of several columns; None where aliased
    dependencies: tuple[Dependency, ...]  # the exact ones first
    exact_fit: str | None  # the response as an equation
    r2_alone: dict[str, float]  # of each term as the only predictor
    condition_indices: tuple[ConditionIndex, ...]
    rank: int
    too_wide: bool  # there are so few rows that some columns are aliased for that reason alone
    closest: tuple[Ints, Floats] | None  # each column's most correlated one; None if there are too many
    columns: ShownColumns

    @property
    def aliases(self) -> tuple[Dependency, ...]:
        return tuple(dependency for dependency in self.dependencies if dependency.exact)

    @property
    def possible_copies(self) -> dict[str, float]:
        """Terms that alone explain so much that they may be the response under another name."""
        return {label: r2 for label, r2 in self.r2_alone.items() if r2 > COPY_R2}

    def correlations(self) -> Floats:
        """Among all columns and, last, the response."""
        return self.columns.correlations(range(len(self.design.candidates.columns)))

    def sections(self) -> tuple[Section, ...]:
        from regsel.analysis.collinearity.views import collinearity_sections

        return collinearity_sections(self)


def assess_collinearity(design: Design, job: Progress | None = None) -> Collinearity:
    progress = job or Progress()
    if not design.intercept and (fitted := without_spare_levels(design.candidates)) is not design.candidates:
        design = design.with_candidates(fitted)
    design.summarise(progress)
    findings = find_relations(design, progress)
    shown = ShownColumns(design)
    writer = EquationWriter(shown)
    groups: dict[tuple[bool, tuple[int, ...]], list[tuple[Relation, Equation]]] = {}
    for relation in findings.relations:
        progress.check()
        equation = writer.write(relation)
        terms = tuple(np.unique(design.candidates.owner[equation.columns]).tolist())
        groups.setdefault((relation.exact, terms), []).append((relation, equation))

    dependencies = []
    for (exact, terms), found in groups.items():
        progress.check()
        labels = tuple(design.terms[t].label for t in terms)
        texts = tuple(equation.text for _, equation in found)
        residual = max(relation.residual for relation, _ in found)
        dependencies.append(Dependency(labels, texts, *_suggestion(shown, terms), exact, residual))

    vif: dict[str, float | None] = dict.fromkeys(term.label for term in design.terms)
    if not findings.too_wide:
        aliased = {t for exact, terms in groups if exact for t in terms}
        root = shown.covariance_root(findings.independent)
        vif |= {
            term.label: shown.inflation(root, t) for t, term in enumerate(design.terms) if t not in aliased
        }
    closest = shown.closest(progress)
    return Collinearity(
        design,
        vif,
        tuple(dependencies),
        None if findings.exact_fit is None else writer.write(findings.exact_fit).text,
        {term.label: shown.r2_alone(t) for t, term in enumerate(design.terms)},
        () if findings.too_wide else shown.condition_indices(findings.independent, progress),
        findings.independent.rank,
        findings.too_wide,
        closest,
        shown,
    )


def _suggestion(shown: ShownColumns, terms: Sequence[int]) -> tuple[str, str]:
    """The member most correlated with a predictor outside the dependency, and the reason in words."""
    design = shown.design
    owner = design.candidates.owner
    free = [t for t in terms if t not in design.forced] or list(terms)
    needed = {parent for t in terms for group in design.terms[t].needs for parent in group}
    free = [t for t in free if t not in needed] or free
    if len(free) == 1:
        reason = "no other term takes part" if len(terms) == 1 else "the others are forced or needed by it"
        return design.terms[free[0]].label, reason
    inside, outside = np.flatnonzero(np.isin(owner, free))[-_MOST_WEIGHED:], ~np.isin(owner, terms)
    if not outside.any():
        return design.terms[free[-1]].label, "it comes last"
    correlations = (shown.unit[:, inside].T @ shown.unit) * outside
    strengths = np.abs(correlations).max(axis=1)
    tied = np.flatnonzero(strengths >= strengths.max() - 1e-9)
    partner = int(np.abs(correlations[tied[-1]]).argmax())
    label = design.terms[owner[inside[tied[-1]]]].label
    if set(owner[inside[tied]].tolist()) == set(free):
        return label, "it comes last"
    name, value = design.candidates.columns[partner].name, correlations[tied[-1], partner]
    return label, f"it is the most correlated with another predictor ({name}, r = {value:.2f})"
