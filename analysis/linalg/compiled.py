"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that loops vectorise; infinities and NaN keep their meaning.
_OPTIONS = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL."""
    return cast(F, numba.njit(**_OPTIONS)(function))
