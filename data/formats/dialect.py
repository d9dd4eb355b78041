"""How the cells of a text file are parted and quoted."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from regsel.data.errors import RegselError

_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}
_NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str = '"'
    escape: str | None = None

    @property
    def aligned(self) -> bool:
        """Whether any run of spaces and tabs parts the cells."""
        return self.delimiter == " "

    def __str__(self) -> str:
        if self.delimiter == _NO_DELIMITER:
            return "one column of text"
        return f"{_NAMES.get(self.delimiter, repr(self.delimiter))}-separated"

    def records(self, lines: Iterable[str], strict: bool = False) -> Iterator[tuple[list[str], int]]:
        """The cells of each record, and how many lines have been read at its end."""
        if self.aligned:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(
            lines, delimiter=self.delimiter, quotechar=self.quote, escapechar=self.escape,
            skipinitialspace=True, strict=strict,
        )  # fmt: skip
        return ((cells, reader.line_num) for cells in reader)


def find_dialect(lines: Sequence[str], stated: str | None) -> Dialect:
    if stated is not None:
        delimiter = (
            {name: mark for mark, name in _NAMES.items()} | {"\\t": "\t", "none": _NO_DELIMITER}
        ).get(stated, stated)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise RegselError(
                f"The delimiter cannot be {stated!r}.",
                "Give --delimiter one ASCII character, tab, space or none.",
            )
        return Dialect(delimiter)
    # Titles and comments are prose, which would count in favour of the space.
    gap = max((i for i, line in enumerate(lines[:10][:-2]) if not line.strip()), default=0)
    filled = [line for line in lines[gap:200] if line.strip()] or [line for line in lines if line.strip()]
    lines = [line for line in filled if not line.startswith("# ")] or filled
    while len(lines) > 4 and sum(map(len, lines)) > 20_000:
        del lines[-1 - len(lines) // 4 :]
    sample = "".join(lines).replace("\0", "")
    present = [mark for mark in ",;\t|" if mark in sample]
    # With one candidate there is nothing to detect, and the detector takes a tenth of a second to import.
    if len(present) == 1 and all(present[0] in line for line in lines) and '\\"' not in sample:
        return Dialect(present[0])
    if not present and all(len(line.split()) == 1 for line in lines[1:]) and len(lines) != 1:
        return Dialect(_NO_DELIMITER)
    import clevercsv

    found = clevercsv.Detector().detect(sample, delimiters=list(_NAMES)) if sample else None
    if found is None and len(present) > 1:
        raise RegselError(
            f"The cells could be parted by {' or '.join(_NAMES[mark] for mark in present)}.",
            "Say which with --delimiter.",
        )
    if found is None:
        return Dialect(present[0] if present else " ")
    escape = "\\" if found.escapechar == "\\" else None
    return Dialect(found.delimiter or _NO_DELIMITER, "'" if found.quotechar == "'" else '"', escape)
