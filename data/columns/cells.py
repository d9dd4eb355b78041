"""One column of one block, cleaned but not yet given a type."""

import unicodedata
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regsel.data.arrays import Floats, Ints, Mask
from regsel.data.columns.dates import Dates
from regsel.data.columns.levels import number_label
from regsel.data.columns.numbers import COMMA, POINT, NumberStyle, parse_numbers
from regsel.data.source import ReadOptions, Unit

# Missing in any column.
MISSING_MARKS = frozenset({
    "", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "?", ".", "\\N", "#N/A", "#NULL!",
    "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
})  # fmt: skip
# Missing among numbers or dates, but a level among labels.
NUMBER_GAPS = frozenset({
    "None", "none", "NONE", "Null", "nil", "na", "Na", "N/a", "n.a.", "N.A.", "NAN", "-nan", "-", "--", "---",
    "–", "—", "..", "...", "*", "missing", "Missing", "MISSING",
})  # fmt: skip
_ASCII_PADDING = " \t\r\n\x0b\x0c\0"
_PADDING = _ASCII_PADDING + "\u00a0\u2009\u200b\u202f\u3000\ufeff"
_DOUBLE = pa.float64()


@dataclass(frozen=True)
class Spelled:
    """Text cells, as codes into their spellings. Two spellings may be equal once cleaned."""

    codes: Ints
    spellings: pa.Array
    missing: Mask  # for each spelling
    numbers: Floats  # for each spelling; NaN for a word
    order: tuple[str, ...] | None = None  # of the levels, where the source declares a factor


@dataclass(frozen=True)
class Words:
    """Text cells that seldom repeat, and are known to be neither numbers nor dates."""

    cells: pa.Array  # null where missing


Cells = Floats | Dates | Spelled | Words


@dataclass(frozen=True)
class CellRules:
    """What the user and the file's first rows say about reading one column."""

    style: NumberStyle = POINT
    marks: frozenset[str] = MISSING_MARKS
    codes: tuple[float, ...] = ()  # numbers that mean missing
    as_text: bool = False
    unit: Unit | None = None


_USUAL_RULES = CellRules()


def rules_for(name: str, options: ReadOptions, style: NumberStyle = POINT) -> CellRules:
    if style == POINT and not (options.missing or options.not_missing or options.as_text or options.units):
        return _USUAL_RULES
    given = [clean(code.removeprefix(f"{name}=")) for code in options.missing]
    # A code may be typed with a decimal point although the file has commas.
    as_file, as_typed = (parse_numbers(pa.array(given, pa.string()), s) for s in (style, POINT))
    numbers = np.where(np.isnan(as_file), as_typed, as_file)
    marks = MISSING_MARKS.difference(options.not_missing).union(given)
    codes = tuple(numbers[~np.isnan(numbers)])
    return CellRules(style, marks, codes, name in options.as_text, dict(options.units).get(name))


def clean(cell: str) -> str:
    if cell.isascii():
        return cell.strip(_PADDING)
    return unicodedata.normalize("NFC", cell.strip(_PADDING).replace("\u00a0", " "))


def from_numbers(values: Floats, rules: CellRules) -> Cells:
    if rules.codes:
        values = np.where(np.isin(values, rules.codes), np.nan, values)
    if not rules.as_text:
        return values
    distinct, codes = np.unique(values, return_inverse=True)
    labels = ["" if np.isnan(value) else number_label(value) for value in distinct]
    return Spelled(codes, pa.array(labels, pa.string()), np.isnan(distinct), distinct)


def from_arrow(array: pa.Array, rules: CellRules) -> Cells:
    """Cells from an array of any type. What is neither number nor date becomes text."""
    kind = array.type
    if kind == _DOUBLE:
        return from_numbers(array.to_numpy(zero_copy_only=False), rules)
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_null(kind):
        return from_arrow(array.cast(_DOUBLE, safe=False), rules)
    if pa.types.is_decimal(kind):  # through text, since Arrow's direct cast is not correctly rounded
        return from_arrow(array.cast(pa.string()).cast(pa.float64()), rules)
    if pa.types.is_duration(kind):
        return from_numbers(array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"), rules)
    if (pa.types.is_timestamp(kind) or pa.types.is_date(kind)) and not rules.as_text:
        dates: Dates = array.to_numpy(zero_copy_only=False).astype("datetime64[us]", copy=False)
        return dates
    if pa.types.is_dictionary(kind):
        labels = _as_text(array.dictionary)
        # A declared level is never a missing mark, unless the user says so.
        declared = replace(rules, marks=rules.marks.difference(MISSING_MARKS) | {""})
        spelled = _spell(array.indices, labels, declared)
        return replace(spelled, order=tuple(spelled.spellings.to_pylist()))
    encoded = (array if is_text(kind) else _as_text(array)).dictionary_encode()
    return _spell(encoded.indices, encoded.dictionary.cast(pa.string()), rules)


def from_words(array: pa.Array, rules: CellRules) -> Words:
    cells = _cleaned(array)
    missing = is_among(cells, rules.marks)
    return Words(pc.if_else(missing, None, cells) if missing.any() else cells)


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _as_text(array: pa.Array) -> pa.Array:
    if pa.types.is_boolean(array.type):
        return pc.if_else(array, "TRUE", "FALSE")
    try:
        return array.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes, lists and records
        return pa.array([None if cell is None else str(cell) for cell in array.to_pylist()], pa.string())


def _spell(indices: pa.Array, spellings: pa.Array, rules: CellRules) -> Spelled:
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(len(spellings))
        spellings = pa.concat_arrays([spellings, pa.array([""])])
    spellings = _cleaned(spellings)
    missing = is_among(spellings, rules.marks)
    numbers = np.full(len(spellings), np.nan)
    numbers[~missing] = parse_numbers(spellings.filter(~missing), rules.style)
    if rules.unit is not None:
        words = ~missing & np.isnan(numbers)
        numbers[words] = _in_unit(spellings.filter(words), rules.unit)
    if rules.codes:
        missing |= np.isin(numbers, rules.codes)
        numbers[missing] = np.nan
    return Spelled(indices.to_numpy(), spellings, missing, numbers)


def _in_unit(cells: pa.Array, unit: Unit) -> Floats:
    """NaN where a cell is no number in this unit."""
    bare = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(cells, len(unit.before), -len(unit.after) or None))
    numbers = parse_numbers(bare, COMMA if unit.decimal == "," else POINT)
    has_unit = pc.and_(pc.starts_with(cells, unit.before), pc.ends_with(cells, unit.after))
    return np.where(has_unit.to_numpy(zero_copy_only=False), numbers, np.nan)


def _cleaned(cells: pa.Array) -> pa.Array:
    cells = cells.fill_null("") if cells.null_count else cells
    if pc.string_is_ascii(cells).false_count:
        return pa.array([clean(cell) for cell in cells.to_pylist()], cells.type)
    return pc.ascii_trim(cells, _ASCII_PADDING)


def is_among(spellings: pa.Array, marks: frozenset[str]) -> Mask:
    return np.array(pc.is_in(spellings, pa.array(marks, pa.string())).to_numpy(zero_copy_only=False))


def take(cells: Cells, rows: Ints) -> Cells:
    """The cells of some rows, holding on to nothing of the others."""
    if isinstance(cells, Words):
        return Words(cells.cells.take(rows))
    if not isinstance(cells, Spelled):
        return cells[rows]
    used, codes = np.unique(cells.codes[rows], return_inverse=True)
    return Spelled(codes, cells.spellings.take(used), cells.missing[used], cells.numbers[used], cells.order)


def numbers_of(cells: Cells) -> Floats:
    if isinstance(cells, Words):
        return np.full(len(cells.cells), np.nan)
    if isinstance(cells, Spelled):
        return cells.numbers[cells.codes]
    return np.full(len(cells), np.nan) if cells.dtype.kind == "M" else np.asarray(cells, np.float64)
