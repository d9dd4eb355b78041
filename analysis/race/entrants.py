"""The methods that race, and the settings that each runs under."""

from dataclasses import replace

from regsel.analysis.criteria import RSS_CRITERIA
from regsel.analysis.design.design import Design
from regsel.analysis.plan import COMPONENTS, PENALISED, MethodName, Plan, SearchSettings
from regsel.analysis.run import inner_plan
from regsel.data.errors import RegselError

ENTRANTS: tuple[MethodName, ...] = (
    "full", "best", "stepwise", "ridge", "lasso", "elastic-net", "relaxed-lasso", "pcr", "pls",
)  # fmt: skip
TIME_LIMIT = 2.0  # seconds for each exact search, of which there is one in every fold


def entrant_plan(method: MethodName, design: Design, plan: Plan) -> Plan:
    """The plan under which a method searches and tunes itself, on all rows and within each fold alike.

    Raises `RegselError` for a method that does not suit the data.
    """
    return inner_plan(replace(plan, search=_settings(method, design, plan.search)))


def _settings(method: MethodName, design: Design, asked: SearchSettings) -> SearchSettings:
    if method == "full":
        return SearchSettings(method)
    if method in (*PENALISED, *COMPONENTS):
        return SearchSettings(method, "cv-1se" if asked.criterion == "cv-1se" else "cv")
    columns = len(design.candidates.columns)
    # With about as many columns as rows, BIC falls all the way to a fit that interpolates.
    criterion = asked.criterion or ("ebic" if 2 * columns > design.n else "bic")
    if method == "stepwise":
        return SearchSettings(method, criterion, max_size=asked.max_size)
    if columns > design.largest_size and asked.max_size is None:
        raise RegselError(
            f"With {columns:,} columns and {design.n:,} rows, an exact search has nothing to prune by.",
            "Set a largest size to include it.",
        )
    return SearchSettings(
        method,
        criterion,
        only_best=criterion in RSS_CRITERIA,
        max_size=asked.max_size,
        time_limit=TIME_LIMIT if asked.time_limit is None else asked.time_limit,
    )
