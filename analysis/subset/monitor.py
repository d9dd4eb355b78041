"""Watch a long search: enforce its time limit, and report what is proved and how long the rest will take."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np

from regsel.analysis.job import Job
from regsel.analysis.subset.forecast import Forecast
from regsel.analysis.subset.problem import Problem
from regsel.analysis.subset.search import State, advance
from regsel.analysis.subset.tasks import stop_flag
from regsel.data.arrays import Floats, Mask
from regsel.data.progress import Update

_TICK = 0.02  # seconds
_SETTLING = 0.15  # seconds before the first census
_HOPELESS = 600.0  # seconds left
_PATIENCE = 3.0  # seconds; a tree whose mere sample takes longer is hopeless
_LARGEST_SAMPLED = 400  # beyond this order, one node takes longer than a census may


def size_ranges(chosen: Mask) -> str:
    """Such as "0-6, 41-64"."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return ", ".join(f"{first}-{end - 1}" if end - first > 1 else str(first) for first, end in edges)


def gaps(state: State) -> Floats:
    """By size, the share by which an unseen model might undercut the RSS that it has to beat."""
    bounds, limit, is_open = state.lower_bounds(), state.best.limit, ~state.proved()
    result = np.zeros(limit.size)
    result[is_open] = 1 - bounds[is_open] / limit[is_open]
    return result


def describe(state: State, sizes: Mask) -> str:
    """What is proved among the sizes that were asked for."""
    gap, proved = f"gap {gaps(state).max():.2%}", state.proved() & sizes
    if state.best.last.size == 1:
        return f"sizes {size_ranges(sizes & ~proved)} may hold a better model, {gap}"
    return f"sizes {size_ranges(proved)} proved, {gap}" if proved.any() else f"no size proved, {gap}"


def _advice(state: State, is_estimated: bool) -> str:
    outlook = "The proof will take long." if is_estimated else "The proof is out of reach."
    remedies = ["use fewer candidates", "set a time limit"]
    reached = int(state.proved().argmin())
    remedies.insert(0, f"set the largest size to about {max(reached - 1, 2)}")
    if state.best.last.size > 1:
        remedies.insert(1, "prove only the best by the criterion")
    return (
        f"{outlook} Stopping keeps the best models found, marked unproved. "
        f"To finish sooner, {', '.join(remedies[:-1])}, or {remedies[-1]}."
    )


def watch(
    problem: Problem,
    state: State,
    job: Job,
    deadline: float | None,
    sizes: Mask,
    path_of: Callable[[State], object],
) -> State:
    """Run the search to its end, a stop or the deadline, which is a time of `time.monotonic`."""
    # A stop of its own, which reaches tasks on any executor, leaves the caller's job free to go on.
    is_watched = job.listener is not None or deadline is not None
    inner = Job(executor=job.executor) if is_watched else job
    latest = [state]

    def search() -> None:
        for latest[0] in advance(problem, state, inner):
            pass

    if not is_watched:
        search()
        return latest[0]
    # One task can outlast many reports, so the search gets a thread of its own.
    with ThreadPoolExecutor(1) as pool:
        running, reporter = pool.submit(search), _Reporter(problem, state, sizes, path_of)
        try:
            while not (running.done() or job.cancelled):
                # The time limit spares the warm start, without which there would be nothing to show.
                left = _TICK if deadline is None or not latest[0].is_warm else deadline - time.monotonic()
                if left <= 0:
                    break
                if wait([running], min(left, _TICK)).not_done and job.due:
                    job.report(reporter.update(latest[0], job))
        finally:
            inner.cancel()
        running.result()
    return latest[0]


class _Reporter:
    def __init__(
        self, problem: Problem, state: State, sizes: Mask, path_of: Callable[[State], object]
    ) -> None:
        self.problem, self.sizes, self.path_of = problem, sizes, path_of
        self.started, self.work_at_start = time.monotonic(), state.work
        self.forecast: Forecast | None = None

    def update(self, state: State, job: Job) -> Update:
        has_models = np.isfinite(state.best.entries["score"]).any()
        so_far = partial(self.path_of, state) if has_models else None
        if not state.is_warm:
            return Update("Finding good models", partial=so_far)
        elapsed, done = time.monotonic() - self.started, state.work - self.work_at_start
        fraction = seconds_left = None
        is_vast = elapsed > _PATIENCE
        if done > 0 and elapsed > _SETTLING and min(self.problem.x.shape) <= _LARGEST_SAMPLED:
            forecast = self.forecast = self.forecast or Forecast(self.problem)
            # The first two censuses get half of a core, and later ones under a tenth.
            forecast.work_on(state, 1e7 if forecast.is_confirmed else 6e7, stop_flag(job))
            left = forecast.work_left(state)
            seconds = left * elapsed / done
            is_vast = seconds > _HOPELESS and elapsed > 1 if forecast.is_confirmed else is_vast
            if forecast.is_confirmed:
                fraction, seconds_left = state.work / (state.work + left), seconds
        message = describe(state, self.sizes)
        advice = _advice(state, seconds_left is not None and seconds_left < 86400) if is_vast else ""
        return Update(message[0].upper() + message[1:], fraction, seconds_left, advice, so_far)
