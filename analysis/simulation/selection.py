"""The selection study: nested models by test RMSE or, where the settings name some, whole methods."""

from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.simulation.nested import NestedSelection, nested_selection
from regsel.analysis.simulation.predictors import true_model
from regsel.analysis.simulation.procedures import parse_procedure
from regsel.analysis.simulation.recovery import Contest, Recovery, hold_contest
from regsel.analysis.simulation.runs import noise_levels
from regsel.analysis.simulation.settings import SelectionSettings
from regsel.analysis.simulation.world import World


def simulate(
    settings: SelectionSettings, job: Job, design: Design | None = None
) -> NestedSelection | Recovery:
    sigmas = noise_levels(settings.sigmas)
    procedures = tuple(dict.fromkeys(map(parse_procedure, settings.compare)))
    truth = true_model(settings, design, job)
    if not procedures:
        return nested_selection(truth, sigmas, settings, job)
    design = truth.predictors.design
    world = World.of(design.rows, truth.solution, *(procedure.plan for procedure in procedures))
    labels = frozenset(design.terms[t].label for t in truth.terms)
    contest = Contest(world, labels, procedures, sigmas, test_share=settings.test_share)
    return hold_contest(contest, truth.note, settings.runs, settings.seed, job)
