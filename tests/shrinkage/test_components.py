import numpy as np
import pytest
from shrinkage.tables import path_of, predictors, search, simulated, standardised
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from regsel.analysis.output.records import records


def fitted(model, frame):
    return model.estimates[0] + predictors(frame) @ model.estimates[1:]


@pytest.mark.parametrize("method", ["pcr", "pls"])
@pytest.mark.parametrize("shared", [0.3, 1 - 1e-9])
@pytest.mark.parametrize("settings", [{}, {"force": "x1"}, {"formula": "y ~ 0 + ."}, {"weights": "w"}])
def test_all_components_equal_least_squares(method, shared, settings):
    frame = simulated(40, 6, shared=shared).assign(w=np.linspace(0.5, 3, 40))
    last = path_of(frame, method=method, **settings).models[-1]
    full = path_of(frame, method="full", **settings).models[-1]
    assert last.estimates == pytest.approx(full.estimates, rel=1e-6)
    assert last.rss == pytest.approx(full.rss)
    assert last.df == pytest.approx(full.df)


@pytest.mark.parametrize("p", [7, 70])
def test_fits_and_loadings_match_scikit_learn(p):
    frame = simulated(25, p)
    z, y = standardised(predictors(frame)), frame.y.to_numpy()
    pcr, pls = path_of(frame, method="pcr", max_size=4), path_of(frame, method="pls", max_size=4)
    assert [model.position for model in pls.models] == [0, 1, 2, 3, 4]
    for k in range(1, 5):
        pca, peer = PCA(k, svd_solver="full").fit(z), PLSRegression(k).fit(z, y)
        scores = pca.transform(z)
        assert fitted(pcr.models[k], frame) == pytest.approx(
            y.mean() + scores @ np.linalg.lstsq(scores, y)[0]
        )
        assert fitted(pls.models[k], frame) == pytest.approx(peer.predict(z))
    for path, expected in ((pcr, pca.components_.T), (pls, peer.x_loadings_)):
        loadings = np.array([row[1:] for row in path.details()[1].blocks[0].rows])
        assert np.abs(loadings) == pytest.approx(np.abs(expected) / np.linalg.norm(expected, axis=0))
    shares = [row["x_share"] for row in records(pcr.details()[0].blocks[1])]
    assert shares == pytest.approx(pca.explained_variance_ratio_)


def test_pls_degrees_of_freedom_are_the_sensitivity_of_the_fit_to_the_response():
    frame = simulated(20, 10, seed=3)
    z, y = standardised(predictors(frame)), frame.y.to_numpy()
    for model in path_of(frame, method="pls", max_size=3).models[1:]:
        peer = PLSRegression(model.position)
        slopes = [
            (peer.fit(z, y + nudge).predict(z) - peer.fit(z, y - nudge).predict(z))[i] / 2e-5
            for i, nudge in enumerate(1e-5 * np.eye(20))
        ]
        assert model.df + 1 == pytest.approx(sum(slopes), rel=1e-5)


@pytest.mark.parametrize("method", ["pcr", "pls"])
def test_components_stop_at_the_rank(method):
    frame = simulated(30, 4)
    frame = frame.assign(x4=frame.x0 + frame.x1, x5=frame.x2 + 1e9)
    last = path_of(frame, method=method).models[-1]
    assert last.position == 4
    assert last.rss == pytest.approx(path_of(frame, method="full").models[-1].rss, rel=1e-6)


def test_a_fold_with_fewer_components_uses_all_it_has():
    run = search(simulated(12, 30), method="pcr", cv="3")
    assert run.models[-1].position == 10
    assert run.cv.rmse[7:] == pytest.approx(run.cv.rmse[7])
    assert run.cv.rmse[6] != run.cv.rmse[7]
