"""regsel search"""

from dataclasses import replace

from regsel.analysis.run import run_search
from regsel.analysis.stopwatch import stopwatch
from regsel.analysis.views.records import run_record
from regsel.analysis.views.runs import run_sections
from regsel.analysis.work import Work
from regsel.cli.call import Call, Result
from regsel.cli.saving import check_targets, save_work


def run(call: Call) -> Result:
    check_targets(call)
    _ = call.dataset  # loading is not timed
    with stopwatch() as elapsed:
        design = call.design
    building = elapsed()
    found = run_search(design, call.plan, call.job)
    found = replace(found, seconds=building + found.seconds)
    if found.path.stopped and not call.shows_notes:
        call.tell(f"Stopped: {found.path.summary}.")
    elif call.job.cancelled and not found.path.stopped and found.cv is None:
        call.tell(f"Stopped while validating the finished search. Chosen by {found.chosen_by}.")
    save_work(call, Work(call.plan, (found,)), call.dataset)
    return Result(
        lambda: run_sections(found, brief=call.arguments.format in (None, "table")), lambda: run_record(found)
    )
