import numpy as np
import pytest
from model_helpers import design_of, fitted, noise

from regsel.analysis.design.syntax import parse, quote, unparse
from regsel.data.errors import RegselError


def labels(formula, **settings):
    return [term.label for term in design_of(noise(40, "y a b c"), formula, **settings).terms]


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        (".", "a b c"),
        (".^2 - a:b", "a b c a:c b:c"),
        ("a*b - I(a * b)", "a b"),
        (". - b", "a c"),
        ("a*b", "a b a:b"),
        ("b:a + a:b", "b:a"),
        ("(a + b):c", "a:c b:c"),
        ("a/b", "a a:b"),
        ("(a + b + c)**3", "a b c a:b a:c b:c a:b:c"),
        ("a + I(a^2) + a:I(a^2)", "a I(a^2) I(a^3)"),
        ("a:a", "a"),
        ("a * I(a * b)", "a a:b I(a^2):b"),
        ("(a + I(a^2))^2:a", "a I(a^3)"),
        ("poly(a, 2, raw = TRUE):a", "I(a^2) I(a^3)"),
        ("(poly(a, 2, raw = TRUE) + b)^2", "a b a:b I(a^2) I(a^2):b"),
        ("I(a * b) + a:b", "a:b"),
        ("poly(a, 2, raw = TRUE)", "a I(a^2)"),
        ("exp(a) + y", "exp(a)"),
        ("1", ""),
    ],
)
def test_term_algebra_is_that_of_r(right, expected):
    assert labels(f"y ~ {right}") == expected.split()


@pytest.mark.parametrize(
    ("right", "has"), [("a", True), ("0 + a", False), ("a - 1", False), ("-1 + a", False)]
)
def test_the_intercept_can_be_removed(right, has):
    assert design_of(noise(9, "y a"), f"y ~ {right}").intercept == has


def test_options_add_products_and_powers_with_their_hierarchy():
    design = design_of(noise(40, "y a b"), interactions=2, degree=3)
    needs = {t.label: [design.terms[g[0]].label for g in t.needs] for t in design.terms}
    assert needs == {
        "a": [], "b": [], "a:b": ["a", "b"], "I(a^2)": ["a"], "I(b^2)": ["b"],
        "I(a^3)": ["I(a^2)"], "I(b^3)": ["I(b^2)"],
    }  # fmt: skip
    assert design_of(noise(40, "y a b"), interactions=2, hierarchy="weak").terms[2].needs == ((0, 1),)
    assert design_of(noise(40, "y a b"), interactions=2, hierarchy="none").terms[2].needs == ()


def test_dropping_takes_dependent_terms_along():
    assert labels("y ~ .^2", drop=["a"]) == ["b", "c", "b:c"]
    assert labels("y ~ .^3", drop=["b:a"]) == ["a", "b", "c", "a:c", "b:c"]
    assert labels("y ~ a", degree=2, drop=["a^2"]) == ["a"]
    assert labels("y ~ a + b", drop=["a:b"]) == ["a", "b"]
    assert labels("y ~ (. - a)^2") == ["b", "c", "b:c"]


def test_forcing_a_product_forces_what_it_needs():
    assert design_of(noise(40, "y a b c"), "y ~ .^2", force=["c:a"]).forced == (0, 2, 4)


def test_integer_arithmetic_is_neither_xor_nor_overflowing():
    frame = noise(30, "y").assign(k=np.arange(30) ** 2 * 10**7 + 3)
    frame["y"] = 1 + 2e-19 * frame.k.astype(float) ** 2
    assert fitted(frame, "y ~ I(k^2)").coefficients["I(k^2)"] == pytest.approx(2e-19)


def test_a_transformed_quoted_response_leaves_the_dot():
    frame = np.exp(noise(20, "a b")).rename(columns={"a": "sale price"})
    assert [term.label for term in design_of(frame, "log(`sale price`) ~ .").terms] == ["b"]


def test_any_header_works_and_keeps_its_label():
    names = ["floor area", "2nd", "log", "class", "größe", "a`b", "a\\", "x + y", ".", "[bold]"]
    frame = noise(40, len(names)).set_axis([*names, "y"], axis=1)
    model = fitted(frame)
    assert list(model.labels) == names
    assert fitted(frame, model.formula).coefficients == model.coefficients
    assert [parse(quote(name)).name for name in names] == names


def test_colliding_labels_are_told_apart():
    frame = noise(40, "y a b a:b Intercept")
    assert list(fitted(frame, "y ~ . + a:b").coefficients) == [
        "Intercept",
        "a",
        "b",
        "`a:b`",
        "`Intercept`",
        "a:b",
    ]


@pytest.mark.parametrize("text", ["a - (b - c)", "-a^2", "(-a)^2", "a/(b * c)", "2^3^a", "(2^3)^a", "a^(-1)"])
def test_text_survives_a_round_trip(text):
    assert parse(unparse(parse(text))) == parse(text)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ a +", "Expected a column"),
        ("y ~ (a + b", "closing"),
        ("y a", "Expected an operator"),
        ("a + b", "needs a response"),
        ("y ~ A", "Did you mean 'a'"),
        ("y ~ T", "no column 'T'"),
        ("y ~ a * y", "also among the predictors"),
        ("exp(y) ~ a + y", "also among the predictors"),
        ("y ~ a^2", r"Write I\(a\^2\)"),
        ("y ~ 2 * a", "not a term"),
        ("y ~ log(a)", "undefined or too large on line"),
        ("y ~ log(a, 2)", "wrong number"),
        ("y ~ poly(a, 99)", "whole number"),
        ("y ~ poly(a, 2):b", "lower orders"),
        ("y ~ " + "(" * 500 + "a" + ")" * 500, "nests"),
        ("y ~ I(__import__('os').getcwd())", "Expected"),
        ("y ~ eval(a)", "no function eval"),
        ("y ~ I(a.__class__)", "no column"),
    ],
)
def test_a_bad_formula_names_its_fault(formula, words):
    with pytest.raises(RegselError, match=words):
        fitted(noise(20, "y a b"), formula)


def test_too_many_terms_are_refused_before_they_are_built():
    with pytest.raises(RegselError, match="limit"):
        design_of(noise(5, 400), "y ~ .^4")


def test_a_very_long_formula_parses():
    frame = noise(3, 3000)
    assert len(design_of(frame, "y ~ " + " + ".join(frame.columns[:-1])).terms) == 3000
