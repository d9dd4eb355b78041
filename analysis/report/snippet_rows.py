"""How a snippet gets exactly the rows that a model was fitted to."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regsel.analysis.design.design import Design
from regsel.analysis.design.encoding import categories, numbers
from regsel.analysis.output.records import csv_block, csv_cell, csv_lines
from regsel.analysis.plan import CvSettings, SearchSettings
from regsel.analysis.report.commands import plan_words
from regsel.analysis.storage.files import absolute
from regsel.data.dataset import Dataset

_MOST_LISTED_ROWS = 1000
# The quote comes first, so that the search skips ahead to one.
_QUOTED_CELL = re.compile(rb'"(?<![^,\r\n]")(?:[^"]++|"")*+"(?![^,\r\n])')


@dataclass(frozen=True)
class Reading:
    """A CSV file that any program reads as regsel does or, failing that, the arguments of `regsel rows`."""

    file: str | None = None
    command: tuple[str, ...] = ()
    missing: tuple[str, ...] = ("",)
    held_out: tuple[int, ...] = ()  # counted from 0, among all rows
    complete: tuple[str, ...] = ()  # columns in which a gap costs the row
    positive: str | None = None  # the weights, where a zero costs the row

    def spelled(self, text: str) -> str:
        """A name or level as the snippet will find it."""
        return csv_cell(text) if self.command else text


def reading_of(design: Design, names: Sequence[str]) -> Reading:
    """`names` are the columns that the model reads."""
    plan, source = design.plan, design.rows.source
    dataset, file = source.dataset, plan.source.file
    bookkeeping = CvSettings(groups=plan.cv.groups, fold_column=plan.cv.fold_column)
    words = plan_words(replace(plan, search=SearchSettings(), cv=bookkeeping), design)
    through_regsel = Reading(command=("rows", *words))
    if not dataset.in_memory or plan.source.example:
        return through_regsel
    complete = tuple(design.account.lost_by_column)
    positive = source.weights if source.weights in complete else None
    usable = dataset.frame[list(complete)].notna().all(axis=1).to_numpy()
    if positive:
        usable = usable & (numbers(dataset.frame, positive) > 0)
    used = np.flatnonzero(source.used)[slice(None) if design.rows.index is None else design.rows.index]
    held_out = tuple(np.setdiff1d(np.flatnonzero(usable), used).tolist())
    if file in (None, "-"):  # there is no file to name, so the user has to supply one
        return Reading("data.csv", (), ("", "NA"), held_out, complete, positive)
    assert file is not None
    missing = _marks_if_plain(file, dataset, list(dict.fromkeys([*names, *complete])))
    if missing is None or len(held_out) > _MOST_LISTED_ROWS:
        return through_regsel
    return Reading(file, (), missing, held_out, complete, positive)


def _marks_if_plain(file: str, dataset: Dataset, names: list[str]) -> tuple[str, ...] | None:
    """The file's missing marks, if a plain reading of it gives the table's values in these columns."""
    path = absolute(file)
    if not path.is_file() or path.suffix.lower() != ".csv":
        return None
    texts = [
        name for name in names if dataset.columns[name].kind != "numeric" or dataset.columns[name].missing
    ]
    try:
        if not _is_strict_csv(path.read_bytes()):
            return None
        raw = pd.read_csv(path, usecols=names, dtype=dict.fromkeys(texts, "str"), na_filter=False)
        if len(raw) != dataset.row_count:
            return None
        gaps = {name: dataset.frame[name].isna().to_numpy() for name in names}
        marks = sorted({"", *(mark for name in texts for mark in raw[name][gaps[name]].unique())})
        for name in names:
            found, wanted = raw[name][~gaps[name]], dataset.frame[name][~gaps[name]]
            if dataset.columns[name].kind == "numeric":
                same = np.allclose(found.to_numpy(np.float64), wanted, rtol=1e-12, atol=0)
            else:
                same = dataset.columns[name].kind != "date" and found.tolist() == wanted.tolist()
            if not same or found.astype("str").isin(marks).any():
                return None
    except (OSError, ValueError):
        return None
    return tuple(marks)


def _is_strict_csv(content: bytes) -> bool:
    """R keeps a byte-order mark in a name, opens a cell at any quote, and shifts a row that is too long."""
    bare = _QUOTED_CELL.sub(b"x", content)
    widths = {line.count(b",") for line in bare.splitlines() if line}
    return not content.startswith(codecs.BOM_UTF8) and b'"' not in bare and len(widths) == 1


def is_labelled(design: Design, name: str) -> bool:
    """Whether a snippet reads this column as text."""
    kind = design.rows.source.dataset.columns[name].kind
    as_factor = (v.sources == (name,) and v.kind == "factor" for v in design.candidates.variables)
    return kind in ("factor", "text") or (kind == "date" and any(as_factor))


def rows_as_csv(design: Design) -> Iterator[bytes]:
    """The training rows, in the columns that the candidates read. A date is days since 1970."""
    names = design.rows.source.names
    labelled = {name for name in names if is_labelled(design, name)}

    def values(frame: pd.DataFrame, name: str) -> object:
        if name not in labelled:
            return numbers(frame, name)
        codes, levels = categories(frame[name])
        return pd.array(np.array([*levels, None], object)[codes], "str")

    yield csv_lines([names]).encode()
    for frame in design.rows.frames(names):
        yield csv_block(pd.DataFrame({name: values(frame, name) for name in names}))
