"""The options of each command. Imports nothing heavy, so that help is quick."""

from argparse import ArgumentParser
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import get_args

from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.options import add_settings, add_table
from regsel.analysis.plan import CvSettings, MethodName, Plan, SearchSettings, SplitSettings, TermSettings

FORMATS = ("table", "markdown", "latex", "csv", "json")


def add_arguments(command: str, parser: ArgumentParser, words: list[str]) -> None:
    """`words` are the command's own arguments, for a command whose options depend on the first."""
    if command == "simulate":
        parser = _study_parser(parser, words)
    else:
        _COMMANDS[command](parser, words)
    output = parser.add_argument_group("output")
    output.add_argument("--format", choices=FORMATS, help="default: by the ending of -o, or else table")
    output.add_argument("-o", "--output", metavar="FILE", help="write here and not to standard output")
    output.add_argument("--overwrite", action="store_true", help="replace files that exist")
    if command in ("predict", "rows"):  # these write one table
        parser.set_defaults(section=None)
    else:
        output.add_argument("--section", metavar="TITLE", help="give only this section of the result")
    output.add_argument("--ascii", action="store_true", help="draw charts with ASCII characters only")
    output.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    workers = parser.add_argument_group("workers")
    workers.add_argument("--threads", type=int, metavar="N", help="default: all cores")
    workers.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def add_design(parser: ArgumentParser, skip: Collection[str] = ()) -> None:
    add_table(parser)
    add_settings(parser, "terms", TermSettings(), skip)
    add_settings(parser, "test rows", SplitSettings(), skip)
    add_settings(parser, "randomness", Plan(), skip)


def add_method(parser: ArgumentParser, skip: Collection[str] = ()) -> None:
    add_settings(parser, "method", SearchSettings(), skip)
    add_settings(parser, "cross-validation", CvSettings(), skip)


def _design_only(parser: ArgumentParser, words: list[str]) -> None:
    add_design(parser)


def _search(parser: ArgumentParser, words: list[str]) -> None:
    add_design(parser)
    add_method(parser)


def _add_saving(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("saving")
    group.add_argument("--report", metavar="FILE", help="write the full report, in Markdown")
    group.add_argument("--save-plan", metavar="FILE", help="write a plan for regsel run")
    group.add_argument("--save-model", metavar="FILE", help="write the chosen model for regsel predict")
    group.add_argument(
        "--save-code", metavar="FILE", help="write it as .py (statsmodels), .R or .txt (formula)"
    )


def _saved_search(parser: ArgumentParser, words: list[str]) -> None:
    _search(parser, words)
    _add_saving(parser)


def _run(parser: ArgumentParser, words: list[str]) -> None:
    parser.add_argument("plan_file", metavar="PLAN", help="a plan saved by regsel-tui or with --save-plan")
    parser.add_argument("--data", metavar="FILE", help="the table, if it is not where the plan says")
    parser.add_argument("--accept-changes", action="store_true", help="go on although the data have changed")
    _add_saving(parser)


def _predict(parser: ArgumentParser, words: list[str]) -> None:
    parser.epilog = "The output is a table on a terminal, and CSV anywhere else."
    parser.add_argument("model", metavar="MODEL", help="a model saved by regsel-tui or with --save-model")
    add_table(parser)
    group = parser.add_argument_group("predictions")
    group.add_argument("--level", type=float, default=0.95, metavar="X", help="of intervals (default: 0.95)")
    group.add_argument(
        "--carry", action="append", default=[], metavar="COLUMN", help="copy to the output; repeatable"
    )


def _rows(parser: ArgumentParser, words: list[str]) -> None:
    add_design(parser)
    bookkeeping = ("groups", "fold_column")  # a gap in these costs the row
    others = [field.name for field in fields(CvSettings) if field.name not in bookkeeping]
    add_settings(parser, "cross-validation", CvSettings(), others)


def _race(parser: ArgumentParser, words: list[str]) -> None:
    add_design(parser)
    used = ("criterion", "max_size", "time_limit")
    add_method(parser, [field.name for field in fields(SearchSettings) if field.name not in used])


def _study_parser(parser: ArgumentParser, words: list[str]) -> ArgumentParser:
    """The parser of the study that the words start with."""
    from regsel.analysis.simulation.settings import RecoverySettings
    from regsel.analysis.simulation.studies import RECOVERY, RECOVERY_SUMMARY, STUDIES

    parser.epilog = "For a study's options: regsel simulate STUDY --help"
    studies = parser.add_subparsers(dest="study", metavar="STUDY", required=True)
    summaries = {name: study.summary for name, study in STUDIES.items()} | {RECOVERY: RECOVERY_SUMMARY}
    for name, summary in summaries.items():
        study = studies.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        parser = study if words[:1] == [name] else parser
    if words[:1] == [RECOVERY]:
        add_settings(parser, "study", RecoverySettings(), ["seed"])
        _search(parser, words)
    elif words and words[0] in STUDIES:
        preset = STUDIES[words[0]].settings
        add_settings(parser, "study", preset, ["use_data"])
        if hasattr(preset, "use_data"):
            add_table(parser)
            add_settings(parser, "predictors from a table", TermSettings())
        else:
            parser.add_argument("--save-data", metavar="FILE", help="write the data set here, as CSV")
    return parser


def _bootstrap(parser: ArgumentParser, words: list[str]) -> None:
    add_settings(parser, "bootstrap (of the model as written, unless a method is given)", BootstrapSettings())
    _search(parser, words)


def _fit(parser: ArgumentParser, words: list[str]) -> None:
    parser.epilog = "It fits all terms by least squares or, with --method, the model that the method chooses."
    add_design(parser)
    add_method(parser, ["method"])
    group = parser.add_argument_group("model")
    group.add_argument("--method", help="one of " + ", ".join(get_args(MethodName)) + " (default: full)")
    group.add_argument("--level", type=float, default=0.95, metavar="X", help="of intervals (default: 0.95)")
    group.add_argument("--curve", metavar="COLUMN", help="draw the fit along this predictor")
    _add_saving(parser)


def _compare(parser: ArgumentParser, words: list[str]) -> None:
    add_design(parser, ["formula"])
    add_method(parser, ["method"])
    group = parser.add_argument_group("models")
    group.add_argument("--formula", dest="formulas", action="append", metavar="F", help="a model; repeatable")
    group.add_argument(
        "--method", dest="methods", action="append", metavar="METHOD",
        help="take the model that this method chooses from each formula's terms (default: full); repeatable",
    )  # fmt: skip


_COMMANDS: dict[str, Callable[[ArgumentParser, list[str]], None]] = {
    "describe": _design_only,
    "collinearity": _design_only,
    "search": _saved_search,
    "run": _run,
    "predict": _predict,
    "rows": _rows,
    "fit": _fit,
    "compare": _compare,
    "race": _race,
    "bootstrap": _bootstrap,
}
