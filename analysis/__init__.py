"""All statistics and reports. The names here are the Python API, which docs/python.md describes."""

from typing import TYPE_CHECKING, Any

__all__ = [
    "RegselError",
    "bootstrap_model",
    "bootstrap_statistic",
    "check_collinearity",
    "check_stability",
    "compare",
    "describe",
    "fit",
    "predict_rows",
    "race_methods",
    "resume",
    "save_model",
    "search",
    "simulate",
    "tables",
    "to_text",
]

from regsel.data.errors import RegselError

if TYPE_CHECKING:
    from regsel.analysis.api import (
        bootstrap_model,
        bootstrap_statistic,
        check_collinearity,
        check_stability,
        compare,
        describe,
        fit,
        predict_rows,
        race_methods,
        resume,
        save_model,
        search,
        simulate,
        tables,
        to_text,
    )
else:

    def __getattr__(name: str) -> Any:
        """Import on first use, since the app paints before pandas has loaded."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from regsel.analysis import api

        return getattr(api, name)
