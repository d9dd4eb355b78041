"""The files that a command writes besides its result: a plan, a model, a report and code."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from functools import partial

from regsel.analysis.job import Job
from regsel.analysis.storage.files import require_no_input, require_writable, write_file, writing
from regsel.analysis.work import Work
from regsel.cli.call import Call
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError

_TARGETS = ("save_plan", "save_model", "report", "save_code")
_CODE_KINDS = {".py": "statsmodels", ".r": "r", ".txt": "formula"}


def protect(arguments: Namespace, inputs: Sequence[str | None], but: str = "") -> None:
    """Refuse an output that is one of these inputs."""
    for name in (*_TARGETS, "output"):
        if name != but and (path := getattr(arguments, name, None)):
            require_no_input(path, inputs)


def check_targets(call: Call) -> None:
    """Refuse a file that cannot be written before the work, not after it."""
    arguments = call.arguments
    paths = [path for name in (*_TARGETS, "output") if (path := getattr(arguments, name)) is not None]
    for path in paths:
        require_writable(path, arguments.overwrite)
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise RegselError("Two outputs have the same file.", "Give each a name of its own.")
    if arguments.save_code and _code_kind(arguments.save_code) is None:
        raise RegselError(
            f"The ending of {arguments.save_code} names no language.", "Use .py, .R, or .txt for the formula."
        )


def _code_kind(path: str) -> str | None:
    return _CODE_KINDS.get(os.path.splitext(path)[1].lower())


def lasting(job: Job) -> Job:
    """What a stopped search found is still worth saving."""
    return Job(job.listener, job.executor) if job.cancelled else job


def save_work(call: Call, work: Work, dataset: Dataset, plan_file: str | None = None) -> None:
    arguments, job = call.arguments, lasting(call.job)
    if not any(getattr(arguments, name) for name in _TARGETS):
        return
    from regsel.analysis.predict import portable
    from regsel.analysis.report.report import final_model, report_markdown
    from regsel.analysis.report.snippets import snippet
    from regsel.analysis.storage.models import save_model
    from regsel.analysis.storage.plans import save_plan

    model = final_model(work, job)
    assert model is not None
    if arguments.save_plan:
        save_plan(arguments.save_plan, work, dataset, arguments.overwrite)
    if arguments.save_model:
        save_model(arguments.save_model, portable(model, job), arguments.overwrite)
    if arguments.save_code:
        write_file(
            arguments.save_code, snippet(model, _code_kind(arguments.save_code) or ""), arguments.overwrite
        )
    if arguments.report:
        from regsel.tui.plotting import plain_chart

        draw = partial(plain_chart, ascii_only=arguments.ascii)
        text = report_markdown(work, dataset, job, draw, arguments.save_plan or plan_file)
        write_file(arguments.report, text, arguments.overwrite)


def write_chunks(call: Call, chunks: Iterable[bytes]) -> None:
    """Output that may be too large to hold, to the file of -o or to standard output."""
    if call.arguments.output:
        with writing(call.arguments.output, call.arguments.overwrite) as file:
            file.writelines(chunks)
    else:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
