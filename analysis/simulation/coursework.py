"""A personal data set from an identity number, and three methods compared on its validation rows."""

import contextlib
import time
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Cell, Heading, Section, Table
from regsel.analysis.run import select_model
from regsel.analysis.scores import held_out_scores
from regsel.analysis.settings import updated
from regsel.analysis.simulation.runs import fixed_generator
from regsel.analysis.simulation.settings import RANDOM_IDENTITY, CourseworkSettings
from regsel.analysis.simulation.synthetic import DataResult, design_of
from regsel.data.errors import Stopped
from regsel.data.progress import Update
from regsel.data.synthetic import VALIDATION_ROWS, draw_identity, identity_digits, personal_data

_METHODS = {
    "Least squares": {"method": "full"},
    "Stepwise by p": {"method": "stepwise", "stop_rule": "p"},
    "Elastic net": {"method": "elastic-net"},
}
_HEADINGS = (
    Heading("Method", "method"),
    Heading("Size", "size"),
    Heading("False", "false_terms"),
    Heading("Missed", "missed_terms"),
    Heading("MSE", "validation_mse", ".4g"),
    Heading("RMSE", "validation_rmse", ".4g"),
    Heading("R²", "validation_r2", ".4f"),
    Heading("Seconds", "seconds", ".4f"),
)


class Fit(NamedTuple):
    method: str
    model: Model
    seconds: float


@dataclass(frozen=True, eq=False, repr=False)
class Coursework(DataResult):
    identity: str  # for the screen of the person who typed or drew it
    show_identity: bool
    fits: tuple[Fit, ...] = ()

    def __repr__(self) -> str:
        return f"<Coursework: {self.description}>"

    @property
    def stopped(self) -> bool:
        return len(self.fits) < len(_METHODS)

    @cached_property
    def table(self) -> Table:
        assert self.design.test is not None
        true = {name for name, slope in self.data.slopes.items() if slope}
        rows: list[list[Cell]] = []
        for method, model, seconds in self.fits:
            scores, chosen = held_out_scores([model], self.design.test), set(model.labels)
            rmse, r2 = float(scores["test_rmse"][0]), float(scores["test_r2"][0])
            rows.append(
                [method, model.size, len(chosen - true), len(true - chosen), rmse**2, rmse, r2, seconds]
            )
        search = self.plan.search
        notes = [self.description, f"Stepwise: p to enter {search.p_enter:g}, to remove {search.p_remove:g}."]
        notes += [
            f"{method}: {model.detail}, by cross-validation on the training rows, seed {self.plan.seed}."
            for method, model, _ in self.fits
            if not model.is_least_squares
        ]
        if self.show_identity:
            notes.append(f"Identity number: {self.identity}.")
        return Table(f"Error on the {VALIDATION_ROWS} validation rows", _HEADINGS, rows, notes)

    def sections(self) -> tuple[Section, ...]:
        estimates = [fit.model.coefficients for fit in self.fits]
        rows: list[list[Cell]] = [
            [name, true, *(found.get(name) for found in estimates)]
            for name, true in self.true_coefficients.items()
        ]
        headings = [Heading("Term", "term"), Heading("True", "true", "g")]
        headings += [Heading(fit.method, fit.method.lower().replace(" ", "_"), ".3f") for fit in self.fits]
        coefficients = Table("True and estimated coefficients", headings, rows, ("A blank: left out.",))
        return Section("Comparison", [self.table]), Section("Coefficients", [coefficients])


def simulate(settings: CourseworkSettings, job: Job, design: Design | None = None) -> Coursework:
    if settings.identity is None:
        identity = draw_identity(fixed_generator(settings.seed))
    elif settings.identity.strip().lower() == RANDOM_IDENTITY:
        identity = draw_identity(np.random.default_rng())
    else:
        identity = identity_digits(settings.identity)
    data = personal_data(identity)
    result = Coursework(
        data, design_of(data, "coursework", settings.seed, job), identity, settings.show_identity
    )
    with contextlib.suppress(Stopped):
        for done, method in enumerate(_METHODS):
            job.report(Update(method, done / len(_METHODS), partial=partial(replace, result)))
            result = replace(result, fits=(*result.fits, _timed_fit(method, result.design, job.silent())))
    return result


def _timed_fit(method: str, design: Design, job: Job) -> Fit:
    """The best of three, each from the rows, so that loading the method's code is not counted."""
    plan, times = updated(design.plan, _METHODS[method]), []
    for _ in range(3):
        start = time.perf_counter()
        model = select_model(design.on_rows(design.rows), plan, job)
        times.append(time.perf_counter() - start)
        job.check()
    return Fit(method, model, min(times))
