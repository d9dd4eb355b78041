"""While the user reads the first screen, load what the next ones need."""

import importlib
import time
from collections.abc import Callable
from functools import partial

from regsel.analysis.startup import importing
from regsel.analysis.warmup import exercise_kernels
from regsel.tui.frame import PAGES
from regsel.tui.kernels import KERNELS

_SCREEN = ("plotting", "dialogs.help", "exporting", *(f"pages.{page.lower()}" for page in PAGES))
_DIAGNOSTICS = ("scipy.stats", "statsmodels.stats.diagnostic")


def preload(is_idle: Callable[[], bool]) -> None:
    """Each step waits for a moment when no work runs, so that it delays none."""

    def load_kernels(stage: str) -> None:
        if KERNELS.ready[stage].is_set():
            exercise_kernels(stage)

    steps: list[Callable[[], object]] = [
        *(partial(importlib.import_module, f"regsel.tui.{module}") for module in _SCREEN),
        partial(load_kernels, "fit"),
        partial(load_kernels, "subset"),
        *(partial(importlib.import_module, module) for module in _DIAGNOSTICS),
        partial(load_kernels, "all"),
    ]
    for step in steps:
        while not is_idle():
            time.sleep(0.05)
        with importing():
            step()
