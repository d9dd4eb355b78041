"""How each step of a snippet is said in Python and in R. Text from a file only ever enters as a literal."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from regsel.analysis.report.snippet_rows import Reading

Level = str | float | None  # None is the level for gaps


def _wrapped(items: Iterable[str]) -> str:
    """A list of literals over several lines, broken only between them."""
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > 76:
            lines.append("")
        lines[-1] += f"{item}, "
    return "\n    ".join(line.rstrip() for line in lines).removesuffix(",")


def _formula_lines(response: str, terms: Sequence[str]) -> list[str]:
    text = f"{response} ~ {' + '.join(terms)}"
    return textwrap.wrap(text, 80, drop_whitespace=False, break_long_words=False, break_on_hyphens=False)


class Python:
    power = "**"
    poly_function = textwrap.dedent("""
        def poly(x, degree, weights=1):
            powers = np.vander((x - x.mean()) / x.std(), degree + 1, increasing=True)
            r = np.linalg.qr((powers.T * np.sqrt(np.asarray(weights))).T, mode='r')
            return (powers @ np.linalg.inv(r) * np.sign(np.diag(r)))[:, 1:]
    """)

    def literal(self, value: str | float) -> str:
        return repr(value).removesuffix(".0")

    def vector(self, values: Iterable[str | float]) -> str:
        return f"[{_wrapped(map(self.literal, values))}]"

    def function(self, name: str) -> str:
        return {"I": "I", "pmin": "np.minimum", "pmax": "np.maximum"}.get(name, f"np.{name}")

    def truth(self, comparison: str) -> str:
        return f"(1.0 * ({comparison}))"

    def read(self, reading: Reading, labelled: Sequence[str]) -> list[str]:
        lines = ["import numpy as np", "import pandas as pd", "import statsmodels.formula.api as smf", ""]
        if reading.command:
            lines[:0] = ["import io", "import subprocess", "import sys", ""]
            lines += [
                "# regsel reads the table, and hands over the rows in use.",
                f"words = {self.vector(reading.command)}",
                "rows = subprocess.check_output([sys.executable, '-m', 'regsel.cli.main', *words])",
            ]
        source = "io.BytesIO(rows)" if reading.file is None else self.literal(reading.file)
        types = f",\n    dtype=dict.fromkeys({self.vector(labelled)}, str)" if labelled else ""
        marks = f"na_values={self.vector(reading.missing)}, keep_default_na=False"
        lines.append(f"data = pd.read_csv({source}, {marks}{types})")
        if reading.held_out:
            lines.append(f"data = data.drop(data.index[{self.vector(reading.held_out)}])  # test rows")
        if reading.complete:
            lines.append(f"data = data.dropna(subset={self.vector(reading.complete)})")
        if reading.positive:
            lines.append(f"data = data[data[{self.literal(reading.positive)}] > 0]")
        return lines

    def copy(self, name: str, original: str) -> str:
        return f"data['{name}'] = data[{self.literal(original)}]"

    def keep(self, names: Sequence[str]) -> str:
        return f"data = data[{self.vector(names)}].copy()"

    def as_float(self, names: Sequence[str]) -> str:
        return f"data = data.astype(dict.fromkeys({self.vector(names)}, float))"

    def factor(self, name: str, source: str, levels: Sequence[Level], gap: str) -> str:
        values = f"data['{source}']" + (f".astype(object).fillna('{gap}')" if None in levels else "")
        listed = self.vector(gap if level is None else level for level in levels)
        return f"data['{name}'] = pd.Categorical({values}, {listed})"

    def indicator(self, name: str, source: str, level: Level) -> str:
        test = "isna()" if level is None else f"eq({self.literal(level)})"
        return f"data['{name}'] = data['{source}'].{test}.astype(float)"

    def poly(self, names: Sequence[str], value: str, weights: str | None) -> str:
        weighted = f", data['{weights}']" if weights else ""
        return f"data[{self.vector(names)}] = poly({value}, {len(names)}{weighted})"

    def needs_poly_function(self, weights: str | None) -> bool:
        return True

    def column(self, name: str) -> str:
        return f"data['{name}']"

    def fit(self, response: str, terms: Sequence[str], weights: str | None) -> list[str]:
        call = f"smf.wls(formula, data, weights=data['{weights}'])" if weights else "smf.ols(formula, data)"
        text = _formula_lines(response, terms)
        formula = repr(text[0]) if len(text) == 1 else "(" + "\n    ".join(map(repr, text)) + ")"
        return [f"formula = {formula}", f"fit = {call}.fit(method='qr')", "print(fit.summary())"]

    def apply(self, products: Mapping[str, float]) -> list[str]:
        return ["fitted = (", *(f"    {b:+} * {product}" for product, b in products.items()), ")"]


class R:
    power = "^"
    poly_function = textwrap.dedent("""
        weighted_poly <- function(x, degree, weights) {
          powers <- outer((x - mean(x)) / sd(x), 0:degree, "^")
          r <- qr.R(qr(powers * sqrt(weights), tol = 0))
          (powers %*% solve(r) %*% diag(sign(diag(r))))[, -1, drop = FALSE]
        }
    """)

    def literal(self, value: str | float) -> str:
        if not isinstance(value, str):
            return repr(value).removesuffix(".0")
        escaped = value.replace("\\", "\\\\").replace('"', '\\"')
        # Escapes mean the same in every locale.
        return '"' + "".join(c if " " <= c <= "~" else f"\\U{{{ord(c):x}}}" for c in escaped) + '"'

    def vector(self, values: Iterable[str | float]) -> str:
        return f"c({_wrapped(map(self.literal, values))})"

    def function(self, name: str) -> str:
        return name

    def truth(self, comparison: str) -> str:
        return f"as.numeric({comparison})"

    def read(self, reading: Reading, labelled: Sequence[str]) -> list[str]:
        lines = []
        if reading.command:
            lines += [
                "# regsel reads the table, and hands over the rows in use.",
                f"words <- {self.vector(reading.command)}",
                "rows <- tempfile()",
                'system2("regsel", shQuote(words), stdout = rows)',
            ]
        source = "rows" if reading.file is None else self.literal(reading.file)
        options = f'na.strings = {self.vector(reading.missing)}, check.names = FALSE, encoding = "UTF-8"'
        if labelled:
            options += f',\n    colClasses = sapply({self.vector(labelled)}, function(name) "character")'
        lines.append(f"data <- read.csv({source}, {options})")
        if reading.held_out:
            lines.append(f"data <- data[-{self.vector(row + 1 for row in reading.held_out)}, ]  # test rows")
        if reading.complete:
            lines.append(f"data <- data[complete.cases(data[{self.vector(reading.complete)}]), ]")
        if reading.positive:
            lines.append(f"data <- data[data[[{self.literal(reading.positive)}]] > 0, ]")
        return lines

    def copy(self, name: str, original: str) -> str:
        return f"data${name} <- data[[{self.literal(original)}]]"

    def keep(self, names: Sequence[str]) -> str:
        return f"data <- data[{self.vector(names)}]"

    def as_float(self, names: Sequence[str]) -> str:
        return f"for (name in {self.vector(names)}) data[[name]] <- as.numeric(data[[name]])"

    def factor(self, name: str, source: str, levels: Sequence[Level], gap: str) -> str:
        listed = _wrapped("NA" if level is None else self.literal(level) for level in levels)
        return f"data${name} <- factor(data${source}, c({listed}){', exclude = NULL' * (None in levels)})"

    def indicator(self, name: str, source: str, level: Level) -> str:
        return (
            f"data${name} <- as.numeric(data${source} %in% {'NA' if level is None else self.literal(level)})"
        )

    def poly(self, names: Sequence[str], value: str, weights: str | None) -> str:
        call = f"weighted_poly({value}, {len(names)}, data${weights})"
        call = call if weights else f"poly({value}, {len(names)})"
        return f"data[{self.vector(names)}] <- as.data.frame(unclass({call}))"

    def needs_poly_function(self, weights: str | None) -> bool:
        return weights is not None

    def column(self, name: str) -> str:
        return f"data${name}"

    def fit(self, response: str, terms: Sequence[str], weights: str | None) -> list[str]:
        options = f", weights = {weights}" if weights else ""
        formula = "\n    ".join(map(str.rstrip, _formula_lines(response, terms)))
        return [f"fit <- lm({formula}, data{options}, tol = 1e-11)", "summary(fit)"]

    def apply(self, products: Mapping[str, float]) -> list[str]:
        return ["fitted <- (", *(f"    {b:+} * {product}" for product, b in products.items()), ")"]


Language = Python | R
