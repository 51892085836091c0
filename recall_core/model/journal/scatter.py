"""A scatter in its two forms: a packed triangle, or the rows of a factor F with S = FᵀF."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import lapack

from recall_core.arrays import Floats
from recall_core.learners.analytic import scatter_of, unpack

ROWS_AT_ONCE = 2048
ROUNDING = 1e-6  # of the largest variance: what float32 leaves in a direction that has none
TRACE_TOLERANCE = 1e-3


def compact(scatter: Floats, freedom: int) -> Floats:
    """The smaller form. The rank is at most `freedom`.

    The pivoted Cholesky factor is worked out from the triangle alone, and never from the views,
    so it tells nothing about them that the triangle does not.
    """
    dimension = int((2 * len(scatter)) ** 0.5)
    if scatter.ndim == 2 or freedom * dimension >= len(scatter):
        return scatter
    matrix = unpack(scatter, dimension)
    trace, negligible = matrix.trace(), ROUNDING * matrix.diagonal().max()
    factor, pivots, rank, _ = lapack.spstrf(matrix, tol=negligible, lower=1, overwrite_a=1)
    rows = np.ascontiguousarray(factor[np.argsort(pivots), : min(rank, freedom)].T)
    # A file may come from anywhere, and what is no scatter of that rank must not pass as one.
    is_faithful = abs(np.square(rows).sum() - trace) <= TRACE_TOLERANCE * trace
    return rows if is_faithful else scatter


def add_to(triangle: Floats, scatters: Iterable[Floats]) -> Floats:
    """Overwrites `triangle`. Small factors are multiplied out together, which is far quicker."""
    waiting: list[Floats] = []
    rows = 0
    for scatter in scatters:
        if scatter.ndim == 1:
            triangle += scatter
            continue
        waiting.append(scatter)
        if (rows := rows + len(scatter)) >= ROWS_AT_ONCE:
            triangle += scatter_of(np.concatenate(waiting))
            waiting, rows = [], 0
    if rows:
        triangle += scatter_of(np.concatenate(waiting))
    return triangle
