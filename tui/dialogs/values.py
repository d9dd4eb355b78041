"""A setting's value as the text of a field, and back."""

import csv
import io
from typing import Any

from regsel.analysis.settings import Setting

DEFAULT = "default"
_DETECTED = ("delimiter", "decimal", "encoding", "header_line", "sheet", "thousands", "footer_lines")


def when_empty(setting: Setting) -> str:
    """What an empty field means."""
    if setting.name in _DETECTED:
        return "automatic"
    return "not set" if setting.optional or setting.repeated else ""


def options_of(setting: Setting) -> tuple[str, ...]:
    """What a field cycles through; nothing for one that is typed."""
    if setting.kind is bool:
        return "no", "yes"
    return () if setting.repeated or not setting.choices else (DEFAULT,) * setting.optional + setting.choices


def value_text(setting: Setting, value: Any) -> str:
    if setting.kind is bool:
        return "yes" if value else "no"
    if value is None:
        return DEFAULT if options_of(setting) else ""
    if not setting.repeated:
        return str(value)
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(f"{v:.15g}" if isinstance(v, float) else v for v in value)
    return line.getvalue()


def value_of(setting: Setting, text: str) -> Any:
    if setting.kind is bool:
        return text == "yes"
    if setting.repeated:
        return tuple(setting.parse(word.strip()) for word in next(csv.reader([text], skipinitialspace=True)))
    if not text or (text == DEFAULT and options_of(setting)):
        return setting.default
    return setting.parse(text.strip() or text)
