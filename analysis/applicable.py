"""Options that an analysis would ignore.

The app keeps them, as its user may switch back. A command or a function refuses them as a likely mistake.
"""

from collections.abc import Collection, Iterator, Sequence

from regsel.analysis.design.design import Design
from regsel.analysis.design.roles import formula_of
from regsel.analysis.design.syntax import names_in
from regsel.analysis.plan import Plan
from regsel.analysis.run import has_fixed_penalty
from regsel.analysis.settings import all_settings, updated
from regsel.data.errors import RegselError


def _ignored(plan: Plan, methods: Collection[str]) -> Iterator[tuple[str, RegselError]]:
    terms, split, search = plan.terms, plan.split, plan.search
    given = {setting.name: setting for setting, value in all_settings(plan) if value != setting.default}
    for name, setting in given.items():
        users = setting.option.methods
        if users and set(users).isdisjoint(methods):
            cause = f"{setting.flag} does not apply to the method {', '.join(methods)}."
            yield name, RegselError(cause, f"Leave it out, or add --method with one of {', '.join(users)}.")
    other_response = terms.formula is not None and terms.response not in names_in(formula_of(plan).response)
    for name, holds, cause, remedy in (
        ("response", other_response, "is not the formula's response", "Leave it out."),
        ("criterion", set(methods) == {"full"}, "has no models to choose from", "Add --method best."),
        ("criterion", has_fixed_penalty(search), "has one penalty to choose from", "Give several, or none."),
        ("p_enter", search.stop_rule != "p", "needs a rule that uses it", "Add --stop-rule p."),
        ("p_remove", search.stop_rule != "p", "needs a rule that uses it", "Add --stop-rule p."),
        ("test_sheet", split.test_file is None, "needs the workbook that holds it", "Add --test."),
        ("test_value", split.test_column is None, "needs the column that holds it", "Add --test-column."),
        ("test_strata", split.test_last, "cannot balance the last rows", "Leave out one of the two."),
    ):  # fmt: skip
        if holds and name in given:
            yield name, RegselError(f"{given[name].flag} {cause}.", remedy)


def require_applicable(plan: Plan, methods: Collection[str] = ()) -> None:
    """Each option must matter to one of `methods`, which default to the plan's own."""
    for _, error in _ignored(plan, methods or [plan.search.method]):
        raise error


def _idle_drops(design: Design, methods: Collection[str]) -> list[str]:
    sources = design.candidates.response.sources
    responses = [name for name in design.plan.terms.drop if (name,) == sources]
    # The search by degree makes products of its own, and heeds drops among them.
    return responses + ([] if "cv-forward" in methods else list(design.account.idle_drops))


def require_real_drops(designs: Sequence[Design], methods: Collection[str]) -> None:
    """Each dropped term must have been a candidate in one of the designs."""
    idle = [_idle_drops(design, methods) for design in designs]
    for label in idle[0]:
        if all(label in labels for labels in idle):
            raise RegselError(
                f"'{label}' is not among the candidates, so it cannot be dropped.",
                "Check the spelling. A product needs --interactions, and a level --split-factors.",
            )


def without_ignored(plan: Plan, design: Design) -> Plan:
    """The same analysis, as a command accepts it."""
    methods = [plan.search.method]
    defaults = {setting.name: setting.default for setting, _ in all_settings(plan)}
    idle = _idle_drops(design, methods)
    changes = {name: defaults[name] for name, _ in _ignored(plan, methods)}
    return updated(plan, changes | {"drop": [label for label in plan.terms.drop if label not in idle]})
