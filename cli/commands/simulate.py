"""regsel simulate"""

from dataclasses import asdict, replace
from typing import Any

from regsel.analysis.design.design import Design
from regsel.analysis.options import settings_from
from regsel.analysis.output.blocks import Section
from regsel.analysis.run import run_search
from regsel.analysis.simulation.predictors import design_of_predictors
from regsel.analysis.simulation.recovery import recovery
from regsel.analysis.simulation.results import StudyResult
from regsel.analysis.simulation.settings import RANDOM_IDENTITY, RecoverySettings
from regsel.analysis.simulation.studies import RECOVERY, STUDIES, require_no_drawing, shareable
from regsel.analysis.simulation.synthetic import DataResult
from regsel.analysis.storage.files import require_writable, writing
from regsel.cli.call import Call, Result
from regsel.data.errors import RegselError


def run(call: Call) -> Result:
    name = call.arguments.study
    settings, result = _recovery(call) if name == RECOVERY else _study(call, name)
    if result.stopped:
        call.tell("Stopped early; the result holds the work that was done.")

    def sections() -> tuple[Section, ...]:
        if call.arguments.format == "csv" and not call.arguments.section:
            return (Section("", [result.table]),)
        return result.sections()

    return Result(
        sections,
        lambda: {
            "study": name,
            "settings": asdict(shareable(settings)),
            "stopped": result.stopped,
            "notes": result.table.notes,
            "rows": result.rows,
        },
    )


def _recovery(call: Call) -> tuple[Any, StudyResult]:
    settings = settings_from(call.arguments, RecoverySettings())
    model = run_search(call.design, call.plan, call.job).chosen
    call.tell(f"Taking this model as true: {model.formula}")
    return settings, recovery(model, call.plan, settings, call.job)


def _study(call: Call, name: str) -> tuple[Any, StudyResult]:
    arguments, study = call.arguments, STUDIES[name]
    settings, design = settings_from(arguments, study.settings), None
    if hasattr(settings, "use_data"):
        design = _design(call)
        settings = replace(settings, use_data=design is not None)
        if design is not None:
            require_no_drawing(settings, study.settings)
    target = getattr(arguments, "save_data", None)
    if target:
        require_writable(target, arguments.overwrite)
    result = study.run(settings, call.job, design)
    if target and isinstance(result, DataResult):
        with writing(target, arguments.overwrite) as file:
            for piece in result.csv_pieces():
                call.job.check()
                file.write(piece.encode())
    if hasattr(result, "identity") and (settings.identity or RANDOM_IDENTITY).lower() == RANDOM_IDENTITY:
        call.tell(f"Drew the identity number {result.identity}; give it with --identity for the same data.")
    return settings, result


def _design(call: Call) -> Design | None:
    plan = call.plan
    if plan.source.file is not None or plan.source.example is not None:
        return design_of_predictors(call.dataset, plan)
    if plan.terms != type(plan.terms)():
        raise RegselError("Columns are named, but no table is.", "Add a FILE, or leave those options out.")
    return None
