"""regsel bootstrap"""

from dataclasses import replace

from regsel.analysis.bootstrap.coefficients import bootstrap_coefficients
from regsel.analysis.bootstrap.frequencies import Stability
from regsel.analysis.bootstrap.results import Bootstrap
from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.bootstrap.stability import stability
from regsel.analysis.bootstrap.statistic import bootstrap_statistic
from regsel.analysis.model import Model, fit_terms
from regsel.analysis.options import settings_from
from regsel.analysis.plan import CvSettings, Plan, SearchSettings
from regsel.analysis.run import chooses_by_cv, select_model
from regsel.analysis.settings import command_options
from regsel.cli.call import Call, Result
from regsel.data.errors import RegselError
from regsel.data.source import Source


def run(call: Call) -> Result:
    settings = settings_from(call.arguments, BootstrapSettings())
    plan, groups = call.plan, call.plan.cv.groups
    found: Bootstrap | Stability
    uses_folds = chooses_by_cv(plan.search) or plan.search.method == "cv-forward"
    if not uses_folds and (unused := command_options(Plan(cv=replace(plan.cv, groups=None)))):
        raise RegselError(
            f"{unused[0]} is for cross-validation, and nothing here is chosen by it.",
            "Leave it out. To resample rows that belong together, name their column with --groups.",
        )
    if settings.statistic is not None:
        if settings.stability:
            raise RegselError("--statistic does not go with --stability.", "Ask for one of them at a time.")
        if unused := command_options(replace(plan, source=Source(), cv=CvSettings(), seed=Plan().seed)):
            raise RegselError(
                f"{unused[0]} does not go with --statistic, which uses all rows and no model.",
                "Leave it out.",
            )
        found = bootstrap_statistic(call.dataset, settings.statistic, settings, plan.seed, call.job, groups)
    elif settings.stability:
        found = stability(call.design, plan, settings, call.job)
    else:
        found = bootstrap_coefficients(_model(call), settings, plan.seed, call.job)
    shown = 2 if call.arguments.format in (None, "table") and _is_long(found, call) else None
    return Result(lambda: found.sections()[:shown], found.record)


def _model(call: Call) -> Model:
    """The model as it is written or, where any option of a search is given, the one that it chooses."""
    if call.arguments.method is None and call.plan.search == SearchSettings():
        call.design.summarise(call.job)
        return fit_terms(call.design)
    model = select_model(call.design, call.plan, call.job)
    call.job.check()
    return model


def _is_long(found: Bootstrap | Stability, call: Call) -> bool:
    """Whether the histograms would push the tables off a terminal."""
    if not isinstance(found, Bootstrap) or len(found.names) <= 4 or call.arguments.section is not None:
        return False
    call.tell("For the histograms, add --section Histograms.")
    return True
