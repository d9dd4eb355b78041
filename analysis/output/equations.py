"""Linear equations as text."""

from collections.abc import Iterable


def linear_sum(
    parts: Iterable[tuple[float, str]], digits: int = 6, constant_digits: int | None = None
) -> str:
    """Such as `a - 2·b + 3`. A part without a name is the constant."""
    text = ""
    for value, name in parts:
        number = f"{abs(value):.{digits if name else constant_digits or digits}g}"
        word = number if not name else name if number == "1" else f"{number}·{name}"
        text += (" - " if value < 0 else " + ") + word
    return ("-" if text.startswith(" - ") else "") + text[3:] if text else "0"
