"""Command lines that reproduce a result."""

import re
import shlex
from collections.abc import Iterable

from regsel.analysis.applicable import without_ignored
from regsel.analysis.design.design import Design
from regsel.analysis.plan import Plan
from regsel.analysis.settings import command_options


def plan_words(plan: Plan, design: Design) -> list[str]:
    """The arguments that give this plan, whose design that is."""
    source = plan.source
    file = source.file or "TABLE"
    table = ["--example", source.example] if source.example else ["./" * bool(re.match("-.", file)) + file]
    return [*table, *command_options(without_ignored(plan, design))]


def shell_line(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    content = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\x{b:02x}" for b in content) + "'"
