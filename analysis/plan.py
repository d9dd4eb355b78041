"""The immutable description of an analysis. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

from regsel.data.fields import option
from regsel.data.source import Source

Hierarchy = Literal["strong", "weak", "none"]
MethodName = Literal[
    "best", "forward", "backward", "stepwise", "cv-forward", "full",
    "ridge", "lasso", "elastic-net", "relaxed-lasso", "pcr", "pls",
]  # fmt: skip
CriterionName = Literal["bic", "aic", "aicc", "ebic", "cp", "adj_r2", "press", "cv", "cv-1se", "test_rmse"]

GREEDY = ("forward", "backward", "stepwise")
SUBSET = ("best", *GREEDY)
PENALISED = ("ridge", "lasso", "elastic-net", "relaxed-lasso")
COMPONENTS = ("pcr", "pls")


@dataclass(frozen=True)
class TermSettings:
    """The response and the candidate terms."""

    response: str | None = option(None, "Response", "the column to explain", flag="-y", metavar="COLUMN")
    formula: str | None = option(None, "Formula", "an R-style formula, such as 'y ~ .^2 + log(w)'")
    drop: tuple[str, ...] = option((), "Dropped", "leave out a column or term", metavar="TERM")
    keep: tuple[str, ...] = option((), "Restored", "use a column that was set aside", metavar="COLUMN")
    force: tuple[str, ...] = option((), "Forced", "put a term in every model", metavar="TERM")
    factor: tuple[str, ...] = option((), "Factors", "treat a column as a factor", metavar="COLUMN")
    reference: tuple[str, ...] = option(
        (), "Reference levels", "a factor's reference level", metavar="COLUMN=LEVEL"
    )
    interactions: int = option(1, "Interactions", "2 adds all pairwise products", low=1, high=4)
    degree: int = option(1, "Degree", "add powers of numeric predictors up to this", low=1, high=20)
    hierarchy: Hierarchy = option(
        "strong", "Hierarchy", "a product needs all its lower-order terms, one of them, or none"
    )
    split_factors: bool = option(False, "Split factors", "let a factor's levels enter one at a time")
    weights: str | None = option(None, "Weights", "a column of row weights", metavar="COLUMN")
    drop_missing_levels: bool = option(
        False, "Drop factor gaps", "leave out rows where a factor is missing, instead of making that a level"
    )


@dataclass(frozen=True)
class SplitSettings:
    """Which rows are test rows. At most one of the file, the column and the fraction is set."""

    test_file: str | None = option(None, "Test file", "a file of test rows", flag="--test", metavar="FILE")
    test_sheet: str | None = option(
        None, "Test sheet", "the sheet of the test file, which may then be the data's own workbook"
    )
    test_column: str | None = option(None, "Test column", "a column that marks test rows", metavar="COLUMN")
    test_value: str | None = option(
        None, "Test value", "the value in that column that marks them (default: what the names say)"
    )
    test_fraction: float | None = option(
        None, "Test fraction", "the share of rows to hold out", low=0, high=1
    )
    test_last: bool = option(False, "Last rows", "hold out the last rows, not random ones")
    test_strata: str | None = option(
        None, "Stratify by", "keep this column's distribution in both parts", metavar="COLUMN"
    )


@dataclass(frozen=True)
class SearchSettings:
    """The method, and how a model is chosen from its path."""

    method: MethodName = option("best", "Method", "how candidate models are found")
    criterion: CriterionName | None = option(
        None, "Criterion", "what chooses the model (default: bic; ebic on wide data; cv for shrinkage)"
    )
    only_best: bool = option(
        False, "Only the best", "prove the criterion's best model alone, not every size", methods=("best",)
    )
    min_size: int | None = option(None, "Smallest size", "fewest coefficients", low=0, methods=("best",))
    max_size: int | None = option(
        None, "Largest size", "most coefficients or components", low=0, methods=(*SUBSET, *COMPONENTS)
    )
    nbest: int = option(1, "Models kept", "how many of the best to keep", low=1, high=1000, methods=("best",))
    time_limit: float | None = option(
        None, "Time limit", "seconds after which the best so far is returned", low=0, methods=("best",)
    )
    stop_rule: Literal["aic", "bic", "p"] | None = option(
        None, "Stop by", "when to stop stepping (default: never; for stepwise, the criterion)", methods=GREEDY
    )
    p_enter: float = option(0.05, "p to enter", "a term enters below this", low=0, high=1, methods=GREEDY)
    p_remove: float = option(0.10, "p to remove", "a term leaves above this", low=0, high=1, methods=GREEDY)
    start: Literal["empty", "full"] = option("empty", "Start from", "the first model", methods=("stepwise",))
    max_power: int = option(
        3, "Highest power", "of any one predictor", low=1, high=10, methods=("cv-forward",)
    )
    sub_products: bool = option(
        False, "Sub-products", "add a product's sub-products with it", methods=("cv-forward",)
    )
    lambdas: tuple[float, ...] = option(
        (), "Lambda", "a fixed penalty; several make a grid", flag="--lambda", low=0, methods=PENALISED
    )
    mix: tuple[float, ...] = option(
        (),
        "Mix",
        "the L1 share of the penalty; several are compared",
        low=0,
        high=1,
        methods=("elastic-net",),
    )
    relax: tuple[float, ...] = option(
        (),
        "Relax",
        "the share of the lasso's shrinkage that is kept; several are compared",
        low=0,
        high=1,
        methods=("relaxed-lasso",),
    )


@dataclass(frozen=True)
class CvSettings:
    """Cross-validation. Setting any field turns it on."""

    cv: str | None = option(None, "Folds", "a number of folds, or loo for leave-one-out", metavar="K|loo")
    repeats: int = option(1, "Repeats", "repeat with new random folds", low=1, high=1000)
    strata: str | None = option(None, "Strata", "balance this column over the folds", metavar="COLUMN")
    groups: str | None = option(
        None, "Groups", "keep each group together, in folds, test sets and resamples", metavar="COLUMN"
    )
    fold_column: str | None = option(None, "Fold column", "take the folds from a column", metavar="COLUMN")
    blocks: bool = option(False, "Blocks", "use contiguous folds, for rows in time order")
    holdout: float | None = option(
        None, "Holdout", "repeat train/test splits that hold out this share, in place of folds", low=0, high=1
    )
    cv_average: Literal["pooled", "folds"] = option(
        "pooled", "Average", "pool all held-out errors, or average the folds' RMSE"
    )


@dataclass(frozen=True)
class Plan:
    source: Source = Source()
    terms: TermSettings = TermSettings()
    split: SplitSettings = SplitSettings()
    search: SearchSettings = SearchSettings()
    cv: CvSettings = CvSettings()
    seed: int = option(1, "Seed", "for splits, folds and resamples", low=0)

    @property
    def bookkeeping_columns(self) -> tuple[str, ...]:
        """Columns that organise the rows, and so are not predictors unless a formula names them."""
        names = self.terms.weights, self.split.test_column, self.cv.groups, self.cv.fold_column
        return tuple(name for name in names if name is not None)

    @property
    def files(self) -> tuple[str | None, str | None]:
        return self.source.file, self.split.test_file

    @property
    def design_key(self) -> tuple[object, ...]:
        """Equal for plans with the same rows and candidates; a result with another key is stale."""
        random_split = self.split.test_fraction is not None and not self.split.test_last
        organisers = self.cv.groups, self.cv.fold_column
        return self.source, self.terms, self.split, organisers, random_split and self.seed
