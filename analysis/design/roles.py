"""What each column does under a plan: the response, a predictor, or set aside for a reason."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from regsel.analysis.design.formula import Atom, Formula, Product, crossed, expand, parse_formula
from regsel.analysis.design.syntax import Dot, Name, Node, names_in, unparse
from regsel.analysis.plan import Plan
from regsel.data.dataset import Column, Dataset
from regsel.data.errors import RegselError

MAX_MISSING_SHARE = 0.1
_CONSTANT = "it is constant"


@dataclass(frozen=True)
class Roles:
    response: Node
    products: list[Product]
    atoms: list[Atom]  # in the order in which a product names them
    intercept: bool
    set_aside: dict[str, str]  # column: reason


def require_known(name: str, known: Iterable[str], what: str = "column") -> None:
    """Refuse a name that is not among the known, with the nearest one as the remedy."""
    if name in known:
        return
    names = list(known)
    near = [other for other in names if other.lower() == name.lower()]
    near = near or difflib.get_close_matches(name, names, n=1)
    listed = ", ".join(names[:12]) + (", ..." if len(names) > 12 else ".")
    remedy = f"Did you mean '{near[0]}'?" if near else f"The {what}s are {listed}"
    raise RegselError(f"There is no {what} '{name}'.", remedy)


def formula_of(plan: Plan) -> Formula:
    if plan.terms.formula is not None:
        return parse_formula(plan.terms.formula)
    if plan.terms.response is None:
        raise RegselError("No response is chosen.", "Name one with -y COLUMN, or give a --formula.")
    return Formula(Name(plan.terms.response), Dot())


def assign_roles(dataset: Dataset, plan: Plan) -> Roles:
    settings = plan.terms
    formula = formula_of(plan)
    responses = names_in(formula.response)
    for name in (*responses, *settings.keep, *settings.factor, *plan.bookkeeping_columns):
        require_known(name, dataset.columns)
    if not responses:
        raise RegselError("The response names no column.", "Put a column to the left of ~.")
    for name in responses:
        if name in settings.factor:
            raise RegselError(f"The response '{name}' cannot be a factor.", "Take it out of the factors.")
        if dataset.columns[name].kind != "numeric":
            raise RegselError(
                f"The response '{name}' holds {'dates' if dataset.columns[name].kind == 'date' else 'text'}"
                ", not numbers.",
                f"Choose a numeric column, or read this one as numbers with --numeric {name}.",
            )

    wanted = {*settings.keep, *settings.force, *settings.factor}
    _, outline, intercept = expand(formula.right_side, [".", ".."])  # stand-ins for all other columns
    dot, set_aside = [], {}
    excluded = {*responses, *plan.bookkeeping_columns, *settings.drop}
    for name, column in dataset.columns.items():
        if name in excluded:
            continue
        reason = _reason_to_set_aside(column, dataset.row_count)
        if reason == _CONSTANT and not intercept:  # it is the intercept
            reason = ""
        if reason and (name not in wanted or column.constant):
            set_aside[name] = reason
        else:
            dot.append(name)

    counters = [name for name in set_aside if dataset.columns[name].row_counter]
    if counters and not dot:  # the only predictor, as in a series over time
        dot.append(counters[0])
        del set_aside[counters[0]]

    products, atoms, _ = expand(formula.right_side, dot)
    for atom in atoms if settings.formula else ():
        for name in names_in(atom.node):
            require_known(name, dataset.columns)
    itself = frozenset({(Atom(formula.response), 1)})
    products = [product for product in products if product != itself]
    products = _with_products_and_powers(products, dataset, plan)
    if settings.formula:
        used = {name for product in products for atom, _ in product for name in names_in(atom.node)}
        set_aside = {name: reason for name, reason in set_aside.items() if name not in used}
        if Atom(Name(".")) not in outline:  # no other column was asked for
            set_aside = {}
        if used.issuperset(responses):
            raise RegselError(
                f"The response '{unparse(formula.response, quoted=False)}' is also among the predictors.",
                "Take it out of the terms: no model can use what it is to predict.",
            )
    return Roles(formula.response, products, atoms, intercept, set_aside)


def _reason_to_set_aside(column: Column, rows: int) -> str:
    if column.missing == rows:
        return "it is empty"
    if column.kind == "date":
        return "it holds dates"
    if column.kind == "text":
        return "it looks like an identifier"
    if column.row_counter:
        return "it counts the rows"
    if column.constant and (column.kind == "numeric" or not column.missing):
        return _CONSTANT
    if column.kind == "numeric" and column.missing > MAX_MISSING_SHARE * rows:
        return f"it is missing in {column.missing / rows:.0%} of the rows"
    return ""


def is_factor(atom: Atom, dataset: Dataset, plan: Plan) -> bool:
    if atom.role != "plain" or not isinstance(atom.node, Name):
        return atom.role == "factor"
    return atom.node.name in plan.terms.factor or dataset.columns[atom.node.name].kind in ("factor", "text")


def _with_products_and_powers(products: list[Product], dataset: Dataset, plan: Plan) -> list[Product]:
    if plan.terms.interactions == 1 and plan.terms.degree == 1:
        return products
    mains = [atom for product in products if len(product) == 1 for atom, power in product if power == 1]
    mains = [atom for atom in mains if atom.role != "poly"]
    interactions = crossed((frozenset({(atom, 1)}) for atom in mains), plan.terms.interactions)
    powers = [
        frozenset({(atom, power)})
        for power in range(2, plan.terms.degree + 1)
        for atom in mains
        if not is_factor(atom, dataset, plan) and _has_more_values_than(power, atom, dataset)
    ]
    return list(dict.fromkeys([*products, *interactions, *powers]))


def _has_more_values_than(count: int, atom: Atom, dataset: Dataset) -> bool:
    """The square of a column with two values is that column again."""
    if not isinstance(atom.node, Name) or not dataset.in_memory:
        return True
    values = dataset.frame[atom.node.name]
    return values.iloc[:200].nunique() > count or values.nunique() > count
