"""regsel describe"""

from regsel.analysis.plan import SplitSettings, TermSettings
from regsel.analysis.views.dataset import dataset_record, dataset_sections
from regsel.cli.call import Call, Result


def run(call: Call) -> Result:
    plan = call.plan
    design = None if (plan.terms, plan.split) == (TermSettings(), SplitSettings()) else call.design
    return Result(
        lambda: dataset_sections(call.dataset, design), lambda: dataset_record(call.dataset, design)
    )
