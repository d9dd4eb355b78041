import numpy as np
import pandas as pd
import pytest
from model_helpers import blocks, design_of, noise

from regsel.analysis.collinearity.assess import assess_collinearity

pytestmark = pytest.mark.filterwarnings("error")


def correlated(rows, columns, seed=0):
    frame = noise(rows, columns, seed)
    return frame + 0.9 * frame.shift(1, axis=1).fillna(0)


def test_vif_is_centred():
    frame = correlated(100, 2)
    expected = 1 / (1 - frame.x0.corr(frame.x1) ** 2)
    result = assess_collinearity(design_of(frame + np.array([1e6, -3e5, 0])))
    assert result.vif == pytest.approx({"x0": expected, "x1": expected}, rel=1e-8)


def test_generalised_vif_with_factors_and_products():
    frame = correlated(200, 2) + 3
    frame["g"] = pd.cut(frame.x0 + noise(200, "e", 3).e, 3, labels=list("abc")).astype(str)
    dummies = pd.get_dummies(frame.g, drop_first=True).to_numpy(float)
    parts = {"x0": frame[["x0"]], "x1": frame[["x1"]], "g": dummies, "x1:g": dummies * frame[["x1"]].values}
    owner = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
    r = np.corrcoef(np.column_stack(list(parts.values())).T)

    def determinant(mask):
        return np.linalg.det(r[np.ix_(mask, mask)])

    expected = {t: determinant(owner == t) * determinant(owner != t) / np.linalg.det(r) for t in parts}
    result = assess_collinearity(design_of(frame, "y ~ x0 + x1*g"))
    assert result.vif == pytest.approx(expected, rel=1e-9)
    np.testing.assert_allclose(result.correlations()[:-1, :-1], r, atol=1e-12)


def test_weights_count_as_repeated_rows():
    frame = correlated(40, 3).assign(w=[1, 2, 3, 1] * 10)
    weighted = assess_collinearity(design_of(frame, weights="w"))
    repeated = assess_collinearity(design_of(frame.loc[frame.index.repeat(frame.w)].drop(columns="w")))
    assert weighted.vif == pytest.approx(repeated.vif)


def test_nothing_is_centred_without_an_intercept():
    frame = noise(50, "a b y") + 5
    cosine = frame.a @ frame.b / np.sqrt((frame.a @ frame.a) * (frame.b @ frame.b))
    assert assess_collinearity(design_of(frame, "y ~ 0 + a + b")).vif["a"] == pytest.approx(
        1 / (1 - cosine**2)
    )


@pytest.mark.parametrize("columns", [6, 310])
def test_condition_indices(columns):
    frame = correlated(700, columns)
    values, vectors = np.linalg.eigh(frame.drop(columns="y").corr())
    found = assess_collinearity(design_of(frame.assign(copy=frame.x0))).condition_indices
    assert len(found) == min(columns, 20)
    np.testing.assert_allclose([c.index for c in found], np.sqrt(values[-1] / values[:20]), rtol=1e-4)
    shares = vectors**2 / values
    np.testing.assert_allclose(list(found[0].shares.values()), shares[:, 0] / shares.sum(axis=1), atol=1e-6)


def test_heat_map():
    frame = correlated(50, 3)
    (table,) = blocks(assess_collinearity(design_of(frame)).sections(), "Correlations")
    assert table.shaded
    assert [row[0] for row in table.rows] == [heading.label for heading in table.headings[1:]] == list(frame)
    np.testing.assert_allclose([row[1:] for row in table.rows], frame.corr(), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "formula", "key"), [("Hitters", "Salary ~ .", "vif"), ("Credit", "Balance ~ . - ID", "gvif")]
)
def test_against_r(shared, reference, name, formula, key):
    design = design_of(pd.read_csv(shared / "data" / f"{name}.csv"), formula)
    assert assess_collinearity(design).vif == pytest.approx(reference(name.lower())[key], rel=1e-8)
