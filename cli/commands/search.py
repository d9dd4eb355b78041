"""regsel search"""

from dataclasses import replace

from regsel.analysis.run import run_search
from regsel.analysis.stopwatch import stopwatch
from regsel.analysis.views.records import run_record
from regsel.analysis.views.runs import run_sections
from regsel.analysis.applicable import require_applicable
from regsel.cli.call import Call, Result


def run(call: Call) -> Result:
    require_applicable(call.plan.search, [call.plan.search.method])
    _ = call.dataset  # loading is not timed
    with stopwatch() as elapsed:
        design = call.design
    building = elapsed()
    found = run_search(design, call.plan, call.job)
    found = replace(found, seconds=building + found.seconds)
    return Result(
        lambda: run_sections(found, brief=call.arguments.format in (None, "table")), lambda: run_record(found)
    )
