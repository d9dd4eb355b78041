"""Build a design from a data set and a plan: fix the rows, then learn levels and shifts from them."""

import os
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from regsel.analysis.design.design import Design, RowAccount
from regsel.analysis.design.encoding import UNSEEN, level_codes, numbers
from regsel.analysis.design.expansion import expand_terms, product_name
from regsel.analysis.design.held import holding, watched
from regsel.analysis.design.roles import assign_roles, require_known
from regsel.analysis.design.rows import Rows, RowSource
from regsel.analysis.design.split import held_out_rows, two_test_sets
from regsel.analysis.design.terms import MISSING_LEVEL, Candidates, Parts, Term, Variable, with_power
from regsel.analysis.design.variables import declare_variables, learn_variables
from regsel.analysis.plan import Plan
from regsel.data.arrays import Mask
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.limits import require_memory
from regsel.data.progress import Progress
from regsel.data.source import Source


def build_design(
    dataset: Dataset, plan: Plan, test: Dataset | None = None, progress: Progress | None = None
) -> Design:
    """`test` gives test rows that are in memory already, in place of the plan's test file."""
    roles = assign_roles(dataset, plan)
    response, variables, products = declare_variables(dataset, plan, roles)
    products, idle_drops = _after_drops(dataset, plan, variables, products)
    variables, products = _in_use(variables, products)

    required = _required_columns(plan, response, variables)
    factors = [variable.sources[0] for variable in variables if variable.kind == "factor"]
    dataset = holding(dataset, [*factors, *plan.bookkeeping_columns, plan.split.test_strata, plan.cv.strata])
    surveyed = watched(dataset, progress, "Checking gaps and levels")
    usable, lost_by_column = _complete_rows(surveyed, required, plan.terms.weights)
    held = held_out_rows(surveyed, usable, plan)
    if test is not None and held.any():
        raise two_test_sets()
    training = usable & ~held
    if np.count_nonzero(training) < 2:
        worst = ", ".join(f"{name} ({count:,})" for name, count in Counter(lost_by_column).most_common(3))
        raise RegselError(
            f"{np.count_nonzero(training)} of the {dataset.row_count:,} rows can be used; a fit needs more.",
            f"Drop the columns with most missing values: {worst}."
            if worst
            else "Use a table with more rows.",
        )

    response, variables, constant = learn_variables(surveyed, training, plan, response, variables)
    constant = {index for index in constant if _adds_nothing(index, products, roles.intercept)}
    set_aside = roles.set_aside | {variables[i].label: "it is constant in the rows used" for i in constant}
    if constant:
        products = [parts for parts in products if constant.isdisjoint(index for index, _ in parts)]
        variables, products = _in_use(variables, products)
    settings = plan.terms
    candidates = expand_terms(
        response,
        roles.intercept,
        variables,
        products,
        settings.hierarchy,
        settings.split_factors,
        settings.drop,
    )
    if idle_drops and settings.split_factors:
        levels = expand_terms(response, roles.intercept, variables, products, settings.hierarchy, True).terms
        idle_drops = [label for label in idle_drops if all(term.label != label for term in levels)]
    candidates = _with_forced(candidates, plan)
    width = len(candidates.columns) + 2
    require_memory(64 * width * min(width, dataset.row_count), f"a design of {width - 2:,} columns")

    if test is None and plan.split.test_file is not None:
        test = _test_table(plan.split.test_file, plan, dataset, progress)
    test_rows, test_lost, test_unseen = None, 0, 0
    if test is not None:
        test_rows, test_lost, test_unseen = _rows_of_test_table(test, candidates, required, plan)
    elif held.any():
        test_rows, test_unseen = _with_seen_levels(
            RowSource(dataset, held & usable, candidates, settings.weights)
        )
    gaps = {v.label: dataset.columns[v.sources[0]].missing for v in variables if MISSING_LEVEL in v.levels}
    lost = dataset.row_count - int(np.count_nonzero(usable))
    account = RowAccount(
        dataset.row_count, lost, lost_by_column, set_aside, gaps, test_lost, test_unseen, tuple(idle_drops)
    )
    return Design(plan, Rows(RowSource(dataset, training, candidates, settings.weights)), account, test_rows)


def _test_table(file: str, plan: Plan, training: Dataset, progress: Progress | None) -> Dataset:
    """It is read as the training file is, but that one's sheet counts only if it has one of the name."""
    from regsel.data.formats.opening import sheet_names
    from regsel.data.load import load_like

    read, sheet = plan.source.read, plan.split.test_sheet
    if sheet is None and read.sheet is not None and read.sheet in sheet_names(file):
        sheet = read.sheet
    same_rows = RegselError(
        "The test file is the training file, so its errors would be no test.",
        "Name another file or --test-sheet, or hold out rows with --test-fraction or --test-column.",
    )
    own = plan.source.file
    is_same_file = own is not None and os.path.realpath(file) == os.path.realpath(own)
    if is_same_file and not (plan.split.test_sheet and training.sheets):
        raise same_rows
    test = load_like(Source(file, read=replace(read, sheet=sheet)), training, progress, every_row=False)
    if is_same_file and test.how_read == training.how_read:  # a sheet goes by its name or its number
        raise same_rows
    return test


def _adds_nothing(constant: int, products: list[Parts], intercept: bool) -> bool:
    """Whether each term with this constant variable is there without it, too. In `0 + one + x` it is not."""
    present = {*products, *([()] if intercept else [])}
    return all(with_power(parts, constant, 0) in present for parts in products)


def _canonical(label: str) -> str:
    """Spellings of one term agree here: b:a with a:b, and x^2 with I(x^2)."""
    words = label.replace(" ", "").replace("`", "").split(":")
    return ":".join(sorted(word[2:-1] if word.startswith("I(") else word for word in words))


def _could_be_a_term(label: str, dataset: Dataset) -> bool:
    """A dropped a:b stays harmless when the interactions are taken away again."""
    columns = {_canonical(name) for name in dataset.columns}
    words = [re.sub(r"^\w+\(|(,\d+)?\)$|\^\d+$|\[.*\]$", "", word) for word in _canonical(label).split(":")]
    return columns.issuperset(words)


def _after_drops(
    dataset: Dataset, plan: Plan, variables: list[Variable], products: list[Parts]
) -> tuple[list[Parts], list[str]]:
    """The products that remain, and the drops that name none.

    A dropped column takes all its terms along, and so does a dropped term under strong hierarchy.
    """
    columns = {name for name in plan.terms.drop if name in dataset.columns}
    labels = [name for name in plan.terms.drop if name not in columns]
    known = {product_name(variables, parts, q): parts for q in (True, False) for parts in products if labels}
    loosely = {_canonical(label): parts for label, parts in known.items()}
    dropped, idle = [], []
    for label in labels:
        if parts := known.get(label) or loosely.get(_canonical(label)):
            dropped.append(parts)
        elif _could_be_a_term(label, dataset):
            idle.append(label)
        else:
            require_known(label, [*dataset.columns, *known], "column or term")

    def goes(parts: Parts) -> bool:
        if any(not columns.isdisjoint(variables[index].sources) for index, _ in parts):
            return True
        if plan.terms.hierarchy != "strong" and all(variables[index].kind != "poly" for index, _ in parts):
            return parts in dropped
        return any(all(dict(parts).get(index, 0) >= power for index, power in other) for other in dropped)

    return [parts for parts in products if not goes(parts)] if plan.terms.drop else products, idle


def _in_use(variables: list[Variable], products: list[Parts]) -> tuple[list[Variable], list[Parts]]:
    used = sorted({index for parts in products for index, _ in parts})
    if len(used) == len(variables):
        return variables, products
    place = {index: i for i, index in enumerate(used)}
    return [variables[i] for i in used], [tuple((place[i], k) for i, k in parts) for parts in products]


def _with_forced(candidates: Candidates, plan: Plan) -> Candidates:
    if not plan.terms.force:
        return candidates

    def whole_name(term: Term) -> str:
        return product_name(candidates.variables, candidates.columns[term.start].parts, False)

    forced = []
    for label in plan.terms.force:
        if label in plan.terms.drop:
            raise RegselError(f"'{label}' is both forced and dropped.", "Choose one of the two.")
        # A split factor is forced with all its levels.
        same = [
            t
            for t, term in enumerate(candidates.terms)
            if _canonical(label) in (_canonical(term.label), _canonical(whole_name(term)))
        ]
        exact = [t for t in same if candidates.terms[t].label == label]
        try:
            forced += exact or same or [candidates.find(label)]
        except RegselError as error:
            raise RegselError(
                f"'{label}' is forced, but would be no candidate term.", error.remedy
            ) from error
    return replace(candidates, forced=candidates.with_needs(forced))


def _required_columns(plan: Plan, response: Variable, variables: list[Variable]) -> list[str]:
    """The columns in which a gap costs the row."""
    strict = [v for v in (response, *variables) if v.kind != "factor" or plan.terms.drop_missing_levels]
    return list(dict.fromkeys([*(name for v in strict for name in v.sources), *plan.bookkeeping_columns]))


def _complete_rows(dataset: Dataset, required: list[str], weights: str | None) -> tuple[Mask, dict[str, int]]:
    names = [name for name in required if dataset.columns[name].missing or name == weights]
    if not names:
        return np.ones(dataset.row_count, np.bool_), {}
    lost: Counter[str] = Counter()
    masks = []
    for frame in dataset.blocks(names):
        usable = np.ones(len(frame), np.bool_)
        for name in names:
            present = _positive_weights(frame, name) if name == weights else frame[name].notna().to_numpy()
            lost[name] += len(frame) - int(np.count_nonzero(present))
            usable &= present
        masks.append(usable)
    return np.concatenate(masks), dict(+lost)


def _positive_weights(frame: pd.DataFrame, name: str) -> Mask:
    weights = numbers(frame, name)
    if (weights < 0).any():
        raise RegselError(
            f"The weight '{name}' is negative on line {frame.index[weights < 0][0]}.",
            "Weights must be zero or more; a row of weight zero is left out.",
        )
    return weights > 0


def _rows_of_test_table(
    test: Dataset, candidates: Candidates, required: list[str], plan: Plan
) -> tuple[Rows, int, int]:
    for name in (*candidates.response.sources, *candidates.sources):
        if name not in test.columns:
            raise RegselError(
                f"The test file {test.name} has no column '{name}'.",
                "Use a test file with the same columns, or drop that predictor.",
            )
    weights = plan.terms.weights if plan.terms.weights in test.columns else None
    usable, _ = _complete_rows(test, [name for name in required if name in test.columns], weights)
    rows, unseen = _with_seen_levels(RowSource(test, usable, candidates, weights))
    return rows, test.row_count - int(np.count_nonzero(usable)), unseen


def _with_seen_levels(source: RowSource) -> tuple[Rows, int]:
    """No model can predict a level that it never saw, so such test rows are counted and left out."""
    factors = [variable for variable in source.candidates.variables if variable.kind == "factor"]
    used = source.used.copy()
    if factors:
        frames = source.frames(list({variable.sources[0] for variable in factors}))
        seen = [np.all([level_codes(v, frame) != UNSEEN for v in factors], axis=0) for frame in frames]
        used[used] = np.concatenate(seen)
    if not used.any():
        raise RegselError(
            "Every test row has a missing value or a level that no training row has.",
            "Choose another test set, or drop the columns concerned.",
        )
    return Rows(replace(source, used=used)), source.count - int(np.count_nonzero(used))
