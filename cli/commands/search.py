"""regsel search"""

from regsel.analysis.run import run_search
from regsel.analysis.views.records import run_record
from regsel.analysis.views.runs import run_sections
from regsel.cli.call import Call, Result


def run(call: Call) -> Result:
    found = run_search(call.design, call.plan, call.job)
    return Result(
        lambda: run_sections(found, brief=call.arguments.format in (None, "table")), lambda: run_record(found)
    )
