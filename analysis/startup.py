"""What both programs do to their own process before the numerical libraries load."""

import contextlib
import gc
import os
from collections.abc import Iterator


def use_one_blas_thread() -> None:
    """Work is spread over folds and subtrees. BLAS threads on small matrices would only get in the way."""
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Modules live for ever. Collecting among them slows their import, and later stalls the screen."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
