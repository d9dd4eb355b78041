"""Many models at once are fitted in rotated coordinates, which must change no answer."""

import numpy as np
import pytest

from regsel.analysis.linalg.rank import RANK_TOLERANCE, Reduced, least_squares


@pytest.mark.parametrize("rows", [90, 900])
@pytest.mark.parametrize("aliased", [False, True])
def test_a_long_path_agrees_with_numpy(rows, aliased):
    random, p = np.random.default_rng(rows), 80
    x = random.standard_normal((p + 1, rows)) + random.standard_normal(rows)
    if aliased:
        x[40] = x[3] - x[20]
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    x, y = x[:-1], x[-1]
    wanted = np.tri(p - 2, p, -1, dtype=bool)[:, random.permutation(p)]
    wanted[::7] ^= random.random(wanted[::7].shape) < 0.05 * wanted.any(axis=0)  # not quite nested
    wanted[-1, [3, 20, 40]] = True
    reduced = Reduced(x, y, np.full(p, RANK_TOLERANCE), RANK_TOLERANCE**2)
    for row, estimable, slopes, rss in zip(wanted, *least_squares(reduced, wanted), strict=True):
        kept = row.copy()
        kept[40] &= not (aliased and row[3] and row[20])
        expected = np.zeros(p)
        expected[kept] = np.linalg.lstsq(x[kept].T, y)[0]
        assert (estimable == kept).all()
        np.testing.assert_allclose(slopes, expected, atol=1e-11)
        assert rss == pytest.approx(np.sum((y - expected @ x) ** 2), rel=1e-11)
