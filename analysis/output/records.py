"""CSV and JSON: numbers at full precision, for other programs."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from regsel.analysis.output.blocks import Block, Cell, Chart, Paragraph, Section, Table
from regsel.analysis.output.cells import printable

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-\d*\.?\d+")


def strict_json(value: object) -> str:
    """JSON with null for NaN and infinity. Takes numpy's arrays and scalars too."""
    return json.dumps(_plain(value), indent=2, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def column_keys(table: Table) -> list[str]:
    """Distinct names for the columns, so that no value hides another."""
    keys: dict[str, None] = {}
    for heading in table.headings:
        key = first = heading.key or heading.label or "column"
        count = 1
        while key in keys:
            key = f"{first}_{(count := count + 1)}"
        keys[key] = None
    return list(keys)


def records(table: Table) -> list[dict[str, Cell]]:
    """One object for each row."""
    keys = column_keys(table)
    return [dict(zip(keys, row, strict=True)) for row in table.rows]


def as_json(sections: Sequence[Section]) -> str:
    described = [{"title": s.title, "blocks": [_described(block) for block in s.blocks]} for s in sections]
    return strict_json({"sections": described})


def _described(block: Block) -> dict[str, object]:
    if isinstance(block, Paragraph):
        return {"type": "paragraph", "text": block.text}
    if isinstance(block, Chart):
        return {"type": "chart", **asdict(block)}
    return {"type": "table", "title": block.title, "rows": records(block), "notes": block.notes}


def csv_cell(value: Cell) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text
    if value is None or math.isnan(value):
        return ""
    return str(value).upper() if isinstance(value, bool) else str(value)


def csv_lines(rows: Iterable[Iterable[Cell]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()


def csv_block(block: "pd.DataFrame") -> bytes:
    """pyarrow writes numbers at full precision, and many times faster than the csv module."""
    import pandas as pd
    import pyarrow
    import pyarrow.csv

    texts = {
        name: block[name].map(csv_cell, na_action="ignore").astype("str")
        for name in block.columns
        if block[name].dtype.kind not in "if"
    }
    table = pyarrow.Table.from_pandas(pd.DataFrame(dict(block.items()) | texts), preserve_index=False)
    output = io.BytesIO()
    pyarrow.csv.write_csv(table, output, pyarrow.csv.WriteOptions(include_header=False))
    return output.getvalue()


def as_csv(sections: Sequence[Section]) -> str:
    """One table is a plain CSV file. Several each follow their title, with a blank line between them."""
    tables = [(s, block) for s in sections for block in s.blocks if isinstance(block, Table)]
    return "\n".join(
        csv_lines([[table.title or section.title]] * (len(tables) > 1))
        + csv_lines([column_keys(table), *table.rows])
        for section, table in tables
    )
