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
from regsel.analysis.plan import Plan, SearchSettings
from regsel.analysis.run import select_model
from regsel.analysis.settings import command_options
from regsel.cli.call import Call, Result
from regsel.data.errors import RegselError
from regsel.data.source import Source


def run(call: Call) -> Result:
    settings = settings_from(call.arguments, BootstrapSettings())
    found: Bootstrap | Stability
    if settings.statistic is not None:
        if settings.stability:
            raise RegselError("--statistic does not go with --stability.", "Ask for one of them at a time.")
        if unused := command_options(replace(call.plan, source=Source(), seed=Plan().seed)):
            raise RegselError(
                f"{unused[0]} does not go with --statistic, which uses all rows and no model.",
                "Leave it out.",
            )
        found = bootstrap_statistic(call.dataset, settings.statistic, settings, call.plan.seed, call.job)
    elif settings.stability:
        found = stability(call.design, call.plan, settings, call.job)
    else:
        found = bootstrap_coefficients(_model(call), settings, call.plan.seed, call.job)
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
