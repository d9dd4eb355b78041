"""Collinearity as the plain values that JSON output holds."""

from typing import Any

from regsel.analysis.collinearity.assess import Collinearity, Dependency


def collinearity_record(result: Collinearity) -> dict[str, Any]:
    return {
        "rows_used": result.design.n,
        "rank": result.rank,
        "too_wide": result.too_wide,
        "vif": result.vif,
        "aliases": [_dependency(found) for found in result.aliases],
        "near_dependencies": [_dependency(found) for found in result.dependencies if not found.exact],
        "exact_fit": result.exact_fit,
        "possible_copies": result.possible_copies,
        "condition_indices": [entry.index for entry in result.condition_indices],
        "set_aside": result.design.account.set_aside,
    }


def _dependency(found: Dependency) -> dict[str, Any]:
    return {
        "terms": found.terms,
        "relation": found.relation,
        "suggestion": found.suggestion,
        "residual": found.residual,
    }
