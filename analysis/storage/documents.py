"""What plans, models and saved work share: a format version, and clear messages for damage."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec

from regsel.analysis.storage.files import FilePath, absolute
from regsel.data.errors import RegselError

_LARGEST_FILE = 1 << 30


@cache
def regsel_version() -> str:
    from importlib.metadata import version

    return version("regsel")


@dataclass(frozen=True)
class DocumentKind:
    name: str
    version: int  # the one that is written; all up to it are read
    remedy: str  # for a file that is not of this kind, or is damaged

    def header(self) -> dict[str, Any]:
        return {
            "format": f"regsel {self.name}",
            "format_version": self.version,
            "regsel_version": regsel_version(),
        }

    def read(self, path: FilePath, parse: Callable[[bytes], Any]) -> dict[str, Any]:
        """The file's content without its header, once that says that this version can read it."""
        try:
            with open(absolute(path), "rb") as file:
                content = file.read(_LARGEST_FILE)
        except OSError as error:
            raise RegselError(
                f"Cannot open the {self.name} {path}: {str(error.strerror).lower()}.", "Check its path."
            ) from error
        try:
            document = parse(content)
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            cause = f"{path} is damaged, or is not a regsel {self.name}: {error}."
            raise RegselError(cause, self.remedy) from error
        if not isinstance(document, dict) or document.pop("format", None) != f"regsel {self.name}":
            raise RegselError(f"{path} is not a regsel {self.name}.", self.remedy)
        version = document.pop("format_version", None)
        document.pop("regsel_version", None)
        if type(version) is not int or version < 1:
            raise RegselError(f"{path} is damaged: it has no valid format_version.", self.remedy)
        if version > self.version:
            raise RegselError(
                f"{path} is from a newer regsel: its format version is {version}, "
                f"and regsel {regsel_version()} reads up to {self.version}.",
                "Upgrade regsel.",
            )
        return document

    @contextlib.contextmanager
    def checking(self, path: FilePath) -> Iterator[None]:
        """Explain whatever goes wrong while a file's content is turned into objects."""
        try:
            yield
        except RegselError as error:
            raise RegselError(f"In {path}: {error.cause}", error.remedy) from error
        except (ValueError, TypeError, LookupError, msgspec.MsgspecError) as error:
            reason = str(error).replace("`$.", "`").replace("Object", "a table")
            raise RegselError(f"{path} is damaged: {reason}.", self.remedy) from error
