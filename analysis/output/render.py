"""Sections as text in any of the export formats."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal, get_args

from regsel.analysis.output.blocks import Section
from regsel.analysis.output.latex import as_latex
from regsel.analysis.output.markdown import as_markdown
from regsel.analysis.output.plain import Draw, as_plain
from regsel.analysis.output.records import as_csv, as_json, strict_json
from regsel.data.errors import RegselError

__all__ = ["FORMATS", "SUFFIXES", "Draw", "Format", "format_of", "render", "strict_json"]

Format = Literal["table", "markdown", "latex", "csv", "json"]
FORMATS: tuple[Format, ...] = get_args(Format)
SUFFIXES: dict[Format, str] = dict(zip(FORMATS, (".txt", ".md", ".tex", ".csv", ".json"), strict=True))


def render(sections: Sequence[Section], format: str, draw: Draw | None = None, title: str = "") -> str:
    """Charts appear in `table` and `markdown` where `draw` is given, and in `json` as their points."""
    match format:
        case "table":
            return as_plain(sections, draw, title)
        case "markdown":
            return as_markdown(sections, draw, title)
        case "latex":
            return as_latex(sections, title)
        case "csv":
            return as_csv(sections)
        case "json":
            return as_json(sections)
    raise RegselError(f"There is no format '{format}'.", f"Use one of {', '.join(FORMATS)}.")


def format_of(path: str) -> Format | None:
    """The format that a file's name asks for, or None for a name with no ending."""
    suffix = PurePath(path).suffix.lower()
    found = next((format for format in FORMATS if SUFFIXES[format] == suffix), None)
    if suffix and found is None:
        raise RegselError(
            f"No format has the ending {suffix}.",
            f"Use one of {', '.join(SUFFIXES.values())}, or name the format with --format.",
        )
    return found
