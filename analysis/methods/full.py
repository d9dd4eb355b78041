"""Least squares on all candidates, as the baseline that other methods should beat."""

import numpy as np

from regsel.analysis.design.design import Design
from regsel.analysis.job import Job
from regsel.analysis.model import fit_members
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.data.errors import RegselError


def full_model(design: Design, plan: Plan, job: Job) -> ModelPath:
    members = np.array([design.candidates.mask(design.forced), np.ones(len(design.terms), np.bool_)])
    models = fit_members(design, members, selected=False)
    if models[1].residual_df < 1:
        raise RegselError(
            f"All candidates together leave no residual degrees of freedom in {design.n} rows.",
            "Select terms, or use a method that shrinks.",
        )
    return ModelPath(models, "all candidates", final=1)
