"""Plan files: readable TOML that holds what it takes to reproduce a piece of work.

Each search and model has the file's own tables, except for those that it gives itself. A model that is
from a search starts with that search's tables.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli_w

from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.design.terms import Candidates
from regsel.analysis.model import Model
from regsel.analysis.path import Axis
from regsel.analysis.plan import Plan, SearchSettings
from regsel.analysis.run import Run
from regsel.analysis.storage.candidates import checked
from regsel.analysis.storage.documents import DocumentKind
from regsel.analysis.storage.files import FilePath, absolute, write_file
from regsel.analysis.storage.plan_tables import (
    TABLE_NAMES,
    StampedPlan,
    Tables,
    from_settings_table,
    from_tables,
    settings_table,
    to_tables,
)
from regsel.analysis.work import Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError

PLAN = DocumentKind("plan", 1, "Correct it, or save the plan again from regsel-tui or with --save-plan.")
_INNERMOST_LIST = re.compile(r"\[\n((?: +[^ {\]\n].*,\n)+) *\]")
_COMMENT = "# A regsel plan. To reproduce its results and report: regsel run THIS_FILE\n"


class _Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """An unknown key is refused, since a misspelt one would change the result in silence."""


R = TypeVar("R", bound=_Record)


class FoundModel(_Record, frozen=True):
    terms: tuple[str, ...]
    position: int | float
    variant: int | float = 0
    proved: bool = False
    detail: str = ""


class StoppedPath(_Record, frozen=True):
    """How far a search got depends on the machine, so what it found is kept and only fitted again."""

    summary: str
    axis: Axis
    models: tuple[FoundModel, ...]
    final: int | None = None
    cross_validated: bool = False
    candidates: Candidates | None = None  # where they are not those of the plan


class SearchRecord(_Record, frozen=True):
    chose: str | None = None  # a formula, by which a changed result is noticed
    stopped: StoppedPath | None = None


class ModelRecord(_Record, frozen=True):
    name: str = ""
    members: tuple[str, ...] = ()  # its terms
    from_search: int | None = None  # counted from 1
    position: int | float | None = None
    variant: int | float = 0
    selected: bool = False  # on these rows
    by_method: bool = False  # a comparison may repeat its search
    recipe: dict[str, Any] | None = None  # settings that give a model that is not least squares
    candidates: Candidates | None = None

    @property
    def recipe_settings(self) -> SearchSettings | None:
        return None if self.recipe is None else from_settings_table(SearchSettings(), self.recipe)


@dataclass(frozen=True)
class SavedPlan:
    current: StampedPlan
    searches: tuple[tuple[StampedPlan, SearchRecord], ...] = ()
    pinned: tuple[tuple[StampedPlan, ModelRecord], ...] = ()
    chosen: tuple[StampedPlan, ModelRecord] | None = None

    @property
    def plan(self) -> Plan:
        return self.current.plan

    @property
    def files(self) -> list[str | None]:
        parts = [*self.searches, *self.pinned, *filter(None, [self.chosen])]
        return [
            file for stamped in (self.current, *(part[0] for part in parts)) for file in stamped.plan.files
        ]


def save_plan(path: FilePath, work: Work, dataset: Dataset, overwrite: bool = False) -> Path:
    """`dataset` is the table as the current plan reads it."""
    return write_file(path, plan_text(work, dataset, absolute(path).resolve().parent), overwrite)


def plan_text(work: Work, dataset: Dataset, folder: Path) -> str:
    """The content of a plan file that is to lie in this folder."""
    if not work.plan.source.can_be_reopened:
        raise RegselError("This table has no file for a plan to name.", "Save it as CSV, and open that.")
    base = to_tables(_current_stamp(work, dataset), folder)

    def entry(plan: Plan, design: Design, record: _Record, inherited: Tables = base) -> Tables:
        tables = to_tables(StampedPlan.of(plan, design), folder)
        own = {name: table for name, table in tables.items() if table != inherited[name]}
        return dict(msgspec.to_builtins(record)) | own

    def model_entry(model: Model, name: str = "", plan: Plan | None = None) -> Tables:
        record = msgspec.structs.replace(_model_record(model, work), name=name, by_method=plan is not None)
        design = model.design
        if plan is None or plan.design_key != design.plan.design_key:
            plan = work.plan if work.plan.design_key == design.plan.design_key else design.plan
        search = {} if record.from_search is None else document["searches"][record.from_search - 1]
        return entry(plan, design, record, base | search)

    document = PLAN.header() | base
    document["searches"] = [entry(run.plan, run.path.design, _search_record(run)) for run in work.runs]
    document["pinned"] = [model_entry(pin.model, pin.name, pin.plan) for pin in work.pinned]
    document["chosen"] = model_entry(work.chosen) if work.chosen else {}
    text = tomli_w.dumps({key: value for key, value in document.items() if value not in ({}, [])})
    return _COMMENT + _with_short_lists(text)


def _with_short_lists(text: str) -> str:
    """tomli_w gives each item a line, which makes lists of terms pages long."""

    def join(match: re.Match[str]) -> str:
        return "[" + ", ".join(line.strip(" ")[:-1] for line in match[1].split("\n")[:-1]) + "]"

    count = 1
    while count:
        text, count = _INNERMOST_LIST.subn(join, text)
    return text


def _current_stamp(work: Work, dataset: Dataset) -> StampedPlan:
    for model in (*(run.chosen for run in work.runs), *filter(None, [work.chosen])):
        if model.design.plan.design_key == work.plan.design_key:
            return StampedPlan.of(work.plan, model.design)
    return StampedPlan(work.plan, dataset.row_count, dataset.fingerprint)


def _own_candidates(design: Design) -> Candidates | None:
    """The design's candidates, if a method made them and its plan would not."""
    test = design.test.source.dataset if design.plan.split.test_file and design.test is not None else None
    planned = build_design(design.rows.source.dataset, design.plan, test).candidates
    return None if planned == design.candidates else design.candidates


def _search_record(run: Run) -> SearchRecord:
    path = run.path
    if not (path.stopped and all(model.is_least_squares for model in path.models)):
        return SearchRecord(run.chosen.formula)
    models = tuple(
        FoundModel(m.labels, _number(m.position), _number(m.variant), bool(m.proved), m.detail)
        for m in path.models
    )
    final = None if path.final is None else int(path.final)
    stopped = StoppedPath(path.summary, path.axis, models, final, bool(run.cv), _own_candidates(path.design))
    return SearchRecord(run.chosen.formula, stopped)


def _number(value: float) -> int | float:
    return int(value) if float(value).is_integer() and abs(value) < 1e15 else float(value)


def _model_record(model: Model, work: Work) -> ModelRecord:
    origin = work.origin(model)
    alike = [index for index, run in enumerate(work.runs) if run.path.design is model.design]
    search = origin[0] if origin else alike[-1] if alike else None
    placed = origin is not None or model.recipe is not None
    return ModelRecord(
        members=model.labels,
        from_search=None if search is None else search + 1,
        position=_number(model.position) if placed else None,
        variant=_number(model.variant) if placed else 0,
        selected=model.selected,
        recipe=None if model.recipe is None else settings_table(model.recipe),
        candidates=_own_candidates(model.design) if search is None else None,
    )


class _Results(_Record, frozen=True):
    searches: Sequence[Tables] = ()
    pinned: Sequence[Tables] = ()
    chosen: Tables | None = None


def open_plan(path: FilePath) -> SavedPlan:
    """Read and check a plan file. No data are read, and nothing is computed."""
    document = PLAN.read(path, lambda content: tomllib.loads(content.decode("utf-8-sig")))
    folder = absolute(path).resolve().parent

    def split(table: Mapping[str, Any], kind: type[R]) -> tuple[StampedPlan, R]:
        rest = {key: value for key, value in table.items() if key not in TABLE_NAMES}
        record, search = msgspec.convert(rest, kind), {}
        if isinstance(record, ModelRecord) and (number := record.from_search) is not None:
            if not 1 <= number <= len(results.searches):
                raise ValueError(f"a model is from search {number}, which is not there")
            search = results.searches[number - 1]
        return from_tables({**document, **search, **table}, folder), record

    with PLAN.checking(path):
        current, results = split(document, _Results)
        if (current.plan.source.file is None) == (current.plan.source.example is None):
            raise ValueError("[data] must name either a file or an example")
        saved = SavedPlan(
            current,
            tuple(split(table, SearchRecord) for table in results.searches),
            tuple(split(table, ModelRecord) for table in results.pinned),
            None if results.chosen is None else split(results.chosen, ModelRecord),
        )
        _check(saved)
    return saved


def _check(saved: SavedPlan) -> None:
    for _, search in saved.searches:
        if (stopped := search.stopped) is not None:
            if not 0 <= (stopped.final or 0) < len(stopped.models):
                raise ValueError("a stopped search lacks its models")
            if stopped.candidates is not None:
                checked(stopped.candidates)
    for _, model in (*saved.pinned, *filter(None, [saved.chosen])):
        if model.recipe_settings is not None and model.position is None:
            raise ValueError("a model has a recipe but no position")
        if model.candidates is not None:
            checked(model.candidates)


def with_search(saved: SavedPlan) -> SavedPlan:
    """A plan that records no results asks for its own search."""
    if saved.searches or saved.pinned or saved.chosen:
        return saved
    return replace(saved, searches=((saved.current, SearchRecord()),))
