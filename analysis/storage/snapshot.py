"""Runs and models as documents, from which they come back with no search."""

import contextlib
from dataclasses import replace
from typing import Any

import msgspec

from regsel.analysis.design.design import Design
from regsel.analysis.model import Model
from regsel.analysis.run import Run
from regsel.analysis.storage.candidates import candidates_from
from regsel.analysis.storage.designs import Designs
from regsel.analysis.storage.packing import pack, unpack
from regsel.analysis.storage.plan_tables import StampedPlan, from_tables, to_tables
from regsel.data.errors import RegselError

Document = dict[str, Any]


def _design_document(stamped: StampedPlan, design: Design) -> Document:
    return {"plan": to_tables(stamped, None), "candidates": msgspec.to_builtins(design.candidates)}


def _design_from(document: Document, designs: Designs) -> tuple[StampedPlan, Design]:
    stamped = from_tables(document["plan"], None)
    design = designs.design(stamped, candidates_from(document["candidates"]))
    design.summarise(designs.job)
    return stamped, design


def run_document(run: Run, with_details: bool = True) -> Document:
    details = None
    if with_details and run.path.details is not None:
        with contextlib.suppress(RegselError):
            details = run.path.details()
    fields = {name: value for name, value in vars(run).items() if name != "plan"}
    design = run.path.design
    return _design_document(StampedPlan.of(run.plan, design), design) | {
        "run": pack(fields),
        "details": pack(details),
    }


def run_from(document: Document, designs: Designs) -> Run:
    stamped, design = _design_from(document, designs)
    run = Run(designs.plan(stamped), **unpack(document["run"], design))
    details = unpack(document["details"], design)
    return run if details is None else replace(run, path=replace(run.path, details=lambda: details))


def model_document(model: Model) -> Document:
    design = model.design
    return _design_document(StampedPlan.of(design.plan, design), design) | {"model": pack(model)}


def model_from(document: Document, designs: Designs) -> Model:
    model: Model = unpack(document["model"], _design_from(document, designs)[1])
    return model
