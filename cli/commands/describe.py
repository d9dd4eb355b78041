"""regsel describe"""

from regsel.analysis.views.dataset import dataset_record, dataset_sections
from regsel.cli.call import Call, Result


def run(call: Call) -> Result:
    terms = call.plan.terms
    design = call.design if terms.response or terms.formula else None
    return Result(
        lambda: dataset_sections(call.dataset, design), lambda: dataset_record(call.dataset, design)
    )
