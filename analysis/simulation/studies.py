"""The studies by name. Each is imported when first run, so this module imports nothing heavy."""

import importlib
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from regsel.analysis.job import Job
from regsel.analysis.settings import all_settings, updated
from regsel.analysis.simulation import settings as presets
from regsel.data.errors import RegselError

if TYPE_CHECKING:
    from regsel.analysis.design.design import Design
    from regsel.analysis.simulation.results import StudyResult


@dataclass(frozen=True)
class Study:
    title: str
    summary: str
    settings: Any  # the preset
    module: str  # in this package, with a function `simulate` of (settings, job, design)

    def run(
        self, settings: Any = None, job: Job | None = None, design: "Design | None" = None
    ) -> "StudyResult":
        """Run with these settings, or the preset. `design` is read only if they ask for the data set."""
        settings = checked(self.settings if settings is None else settings)
        if not getattr(settings, "use_data", False):
            design = None
        elif design is None:
            raise RegselError("No data set is open to simulate on.", "Open one, or use drawn predictors.")
        module = importlib.import_module(f"{__package__}.{self.module}")
        result: StudyResult = module.simulate(settings, job or Job(), design)
        return result


def require_no_drawing(settings: Any, preset: Any) -> None:
    """Refuse the settings for drawn predictors, which a table would make idle. The app keeps them."""
    idle = {"sizes", "x_from", "x_to", "correlation", "rows", "means", "variances", "covariances"}
    for (setting, value), (_, usual) in zip(all_settings(settings), all_settings(preset), strict=True):
        if setting.name in idle and value != usual:
            raise RegselError(
                f"{setting.flag} does not apply, as the table settles that.", "Leave out one of the two."
            )


def checked(settings: Any) -> Any:
    """The settings, once each value has passed its field's checks."""
    return updated(settings, {setting.name: value for setting, value in all_settings(settings)})


def shareable(settings: Any) -> Any:
    """The settings as they may be saved or shown as a command: without an identity number, unless asked."""
    if isinstance(settings, presets.CourseworkSettings) and not settings.show_identity:
        return replace(settings, identity=None)
    return settings


# It starts from a model, so it is no entry of STUDIES: see `recovery.recovery`.
RECOVERY = "recovery"
RECOVERY_SUMMARY = "If the chosen model were true, how often the same search would find it."

STUDIES = {
    "significance": Study(
        "Significance",
        "How F, its p-value and R² vary under a true and a null model.",
        presets.SignificanceSettings(),
        "significance",
    ),
    "selection": Study(
        "Selection",
        "How often the lowest test RMSE, or any method, finds the true model.",
        presets.SelectionSettings(),
        "selection",
    ),
    "power": Study(
        "Power",
        "How often the slope test detects a slope, and the rows it needs.",
        presets.PowerSettings(),
        "power",
    ),
    "sampling": Study(
        "Sampling",
        "A statistic's true sampling distribution, beside the bootstrap.",
        presets.SamplingSettings(),
        "sampling",
    ),
    "synthetic": Study(
        "Synthetic data",
        "A data set with known coefficients, to open or save.",
        presets.SyntheticSettings(),
        "synthetic",
    ),
    "coursework": Study(
        "Coursework",
        "A personal data set from an identity number, and three methods on it.",
        presets.CourseworkSettings(),
        "coursework",
    ),
}
