"""regsel run"""

from collections.abc import Sequence

from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Section
from regsel.analysis.report.report import final_model, report_sections, report_title
from regsel.analysis.scores import score
from regsel.analysis.storage.plans import open_plan, with_search
from regsel.analysis.storage.replay import reproduce
from regsel.analysis.views.records import model_record, run_record
from regsel.analysis.views.runs import run_sections
from regsel.cli.call import Call, Result
from regsel.cli.saving import check_targets, lasting, protect, save_work


def run(call: Call) -> Result:
    arguments = call.arguments
    saved = with_search(open_plan(arguments.plan_file))
    protect(arguments, saved.files)
    protect(arguments, [arguments.plan_file], but="save_plan")
    check_targets(call)
    dataset, work = reproduce(saved, call.job, None, arguments.accept_changes, call.tell, arguments.data)
    for note in dataset.notes:
        call.tell(note.message)
    save_work(call, work, dataset, arguments.plan_file)

    def record() -> object:
        model = final_model(work, lasting(call.job))
        assert model is not None
        latest = run_record(work.runs[-1]) if work.runs else {}
        return latest | {
            "rows_used": model.design.n,
            "chosen": latest["chosen"] if work.runs and model is work.runs[-1].chosen else _record(model),
            "searches": [run_record(run) for run in work.runs],
            "pinned": [{"name": pin.name} | _record(pin.model) for pin in work.pinned],
        }

    def sections() -> Sequence[Section]:
        if arguments.format == "csv" and not arguments.section and work.runs:
            return run_sections(work.runs[-1])
        return report_sections(work, dataset, lasting(call.job), arguments.plan_file)

    return Result(sections, record, report_title(dataset))


def _record(model: Model) -> dict[str, object]:
    return model_record(model, score([model]))
