"""The mean and the covariance of the members' errors."""

import numpy as np
from numba import njit, prange

from .._engine.numba_calls import span_function
from .._kernels.moments import covariance
from .._kernels.rows.truth import Truth
from .._summaries.base import padded
from ._spans import Array, as_floats, rows_of, span_bounds

sum_errors = span_function(covariance.error_moments)


@njit(parallel=True)
def error_moments(P: Array, y: Array) -> tuple[Array, Array]:
    """Return the mean and the covariance of the errors ``y[:, None] - P``, in float64.

    Parameters
    ----------
    P : array of shape (n, L)
    y : array of shape (n,)

    Returns
    -------
    mean : array of shape (L,)
    covariance : array of shape (L, L)
        It divides by n - 1, as `numpy.cov` does.
    """
    P, y = as_floats(P, 2, 2), as_floats(y, 1, 1)
    n_rows, n_members = P.shape
    if len(y) != n_rows or n_rows < 2 or n_members < 1:
        raise ValueError("P needs two rows and a member, and y one value for each row.")
    bounds = span_bounds(n_rows, n_members * (2 + n_members / 8), n_members**2)
    n_spans = len(bounds) - 1

    means = np.empty((n_spans, n_members))
    scatters = np.empty((n_spans, n_members, n_members))
    n_refused = 0
    for span in prange(n_spans):
        start, stop = bounds[span], bounds[span + 1]
        n_refused += not span_moments(P[start:stop], y[start:stop], means[span], scatters[span])
    if n_refused:
        raise ValueError("P and y must be finite, and the errors small enough to square.")
    mean, cov = pool(bounds, means, scatters)
    return mean, cov


@njit
def pool(bounds: Array, means: Array, scatters: Array) -> tuple[Array, Array]:
    """The whole scatter is that within the spans, plus that between their means."""
    (n_spans, n_members), n_rows = means.shape, bounds[-1]
    mean, cov = np.zeros(n_members), np.zeros((n_members, n_members))
    for span in range(n_spans):
        for i in range(n_members):
            mean[i] += (bounds[span + 1] - bounds[span]) / n_rows * means[span, i]
    for span in range(n_spans):
        count = bounds[span + 1] - bounds[span]
        for i in range(n_members):
            for j in range(i + 1):
                between = count * (means[span, i] - mean[i]) * (means[span, j] - mean[j])
                cov[i, j] += scatters[span, i, j] + between
    for i in range(n_members):
        for j in range(i + 1):
            cov[i, j] = cov[j, i] = cov[i, j] / (n_rows - 1)
    return mean, cov


@njit
def span_moments(P: Array, y: Array, mean: Array, scatter: Array) -> bool:
    """Fill `mean` and the lower triangle of `scatter`, from sums about the first row's errors."""
    n_rows, n_members = P.shape
    rows, room = rows_of(P, 256, 1), padded(n_members, 4)
    tile_rows = rows.picks.shape[0]
    targets = np.empty((n_rows, 1))
    for row in range(n_rows):
        targets[row, 0] = y[row]
    run_stops = np.zeros(1, np.int64)
    run_stops[0] = n_rows
    sums = covariance.Sums(
        mass=np.zeros(1),
        heaviest=np.zeros(1),
        shift=np.zeros((1, n_members)),
        linear=np.zeros((1, n_members)),
        products=np.zeros((1, room, room)),
    )
    is_sound: bool = sum_errors(
        n_rows,
        rows=rows,
        truth=Truth(
            all_targets=targets,
            all_real_targets=np.zeros((0, 0), P.dtype),
            all_weights=np.zeros(0),
            target=np.zeros((1, tile_rows)),
            weight=np.zeros(tile_rows),
            root_weight=np.zeros(tile_rows),
        ),
        kind=covariance.FULL,
        run_stops=run_stops,
        first_fold=0,
        goal=np.zeros(tile_rows),
        errors=np.zeros((room, tile_rows + 8)),
        sums=sums,
    )
    for i in range(n_members):
        offset = sums.linear[0, i] / n_rows
        mean[i] = sums.shift[0, i] + offset
        for j in range(i + 1):
            scatter[i, j] = sums.products[0, i, j] - offset * sums.linear[0, j]
        is_sound &= np.isfinite(scatter[i, i])
    return is_sound
