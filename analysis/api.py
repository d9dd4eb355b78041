"""The Python API: data frames in, results out. Keywords are the command line's options, with underscores."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd
from threadpoolctl import ThreadpoolController

from regsel.analysis.applicable import require_applicable, require_real_drops
from regsel.analysis.design.build import build_design
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job, open_executor
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Section, Table
from regsel.analysis.output.records import column_keys
from regsel.analysis.plan import CvSettings, Plan, SearchSettings, SplitSettings, TermSettings
from regsel.analysis.run import Run, run_search
from regsel.analysis.settings import own_settings, updated
from regsel.analysis.stopwatch import stopwatch
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.data.load import frame_like, from_frame
from regsel.data.source import ReadOptions

if TYPE_CHECKING:
    from regsel.analysis.bootstrap.frequencies import Stability
    from regsel.analysis.bootstrap.results import Bootstrap
    from regsel.analysis.collinearity.assess import Collinearity
    from regsel.analysis.comparison.compare import Comparison
    from regsel.analysis.race.race import Race
    from regsel.analysis.simulation.results import StudyResult

Data = pd.DataFrame | Dataset

_OF_RESAMPLING = ("resamples", "level", "sample_rows")
_blas = cache(ThreadpoolController)


@contextlib.contextmanager
def _job(options: dict[str, Any]) -> Iterator[Job]:
    """Takes `threads`, `scheduler` and `progress` out of the options."""
    _require(options.get("threads"), Integral | None, "a whole number of threads")
    workers = open_executor(options.pop("threads", None), options.pop("scheduler", None))
    with workers as executor, _blas().limit(limits=1, user_api="blas"):
        yield Job(options.pop("progress", None), executor)


def _require(value: object, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise RegselError(f"An argument of type {type(value).__name__} will not do.", f"Pass {wanted}.")


def _groups(name: str | None) -> str | None:
    return updated(Plan(), {"groups": name}).cv.groups


def _seed(seed: int) -> int:
    return updated(Plan(), {"seed": seed}).seed


def _dataset(data: Data, read: ReadOptions | None = None) -> Dataset:
    if isinstance(data, Dataset):
        return data
    _require(data, pd.DataFrame, "a pandas DataFrame")
    return from_frame(data, options=None if read == ReadOptions() else read)


def _design(data: Data, model: str, options: dict[str, Any]) -> Design:
    """`model` is a column's name, or else a formula."""
    test = options.pop("test", None)
    model = str(model)  # pandas allows numbers as names
    is_formula = "~" in model and model not in getattr(data, "columns", ())
    plan = updated(Plan(), {"formula" if is_formula else "response": model, **options})
    require_applicable(plan)
    dataset = _dataset(data, plan.source.read)
    if test is not None:
        test = frame_like(test, dataset) if isinstance(test, pd.DataFrame) else _dataset(test)
    design = build_design(dataset, plan, test)
    require_real_drops([design], [plan.search.method])
    return design


def _refuse(options: dict[str, Any], *unused: type, but: Collection[str] = ()) -> None:
    """Refuse the settings of these classes, which the function would ignore."""
    for setting in (setting for group in unused for setting in own_settings(group)):
        if setting.name in options and setting.name not in but:
            raise RegselError(f"The setting '{setting.name}' does not apply here.", "Leave it out.")


def _own(preset: Any, options: dict[str, Any]) -> Any:
    """The preset with those of the options that are its settings, which are taken out."""
    names = [setting.name for setting in own_settings(type(preset)) if setting.name in options]
    return updated(preset, {name: options.pop(name) for name in names})


def describe(data: Data) -> pd.DataFrame:
    """One row for each column: its type, gaps and summary."""
    from regsel.analysis.views.dataset import columns_table

    return to_frame(columns_table(_dataset(data))).drop(columns="Role")


def check_collinearity(data: Data, model: str, **options: Any) -> "Collinearity":
    """Exact and near dependencies, VIF and condition indices of the candidates."""
    from regsel.analysis.collinearity.assess import assess_collinearity

    _refuse(options, SearchSettings, CvSettings)
    with _job(options) as job:
        return assess_collinearity(_design(data, model, options), job)


def search(data: Data, model: str, **options: Any) -> Run:
    """Run a method (best subset by default) and choose from its path.

    `model` names the response, or is a formula. `test` takes a data frame of test rows.
    """
    with _job(options) as job:
        with stopwatch() as elapsed:
            design = _design(data, model, options)
        building = elapsed()
        run = run_search(design, design.plan, job)
    return replace(run, seconds=building + run.seconds)


def resume(run: Run, **options: Any) -> Run:
    """Go on with an exact search that hit its time limit, under a new `time_limit` or none."""
    _require(run, Run, "the result of search")
    _refuse(options, ReadOptions, TermSettings, SplitSettings)
    with _job(options) as job:
        return run_search(run.path.design, updated(run.plan, {"time_limit": None, **options}), job, run)


def fit(data: Data, model: str, **options: Any) -> Model:
    """Least squares on all the terms or, with a `method`, the model that it chooses."""
    return search(data, model, **{"method": "full", **options}).chosen


def _model_of(found: Model | Run) -> Model:
    _require(found, Model | Run, "the result of fit or search")
    return found.chosen if isinstance(found, Run) else found


def compare(models: Mapping[str, Model | Run], **options: Any) -> "Comparison":
    """Models of one table by name. For a Run, cross-validation redoes its search in each fold."""
    from regsel.analysis.comparison import compare as comparing

    _refuse(options, ReadOptions, TermSettings, SplitSettings, SearchSettings)
    _require(models, Mapping, 'the models by name, as in {"small": first, "large": second}')
    entries = [
        comparing.Entry(str(name), _model_of(m), m.plan if isinstance(m, Run) else None)
        for name, m in models.items()
    ]
    with _job(options) as job:
        return comparing.compare(entries, updated(Plan(), options), job)


def bootstrap_model(
    model: Model | Run, seed: int = 1, groups: str | None = None, **options: Any
) -> "Bootstrap":
    """Standard errors and intervals of a model's coefficients."""
    from regsel.analysis.bootstrap.coefficients import bootstrap_coefficients
    from regsel.analysis.bootstrap.settings import BootstrapSettings

    _refuse(options, BootstrapSettings, but=_OF_RESAMPLING)
    with _job(options) as job:
        return bootstrap_coefficients(
            _model_of(model), updated(BootstrapSettings(), options), _seed(seed), job, _groups(groups)
        )


def bootstrap_statistic(
    data: Data,
    statistic: str | Callable[[pd.DataFrame], Any],
    seed: int = 1,
    groups: str | None = None,
    **options: Any,
) -> "Bootstrap":
    """The same for an expression in the columns, or a function of a data frame."""
    from regsel.analysis.bootstrap import statistic as statistics
    from regsel.analysis.bootstrap.settings import BootstrapSettings

    _require(data, Data, "a pandas DataFrame")
    _refuse(options, BootstrapSettings, but=_OF_RESAMPLING)
    with _job(options) as job:
        return statistics.bootstrap_statistic(
            data, statistic, updated(BootstrapSettings(), options), _seed(seed), job, _groups(groups)
        )


def check_stability(data: Data, model: str, **options: Any) -> "Stability":
    """Redo a search on resamples: how often each term and model is chosen."""
    from regsel.analysis.bootstrap.settings import BootstrapSettings
    from regsel.analysis.bootstrap.stability import stability

    with _job(options) as job:
        settings = _own(BootstrapSettings(), options)
        design = _design(data, model, options)
        return stability(design, design.plan, settings, job)


def race_methods(data: Data, model: str, **options: Any) -> "Race":
    """Cross-validate every method on the same folds."""
    from regsel.analysis.race.race import run_race

    _refuse(options, SearchSettings, but=("criterion", "max_size", "time_limit"))
    with _job(options) as job:
        design = _design(data, model, options)
        return run_race(design, design.plan, job)


def simulate(study: str, data: Data | None = None, model: str | None = None, **options: Any) -> "StudyResult":
    """Run a study with its preset, changed by the options. With `data`, on that table's predictors."""
    from regsel.analysis.design.roles import require_known
    from regsel.analysis.simulation.predictors import design_of_predictors
    from regsel.analysis.simulation.recovery import recovery
    from regsel.analysis.simulation.settings import RecoverySettings
    from regsel.analysis.simulation.studies import RECOVERY, STUDIES, require_no_drawing

    require_known(study, [*STUDIES, RECOVERY], "study")
    with _job(options) as job:
        if study == RECOVERY:
            if data is None or model is None:
                raise RegselError("The recovery study needs a search.", "Pass a data frame and a model.")
            seed = {"seed": options["seed"]} if "seed" in options else {}  # of the search too
            own = _own(RecoverySettings(), options)
            design = _design(data, model, options | seed)
            return recovery(run_search(design, design.plan, job).chosen, design.plan, own, job)
        if data is None and model is None:
            return STUDIES[study].run(updated(STUDIES[study].settings, options), job)
        if data is None or not hasattr(STUDIES[study].settings, "use_data"):
            cause = "A model is named, but no table." if data is None else f"{study} makes its own data."
            raise RegselError(cause, "Pass the study's settings alone.")
        terms = _own(TermSettings(), options | {"formula" if "~" in (model or "") else "response": model})
        options = {name: value for name, value in options.items() if not hasattr(terms, name)}
        plan = Plan(terms=terms)
        settings = updated(STUDIES[study].settings, {"use_data": True, **options})
        require_no_drawing(settings, STUDIES[study].settings)
        return STUDIES[study].run(settings, job, design_of_predictors(_dataset(data), plan))


def predict_rows(model: Model | Run | str, data: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
    """One row for each row of `data`, with its index. `model` may be the path of a saved model."""
    from regsel.analysis.predict import Predictions, new_rows, portable
    from regsel.analysis.storage.models import open_model

    saved = open_model(model) if isinstance(model, str | PathLike) else portable(_model_of(model), Job())
    _require(data, pd.DataFrame, "a pandas DataFrame")
    return Predictions(saved, new_rows(saved, data), level).frame().drop(columns="line").set_axis(data.index)


def save_model(model: Model | Run, file: str, overwrite: bool = False) -> None:
    """Write a model that `predict_rows` and `regsel predict` can apply without the training data."""
    from regsel.analysis.predict import portable
    from regsel.analysis.storage import models

    models.save_model(file, portable(_model_of(model), Job()), overwrite)


def sections(result: Any) -> Sequence[Section]:
    """The tables, charts and paragraphs that the app shows for any result of this module."""
    from regsel.analysis.inference.views import model_sections
    from regsel.analysis.views.runs import run_sections

    if isinstance(result, Run):
        return run_sections(result)
    if not isinstance(result, Model) and not hasattr(result, "sections"):
        _require(result, Run, "the result of one of regsel's functions")
    found: Sequence[Section] = model_sections(result) if isinstance(result, Model) else result.sections()
    return found


def to_frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame(map(list, table.rows), columns=column_keys(table))


def tables(result: Any) -> dict[str, pd.DataFrame]:
    """A result's tables. The first of each section has the section's title, and any other its own."""
    found: dict[str, pd.DataFrame] = {}
    for section in sections(result):
        own = [block for block in section.blocks if isinstance(block, Table)]
        found |= {table.title if i else section.title: to_frame(table) for i, table in enumerate(own)}
    return found


def to_text(result: Any, format: str = "markdown") -> str:
    """A result as table, markdown, latex, csv or json."""
    from regsel.analysis.output.render import render

    return render(sections(result), format)
