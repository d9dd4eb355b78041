"""Bytes to UTF-8 text."""

import codecs
from itertools import islice

from regsel.data.columns.decide import shorten
from regsel.data.dataset import Hint
from regsel.data.errors import RegselError
from regsel.data.formats.store import Spool, Store
from regsel.data.progress import Progress

# A table has too few letters to tell one code page from another, so only the commonest is on offer.
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_CHUNKS_EXAMINED = 16


def as_utf8(
    store: Store, stated: str | None, spool: Spool, progress: Progress
) -> tuple[Store, str, tuple[Hint, ...]]:
    """The text in UTF-8, the name of the file's own encoding, and a note if that was a guess."""
    # ASCII is the same in every candidate but UTF-16 and 32, so it is no evidence.
    telling = (c for c in islice(store.chunks(), _CHUNKS_EXAMINED) if not c.isascii() or b"\0" in c)
    sample = next(telling, b"")
    encoding = stated or _detect(sample, store.name)
    try:
        "".encode(encoding)
        codec = codecs.lookup(encoding).name
        if codec in ("utf-8", "utf-8-sig", "ascii"):
            return store, "UTF-8", ()
        text = codecs.iterdecode(store.chunks(), codec)
        copy = spool.add(store.name, (chunk.encode() for chunk in text), progress)
    except LookupError:
        raise RegselError(
            f"There is no encoding named {encoding!r}.", "Give --encoding a name such as utf-8 or cp1252."
        ) from None
    except UnicodeError as error:
        raise wrong_encoding(store.name, encoding) from error
    if stated or codec != "cp1252":
        return copy, codec.upper(), ()
    words = sample.decode(codec).replace(",", " ").replace(";", " ").split()
    example = next((word for word in words if not word.isascii()), "")
    note = (
        f'The file is not in UTF-8, and is read as Western European: "{shorten(example)}". '
        "If that looks wrong, give --encoding, such as cp1250, cp1251 or gbk."
    )
    return copy, "Windows-1252", (Hint(note),)


def _detect(sample: bytes, name: str) -> str:
    if not sample:
        return "utf-8"
    import chardet

    encoding = chardet.detect(sample, max_bytes=len(sample), include_encodings=_CANDIDATES)["encoding"]
    if encoding is None:
        raise RegselError(
            f"{name} is not text, nor a workbook or a Parquet, Stata, SPSS or SAS file.",
            "Save the table as CSV. If it is text after all, give --encoding.",
        )
    return encoding


def wrong_encoding(name: str, encoding: str = "UTF-8") -> RegselError:
    return RegselError(
        f"{name} has bytes that are not {encoding} text.",
        "Give its encoding with --encoding, such as cp1252, cp1251, gbk or shift_jis.",
    )
