"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that loops vectorise; infinities and NaN keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL."""
    return cast(F, numba.njit(cache=True, **_OPTIONS)(function))


def lean_kernel(function: F) -> F:
    """A kernel that allocates nothing, and so need not count references to the arrays that it passes on."""
    return cast(F, numba.njit(cache=True, _nrt=False, **_OPTIONS)(function))


def _for_kernels(function: F, inline: bool) -> F:
    dispatcher = numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=inline, **_OPTIONS)(function)
    template = dispatcher.get_call_template
    # Left alone, numba compiles the function again for each constant that it is called with.
    dispatcher.get_call_template = lambda kinds, named: template(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return cast(F, dispatcher)


def inner_kernel(function: F) -> F:
    """A lean kernel that only other kernels may call. Having no entry from Python, it compiles faster."""
    return _for_kernels(function, inline=False)


def inline_kernel(function: F) -> F:
    """An inner kernel that is copied into its callers, as passing its arrays would outweigh its work."""
    return _for_kernels(function, inline=True)
