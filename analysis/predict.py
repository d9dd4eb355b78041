"""Apply a saved model to a table: one output row for each input row, block by block."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec
import pandas as pd

from regsel.analysis.design.roles import require_known
from regsel.analysis.job import Job
from regsel.analysis.output.blocks import Heading, Paragraph, Section, Table
from regsel.analysis.output.cells import counted
from regsel.analysis.output.records import column_keys, csv_block, csv_lines
from regsel.analysis.output.render import render
from regsel.analysis.prediction.portable import portable
from regsel.analysis.prediction.rows import INTERVALS, predict_rows
from regsel.analysis.storage.files import FilePath, require_writable, writing
from regsel.analysis.storage.models import SavedModel
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.load import frame_like, load_like
from regsel.data.progress import Update
from regsel.data.source import Source

__all__ = ["Predictions", "new_rows", "portable", "write_predictions"]

MOST_ALIGNED_ROWS = 100_000  # aligning columns needs every row at once
_BLOCK_CELLS = 1_000_000
_PREVIEW_ROWS = 200


def new_rows(
    model: SavedModel, rows: Source | pd.DataFrame, job: Job | None = None, carry: Sequence[str] = ()
) -> Dataset:
    """A table typed as the training rows were, with their missing codes."""
    training = Dataset(model.trained_on, {column.name: column for column in model.inputs}, 0, pd.DataFrame())
    if isinstance(rows, pd.DataFrame):
        return frame_like(rows, training)
    read = replace(
        rows.read,
        missing=(*model.read.missing, *rows.read.missing),
        not_missing=(*model.read.not_missing, *rows.read.not_missing),
        date_order=rows.read.date_order or model.read.date_order,
        as_text=(*rows.read.as_text, *(name for name in carry if name not in training.columns)),
    )
    return load_like(replace(rows, read=read), training, job)


class Predictions:
    """`carry` names input columns to repeat in the output, such as an identifier."""

    def __init__(
        self, model: SavedModel, dataset: Dataset, level: float = 0.95, carry: Sequence[str] = ()
    ) -> None:
        if not 0 < level < 1:
            raise RegselError(f"The level of the intervals cannot be {level:g}.", "Give one such as 0.95.")
        if absent := [name for name in model.candidates.sources if name not in dataset.columns]:
            raise RegselError(
                f"{dataset.name} lacks {', '.join(absent[:10])}, which the model needs.",
                "Use a table with the predictors' columns, named as they were in training.",
            )
        for name in carry:
            require_known(name, dataset.columns)
        self.model, self.dataset, self.level, self.carry = model, dataset, level, tuple(carry)
        self._weights = [model.weights] if model.weights and model.weights in dataset.columns else []
        self.marked: Counter[str] = Counter()  # rows by kind of mark, once the blocks have been read
        self.predicted = 0
        self.preview = pd.DataFrame()

        response = model.candidates.response
        self.transformed = response.sources != (response.label,)
        of = f" of {response.label}" if self.transformed else ""
        bounds = 0 if model.uncertainty is None else 2 if model.weights and not self._weights else 4
        self.headings = [
            Heading("Line", "line"),
            *map(Heading, carry),
            Heading(f"Predicted {response.label}", f"prediction{of}", ".6g"),
            *(Heading(key[:2].upper() + " " + key[3:], key + of, ".6g") for key in INTERVALS[:bounds]),
            Heading("Note", "note"),
        ]
        self.keys = column_keys(Table("", self.headings, []))

    def blocks(self, job: Job | None = None) -> Iterator[pd.DataFrame]:
        job = job or Job()
        model, total = self.model, self.dataset.row_count
        names = list(dict.fromkeys([*model.candidates.sources, *self._weights, *self.carry]))
        step = max(_BLOCK_CELLS // (len(model.solution) + 8), 1)
        self.marked, self.predicted, done = Counter(), 0, 0
        for block in self.dataset.blocks(names or list(self.dataset.columns)[:1]):
            for start in range(0, len(block), step):
                job.check()
                job.report(Update(f"Predicting: {done:,} of {total:,} rows", done / total))
                frame = block.iloc[start : start + step]
                values, marks = predict_rows(model, frame, self.level)
                carried = [_plain(frame[name]) for name in self.carry]
                notes = pd.array(marks.notes(), "str")
                columns = [frame.index.to_numpy(), *carried, *values.values(), notes]
                result = pd.DataFrame(dict(zip(self.keys, columns, strict=True)))
                self.marked += marks.tally()
                self.predicted += int(pd.notna(values["prediction"]).sum())
                self.preview = self.preview if done else result.head(_PREVIEW_ROWS)
                done += len(frame)
                yield result

    def frame(self, job: Job | None = None) -> pd.DataFrame:
        return pd.concat(self.blocks(job), ignore_index=True)

    @property
    def notes(self) -> list[str]:
        """What the numbers mean, and why any are left out."""
        model, response = self.model, self.model.candidates.response
        notes = []
        if self.transformed:
            notes.append(f"All values are of {response.label}, not of {', '.join(response.sources)}.")
        if model.uncertainty is None:
            reason = "the fit left no residual degrees of freedom"
            if "least squares" not in model.method.lower():
                reason = "this method's estimates are biased, so the least-squares formulas do not hold"
            return [*notes, f"There are no intervals: {reason}."]
        notes.append(f"CI is the {100 * self.level:g}% confidence interval for the mean response.")
        if model.weights and not self._weights:
            notes.append(f"There is no prediction interval: it needs each row's weight, {model.weights}.")
        else:
            notes[-1] += " PI is the prediction interval for one new row."
        if model.selected:
            notes.append("The terms were selected on the training rows, so intervals are somewhat narrow.")
        return notes

    @property
    def summary(self) -> str:
        """Of the blocks that have been read."""
        marks = "; ".join(f"{kind} {count:,}" for kind, count in self.marked.items())
        total = counted(self.dataset.row_count, "row")
        text = f"Predicted {self.predicted:,} of {total} of {self.dataset.name}."
        return f"{text} Rows marked: {marks}." if marks else text

    def section(self, rows: pd.DataFrame) -> Section:
        notes = [*self.notes, *(note.message for note in self.dataset.notes)]
        if len(rows) < self.dataset.row_count:
            notes.insert(0, f"The first {len(rows):,} rows are shown.")
        cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        return Section(
            "Predictions", [Paragraph(self.summary), Table("Predictions", self.headings, cells, notes)]
        )

    def chunks(self, format: str, job: Job | None = None) -> Iterator[bytes]:
        """The whole output in a format, as UTF-8. CSV and JSON hold one block in memory at a time."""
        if format == "csv":
            yield csv_lines([self.keys]).encode()
            yield from map(csv_block, self.blocks(job))
        elif format == "json":
            yield from self._json_chunks(job)
        elif self.dataset.row_count > MOST_ALIGNED_ROWS:
            raise RegselError(
                f"{self.dataset.row_count:,} rows are too many for the {format} format; "
                f"the limit is {MOST_ALIGNED_ROWS:,}.",
                "Use csv or json.",
            )
        else:
            yield render([self.section(self.frame(job))], format).encode()

    def _json_chunks(self, job: Job | None) -> Iterator[bytes]:
        model = self.model
        about = {"formula": model.formula, "response": model.candidates.response.label, "level": self.level}
        yield msgspec.json.encode(about | {"notes": self.notes})[:-1] + b',"rows":['
        for number, block in enumerate(self.blocks(job)):
            rows = zip(*(block[key].tolist() for key in self.keys), strict=True)
            lines = (
                msgspec.json.encode(dict(zip(self.keys, row, strict=True))) for row in rows
            )  # NaN is null
            yield (b",\n" if number else b"\n") + b",\n".join(lines)
        yield b"\n]}\n"


def _plain(column: "pd.Series[float]") -> object:
    return column.to_numpy() if column.dtype.kind == "f" else column.astype("str").array


def write_predictions(
    model: SavedModel,
    source: Source,
    path: FilePath,
    format: str = "csv",
    overwrite: bool = False,
    level: float = 0.95,
    job: Job | None = None,
) -> Section:
    """Predict a file's rows into another file. The section has a summary and the first rows."""
    require_writable(path, overwrite)
    predictions = Predictions(model, new_rows(model, source, job), level)
    with writing(path, overwrite) as file:
        file.writelines(predictions.chunks(format, job))
    return predictions.section(predictions.preview)
