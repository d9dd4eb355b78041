"""Pick a file: type part of a name or a whole path, and Enter opens a folder."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from regsel.tui.dialogs.chooser import Choice, Chooser

_TABLE_ENDINGS = (
    ".csv", ".tsv", ".txt", ".dat", ".data", ".tab", ".gz", ".bz2", ".xz", ".zst", ".zip", ".xlsx",
    ".xlsm", ".xls", ".ods", ".parquet", ".dta", ".sav", ".zsav", ".sas7bdat", ".xpt", ".toml",
)  # fmt: skip
_MOST_LISTED = 2000


class FilePicker(Chooser):
    PROMPT = "type part of a name, or a path"

    def __init__(self, heading: str, picked: Callable[[str], object], extras: Sequence[Choice] = ()) -> None:
        super().__init__(heading, extras, ("Name", ""))
        self.picked = picked

    def fit(self, width: int, height: int) -> None:
        self.document.styles.height = min(height - 1, 24)

    def matching(self, text: str) -> Sequence[Choice]:
        folder, fragment = os.path.split(os.path.expanduser(text))
        try:
            with os.scandir(folder or ".") as entries:
                names = sorted((e.name + os.sep * e.is_dir() for e in entries), key=str.lower)
        except (OSError, ValueError):
            names = []
        names = [n for n in names if fragment.lower() in n.lower() and (fragment[:1] == "." or n[0] != ".")]
        files = [
            n for n in names if not n.endswith(os.sep) and (fragment or n.lower().endswith(_TABLE_ENDINGS))
        ]
        files.sort(key=lambda name: (name != fragment, not name.lower().startswith(fragment.lower())))
        folders = [name for name in names if name.endswith(os.sep)]
        parts = [Choice(".", "this folder of parts, as one table", partial(self.picked, folder))]
        if not folder or fragment or not any(name.endswith(".parquet") for name in files):
            parts = []

        def choice(name: str) -> Choice:
            path = os.path.join(folder, name)
            return Choice(
                name, "folder" if name.endswith(os.sep) else _size(path), partial(self.picked, path)
            )

        return [
            *parts,
            *map(choice, files[:_MOST_LISTED]),
            *([] if folder else super().matching(text)),
            *map(choice, folders[:_MOST_LISTED]),
            *([choice(os.pardir + os.sep)] if os.pardir.startswith(fragment) else []),
        ]

    async def action_choose(self) -> None:
        index = self.document.row_index
        if index is None or not self.listed[index].label.endswith(os.sep):
            await super().action_choose()
            return
        folder = os.path.dirname(os.path.expanduser(self.entry.value))
        self.entry.value = os.path.join(os.path.normpath(os.path.join(folder, self.listed[index].label)), "")
        self.entry.action_end()


def _size(path: str) -> str:
    try:
        size = os.path.getsize(path)
    except OSError:
        return "cannot be read"
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.1f} kB"
