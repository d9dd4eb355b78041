"""Exact best subset: the best models of every size, or the best by a criterion."""

import threading

import numpy as np

from regsel.analysis.criteria import RSS_CRITERIA
from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.model import fit_members
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.analysis.subset.incumbents import Goal
from regsel.analysis.subset.inputs import largest_size, linear_score, problem_of
from regsel.analysis.subset.search import Search
from regsel.data.errors import RegselError


def best_subset(design: Design, plan: Plan, job: Job) -> ModelPath:
    settings = plan.search
    goal = Goal(settings.min_size or 0, largest_size(design, settings.max_size), settings.nbest)
    if settings.only_best:
        criterion = settings.criterion or "bic"
        if criterion not in RSS_CRITERIA:
            raise RegselError("Only the best needs a criterion of the RSS.", "Choose by bic, for example.")
        scale, offset = linear_score(criterion, design, goal.largest)
        goal = goal._replace(largest=len(scale) - 1, scale=scale, offset=offset)
    search = Search(problem_of(design), goal)
    out_of_time = bytearray(1)
    timer = None
    if settings.time_limit is not None:
        timer = threading.Timer(settings.time_limit, out_of_time.__setitem__, (0, 1))
        timer.start()
    search.run(job, out_of_time, lambda: None)
    if timer:
        timer.cancel()
    entries, models = search.best.entries.ravel(), search.best.models.reshape(search.best.entries.size, -1)
    order = np.lexsort((entries["score"], entries["size"]))
    order = order[np.isfinite(entries["score"][order])]
    members, sizes, scores = models[order].astype(np.bool_), entries["size"][order], entries["score"][order]
    forced = design.candidates.mask(design.forced)
    if not len(members) or (members[0] != forced).any():
        members, sizes, scores = np.vstack([forced, members]), np.r_[-1, sizes], np.r_[np.inf, scores]
    variants = (np.arange(len(sizes)) - np.searchsorted(sizes, sizes)).tolist()
    done = search.finished
    return ModelPath(
        fit_members(design, members, [done] * len(sizes), variants),
        "proved optimal" if done else "stopped",
        proved=done,
        stopped=not done,
        final=int(scores.argmin()) if settings.only_best else None,
    )
