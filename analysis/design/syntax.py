"""The grammar shared by formulas and expressions: R's operators and precedence, and nothing that runs."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from regsel.data.errors import RegselError

MAX_DEPTH = 40


class Name(NamedTuple):  # hashed many times for each column, which a tuple does fastest
    name: str


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Dot:
    """All other columns."""


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Negation:
    operand: "Node"


@dataclass(frozen=True)
class Chain:
    """Operators of equal precedence, from left to right. Flat, so that a long sum needs no deep recursion."""

    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]


Node = Name | Number | Dot | Call | Negation | Chain

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_PRECEDENCE = {
    "=": 0,
    "~": 1,
    **dict.fromkeys(COMPARISONS, 2),
    "+": 3,
    "-": 3,
    "*": 4,
    "/": 4,
    ":": 5,
    "^": 7,
}
_NEGATION = 6
_BARE_NAME = r"(?:[^\W\d]|\.[^\W\d])[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{_BARE_NAME})
    |`(?P<quoted>(?:[^`\\]|\\.)*)`|(?P<symbol>\*\*|[<>=!]=|\S))""",
    re.VERBOSE | re.DOTALL,
)
_is_bare = re.compile(_BARE_NAME).fullmatch


def quote(name: str) -> str:
    """A column's name as a formula writes it."""
    return name if _is_bare(name) else "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def parse(text: str) -> Node:
    return _Parser(text).whole()


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = [(m.lastgroup or "", m[m.lastgroup or 0], m.end()) for m in _TOKEN.finditer(text)]
        self.tokens.append(("end", "", len(text)))
        self.text = text
        self.at = 0
        self.depth = 0

    def whole(self) -> Node:
        node = self.expression(0)
        if self.tokens[self.at][0] != "end":
            raise self.unexpected("an operator such as +")
        return node

    def symbol(self) -> str:
        kind, value, _ = self.tokens[self.at]
        return "" if kind != "symbol" else "^" if value == "**" else value

    def accept(self, symbol: str) -> bool:
        found = self.symbol() == symbol
        self.at += found
        return found

    def expression(self, lowest: int) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise RegselError(f"The expression nests more than {MAX_DEPTH} deep.", "Simplify it.")
        node = self.operand()
        while (level := _PRECEDENCE.get(self.symbol(), -1)) >= lowest:
            rest = []
            while _PRECEDENCE.get(operator := self.symbol()) == level:
                self.at += 1
                rest.append((operator, self.expression(level if operator == "^" else level + 1)))
            node = Chain(node, tuple(rest))
        self.depth -= 1
        return node

    def operand(self) -> Node:
        kind, value, _ = self.tokens[self.at]
        if self.accept("-"):
            return Negation(self.expression(_NEGATION))
        if self.accept("."):
            return Dot()
        if self.accept("("):
            return self.closed(self.expression(0))
        if kind not in ("number", "name", "quoted"):
            raise self.unexpected("a column, a number or a function")
        self.at += 1
        if kind == "number":
            return Number(float(value))
        if kind == "name" and self.accept("("):
            arguments = [self.expression(0)]
            while self.accept(","):
                arguments.append(self.expression(0))
            return self.closed(Call(value, tuple(arguments)))
        return Name(re.sub(r"\\(.)", r"\1", value, flags=re.DOTALL))

    def closed(self, node: Node) -> Node:
        if not self.accept(")"):
            raise self.unexpected("a closing )")
        return node

    def unexpected(self, wanted: str) -> RegselError:
        kind, value, end = self.tokens[self.at]
        found = "the end" if kind == "end" else f"'{value}'"
        return RegselError(
            f"Expected {wanted} but found {found} in '{self.text[max(0, end - 40) : end]}'.",
            "Write it like y ~ a + b:c + I(x^2), with `backticks` around names that hold spaces or signs.",
        )


def unparse(node: Node, quoted: bool = True, lowest: int = 0) -> str:
    """Canonical text: as a formula writes it or, with `quoted` off, as a label."""
    match node:
        case Name(name):
            return quote(name) if quoted else name
        case Number(value):
            return repr(value).removesuffix(".0")
        case Dot():
            return "."
        case Call(function, arguments):
            return f"{function}({', '.join(unparse(a, quoted) for a in arguments)})"
        case Negation(operand):
            text, level = "-" + unparse(operand, quoted, _NEGATION), _NEGATION
        case Chain(first, rest):
            level = _PRECEDENCE[rest[0][0]]
            text = unparse(first, quoted, level + 1)
            for operator, operand in rest:
                text += (operator if operator in "^:/" else f" {operator} ") + unparse(
                    operand, quoted, level + 1
                )
    return f"({text})" if level < lowest else text


def names_in(node: Node) -> tuple[str, ...]:
    """The columns that a node mentions, in order and once each."""
    match node:
        case Name(name):
            return (name,)
        case Call(_, children):
            pass
        case Negation(operand):
            children = (operand,)
        case Chain(first, rest):
            children = (first, *(operand for _, operand in rest))
        case _:
            return ()
    return tuple(dict.fromkeys(name for child in children for name in names_in(child)))
