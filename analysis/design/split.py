"""Which rows are held out for testing."""

import numpy as np
import pandas as pd

from regsel.analysis.design.encoding import categories
from regsel.analysis.design.roles import require_known
from regsel.analysis.plan import Plan
from regsel.data.arrays import Ints, Mask
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError

_MEANS_TEST = {"test", "testing", "holdout", "validation", "valid", "val"}
_MEANS_YES = {"1", "true", "t", "yes", "y"}


def whole_column(dataset: Dataset, name: str) -> "pd.Series[float]":
    require_known(name, dataset.columns)
    return pd.concat([frame[[name]] for frame in dataset.blocks([name])])[name]


def group_numbers(column: "pd.Series[float]") -> Ints:
    """Each row's group, numbered by first appearance, so that blocks of groups are contiguous."""
    return np.asarray(pd.factorize(categories(column)[0])[0])


def strata_of_groups(values: "pd.Series[float]", group: Ints) -> "pd.Series[float]":
    """A group's stratum is its mean of a number, or its most common level."""
    if values.dtype.kind in "fM":
        return values.groupby(group).mean()
    pairs = pd.DataFrame({"group": group, "level": categories(values)[0]})
    most_common = pairs.value_counts().reset_index().drop_duplicates("group")
    return most_common.sort_values("group")["level"]


def shuffled_within(strata: "pd.Series[float] | None", count: int, rng: np.random.Generator) -> Ints:
    """Row numbers in random order, sorted by stratum. Dealing them out in turn balances the strata."""
    order = rng.permutation(count)
    if strata is None:
        return order
    codes = categories(strata)[0]
    if strata.dtype.kind in "fM" and codes.max() >= 20:  # a continuous column is cut into tenths
        codes = np.searchsorted(np.quantile(codes, np.arange(1, 10) / 10), codes)
    return order[np.argsort(codes[order], kind="stable")]


def evenly_spaced(order: Ints, share: float, what: str = "rows") -> Mask:
    """Mark that share of the rows, at even steps along `order`."""
    wanted = round(share * len(order))
    if not 0 < wanted < len(order):
        raise RegselError(
            f"Holding out {share:g} of {len(order)} {what} leaves one part empty.",
            "Choose a share between 0 and 1, such as 0.25.",
        )
    marked = np.zeros(len(order), np.bool_)
    marked[order[((np.arange(wanted) + 0.5) * len(order) / wanted).astype(np.int64)]] = True
    return marked


def two_test_sets() -> RegselError:
    return RegselError("The test set is given in two ways.", "Keep one: a file, a column or a fraction.")


def held_out_rows(dataset: Dataset, usable: Mask, plan: Plan) -> Mask:
    """The test rows within the data set."""
    split = plan.split
    if sum(way is not None for way in (split.test_file, split.test_column, split.test_fraction)) > 1:
        raise two_test_sets()
    if split.test_fraction is None and (split.test_last or split.test_strata):
        raise RegselError("The size of the test set is not given.", "Add a fraction: --test-fraction 0.25.")
    held = np.zeros(dataset.row_count, np.bool_)
    if split.test_column is not None:
        held = _marked(whole_column(dataset, split.test_column), split.test_column, split.test_value)
    elif split.test_fraction is not None:
        held = _drawn(dataset, plan, split.test_fraction)
    if held.any() and not (held & usable).any():
        raise RegselError("Every test row has a missing value.", "Choose another test set.")
    return held


def _drawn(dataset: Dataset, plan: Plan, share: float) -> Mask:
    """Drawn over all rows, so that adding a predictor with gaps moves no row between the parts."""
    split, rng = plan.split, np.random.default_rng(plan.seed)
    strata = whole_column(dataset, split.test_strata) if split.test_strata else None
    if plan.cv.groups is None or split.test_last:
        held = evenly_spaced(shuffled_within(strata, dataset.row_count, rng), share)
        return np.sort(held) if split.test_last else held
    group = group_numbers(whole_column(dataset, plan.cv.groups))
    strata = None if strata is None else strata_of_groups(strata, group)
    return evenly_spaced(shuffled_within(strata, int(group.max()) + 1, rng), share, "groups")[group]


def _marked(column: "pd.Series[float]", name: str, value: str | None) -> Mask:
    codes, levels = categories(column)
    if value is None:
        named = [level for level in levels if level.lower() in _MEANS_TEST]
        yes = [level for level in levels if level.lower() in _MEANS_YES]
        about_test, about_training = "test" in name.lower(), "train" in name.lower()
        if len(levels) == 2 and len(yes) == 1 and about_test != about_training:
            named = [level for level in levels if (level in yes) == about_test]
        if len(named) != 1:
            raise RegselError(
                f"It is not clear which value of '{name}' marks the test rows.",
                f"Name it with --test-value; the column holds {', '.join(levels[:6])}.",
            )
        value = named[0]
    require_known(value, levels, "value")
    return np.asarray(codes == levels.index(value))
