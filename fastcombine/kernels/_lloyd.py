"""One iteration of k-means."""

import numpy as np
from numba import njit, prange

from .._engine.numba_calls import span_function
from .._kernels.centres import lloyd
from .._kernels.centres.products import GROUPS
from .._summaries.base import padded
from ._spans import (
    Array,
    as_floats,
    expand_distances,
    rows_of,
    span_bounds,
    squared_distance,
    vectors,
)

assign_rows = span_function(lloyd.lloyd_step)


@njit(parallel=True)
def lloyd_step(X: Array, centers: Array) -> tuple[Array, Array]:
    """Assign each row to its nearest centre, and move each centre to the mean of its rows.

    Parameters
    ----------
    X : array of shape (n, d)
    centers : array of shape (k, d)

    Returns
    -------
    labels : array of shape (n,)
    new_centers : array of shape (k, d)
        In float64. A centre without rows stays where it is.
    """
    X, centers = as_floats(X, 2, 2), as_floats(centers, 2, 2)
    n_rows, (n_clusters, n_features) = len(X), centers.shape
    if X.shape[1] != n_features or not centers.size:
        raise ValueError("There must be a centre, with as many columns as X.")
    origin, factors, squares = expand_distances(centers, X)
    bounds = span_bounds(n_rows, n_features * (2 + n_clusters / 8) + 16, centers.size)
    n_spans = len(bounds) - 1

    labels = np.empty(n_rows, np.int64)
    sums = np.empty((n_spans, n_clusters, padded(n_features, 4)))
    counts = np.empty((n_spans, n_clusters))
    n_refused = 0
    for span in prange(n_spans):
        start, stop = bounds[span], bounds[span + 1]
        n_refused += not span_labels(
            X[start:stop],
            centers,
            origin,
            factors,
            squares,
            labels[start:stop],
            sums[span],
            counts[span],
        )
    if n_refused:
        raise ValueError("X must be finite, and its distances small enough to square.")
    return labels, cluster_means(centers, origin, sums, counts)


@njit
def cluster_means(centers: Array, origin: Array, sums: Array, counts: Array) -> Array:
    means = np.empty(centers.shape)
    for cluster in range(centers.shape[0]):
        for feature in range(centers.shape[1]):
            count, total = 0.0, 0.0
            for span in range(len(sums)):
                count += counts[span, cluster]
                total += sums[span, cluster, feature]
            mean = origin[feature] + total / count if count else centers[cluster, feature]
            means[cluster, feature] = mean
    return means


@njit
def span_labels(
    X: Array,
    centers: Array,
    origin: Array,
    factors: Array,
    squares: Array,
    labels: Array,
    sums: Array,
    counts: Array,
) -> bool:
    """Fill `labels`, and each cluster's count and its sum about the origin."""
    n_rows, (n_clusters, width) = len(X), sums.shape
    rows, nearest = rows_of(X, 192, GROUPS), np.empty(n_rows, X.dtype)
    margins = np.empty(n_rows, X.dtype)
    nearest.fill(-1)
    sums.fill(0)
    counts.fill(0)
    is_sound: bool = assign_rows(
        n_rows,
        rows=rows,
        weights=np.zeros(0),
        centres=lloyd.Centres(
            origin=origin,
            positions=np.zeros((n_clusters, 0)),  # only measuring reads them
            packed=factors,
            squares=squares,
            drift=np.zeros(0, X.dtype),
            rounding=(8 + np.sqrt(len(origin))) * np.finfo(X.dtype).eps,
        ),
        labels=nearest,
        margins=margins,
        measure=False,
        sparse_share=0.0,
        scores=vectors(rows.tile.shape[0], len(squares), X),
        points=np.zeros((32 // X.itemsize, width), X.dtype),
        movers=np.zeros_like(rows.picks),
        changes=lloyd.Changes(
            sums=sums, weights=np.zeros(n_clusters), counts=counts, totals=np.zeros(2)
        ),
    )
    for row in range(n_rows):
        label = labels[row] = int(nearest[row])
        if is_sound and not margins[row] > 0:  # rounding may have decided
            labels[row], least = nearest_exactly(X, row, centers)
            is_sound = least < np.inf
            counts[label] -= 1
            counts[labels[row]] += 1
            for feature in range(len(origin)):
                sums[label, feature] -= X[row, feature] - origin[feature]
                sums[labels[row], feature] += X[row, feature] - origin[feature]
    return is_sound


@njit
def nearest_exactly(X: Array, row: int, centers: Array) -> tuple[int, float]:
    nearest, least = 0, np.inf
    for center in range(len(centers)):
        distance = squared_distance(X, row, centers, center)
        if distance < least:
            nearest, least = center, distance
    return nearest, least
