"""Executors, progress, stopping and going on."""

import pickle

import numpy as np
import pytest
from subset.designs import correlated, design_of, search

from regsel.analysis.job import SERIAL, Job, Threads
from regsel.analysis.settings import updated
from regsel.analysis.subset import search as schedule
from regsel.analysis.subset.forecast import Forecast
from regsel.analysis.subset.incumbents import Goal
from regsel.analysis.subset.inputs import problem_of
from regsel.analysis.subset.tasks import stop_flag


class Distant:
    """Passes everything through pickle, as a cluster does."""

    workers, shares_memory = 3, False

    def map(self, task, shared, items, job):
        for item in items:
            function, *arguments = pickle.loads(pickle.dumps((task, shared, item)))
            yield pickle.loads(pickle.dumps(function(*arguments, Job(executor=SERIAL))))


@pytest.fixture(scope="module")
def design():
    frame = correlated(200, 52, signals=0)
    design = design_of(frame.assign(twin=frame["x1"]))
    design.summarise()
    return design


def states(design, executor):
    problem, job = problem_of(design), Job(executor=executor)
    first = schedule.begin(problem, Goal(0, design.largest_size, 2), job)
    return [first, *schedule.advance(problem, first, job)]


def test_every_executor_visits_the_same_nodes(design, monkeypatch):
    monkeypatch.setattr(schedule, "_LONG_SEARCH", 0)
    serial, *others = (states(design, executor)[-1] for executor in (SERIAL, Threads(3), Distant()))
    assert serial.rounds > 1
    for other in others:
        assert other.visited == serial.visited
        assert (other.best.models == serial.best.models).all()


def test_bounds_and_proofs_hold_at_every_moment(design, monkeypatch):
    monkeypatch.setattr(schedule, "_LONG_SEARCH", 0)
    history = states(design, SERIAL)
    optimum = history[-1].best.entries["score"].min(axis=1)
    for state in history:
        found = state.best.entries["score"].min(axis=1)
        assert (np.minimum(state.lower_bounds(), found) <= optimum * (1 + 1e-10)).all()
        assert found[state.proved()] == pytest.approx(optimum[state.proved()], rel=1e-10)
    assert 0 < history[1].proved().sum() < optimum.size


def test_the_forecast_is_near_the_work_that_follows(design):
    history = states(design, SERIAL)
    forecast = Forecast(problem_of(design))
    state = next(state for state in history if state.work > history[-1].work / 3)
    while not forecast.is_confirmed:
        forecast.work_on(state, 1e8, stop_flag(Job()))
    assert 1 / 3 < forecast.work_left(state) / (history[-1].work - state.work) < 3


def test_a_search_that_ran_out_of_time_can_go_on(design):
    stopped = search(design, time_limit=0)
    assert stopped.stopped
    assert not stopped.proved
    assert len(stopped.models) == 53
    assert not all(model.proved for model in stopped.models)
    assert stopped.details()[0].title == "Proof"
    finished = stopped.resume(design.plan, Job())
    assert finished.proved
    assert finished.resume is None
    assert [model.terms for model in finished.models] == [model.terms for model in search(design).models]
    assert len(stopped.resume(updated(design.plan, {"max_size": 3}), Job()).models) == 4


def test_a_hopeless_search_says_so_and_keeps_its_models():
    updates = []

    def listen(update):
        updates.append(update)
        if update.advice:
            job.cancel()

    job = Job(listen, SERIAL)
    path = search(design_of(correlated(40, 150)), job, time_limit=60)
    assert "largest size" in updates[-1].advice
    assert "gap" in updates[-1].message
    assert path.stopped
    assert len(path.models) == len(updates[-1].partial().models) == 39
    assert path.models[1].proved
    assert not path.models[15].proved
