"""Bytes to UTF-8 text."""

import codecs
import math

import charset_normalizer

from regsel.data.dataset import Hint
from regsel.data.errors import RegselError
from regsel.data.formats.store import Spool, Store
from regsel.data.progress import Progress

SAMPLE_BYTES = 1 << 20
# A table has too few letters to tell one code page from another, so only the commonest is on offer.
_CANDIDATES = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_WESTERN = Hint(
    "The file is not in UTF-8, and is read as Western European. "
    "If its letters look wrong, give --encoding, such as cp1250, cp1251 or gbk."
)
_REMEDY = "Give its encoding with --encoding, such as cp1252, cp1251, gbk or shift_jis."


def as_utf8(
    store: Store, stated: str | None, spool: Spool, progress: Progress
) -> tuple[Store, str, tuple[Hint, ...]]:
    """The text in UTF-8, the name of the file's own encoding, and a note if that was a guess."""
    encoding = stated or _detect(store)
    try:
        "".encode(encoding)
        codec = codecs.lookup(encoding).name
        if codec in ("utf-8", "utf-8-sig", "ascii"):
            return store, "UTF-8", ()
        text = codecs.iterdecode(store.chunks(), codec)
        copy = spool.add(store.name, (chunk.encode() for chunk in text), progress)
    except LookupError:
        raise RegselError(f"There is no encoding named {encoding!r}.", _REMEDY) from None
    except UnicodeError as error:
        raise wrong_encoding(store.name, encoding) from error
    return copy, codec.upper(), (_WESTERN,) if codec == "cp1252" and not stated else ()


def _detect(store: Store) -> str:
    head = store.read(0, SAMPLE_BYTES + 1)
    # The sample must end between characters: at a multiple of four bytes, and before an ASCII byte.
    end = next((i for i in range(SAMPLE_BYTES, 0, -4) if head[i : i + 1].isascii()), None)
    # The library's threshold is meant for prose, and would refuse a table of figures and signs.
    matches = charset_normalizer.from_bytes(
        head[:end], cp_isolation=_CANDIDATES, threshold=math.inf, preemptive_behaviour=False
    )
    if (match := matches.best()) is None:
        raise RegselError(
            f"{store.name} is not text, nor a workbook or a Parquet, Stata, SPSS or SAS file.",
            "Save the table as CSV. If it is text after all, give --encoding.",
        )
    # It ranks by how prose-like the letters are, but Western text is never valid UTF-8 by chance.
    is_utf8 = match.encoding == "cp1252" and any(other.encoding == "utf_8" for other in matches)
    return "utf_8" if is_utf8 else match.encoding


def wrong_encoding(name: str, encoding: str = "UTF-8") -> RegselError:
    return RegselError(f"{name} has bytes that are not {encoding} text.", _REMEDY)
