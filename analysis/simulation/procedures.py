"""A method with its way of choosing a model, from text such as best:bic or stepwise:p:p-enter=0.01."""

from dataclasses import dataclass
from typing import Any

from regsel.analysis.design.roles import require_known
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.plan import GREEDY, Plan
from regsel.analysis.run import criterion_of
from regsel.analysis.settings import all_settings, updated
from regsel.data.errors import RegselError


@dataclass(frozen=True)
class Procedure:
    label: str
    plan: Plan

    @property
    def needs_test_rows(self) -> bool:
        return criterion_of(self.plan.search) == "test_rmse"


def parse_procedure(text: str) -> Procedure:
    method, *words = (word.strip() for word in text.split(":"))
    require_known(method, METHODS, "method")
    plan = Plan()
    known = {s.flag.lstrip("-"): s for part in (plan.search, plan.cv) for s, _ in all_settings(part)}
    changes: dict[str, Any] = {"method": method}
    for word in words:
        name, equals, value = word.partition("=")
        flag = name.replace("_", "-")
        if word == "p":
            if method not in GREEDY:
                raise RegselError(f"{method} does not choose by p-values.", f"Use {', '.join(GREEDY)}.")
            changes["stop_rule"] = "p"
        elif flag in known and known[flag].kind is bool and not equals:
            changes[known[flag].name] = True
        elif not equals:
            changes["criterion"] = known["criterion"].parse(word)
        else:
            require_known(flag, known, "setting")
            changes[known[flag].name] = known[flag].parse(value)
    return Procedure(":".join([method, *words]), updated(plan, changes))
