import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from model_helpers import blocks, column, design_of, fitted, noise, text_of
from scipy import stats
from sklearn.linear_model import Lasso

from regsel.analysis.bootstrap.coefficients import bootstrap_coefficients
from regsel.analysis.bootstrap.draws import resample_indices
from regsel.analysis.bootstrap.intervals import acceleration
from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.design.build import build_design
from regsel.analysis.job import SERIAL, Job, Threads
from regsel.analysis.model import fit_terms
from regsel.analysis.output.blocks import Chart
from regsel.analysis.run import refit, select_model
from regsel.data import progress
from regsel.data.errors import RegselError, Stopped


def table(rows=60):
    frame = noise(rows, "a b y")
    return frame.assign(a=frame.a + 50, y=frame.y + frame.a, w=np.linspace(0.5, 2, rows))


def boot(model, resamples=100, job=None, **settings):
    return bootstrap_coefficients(
        model, BootstrapSettings(resamples, **settings), 1, job or Job(executor=SERIAL)
    )


def refits(x, y, indices):
    return np.array([np.linalg.lstsq(x[index], np.asarray(y)[index])[0] for index in indices])


def test_draws_and_jackknife_match_weighted_refits():
    frame = table()
    found = boot(fitted(frame, "y ~ a * b", weights="w"))
    root = np.sqrt(frame.w.to_numpy())
    x = np.column_stack([np.ones(60), frame.a, frame.b, frame.a * frame.b]) * root[:, None]
    assert found.names == ("Intercept", "a", "b", "a:b")
    assert found.draws == pytest.approx(refits(x, frame.y * root, resample_indices(1, 60, 0, 100)), rel=1e-7)
    assert found.jackknife == pytest.approx(refits(x, frame.y * root, ~np.eye(60, dtype=bool)), rel=1e-7)


def test_poly_keeps_the_basis_of_the_model():
    frame = table()
    q, r = np.linalg.qr(np.vander(frame.b, 3, increasing=True))
    x = np.column_stack([np.ones(60), (q * np.sign(np.diag(r)))[:, 1:]])
    wanted = refits(x, frame.y, resample_indices(1, 60, 0, 100))
    assert boot(fitted(frame, "y ~ poly(b, 2)")).draws == pytest.approx(wanted, rel=1e-7)


def test_aliased_columns_and_no_intercept():
    frame = table().assign(c=lambda f: f.a + f.b)
    found = boot(fitted(frame, "y ~ 0 + a + b + c"))
    assert found.names == ("a", "b")
    assert found.draws == pytest.approx(
        refits(frame[["a", "b"]].to_numpy(), frame.y, resample_indices(1, 60, 0, 100))
    )


@pytest.mark.parametrize(
    ("rare", "affected"), [("z", ["f[z]"]), ("a", ["Intercept", "f[m]", "f[n]"])], ids=["level", "reference"]
)
def test_a_lost_level_costs_only_the_coefficients_that_it_defines(rare, affected):
    frame = table().assign(f=[rare] * 2 + ["m", "n"] * 29)
    found = boot(fitted(frame, "y ~ a + f"))
    indices = resample_indices(1, 60, 0, 100)
    lost = (indices >= 2).all(axis=1)
    assert lost.any()
    assert (np.isnan(found.draws) == np.outer(lost, np.isin(found.names, affected))).all()
    x = np.column_stack([frame.a, pd.get_dummies(frame.f)]).astype(float)
    assert found.draws[:, 1] == pytest.approx(refits(x, frame.y, indices)[:, 0], rel=1e-7)
    assert min(column(blocks(found.sections(), "Bootstrap")[0], "draws")) == 100 - lost.sum()
    assert f"In {lost.sum()} resamples" in text_of(found.sections())


def test_a_resample_without_the_one_extreme_row_keeps_its_digits():
    frame = table()
    frame.loc[0, "b"] = 1e9
    x = np.column_stack([np.ones(60), frame.b])
    wanted = refits(x, frame.y, resample_indices(1, 60, 0, 100))
    assert boot(fitted(frame, "y ~ b")).draws == pytest.approx(wanted, rel=1e-6, abs=0)


def test_an_exact_fit_has_no_spread():
    frame = table()
    found = boot(fitted(frame.assign(y=frame.a + frame.b), "y ~ a + b"))
    assert max(found.standard_errors.values()) < 1e-12
    assert len(blocks(found.sections(), "Histograms", Chart)) == 3


def test_the_lasso_is_refitted_at_its_penalty():
    frame = table()
    design = design_of(frame, "y ~ a + b", method="lasso", lambdas=0.05)
    found = boot(select_model(design, design.plan, Job()), 30)
    wanted = []
    for index in resample_indices(1, 60, 0, 30):
        x = frame[["a", "b"]].to_numpy()[index]
        wanted.append(Lasso(0.05, tol=1e-14).fit(x / x.std(axis=0), frame.y[index]).coef_ / x.std(axis=0))
    assert found.draws[:, 1:] == pytest.approx(np.array(wanted), abs=1e-7)
    shares = column(blocks(found.sections(), "Bootstrap")[0], "nonzero")
    assert shares[1:] == pytest.approx((np.array(wanted) != 0).mean(axis=0))


@pytest.mark.parametrize(
    "method", ["best", "cv-forward", "ridge", "elastic-net", "relaxed-lasso", "pcr", "pls"]
)
def test_every_method_has_intervals(method):
    design = design_of(table(40), "y ~ a + b", method=method)
    model = select_model(design, design.plan, Job())
    found = boot(model, 60)
    low, high = found.intervals["a"].bca
    assert low < model.coefficients["a"] < high
    resamples = map(model.design.resample, np.sort(resample_indices(1, 40, 0, 60)))
    wanted = [refit(model, resample).coefficients.get("a", 0) for resample in resamples]
    assert found.standard_errors["a"] == pytest.approx(np.std(wanted, ddof=1))


class Pickling(Threads):
    def map(self, task, shared, items, job):
        return super().map(*pickle.loads(pickle.dumps((task, shared))), items, job)


def test_workers_change_nothing():
    model = fitted(table(), "y ~ a + b")
    assert (boot(model, 900, Job(executor=Pickling(3))).draws == boot(model, 900).draws).all()
    assert (boot(model, 7).draws == boot(model, 900).draws[:7]).all()


@pytest.mark.parametrize("streamed", [False, True])
def test_a_sample_stands_for_a_large_table(streamed):
    design = design_of(table(20_000), "y ~ a + b")
    if streamed:
        dataset = design.rows.source.dataset
        pieces = [dataset.frame.iloc[:9000], dataset.frame.iloc[9000:]]
        design = build_design(replace(dataset, stream=lambda names: iter(pieces)), design.plan)
    model = fit_terms(design)
    found = boot(model, 600, sample_rows=1000)
    assert found.estimates == pytest.approx(model.estimates)
    assert found.standard_errors["b"] == pytest.approx(20_000**-0.5, rel=0.15)
    assert np.mean(found.intervals["b"].bca) == pytest.approx(model.coefficients["b"], abs=0.003)
    assert "sample of 1,000 of the 20,000 rows" in text_of(found.sections())


def test_many_rows_are_left_out_in_groups():
    y = np.random.default_rng(0).lognormal(size=6000)
    found = boot(fitted(pd.DataFrame({"y": y}), "y ~ 1"), 10)
    assert len(found.jackknife) == 2000
    assert acceleration(found.jackknife[:, 0]) == pytest.approx(stats.skew(y) / 6 / 6000**0.5, rel=0.15)


def test_a_stop_keeps_the_resamples_so_far(monkeypatch):
    monkeypatch.setattr(progress, "REPORT_INTERVAL", 0)
    model, partials = fitted(table(), "y ~ a"), []

    def listener(update):
        if update.partial is not None:
            partials.append(update.partial())
            job.cancel()

    job = Job(listener, SERIAL)
    found = boot(model, 5000, job)
    assert found.stopped and 2 <= len(found.draws) == len(partials[0].draws) < 5000
    assert (found.draws == boot(model, len(found.draws)).draws).all()
    with pytest.raises(Stopped):
        boot(model, 5000, job)


def test_a_saturated_model_is_refused():
    with pytest.raises(RegselError, match="no residual degrees"):
        boot(fitted(table(3), "y ~ a + b"))
