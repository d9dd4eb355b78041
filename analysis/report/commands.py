"""Command lines that reproduce a result."""

import re
import shlex
from collections.abc import Iterable

from regsel.analysis.plan import Plan
from regsel.analysis.settings import command_options


def plan_words(plan: Plan) -> list[str]:
    """The arguments that give this plan."""
    source = plan.source
    file = source.file or "TABLE"
    table = ["--example", source.example] if source.example else ["./" * bool(re.match("-.", file)) + file]
    return [*table, *command_options(plan)]


def shell_line(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    content = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if chr(b).isalnum() and b < 128 else f"\\x{b:02x}" for b in content) + "'"
