import numpy as np
import pandas as pd
import pytest
from model_helpers import design_of, noise, text_of

from regsel.analysis.collinearity.assess import assess_collinearity
from regsel.analysis.collinearity.independent import independent_columns
from regsel.analysis.job import Job
from regsel.data.errors import Stopped
from regsel.data.progress import Progress

pytestmark = pytest.mark.filterwarnings("error")


def assess(frame, formula="y ~ .", **settings):
    return assess_collinearity(design_of(frame, formula, **settings))


def relations(result):
    return [dependency.relation for dependency in result.dependencies]


def side(text, frame):
    """The value of one side of an equation, from the data."""
    total = 0.0
    for part in text.replace(" - ", " + -").split(" + "):
        sign, factors = (-1, part[1:]) if part[0] == "-" else (1, part)
        value = 1.0
        for factor in factors.replace("·", ":").split(":"):
            name, _, power = factor.removeprefix("I(").removesuffix(")").partition("^")
            value = value * (frame[name] ** int(power or 1) if name in frame else float(name))
        total = total + sign * value
    return total


def test_the_constant_is_part_of_the_relation():
    result = assess(noise(50, "x1 z y").assign(x2=lambda f: f.x1 + 2))
    assert relations(result) == ["x2 = x1 + 2"]
    assert result.dependencies[0].exact
    assert result.vif == {"x1": None, "z": pytest.approx(1, abs=0.2), "x2": None}


def test_relations_keep_their_constant_beside_timestamps():
    frame = noise(80, "y")
    frame["start"] = 1.7e9 + np.random.default_rng(1).integers(0, 3000, 80)
    frame["length"] = np.random.default_rng(2).uniform(0, 50, 80)
    frame["end"] = frame.start + frame.length + 2
    assert relations(assess(frame)) == ["end = start + length + 2"]


def test_coefficients_that_are_not_round_bring_no_false_constant():
    frame = (noise(60, "a b y") + 1000).assign(c=lambda f: f.a / 3 + f.b * np.pi)
    assert relations(assess(frame)) == ["c = 0.3333333·a + 3.141593·b"]


def test_a_total_is_on_the_left_and_the_suggestion_follows_outside_correlation():
    frame = noise(90, "total a w y").assign(b=lambda f: (f.total - f.a) / 2)
    frame["w"] = frame.a + 0.2 * frame.w
    (found,) = assess(frame).dependencies
    assert (found.relation, found.suggestion) == ("total = a + 2·b", "a")
    assert assess(frame, force=("a",)).dependencies[0].suggestion == "b"


def test_two_factors_with_one_grouping():
    frame = noise(60, "u v y")
    frame.insert(0, "f", ["a", "b", "c"] * 20)
    frame.insert(1, "g", ["r", "p", "q"] * 20)
    result = assess(frame)
    (found,) = result.dependencies
    assert found.terms == ("f", "g")
    assert found.equations == ("g[q] = f[c]", "g[r] = -f[b] - f[c] + 1")
    expected = assess(frame.drop(columns="g")).vif
    assert result.vif == pytest.approx(expected | {"f": None, "g": None})
    assert [row[0] for row in result.sections()[0].blocks[-1].rows] == ["f", "g", "u", "v"]


def test_an_empty_cell_is_named():
    frame = noise(60, "y").assign(f=["a", "a", "b"] * 20, g=["p", "q", "p"] * 20)
    assert relations(assess(frame, "y ~ f*g")) == ["f[b]:g[q] = 0"]


@pytest.mark.parametrize(("size", "exact"), [(1e-13, True), (1e-7, False)])
def test_sums_with_noise(size, exact):
    frame, errors = noise(200, 20), noise(200, 5, seed=1) * size
    for j in range(5):
        frame[f"x{15 + j}"] = frame[f"x{2 * j}"] + frame[f"x{2 * j + 1}"] + errors[f"x{j}"]
    result = assess(frame)
    sign = "=" if exact else "≈"
    assert relations(result) == [f"x{15 + j} {sign} x{2 * j} + x{2 * j + 1}" for j in range(5)]
    assert {dependency.exact for dependency in result.dependencies} == {exact}
    assert result.rank == result.design.full_fit[0].sum() == (15 if exact else 20)
    assert (result.vif["x15"] is None) == exact
    assert "2 more are listed under Dependencies" in text_of(result.sections())


def test_an_exact_relation_among_nearly_dependent_columns():
    frame = noise(100, "a b c y")
    frame = frame.assign(b=frame.a + 1e-7 * frame.b, s=lambda f: f.a + f.c)
    assert relations(assess(frame)) == ["s = a + c", "b ≈ a"]


def test_exact_fit_and_copy_of_the_response():
    frame = noise(40, "a b c e")
    assert assess(frame.assign(y=frame.a + frame.b - 7)).exact_fit == "y = a + b - 7"
    result = assess(frame.assign(y=3 * frame.c + 0.05 * noise(40, "e", 5).e))
    assert result.exact_fit is None
    assert list(result.possible_copies) == ["c"]
    assert "Possible copy of the response: c" in text_of(result.sections())


@pytest.mark.parametrize("hierarchy", ["strong", "none"])
@pytest.mark.parametrize("seed", range(4))
def test_equations_among_products_hold_on_the_rows(hierarchy, seed):
    rng = np.random.default_rng(seed)
    frame = (noise(150, "a b z y", seed) * 3 + rng.integers(-40, 40, 4)).round(1)
    frame = frame.assign(c=frame.a - 2 * frame.b + 5, d=rng.choice([3.5, 7.0], 150))
    result = assess(frame, interactions=2, degree=2, hierarchy=hierarchy)
    equations = [equation for found in result.aliases for equation in found.equations]
    assert len(equations) == (~result.design.full_fit[0]).sum() >= 6
    for equation in equations:
        left, right = (side(text, frame) for text in equation.split(" = "))
        np.testing.assert_allclose(left, right, atol=1e-8 * np.abs(left).max())


@pytest.mark.parametrize("seed", range(12))
def test_blocks_apply_the_same_rank_rule_as_a_fit(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rng.choice([40, 130, 400]), 150))
    for j in rng.choice(np.arange(3, 150), 30, replace=False):
        error = rng.choice([0, 1e-14, 1e-8]) * rng.normal(size=len(values))
        values[:, j] = values[:, rng.choice(j, 2, replace=False)] @ rng.normal(size=2) + error
    frame = pd.DataFrame(values).add_prefix("x").assign(y=rng.normal(size=len(values)))
    design = design_of(frame, "y ~ ." if seed % 2 else "y ~ 0 + .")
    kept = independent_columns(design.reduced.x.T, design.reduced.tolerance, Progress()).kept
    np.testing.assert_array_equal(kept, np.flatnonzero(design.full_fit[0]))


def test_wide_data_shows_only_the_relations_that_mean_something():
    frame = noise(20, 120)
    frame = frame.assign(x100=frame.x0 + frame.x1, x110=2 * frame.x90 - 1)
    result = assess(frame)
    assert result.too_wide
    assert relations(result) == ["x100 = x0 + x1", "x110 = 2·x90 - 1"]
    assert result.exact_fit is None
    assert set(result.vif.values()) == {None}
    text = text_of(result.sections())
    assert "20 rows can tell at most 19 of the 120 columns apart" in text
    assert "The 40 of 120 columns" in text


def test_orthogonal_polynomials_are_no_dependency():
    result = assess(noise(200, "x y").abs(), "y ~ poly(x, 9)")
    assert not result.dependencies
    assert list(result.vif.values()) == pytest.approx([1] * 9)


@pytest.mark.parametrize(("rows", "formula"), [(30, "y ~ 1"), (30, "y ~ a"), (2, "y ~ ."), (3, "y ~ 0 + .")])
def test_tiny_designs(rows, formula):
    result = assess(noise(rows, "a b c y"), formula)
    assert list(result.vif) == [term.label for term in result.design.terms]
    assert "Variance inflation" in text_of(result.sections())


def test_stop():
    job = Job()
    job.cancel()
    design = design_of(noise(30, 4))
    design.summarise()
    with pytest.raises(Stopped):
        assess_collinearity(design, job)


def test_energy(shared, reference):
    frame = pd.read_csv(shared / "data" / "ENB2012_train.csv")
    (found,) = assess(frame, "Y1 ~ .").dependencies
    assert (found.relation, found.suggestion) == ("X2 = X3 + 2·X4", "X2")
    assert assess(frame, "Y1 ~ . - X2").vif == pytest.approx(reference("energy")["vif_without_x2"], rel=1e-8)
    for found in assess(frame, "Y1 ~ .^2", degree=2).dependencies:
        for equation in found.equations:
            left, right = (side(text, frame) for text in equation.replace("≈", "=").split(" = "))
            assert (left - right).std() < 3e-3 * left.std()
