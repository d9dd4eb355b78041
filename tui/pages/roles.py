"""Dropping, restoring and forcing, which Dataset and Collinearity both offer."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from regsel.tui.workbench import Workbench


def toggled(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return without(names, name) if name in names else (*names, name)


def without(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(other for other in names if other != name)


def drop_or_restore(bench: "Workbench", name: str) -> None:
    """`name` is a column or a term."""
    terms, design = bench.plan.terms, bench.design
    if design is None:
        return
    if name in terms.drop:
        bench.edit(f"Restored {name}.", drop=without(terms.drop, name))
    elif name in design.account.set_aside and name not in terms.keep:
        constant = "constant" in design.account.set_aside[name]
        bench.edit(
            f"{name} is constant, so it stays out." if constant else f"Restored {name}.",
            keep=(*terms.keep, name),
        )
    elif name in design.candidates.response.sources:
        bench.say(f"{name} is the response. Press y on another column first.")
    elif name in design.candidates.sources or any(term.label == name for term in design.terms):
        mentions = {
            term.label for t, term in enumerate(design.terms) if name in design.candidates.term_sources(t)
        }
        force = tuple(label for label in terms.force if label != name and label not in mentions)
        bench.edit(f"Dropped {name}. Space restores it.", drop=(*terms.drop, name), force=force)
    else:
        bench.say(f"{name} is not among the terms. f edits the formula.")


def force_or_free(bench: "Workbench", name: str) -> None:
    terms = bench.plan.terms
    message = f"{name} may leave again." if name in terms.force else f"{name} is forced into every model."
    bench.edit(message, force=toggled(terms.force, name), drop=without(terms.drop, name))
