import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from model_helpers import fitted, noise

from regsel.analysis import search
from regsel.analysis.linalg.factor import each_left_out, merge
from regsel.analysis.scores import score


def mixed(seed, rows=80):
    rng = np.random.default_rng(seed)
    frame = noise(rows, "y a b", seed) + rng.normal(0, 3, 3)
    return frame.assign(
        g=rng.choice([*"uvw"], rows), h=rng.choice([*"pq"], rows), w=rng.uniform(0.2, 3, rows)
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "right", ["a*b*g", "a + a:g", "g/a", "0 + g + a", "0 + a + b", "a:b + h", "g*h + b*h"]
)
def test_fits_and_criteria_equal_statsmodels(right, seed):
    frame = mixed(seed)
    model, theirs = (
        fitted(frame, f"y ~ {right}", weights="w"),
        smf.wls(f"y ~ {right}", frame, weights=frame.w).fit(),
    )
    assert sorted(model.coefficients.values()) == pytest.approx(sorted(theirs.params), rel=1e-8)
    scores = score([model])
    assert scores["aic"][0] == pytest.approx(theirs.aic + 2)
    assert scores["bic"][0] == pytest.approx(theirs.bic + np.log(80))
    x = theirs.model.wexog
    leverage = np.einsum("ij,ji->i", x, np.linalg.pinv(x))
    assert scores["press"][0] == pytest.approx(np.sum((theirs.wresid / (1 - leverage)) ** 2))


def test_poly_is_orthonormal_on_the_training_rows():
    frame = mixed(0)
    q, r = np.linalg.qr(np.vander(frame.a, 4, increasing=True))
    expected = (q * np.sign(np.diag(r))).T @ frame.y
    assert list(fitted(frame, "y ~ poly(a, 3)").coefficients.values())[1:] == pytest.approx(expected[1:])


@pytest.mark.parametrize("method", ["best", "forward", "backward"])
def test_units_offsets_and_reference_levels_change_no_result(method):
    frame = mixed(1).drop(columns="w").round(3)
    moved = frame.assign(a=frame.a * 1000 + 1.7e9, b=frame.b * 1e-9, y=frame.y + 1e6)
    options = {"interactions": 2, "degree": 3, "method": method}
    plain, other = search(frame, "y", **options), search(moved, "y", reference="g=w", **options)
    assert [m.labels for m in other.models] == [m.labels for m in plain.models]
    assert other.scores["rss"] == pytest.approx(plain.scores["rss"], rel=1e-8)


def test_an_empty_cell_costs_a_column_and_the_shown_coefficients_still_predict():
    frame = mixed(2, 150).query("not (g == 'w' and h == 'q')")
    model = fitted(frame, "y ~ a*g*h")
    assert (model.size, model.aliased) == (9, ("g[w]:h[q]", "a:g[w]:h[q]"))
    parts = {"Intercept": 1.0, "a": frame.a, "h[q]": frame.h == "q"} | {f"g[{v}]": frame.g == v for v in "vw"}
    prediction = sum(
        value * np.prod(np.broadcast_arrays(*(parts[part] for part in name.split(":"))), axis=0)
        for name, value in model.coefficients.items()
    )
    assert ((frame.y - prediction) ** 2).sum() == pytest.approx(model.rss)


def test_a_sum_of_timestamps_is_aliased():
    frame = noise(100, "y a b") * [1, 30, 30] + [0, 1.7e9, 1.6e9]
    assert fitted(frame.assign(total=frame.a + frame.b)).aliased == ("total",)
    assert fitted(frame.assign(gap=frame.a - frame.b)).aliased == ("gap",)


def test_split_factors_enter_and_leave_level_by_level():
    model = fitted(mixed(0), "y ~ a + g", split_factors=True, drop=["g[v]"])
    assert model.labels == ("a", "g[w]")


def test_merged_factors_keep_all_inner_products():
    blocks = np.array_split(np.random.default_rng(0).normal(size=(5000, 40)), 5)
    for k, factor in enumerate(each_left_out(list(map(merge, blocks)), np.empty((0, 40)))):
        rest = np.vstack(blocks[:k] + blocks[k + 1 :])
        np.testing.assert_allclose(factor.T @ factor, rest.T @ rest, atol=1e-8)


NIST = {
    "Norris": ("y ~ x1", 7), "Pontius": ("y ~ x1 + I(x1^2)", 7), "NoInt1": ("y ~ 0 + x1", 7),
    "NoInt2": ("y ~ 0 + x1", 7), "Longley": ("y ~ x1 + x2 + x3 + x4 + x5 + x6", 7),
    "Filip": ("y ~ poly(x1, 10, raw = TRUE)", 6),
    **{f"Wampler{k}": ("y ~ poly(x1, 5, raw = TRUE)", 4.5 if k == 5 else 7) for k in range(1, 6)},
}  # fmt: skip


@pytest.mark.parametrize("hierarchy", ["strong", "none"])
@pytest.mark.parametrize("name", NIST)
def test_nist_certified_coefficients(shared, name, hierarchy):
    file, (formula, digits) = shared / "data" / "nist" / f"{name}.dat", NIST[name]
    certified = [float(value) for value in re.findall(r"^\s+B\d+\s+(\S+)\s+\S+\s*$", file.read_text(), re.M)]
    frame = (
        pd.read_csv(file, skiprows=60, sep=r"\s+", header=None).add_prefix("x").rename(columns={"x0": "y"})
    )
    found = list(fitted(frame, formula, hierarchy=hierarchy).coefficients.values())
    assert found == pytest.approx(certified, rel=10.0**-digits, abs=0)


@pytest.mark.parametrize("noise_level", [1, 0.1, 0.03, 1e-3, 1e-6, 1e-9])
def test_a_tall_block_keeps_its_digits_at_any_conditioning(noise_level):
    block = np.random.default_rng(0).normal(size=(20_000, 8))
    block[:, -1] = block[:, 0] + noise_level * block[:, -1]
    expected = abs(np.diag(np.linalg.qr(block, mode="r")))
    assert abs(np.diag(merge(block))) == pytest.approx(expected, rel=max(1e-11, 1e-15 / noise_level))
