"""The variables behind the terms, and what is learnt about them from the training rows."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from regsel.analysis.design.encoding import categories, columns_of, plain_numbers, variable_values
from regsel.analysis.design.formula import Atom
from regsel.analysis.design.roles import Roles, is_factor, require_known
from regsel.analysis.design.syntax import Chain, Negation, names_in, unparse
from regsel.analysis.design.terms import MISSING_LEVEL, Parts, Variable
from regsel.analysis.plan import Plan
from regsel.data.arrays import Floats, Mask
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.limits import MAX_LEVELS

_SAMPLE_FOR_SHIFTS = 255


def declare_variables(
    dataset: Dataset, plan: Plan, roles: Roles
) -> tuple[Variable, list[Variable], list[Parts]]:
    """The response, the variables in order of appearance, and the products in terms of those."""

    def declare(atom: Atom) -> Variable:
        sources = names_in(atom.node)
        code, label = unparse(atom.node), unparse(atom.node, quoted=False)
        if not sources:
            raise RegselError(f"{label} names no column.", "Remove it; the intercept is the only constant.")
        if atom.role == "plain" and isinstance(atom.node, Chain | Negation):
            code, label = f"I({code})", f"I({label})"
        if is_factor(atom, dataset, plan):
            if dataset.columns[sources[0]].kind not in ("factor", "text"):
                code = f"factor({code})"
            return Variable(code, label, "factor", sources)
        return Variable(code, label, "poly" if atom.role == "poly" else "numeric", sources)

    places: dict[Variable, int] = {}
    atoms = {atom: places.setdefault(declare(atom), len(places)) for atom in roles.atoms}
    products = [tuple(sorted({atoms[atom]: k for atom, k in product}.items())) for product in roles.products]
    variables = list(places)
    for index, power in {part for parts in products for part in parts if part[1] > 1}:
        if variables[index].kind == "factor":
            label = variables[index].label
            raise RegselError(f"'{label}' is a factor, so it has no power {power}.", "Use it as it is.")
    return declare(Atom(roles.response)), variables, list(dict.fromkeys(products))


def learn_variables(
    dataset: Dataset, training: Mask, plan: Plan, response: Variable, variables: list[Variable]
) -> tuple[Variable, list[Variable], set[int]]:
    """Levels and shifts, and which variables turn out constant.

    The shift is a median, so that one extreme row cannot cost the others their digits.
    """
    rows = np.flatnonzero(training) if dataset.in_memory else np.arange(len(dataset.frame))
    few = rows[:: math.ceil(len(rows) / _SAMPLE_FOR_SHIFTS)]
    references = _reference_levels(plan, variables)
    medians = _plain_medians(
        [*variables, response], dataset.frame.take(few) if len(few) < len(dataset.frame) else dataset.frame
    )
    learnt, constant = [], set()
    for index, variable in enumerate([*variables, response]):
        if index in medians:
            learnt.append(
                Variable(variable.code, variable.label, "numeric", variable.sources, shift=medians[index])
            )
            continue
        if variable.kind == "factor":
            levels = _levels(dataset, training, variable.sources[0], references.get(variable.label))
            learnt.append(replace(variable, levels=levels))
            varies = len(levels) > 1
        else:
            values = variable_values(variable, dataset.frame)
            sample = _sorted_finite(values[few])
            if not len(sample) or sample[0] == sample[-1]:
                sample = _sorted_finite(values[rows])
            # An undefined value is reported with its line later, and a sample proves nothing constant.
            varies = (
                not len(sample) or sample[0] < sample[-1] or len(sample) < len(rows) or not dataset.in_memory
            )
            shift = float(sample[len(sample) // 2]) if len(sample) else 0.0
            spread = float(sample[-1] - sample[0]) if variable.kind == "poly" and len(sample) else 0.0
            learnt.append(replace(variable, shift=shift, scale=2.0 ** math.frexp(spread)[1]))
        if not varies:
            constant.add(index)
    if len(variables) in constant or all(dataset.columns[name].constant for name in response.sources):
        raise RegselError(
            f"The response '{response.label}' is constant, so there is nothing to explain.",
            "Choose a response that varies.",
        )
    return learnt[-1], learnt[:-1], constant


def _plain_medians(variables: list[Variable], sample: pd.DataFrame) -> dict[int, float]:
    """All at once, for the plain columns that vary within the sample."""
    plain = plain_numbers(variables, sample)
    ordered = np.sort(columns_of(sample, [variables[i].label for i in plain]), axis=0)
    medians = ordered[len(ordered) // 2].tolist()
    return {
        i: median
        for i, median, varies in zip(plain, medians, ordered[0] < ordered[-1], strict=True)
        if varies
    }


def _sorted_finite(values: Floats) -> Floats:
    return np.sort(values[np.isfinite(values)])


def _reference_levels(plan: Plan, variables: list[Variable]) -> dict[str, str]:
    factors = sorted((v.label for v in variables if v.kind == "factor"), key=len, reverse=True)
    references = {}
    for entry in plan.terms.reference:
        name = next((name for name in factors if entry.startswith(f"{name}=")), None)
        if name is not None:
            references[name] = entry[len(name) + 1 :]
        elif entry.partition("=")[0] not in plan.terms.drop:
            raise RegselError(
                f"The reference level '{entry}' names no factor in use.", "Write it as COLUMN=LEVEL."
            )
    return references


def _levels(dataset: Dataset, training: Mask, name: str, reference: str | None) -> tuple[str, ...]:
    """The levels that training rows have, the reference first."""
    column = dataset.columns[name]
    if column.kind == "factor" and not dataset.in_memory and training.all():  # spares a pass over the file
        levels, has_gaps = list(column.levels), column.missing > 0
    else:
        levels, has_gaps = _levels_found(dataset, training, name)
    if has_gaps and MISSING_LEVEL not in levels:
        levels.append(MISSING_LEVEL)
    if len(levels) > MAX_LEVELS:
        raise RegselError(
            f"'{name}' has more than {MAX_LEVELS:,} levels, which is the limit for a factor.",
            "Drop it, or group its levels first.",
        )
    if reference is not None:
        require_known(reference, levels, "level")
        levels.insert(0, levels.pop(levels.index(reference)))
    return tuple(levels)


def _levels_found(dataset: Dataset, training: Mask, name: str) -> tuple[list[str], bool]:
    """The levels in the training rows, and whether some of those rows have none."""
    distinct, start = [], 0
    for frame in dataset.blocks([name]):
        distinct.append(frame[name][training[start : start + len(frame)]].drop_duplicates())
        start += len(frame)
        if len(distinct[-1]) > MAX_LEVELS:
            break
    codes, names = categories(pd.concat(distinct))
    return [names[code] for code in np.unique(codes) if code >= 0], bool((codes < 0).any())
