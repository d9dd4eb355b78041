"""A model as a formula, or as Python or R code that gives the same coefficients from the same rows."""

import keyword
import re
import unicodedata
from collections.abc import Callable

import numpy as np

from regsel.analysis.design.expression import ROW_FUNCTIONS
from regsel.analysis.design.syntax import COMPARISONS, Call, Chain, Name, Negation, Node, Number, parse
from regsel.analysis.design.terms import MISSING_LEVEL, Parts, Variable, with_power
from regsel.analysis.model import Model
from regsel.analysis.output.cells import printable
from regsel.analysis.prediction.portable import method_name
from regsel.analysis.report.languages import Language, Level, Python, R
from regsel.analysis.report.snippet_rows import is_labelled, reading_of
from regsel.data.errors import RegselError

KINDS = ("formula", "statsmodels", "r")

_RESERVED = {
    *keyword.kwlist, *ROW_FUNCTIONS, "C", "Q", "np", "Intercept", "function", "next", "repeat",
    "TRUE", "FALSE",
    "NULL", "NA", "NaN", "Inf", "NA_real_", "NA_integer_", "NA_character_", "NA_complex_", "center", "scale",
    "standardize", "Treatment", "Poly", "Sum", "Diff", "Helmert", "bs", "cr", "cc", "te",
}  # fmt: skip
_IS_SAFE = re.compile(r"[A-Za-z][A-Za-z0-9_]*").fullmatch


def snippet(model: Model, kind: str) -> str:
    """`kind` is one of KINDS."""
    if kind == "formula":
        caveat = "# The formula alone fits another model. The R and Python code give this one.\n"
        return printable(model.formula) + "\n" + ("" if _formula_suffices(model) else caveat)
    if kind not in KINDS:
        raise RegselError(f"There is no snippet of the kind '{kind}'.", f"Use one of {', '.join(KINDS)}.")
    return "\n".join(_Writer(model, R() if kind == "r" else Python()).lines()) + "\n"


def _formula_suffices(model: Model) -> bool:
    """A formula cannot shrink, pick single levels, or omit a reference level whose margin is absent."""
    candidates = model.design.candidates
    factors = {i for i, variable in enumerate(candidates.variables) if variable.kind == "factor"}
    products = [
        tuple((i, 1 if i in factors else k) for i, k in candidates.columns[term.start].parts)
        for term in candidates.terms
    ]
    own = {products[t] for t in model.terms}
    margins = {with_power(parts, i, 0) for parts in own for i, _ in parts if i in factors}
    if margins and model.design.plan.terms.split_factors:
        return False
    return model.is_least_squares and (margins - own).isdisjoint(products)


def _code(node: Node, language: Language, column: Callable[[str], str]) -> str:
    def operand(node: Node) -> str:
        return f"({text(node)})" if isinstance(node, Chain | Negation) else text(node)

    def text(node: Node) -> str:
        match node:
            case Name(name):
                return column(name)
            case Number(value):
                return language.literal(value)
            case Negation(inner):
                return "-" + operand(inner)
            case Call("I", (inner,)):
                return operand(inner)
            case Call(function, arguments):
                return f"{language.function(function)}({', '.join(map(text, arguments))})"
        assert isinstance(node, Chain)
        result = operand(node.first)
        for operator, right in node.rest:
            result += f" {language.power if operator == '^' else operator} {operand(right)}"
            result = language.truth(result) if operator in COMPARISONS else result
        return result

    match node:
        case Call("I", (inner,)):
            return text(inner)
    return text(node)


class _Writer:
    """Columns get plain names first, so that no text from a file stands in a formula, which is code."""

    def __init__(self, model: Model, language: Language) -> None:
        self.model, self.language, self.design = model, language, model.design
        candidates = self.design.candidates
        self.response, self.variables = candidates.response, candidates.variables
        self.columns = [candidates.columns[j].parts for j in np.flatnonzero(model.columns)]
        self.powers: dict[int, set[int]] = {}  # or levels
        for index, k in sorted({part for parts in self.columns for part in parts}):
            self.powers.setdefault(index, set()).add(k)
        self.weights = self.design.rows.source.weights
        sources = [name for index in self.powers for name in self.variables[index].sources]
        self.sources = list(dict.fromkeys([*self.response.sources, *sources, *filter(None, [self.weights])]))
        self.reading = reading_of(self.design, self.sources)
        self.taken = {*self.design.rows.source.dataset.columns, *_RESERVED}
        self.names = {n: n if _IS_SAFE(n) and n not in _RESERVED else self.new_name(n) for n in self.sources}
        self.made: dict[tuple[int, int], str] = {}  # the column or factor that stands for a part

    def new_name(self, text: str) -> str:
        letters = unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore").decode()
        name = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
        name = name if name[:1].isalpha() else f"x{name}"
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def lines(self) -> list[str]:
        language, model, spelled = self.language, self.model, self.reading.spelled
        weights = self.names[self.weights] if self.weights else None
        lines = language.read(self.reading, [spelled(n) for n in self.sources if is_labelled(self.design, n)])
        lines += [language.copy(new, spelled(name)) for name, new in self.names.items() if new != name]
        # A formula trips over other columns too: one named as a function, or in R one with no name.
        lines.append(language.keep(list(self.names.values())))
        lines += self.floats() + self.factors() + self.polynomials(weights)
        if not model.is_least_squares:
            products = [" * ".join(self.part(*part, language.column) for part in p) for p in self.columns]
            values = model.estimates[model.in_use].tolist()
            applied = dict(zip(["1"] * self.design.intercept + products, values, strict=True))
            remark = (
                f"# {printable(method_name(model))} is not least squares: these are regsel's coefficients."
            )
            return [*lines, "", remark, *language.apply(applied or {"1": 0.0})]
        terms = list(dict.fromkeys(":".join(self.in_formula(*part) for part in p) for p in self.columns))
        terms = (terms or ["1"]) if self.design.intercept else ["0", *terms]
        return [*lines, "", *language.fit(self.shielded(self.response), terms, weights)]

    def floats(self) -> list[str]:
        """Whole numbers would overflow in arithmetic."""
        computed = [self.response] * (self.response.sources != (self.response.label,))
        for index, powers in self.powers.items():
            variable = self.variables[index]
            plain = variable.sources == (variable.label,) and (powers == {1} and self.model.is_least_squares)
            computed += [variable] * (variable.kind != "factor" and not plain)
        names = list(dict.fromkeys(self.names[name] for variable in computed for name in variable.sources))
        return [self.language.as_float(names)] if names else []

    def factors(self) -> list[str]:
        lines = []
        whole = self.model.is_least_squares and self.factors_are_whole()
        for index, used in self.powers.items():
            variable = self.variables[index]
            if variable.kind != "factor":
                continue
            source = self.names[variable.sources[0]]
            levels = [self.level(variable, level) for level in variable.levels]
            if whole:
                name = (
                    source if is_labelled(self.design, variable.sources[0]) else self.new_name(f"{source}_f")
                )
                self.made |= {(index, k): name for k in used}
                lines.append(self.language.factor(name, source, levels, MISSING_LEVEL))
                continue
            for k in sorted(used):
                self.made[index, k] = self.new_name(f"{source}_{variable.levels[k]}")
                lines.append(self.language.indicator(self.made[index, k], source, levels[k]))
        return lines

    def level(self, variable: Variable, level: str) -> Level:
        name = variable.sources[0]
        if level == MISSING_LEVEL and level not in self.design.rows.source.dataset.columns[name].levels:
            return None
        return self.reading.spelled(level) if is_labelled(self.design, name) else float(level)

    def factors_are_whole(self) -> bool:
        """Whether a formula would make these very columns: all levels but the first, over their margin."""
        present: set[Parts] = {*self.columns, *([()] if self.design.intercept else [])}
        return all(
            k > 0 and with_power(parts, index, other) in present  # at 0, that is the margin
            for parts in self.columns
            for index, k in parts
            for other in range(len(self.variables[index].levels))
        )

    def polynomials(self, weights: str | None) -> list[str]:
        lines = []
        for index, used in self.powers.items():
            variable = self.variables[index]
            if variable.kind == "poly":
                names = [self.new_name(f"{variable.label}_poly{k}") for k in range(1, max(used) + 1)]
                self.made |= {(index, k): name for k, name in enumerate(names, 1)}
                lines.append(self.language.poly(names, self.value(variable, self.language.column), weights))
        needed = bool(lines) and self.language.needs_poly_function(weights)
        return [self.language.poly_function] * needed + lines

    def value(self, variable: Variable, column: Callable[[str], str] = str) -> str:
        return _code(parse(variable.code), self.language, lambda name: column(self.names[name]))

    def part(self, index: int, k: int, column: Callable[[str], str] = str) -> str:
        if (index, k) in self.made:
            return column(self.made[index, k])
        variable = self.variables[index]
        value = self.value(variable, column)
        value = f"({value})" if _is_arithmetic(variable) else value
        return value if k == 1 else f"{value}{self.language.power}{k}"

    def shielded(self, variable: Variable) -> str:
        return f"I({self.value(variable)})" if _is_arithmetic(variable) else self.value(variable)

    def in_formula(self, index: int, k: int) -> str:
        if (index, k) in self.made:
            return self.made[index, k]
        return self.shielded(self.variables[index]) if k == 1 else f"I({self.part(index, k)})"


def _is_arithmetic(variable: Variable) -> bool:
    node = parse(variable.code)
    return not isinstance(node, Name | Call) or (isinstance(node, Call) and node.function == "I")
