"""regsel collinearity"""

from regsel.analysis.collinearity.assess import assess_collinearity
from regsel.analysis.collinearity.record import collinearity_record
from regsel.cli.call import Call, Result


def run(call: Call) -> Result:
    found = assess_collinearity(call.design, call.job)
    return Result(found.sections, lambda: collinearity_record(found))
