"""The end of a report: what it takes to get the same results again."""

from pathlib import Path

from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Block, Paragraph, Section
from regsel.analysis.report.commands import plan_words, shell_line
from regsel.analysis.report.snippets import snippet
from regsel.analysis.storage.documents import regsel_version
from regsel.analysis.storage.plans import plan_text
from regsel.analysis.work import Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError

_LONGEST_SNIPPET = 60  # lines
_LONGEST_PLAN = 150


def reproducing_section(work: Work, dataset: Dataset, model: Model | None, plan_file: str | None) -> Section:
    seeds = dict.fromkeys(str(plan.seed) for plan in (work.plan, *(run.plan for run in work.runs)))
    blocks: list[Block] = [
        Paragraph(
            f"Made with regsel {regsel_version()} and seed {' and '.join(seeds)}. "
            f"The fingerprint of {dataset.name} begins {dataset.fingerprint[:16]}."
        )
    ]
    blocks += _whole_report(work, dataset, plan_file)
    if work.runs:
        commands = "\n".join(
            shell_line(["regsel", "search", *plan_words(run.plan, run.path.design)]) for run in work.runs
        )
        text = "The searches, in order:" if len(work.runs) > 1 else "The search:"
        blocks += [Paragraph(text), Paragraph(commands, code="sh")]
        if any(run.path.stopped for run in work.runs):
            blocks.append(
                Paragraph("A search that was stopped may get further, or less far, when run again.")
            )
    if model is None:
        return Section("Reproducing", blocks)
    for kind, language, name in (("statsmodels", "python", "Python"), ("r", "r", "R")):
        code = snippet(model, kind)
        if code.count("\n") <= _LONGEST_SNIPPET:
            blocks += [Paragraph(f"The model in {name}:"), Paragraph(code, code=language)]
        else:
            blocks.append(
                Paragraph(f"The model's {name} code is too long for a report; export it by itself.")
            )
    return Section("Reproducing", blocks)


def _whole_report(work: Work, dataset: Dataset, plan_file: str | None) -> list[Block]:
    """A report without a plan file carries its plan, since no one command line holds pins and choices."""
    command = Paragraph(shell_line(["regsel", "run", plan_file or "plan.toml", "--format", "markdown"]), "sh")
    if plan_file is not None:
        return [Paragraph("This command writes the whole report again:"), command]
    try:
        text = plan_text(work, dataset, Path.cwd())
    except RegselError:  # the table has no file
        return []
    if text.count("\n") > _LONGEST_PLAN:
        return [
            Paragraph("The plan is too long to print. Saved as plan.toml, it gives this report:"),
            command,
        ]
    advice = "To write the whole report again, save this plan as plan.toml and run the command below it."
    return [Paragraph(advice), Paragraph(text, "toml"), command]
