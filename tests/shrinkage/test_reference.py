"""R's answers, and the awkward public tables."""

import numpy as np
import pandas as pd
import pytest
from shrinkage.tables import ALL, path_of, search

from regsel.analysis.output.records import records


@pytest.fixture(scope="module")
def hitters(shared):
    frame = pd.read_csv(shared / "data/Hitters.csv").dropna().rename(columns={"Salary": "y"})
    return frame.assign(fold=np.arange(len(frame)) % 10)


@pytest.mark.parametrize("case", range(4))
def test_penalised_fits_match_glmnet(hitters, reference, case):
    expected = reference("hitters")["penalised"][case]
    method = {1: "lasso", 0: "ridge"}.get(expected["mix"], "elastic-net")
    run = search(hitters, drop="fold", method=method, lambdas=expected["lambda"], mix=expected["mix"])
    assert run.cv is None
    assert run.chosen.estimates == pytest.approx(list(expected["coefficients"].values()), rel=1e-7, abs=0)


@pytest.mark.parametrize("method", ["pcr", "pls"])
def test_components_match_r(hitters, reference, method):
    expected = reference("hitters")[method]
    run = search(hitters, method=method, fold_column="fold")
    rows = records(run.path.details()[0].blocks[1])
    assert [row["x_explained"] for row in rows] == pytest.approx(expected["x_explained"], rel=1e-9)
    assert [row["y_explained"] for row in rows] == pytest.approx(expected["y_explained"], rel=1e-9)
    assert run.cv.rmse[1:] == pytest.approx(expected["cv_rmse_pooled"], rel=1e-9)
    assert run.chosen.position == 1 + np.argmin(expected["cv_rmse_pooled"])


@pytest.mark.parametrize("method", ALL)
def test_spectra_with_more_columns_than_rows(shared, method):
    frame = pd.read_csv(shared / "data/gasoline.csv")
    run = search(frame, response="octane", method=method)
    assert np.isfinite(run.cv.rmse).all()
    assert run.cv.rmse[run.chosen_index] < 0.2 * frame["octane"].std()
    estimates = run.chosen.estimates
    residuals = frame["octane"] - estimates[0] - frame.drop(columns="octane") @ estimates[1:]
    assert residuals @ residuals == pytest.approx(run.chosen.rss, rel=1e-8)


@pytest.mark.parametrize("method", ALL)
def test_exactly_collinear_columns(shared, method):
    frame = pd.read_csv(shared / "data/Dev.csv")
    run = search(frame, response="Day", method=method)
    assert np.isfinite(run.cv.rmse).all()
    full = path_of(frame, response="Day", method="full").models[-1]
    assert run.models[-1].rss == pytest.approx(full.rss, rel=1e-2)
    assert max(model.df for model in run.models) <= full.size
    found = run.models[-1].coefficients
    if method in ("lasso", "relaxed-lasso"):
        assert not any("BLCM" in model.coefficients for model in run.models)
    else:  # BLCM is BL / 10, and they share the work equally
        assert found["BLCM"] == pytest.approx(10 * found["BL"], rel=1e-4)
