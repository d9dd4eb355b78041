"""Everything that writes a file. No file is replaced without asking."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Chart, Section
from regsel.analysis.output.render import FORMATS, format_of
from regsel.analysis.settings import Setting
from regsel.analysis.storage.files import FileExists, absolute, require_no_input, require_writable, write_file
from regsel.data.errors import RegselError
from regsel.tui.dialogs.form import Form, Retry, field
from regsel.tui.dialogs.notice import Question
from regsel.tui.export_text import exported

if TYPE_CHECKING:
    from regsel.tui.pages.page import Page
    from regsel.tui.workbench import Workbench

FILE = field("file", "File", "where to write; you are asked before a file is replaced")
_BY_ENDING = "by the file's ending"
_TERMINAL = "the terminal's clipboard"

Writer = Callable[[str, bool, Job], str]  # (file, overwrite, job) -> what to tell the user


def suggested_file(bench: "Workbench", subject: str, ending: str) -> str:
    stem = bench.dataset.name.partition(".")[0] if bench.dataset else ""
    words = re.findall(r"\w+", f"{stem} {subject.lower()}")
    return "-".join(words)[:80] + ending


def when_writable(bench: "Workbench", file: str, begin: Callable[[str, bool], object], retry: Retry) -> None:
    """Call begin(file, overwrite), once the user has agreed to replace a file that exists."""
    if not file:
        raise RegselError("There is no file name.", "Type one.")
    file, path = os.path.expanduser(file), str(absolute(file))
    plans = [bench.plan, *(design.plan for design in bench.work.designs)]
    require_no_input(file, [name for plan in plans for name in plan.files])
    try:
        require_writable(file, False)
    except FileExists:
        declined = partial(retry, RegselError(f"{file} exists.", "Type another name."))
        question = Question(
            "Replace the file?", f"{file} exists already.", partial(begin, path, True), declined
        )
        bench.app.push_screen(question)
    else:
        begin(path, False)


def write_asking(
    bench: "Workbench", file: str, write: Writer, retry: Retry, kernels: str | None = None
) -> None:
    def begin(file: str, overwrite: bool) -> None:
        work = partial(write, file, overwrite)
        bench.tasks.start(
            f"write {file}",
            f"Writing {os.path.basename(file)}",
            work,
            bench.say,
            retry,
            kernels=kernels,
            writes=True,
        )

    when_writable(bench, file, begin, retry)


def ask_for_file(
    bench: "Workbench", heading: str, suggestion: str, write: Writer, kernels: str | None = None
) -> None:
    def submit(values: dict[str, Any], retry: Retry) -> None:
        if not suggestion.endswith(".toml"):  # only a plan may replace the open plan
            require_no_input(values["file"] or "", [bench.opening.plan_file])
        write_asking(bench, values["file"], write, retry, kernels)

    bench.app.push_screen(Form(heading, {FILE: suggestion}, submit))


def _drawer(bench: "Workbench") -> Callable[[Chart], str]:
    def draw(chart: Chart) -> str:
        from regsel.tui.plotting import plain_chart

        return plain_chart(chart, ascii_only=bench.app.ascii_only)

    return draw


def export_view(bench: "Workbench", page: "Page") -> None:
    scopes: Mapping[str, Sequence[Section]] = page.exportable()
    if not scopes:
        bench.say("There is nothing to export here yet.")
        return
    fields: dict[Setting, str] = {
        FILE: suggested_file(bench, page.export_name, ".md"),
        field(
            "format", "Format", "endings: .md, .tex, .csv, .json; table is plain text", (_BY_ENDING, *FORMATS)
        ): _BY_ENDING,
        field("scope", "What", "a table goes out sorted and filtered as it is shown", list(scopes)): next(
            iter(scopes)
        ),
        field(
            "target", "To", "tmux passes the clipboard on only with set-clipboard on", ("the file", _TERMINAL)
        ): "the file",
    }

    def submit(values: dict[str, Any], retry: Retry) -> None:
        chosen = (
            format_of(values["file"]) or "markdown" if values["format"] == _BY_ENDING else values["format"]
        )
        text = partial(exported, scopes[values["scope"]], chosen, _drawer(bench))

        def send(rendered: str) -> None:
            bench.app.copy_to_clipboard(rendered)
            bench.say("Sent to the terminal. Whether it reaches the clipboard depends on the terminal.")

        if values["target"] == _TERMINAL:
            bench.tasks.start("clipboard", "Exporting", text, send, retry, kernels=None)
        else:
            write_asking(
                bench,
                values["file"],
                lambda file, overwrite, job: wrote(write_file(file, text(job), overwrite)),
                retry,
            )

    bench.app.push_screen(Form("Export", fields, submit))


def wrote(path: Path | str) -> str:
    return f"Wrote {os.path.abspath(path)}"


def write_report(bench: "Workbench") -> None:
    work, dataset = bench.work, bench.dataset
    assert dataset is not None

    def write(file: str, overwrite: bool, job: Job) -> str:
        from regsel.analysis.report.report import report_markdown
        from regsel.analysis.report.summary import EARLIER_MODEL

        text = report_markdown(work, dataset, job, _drawer(bench))
        return wrote(write_file(file, text, overwrite)) + f". {EARLIER_MODEL}" * (EARLIER_MODEL in text)

    ask_for_file(bench, "Write the report", suggested_file(bench, "report", ".md"), write, kernels="all")


def write_plan(bench: "Workbench") -> None:
    work, dataset = bench.work, bench.dataset
    assert dataset is not None

    def write(file: str, overwrite: bool, job: Job) -> str:
        from regsel.analysis.storage.plans import save_plan

        current = work.on_current_files()
        save_plan(file, current, dataset, overwrite)
        lost = " It leaves out the results from before the file changed." * (current != work)
        return f"{wrote(file)}. `regsel run` reproduces it.{lost}"

    ask_for_file(bench, "Save the plan", suggested_file(bench, "plan", ".toml"), write)
