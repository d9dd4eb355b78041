"""regsel fit"""

from dataclasses import replace

from regsel.analysis.inference.record import inference_record
from regsel.analysis.inference.views import coefficient_sections, model_sections
from regsel.analysis.output.blocks import Paragraph, Section
from regsel.analysis.output.cells import format_cell
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.analysis.views.dataset import rows_notes
from regsel.analysis.views.records import model_record, rows_record
from regsel.analysis.work import Work
from regsel.cli.call import Call, Result
from regsel.cli.saving import check_targets, lasting, save_work


def run(call: Call) -> Result:
    check_targets(call)
    arguments, job = call.arguments, call.job
    call.plan = updated(call.plan, {"method": arguments.method or "full"})
    found = run_search(call.design, call.plan, job)
    model, index = found.chosen, found.chosen_index
    save_work(call, Work(call.plan, (found,)), call.dataset)
    if job.cancelled or found.path.stopped:
        call.tell(f"Stopped: {found.path.summary}.")
    job = lasting(job)  # the best model so far is still worth its diagnostics

    def sections() -> list[Section]:
        if arguments.format == "csv" and not arguments.section:
            if model.selected and model.is_least_squares:
                call.tell("The terms were selected on these rows, so the p-values are too small.")
            return list(coefficient_sections(model, arguments.level, job))
        first, *rest = model_sections(model, job, arguments.level, arguments.curve)
        notes = [f"{model.design.n:,} rows used.", *rows_notes(call.design)]
        if call.plan.search.method != "full":
            notes.append(f"{found.title}, chosen by {found.chosen_by}: {model.detail or model.formula}.")
        if found.cv is not None:
            rmse, se = format_cell(float(found.cv.rmse[index])), format_cell(float(found.cv.se[index]), ".3g")
            notes += [f"CV RMSE {rmse}, with a standard error of {se}.", *found.cv.notes]
        return [replace(first, blocks=[Paragraph(" ".join(notes)), *first.blocks]), *rest]

    def record() -> object:
        return {
            **rows_record(model.design),
            **model_record(model, found.scores, index),
            **inference_record(model, job, arguments.level),
        }

    return Result(sections, record)
