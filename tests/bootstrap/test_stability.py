import itertools
from collections import Counter

import numpy as np
import pytest
from model_helpers import blocks, column, design_of, fitted, noise, text_of

from regsel.analysis.bootstrap import stability as stability_module
from regsel.analysis.bootstrap.draws import resample_indices
from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.bootstrap.stability import stability
from regsel.analysis.job import SERIAL, Job, Threads
from regsel.analysis.model import fit_terms
from regsel.analysis.run import select_model
from regsel.data import progress
from regsel.data.errors import RegselError


def table(rows=60):
    frame = noise(rows, "a b c d y")
    return frame.assign(y=frame.y + 2 * frame.a + 0.3 * frame.b)


def stable(frame, resamples=20, formula="y ~ .", job=None, sample_rows=1000, **settings):
    design = design_of(frame, formula, **settings)
    boot = BootstrapSettings(resamples, sample_rows=sample_rows)
    return stability(design, design.plan, boot, job or Job(executor=SERIAL))


def test_frequencies_and_averages_match_brute_force():
    frame = table()
    x, y = np.column_stack([np.ones(60), frame[list("abcd")]]), frame.y.to_numpy()
    subsets = [[0, *s] for k in range(5) for s in itertools.combinations(range(1, 5), k)]
    models, coefficients = [], np.zeros((80, 5))
    for row, index in zip(coefficients, resample_indices(1, 60, 0, 80), strict=True):
        fits = [np.linalg.lstsq(x[index][:, s], y[index])[:2] for s in subsets]
        best = np.argmin([60 * np.log(rss[0]) + np.log(60) * len(b) for b, rss in fits])
        row[subsets[best]] = fits[best][0]
        models.append(frozenset(" abcd"[j] for j in subsets[best][1:]))

    found = stable(frame, 80)
    assert found.model_frequencies == {model: count / 80 for model, count in Counter(models).items()}
    assert found.term_frequencies == {t: np.mean([t in model for model in models]) for t in "abcd"}
    assert [found.averaged.get(name, 0) for name in ("Intercept", *"abcd")] == pytest.approx(
        coefficients.mean(axis=0)
    )
    sections = found.sections()
    assert column(blocks(sections, "Averaged")[0], "standard_error") == pytest.approx(
        coefficients[:, coefficients.any(axis=0)].std(axis=0, ddof=1)
    )
    assert sum(column(blocks(sections, "Models")[0], "frequency")) == pytest.approx(1)


@pytest.mark.parametrize(
    "settings",
    [{"method": method} for method in ("forward", "backward", "stepwise", "cv-forward", "lasso", "pls")]
    + [{"criterion": name} for name in ("aic", "cp", "adj_r2", "press", "cv")]
    + [{"criterion": "test_rmse", "test_fraction": 0.2}, {"min_size": 3}],
    ids=str,
)
def test_any_procedure_is_redone_on_each_resample(settings):
    design = design_of(table(), **settings)
    found = stable(table(), 6, job=Job(executor=Threads(2)), **settings)
    indices = np.sort(resample_indices(1, design.n, 0, 6))
    wanted = [select_model(design.resample(index), design.plan, Job()) for index in indices]
    assert found.models == tuple(model.labels for model in wanted)
    assert found.averaged["a"] == pytest.approx(np.mean([model.coefficients["a"] for model in wanted]))
    assert len(found.sections()) == 4


def test_a_lost_level_is_not_averaged_as_zero():
    frame = table().assign(f=["z"] * 2 + ["m", "n"] * 29)
    frame["y"] += 20 * (frame.f == "z") + 10 * (frame.f == "n")
    found = stable(frame, 60)
    assert np.isnan(found.coefficients[:, found.names.index("f[z]")]).any()
    assert found.averaged["f[z]"] == pytest.approx(20, abs=1.5)


def test_no_model_passes_through_all_distinct_rows():
    found = stable(noise(12, "y a b c d e f g h i j"), method="forward")
    distinct = [len(set(index)) for index in resample_indices(1, 12, 0, 20)]
    assert all(len(model) <= rows - 2 for model, rows in zip(found.models, distinct, strict=True))


def test_resamples_that_cannot_be_searched_are_counted(monkeypatch):
    def fussy(design, plan, job):
        if design.rows.index is not None and design.rows.index[0] > 0:
            raise RegselError("The first row is missing.", "Draw it.")
        return select_model(design, plan, job)

    monkeypatch.setattr(stability_module, "select_model", fussy)
    monkeypatch.setattr(stability_module, "best_of_each", lambda all, *rest: [fussy(d, *rest) for d in all])
    found = stable(table())
    refused = (resample_indices(1, 60, 0, 20) > 0).all(axis=1).sum()
    assert len(found.models) == 20 - refused
    assert f"{refused} more could not be searched" in text_of(found.sections())


def test_a_sample_keeps_the_columns_of_the_folds():
    frame = table(400).assign(g=np.arange(400) % 4)
    found = stable(frame, 4, sample_rows=100, criterion="cv", fold_column="g")
    assert "sample of 100 of the 400 rows" in text_of(found.sections())
    assert found.term_frequencies["a"] == 1


def test_a_stop_keeps_the_resamples_so_far(monkeypatch):
    monkeypatch.setattr(progress, "REPORT_INTERVAL", 0)
    job = Job(lambda update: update.partial and update.partial().sections() and job.cancel(), SERIAL)
    found = stable(table(), 5000, job=job)
    assert found.stopped and found.models == stable(table(), len(found.models)).models


@pytest.mark.parametrize("seed", range(6))
def test_a_resample_has_the_fit_of_its_own_rows(seed):
    """With near and exact dependencies, an offset, an outlier, weights, and a level that gets lost."""
    frame = noise(120, "a e c w y", seed)
    frame = frame.assign(
        b=frame.a + 1e-7 * frame.e, s=frame.a + frame.c, t=1e9 + frame.w, w=frame.w.abs() + 0.1
    )
    frame = frame.assign(g=["rare", *["u", "v"] * 59, "u"], y=frame.y + 1e6 * (frame.index == 5) * (seed % 2))
    settings = {"formula": "y ~ a + b + c + s + t + g", "weights": "w"}
    design = design_of(frame, **settings)
    for index in np.sort(resample_indices(seed, 120, 0, 8)):
        found, wanted = fit_terms(design.resample(index)), fitted(frame.iloc[index], **settings)
        assert (found.size, found.rss) == (wanted.size, pytest.approx(wanted.rss, rel=1e-7))
        assert found.design.summarise().log_weights == pytest.approx(wanted.design.summarise().log_weights)
