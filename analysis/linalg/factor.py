"""Triangular factors: all that least squares needs to know of a set of rows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from regsel.data.arrays import Floats, Ints, Mask

_CACHED_CELLS = 60_000  # rows are taken in pieces that stay in the processor's cache
_SHORT_WORK = 1e8  # multiplications: a few milliseconds
_NARROW = 64  # up to this many columns, one call to LAPACK is the quickest way
_WELL_CONDITIONED = 100.0  # its square times the rounding unit is still far below the rank tolerance


@lru_cache(maxsize=8)
def _upper(rows: int, columns: int) -> Mask:
    return np.triu(np.ones((rows, columns), np.bool_))


def merge(*blocks: Floats) -> Floats:
    """Upper triangular R, of min(rows, columns) rows, with R'R = Σ B'B. A block is rows or a factor."""
    width = blocks[0].shape[1]
    shortened = list(map(_shortened, blocks))
    if len(blocks) == 1 and shortened[0] is not blocks[0]:  # a triangle already
        return np.ascontiguousarray(shortened[0])
    if len(blocks) == 1 and 0 < blocks[0].size < _CACHED_CELLS:
        return _triangle(blocks)
    step = max(_CACHED_CELLS // width, 4 * width)
    factor = np.empty((0, width))
    pending: list[Floats] = []
    count = 0
    for block in shortened:
        for start in range(0, len(block), step):
            pending.append(block[start : start + step])
            count += len(pending[-1])
            if count >= step:
                factor, pending, count = _triangle([factor, *pending]), [], 0
    return _triangle([factor, *pending]) if pending else factor


def _shortened(block: Floats) -> Floats:
    """A tall block's Cholesky factor, far quicker than QR, where its conditioning makes that safe."""
    if block.size < _CACHED_CELLS or not is_tall(block):
        return block
    gram = block.T @ block
    lengths = np.sqrt(gram.diagonal())
    if not 1e-100 < lengths.min() <= lengths.max() < 1e100:
        return block
    unit = _safe_cholesky(gram / np.outer(lengths, lengths))
    return block if unit is None else unit * lengths


def is_tall(block: Floats) -> bool:
    return bool(len(block) >= 8 * block.shape[1])


def _safe_cholesky(gram: Floats) -> Floats | None:
    upper, failed = lapack.dpotrf(gram)
    return None if failed or lapack.dtrcon(upper)[0] * _WELL_CONDITIONED < 1 else np.asarray(upper)


def factor_of_rows(q: Floats, r: Floats, index: Ints) -> Floats | None:
    """The factor of some rows of QR, by Cholesky, unless they lose a direction.

    However collinear the columns, those of Q stay nearly orthonormal in a resample, and R is applied last.
    """
    rows = q.take(index, axis=0)
    upper = _safe_cholesky(rows.T @ rows)
    return None if upper is None else upper @ r


def _triangle(blocks: Sequence[Floats]) -> Floats:
    width = blocks[0].shape[1]
    stacked = np.empty((sum(map(len, blocks)), width), order="F")
    np.concatenate(blocks, out=stacked)
    height = min(stacked.shape)
    # dgeqrt is quicker on all but narrow blocks. It holds the GIL, though, so it gets only short work.
    if width >= 32 and stacked.size * height < _SHORT_WORK:
        packed = lapack.dgeqrt(min(height, 16), stacked, overwrite_a=True)[0]
    else:
        packed = lapack.dgeqrf(stacked, lwork=64 * width, overwrite_a=True)[0]
    return np.where(_upper(height, width), packed[:height], 0.0)


def _is_wide(blocks: Sequence[Floats]) -> bool:
    return _NARROW < blocks[0].shape[1] - 1 > sum(map(len, blocks)) > 0


def condense(*blocks: Floats) -> Floats:
    """Like `merge`, for blocks that start with the constant column.

    With fewer rows than columns a triangle would be no smaller, so only the first column is cleared below
    its top. That is all that centring needs.
    """
    if not _is_wide(blocks):
        return merge(*blocks)
    stacked = np.empty((sum(map(len, blocks)), blocks[0].shape[1]), order="F")
    np.concatenate(blocks, out=stacked)
    rows = np.flatnonzero(stacked[:, 0])
    part = stacked[rows]
    mirror = part[:, 0].copy()
    mirror[0] += np.copysign(np.linalg.norm(mirror), mirror[0])
    part -= np.outer(mirror * (2 / (mirror @ mirror)), mirror @ part)
    part[1:, 0] = 0.0
    stacked[rows] = part
    return stacked


def each_left_out(factors: Sequence[Floats], outside: Floats) -> Iterator[Floats]:
    """For each factor, the merge of `outside` and all the others.

    Halving takes k log k merges for k factors, and never subtracts, which one outlier would ruin.
    """
    if len(factors) == 1:
        yield outside
        return
    if _is_wide([outside, *factors]):
        yield from (condense(outside, *factors[:k], *factors[k + 1 :]) for k in range(len(factors)))
        return
    half = len(factors) // 2
    yield from each_left_out(factors[:half], merge(outside, *factors[half:]))
    yield from each_left_out(factors[half:], merge(outside, *factors[:half]))
