"""How the cells of a text file are parted and quoted."""

import csv
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import clevercsv

from regsel.data.errors import RegselError

_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}
_NO_DELIMITER = "\x1f"
_SAMPLE_CHARACTERS = 3000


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


def stated_dialect(stated: str) -> Dialect:
    marks = {name: mark for mark, name in _NAMES.items()} | {"\\t": "\t", "none": _NO_DELIMITER}
    delimiter = marks.get(stated, stated)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise RegselError(
            f"The delimiter cannot be {stated!r}.",
            "Give --delimiter one ASCII character, tab, space or none.",
        )
    return Dialect(delimiter)


def detect_dialect(lines: Sequence[str], name: str) -> Dialect:
    # The sample is the top of the table, without a title that a blank line sets apart.
    top = max((i for i, line in enumerate(lines[:10][:-2]) if not line.strip()), default=0)
    filled = [line for line in lines[top:] if line.strip()]
    count = bisect(list(accumulate(map(len, filled))), _SAMPLE_CHARACTERS) + 2
    sample = "".join(filled[:count]).replace("\0", "")
    found = clevercsv.Detector().detect(sample, delimiters=list(_NAMES))
    if found is None:
        raise RegselError(
            f"It is not clear what parts the cells of {name}.",
            "Say which with --delimiter: a character, tab, space, or none for a single column.",
        )
    escape = "\\" if found.escapechar == "\\" else None
    return Dialect(found.delimiter or _NO_DELIMITER, found.quotechar or '"', escape)
