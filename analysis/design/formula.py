"""R's term algebra: from a parsed formula to a list of products."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from regsel.analysis.design.syntax import Call, Chain, Dot, Name, Negation, Node, Number, parse, unparse
from regsel.data.errors import RegselError
from regsel.data.limits import MAX_DESIGN_COLUMNS

MAX_POWER = 20


class Atom(NamedTuple):
    """What a term multiplies together: a column or a function of columns.

    I(a*b) and raw polynomials are atoms of their own while terms are crossed, as a:a is a, but a:I(a*b) is
    not a:b. `expand` multiplies them out.
    """

    node: Node
    role: Literal["plain", "factor", "poly", "raw", "monomial"] = "plain"
    degree: int = 0  # of poly


Product = frozenset[tuple[Atom, int]]  # atoms with their powers
_Products = dict[Product, None]  # a set that keeps its order


@dataclass(frozen=True)
class Formula:
    response: Node
    right_side: Node


def parse_formula(text: str) -> Formula:
    match parse(text):
        case Chain(response, (("~", right_side),)):
            return Formula(response, right_side)
    raise RegselError("A formula needs a response, one ~, and terms.", "Write it like y ~ a + b, or y ~ .")


def expand(right_side: Node, dot: Sequence[str]) -> tuple[list[Product], list[Atom], bool]:
    """The products that the right side stands for, their atoms as first mentioned, and the intercept."""
    algebra = _Algebra(dot)
    products = algebra.products(right_side)
    atoms = dict.fromkeys(plain for atom in algebra.atoms for plain in _multiplied_out(atom, 1))
    return list(dict.fromkeys(map(_merge_powers, products))), list(atoms), algebra.intercept


def crossed(products: Iterable[Product], order: int) -> list[Product]:
    """R's (a + b + ...)^order."""
    base = dict.fromkeys(products)
    result = base
    for _ in range(min(order, len(base)) - 1):
        result = result | _interact(result, base)
    return list(result)


def too_many_columns() -> RegselError:
    return RegselError(
        f"These terms make more than {MAX_DESIGN_COLUMNS:,} columns, which is the limit.",
        "Drop some predictors, or name the interactions and powers that you want in a formula.",
    )


def _interact(left: _Products, right: _Products) -> _Products:
    result: _Products = {}
    for a in left:
        result.update(dict.fromkeys(a | b for b in right))
        if len(result) > MAX_DESIGN_COLUMNS:
            raise too_many_columns()
    return result


def _merge_powers(product: Product) -> Product:
    """x:I(x^2) is x cubed."""
    if len(product) == 1 and next(iter(product))[0].role == "plain":
        return product
    powers: Counter[Atom] = Counter()
    # A polynomial is one variable to R, so crossing it with itself leaves its highest power.
    for atom, power in dict(sorted(product, key=lambda part: part[1])).items():
        powers.update(_multiplied_out(atom, power))
    return frozenset(powers.items())


def _multiplied_out(atom: Atom, power: int) -> dict[Atom, int]:
    if atom.role == "monomial":
        return _monomial(atom.node) or {}
    return {Atom(atom.node) if atom.role == "raw" else atom: power}


def _whole_number(node: Node, context: Node) -> int:
    if isinstance(node, Number) and node.value.is_integer() and 1 <= node.value <= MAX_POWER:
        return int(node.value)
    raise RegselError(
        f"{unparse(context)} needs a whole number from 1 to {MAX_POWER}.",
        "Write it like (a + b)^2 or poly(x, 3).",
    )


def _monomial(node: Node) -> Counter[Atom] | None:
    """The powers in a^2*b, so that I(a^2*b) takes its place in the hierarchy."""
    match node:
        case Name() | Call():
            return Counter({Atom(node): 1})
        case Chain(Name() | Call() as base, (("^", Number(power)),)):
            if power.is_integer() and 1 <= power <= MAX_POWER:
                return Counter({Atom(base): int(power)})
        case Chain(first, rest) if all(operator == "*" for operator, _ in rest):
            parts = [_monomial(part) for part in (first, *(operand for _, operand in rest))]
            if all(parts):
                return sum(filter(None, parts), Counter())
    return None


class _Algebra:
    def __init__(self, dot: Sequence[str]) -> None:
        self.dot = dot
        self.intercept = True
        self.atoms: dict[Atom, None] = {}

    def mention(self, monomials: Iterable[dict[Atom, int]]) -> _Products:
        products: _Products = {}
        for powers in monomials:
            self.atoms.update(dict.fromkeys(powers))
            products[frozenset(powers.items())] = None
        return products

    def products(self, node: Node) -> _Products:
        match node:
            case Dot():
                return self.mention({Atom(Name(name)): 1} for name in self.dot)
            case Name():
                return self.mention([{Atom(node): 1}])
            case Number(0 | 1):
                self.intercept = node == Number(1)
                return {}
            case Negation(operand):
                return self.combine({}, "-", operand, node)
            case Call():
                return self.mention(_call(node))
            case Chain(first, rest):
                result = self.products(first)
                for operator, operand in rest:
                    result = self.combine(result, operator, operand, node)
                return result
        raise _not_a_term(node)

    def combine(self, left: _Products, operator: str, operand: Node, context: Node) -> _Products:
        if operator == "^":
            order = _whole_number(operand, context)
            if len(left) == 1 and order > 1 and Dot() != getattr(context, "first", None):
                raise RegselError(
                    f"In a formula ^ crosses terms, so {unparse(context)} is not a power.",
                    f"Write I({unparse(context)}).",
                )
            return dict.fromkeys(crossed(left, order))
        if operator == "-" and operand in (Number(0), Number(1)):
            self.intercept = operand == Number(0)
            return left
        if operator != "+" and isinstance(operand, Number):
            raise _not_a_term(context)
        right = self.products(operand)
        match operator:
            case "+":
                left.update(right)
                return left
            case "-":
                removed = set(map(_merge_powers, right))
                return {product: None for product in left if _merge_powers(product) not in removed}
            case ":":
                return _interact(left, right)
            case "*":
                return left | right | _interact(left, right)
            case "/":
                return left | _interact({frozenset().union(*left): None}, right)
        raise _not_a_term(context)


def _not_a_term(node: Node) -> RegselError:
    return RegselError(f"{unparse(node)} is not a term.", "Put arithmetic inside I(), as in I(2 * x).")


def _call(node: Call) -> list[dict[Atom, int]]:
    match node:
        case Call("factor" | "as.factor" | "C", (Name() as name,)):
            return [{Atom(name, "factor"): 1}]
        case Call("poly", (base, Chain(Name("degree"), (("=", order),)) | order, *raw)):
            degree = _whole_number(order, node)
            if [unparse(argument) for argument in raw] not in ([], ["raw = TRUE"], ["raw = T"]):
                raise RegselError(f"{unparse(node)} is not understood.", "Write it like poly(x, 3).")
            atom = Atom(base, "raw" if raw else "poly", degree)
            return [{atom: power} for power in range(1, degree + 1)]
        case Call("poly" | "factor" | "as.factor" | "C", _):
            raise RegselError(f"{unparse(node)} is not understood.", "Write it like poly(x, 3) or factor(g).")
        case Call("I", (argument,)) if _monomial(argument):
            return [{Atom(argument, "monomial"): 1}]
    return [{Atom(node): 1}]
