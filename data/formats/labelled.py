"""Stata, SPSS and SAS files, with their value labels."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from regsel.data.columns.cells import rules_for
from regsel.data.columns.decide import shorten
from regsel.data.dataset import Hint
from regsel.data.errors import RegselError
from regsel.data.formats.frames import cell_text, open_frame
from regsel.data.formats.raw import RawTable, Request
from regsel.data.formats.store import Store
from regsel.data.limits import require_columns, require_memory

_READERS = {
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".por": ("SPSS", pyreadstat.read_por),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS", pyreadstat.read_xport),
}
_BYTES_PER_CELL = 48


def open_labelled(store: Store, suffix: str, request: Request) -> RawTable:
    program, reader = _READERS[suffix]
    encoding = {"encoding": request.options.encoding} if request.options.encoding and suffix != ".por" else {}
    try:
        with store.open() as file:
            metadata = reader(store.path or file, metadataonly=True, **encoding)[1]
            require_columns(metadata.number_columns, request.name)
            require_memory(
                (metadata.number_rows or 0) * metadata.number_columns * _BYTES_PER_CELL,
                f"Reading {request.name}",
                "Save it as CSV or Parquet, which are read block by block.",
            )
            file.seek(0)
            frame, metadata = reader(store.path or file, **encoding)
        labels = metadata.variable_value_labels or (
            _catalog_labels(store, metadata) if program == "SAS" else {}
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise RegselError(
            f"{request.name} cannot be read as a {program} file: {error}.",
            "Save it again, or give --encoding if it is an old file.",
        ) from error
    notes = []
    for name, meanings in labels.items():
        if name not in frame or name in request.options.numeric:
            continue
        absent = rules_for(name, request.options).codes
        codes = sorted(code for code in frame[name].dropna().unique() if code not in absent)
        named = [code for code in codes if code in meanings]
        if named and (len(named) == len(codes) or name in request.options.as_text):
            frame[name] = _as_factor(frame[name], codes, meanings)
        elif named:
            notes.append(_partly_labelled(name, named[0], meanings[named[0]]))
    table = open_frame(frame, request, f"{program}, with value labels" if labels else program)
    return replace(table, notes=(*table.notes, *notes))


def _catalog_labels(store: Store, metadata: Any) -> dict[str, dict[object, str]]:
    """SAS keeps labels in a catalog beside the data."""
    if store.path is None:
        return {}
    path = Path(store.path)
    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            formats = pyreadstat.read_sas7bcat(str(catalog))[1].value_labels
            return {
                name: formats[form] for name, form in metadata.variable_to_label.items() if form in formats
            }
    return {}


def _as_factor(
    values: "pd.Series[Any]", codes: list[Any], meanings: Mapping[object, str]
) -> "pd.Categorical[str]":
    """Levels in the order of their codes. Codes that share a label stay apart."""
    labels = pd.Series([meanings.get(code, "").strip() or cell_text(code) for code in codes])
    labels = labels.where(
        ~labels.duplicated(keep=False), labels + [f" ({cell_text(code)})" for code in codes]
    )
    return pd.Categorical.from_codes(pd.Index(codes).get_indexer(pd.Index(values)), pd.Index(labels))


def _partly_labelled(name: str, code: object, label: str) -> Hint:
    return Hint(
        f"{name} stays numeric, as only some of its values have labels: "
        f'{cell_text(code)} is "{shorten(label)}". '
        f"If that means missing, give --missing {name}={cell_text(code)}.",
        name,
        "missing-code",
        f"{name}={cell_text(code)}",
    )
