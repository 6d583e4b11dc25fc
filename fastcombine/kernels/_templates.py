"""The distance from each decision profile to each template."""

import numpy as np
from numba import njit, prange

from .._engine.numba_calls import span_function
from .._kernels.centres.products import GROUPS, affine
from .._kernels.rows.output import RAW, Output
from ._spans import (
    Array,
    as_floats,
    expand_distances,
    rows_of,
    span_bounds,
    squared_distance,
    vectors,
)

CANCELLATION = 256  # so a distance loses at most about eight bits

apply_affine = span_function(affine)


@njit(parallel=True)
def template_distances(P: Array, templates: Array) -> Array:
    """Return ``((P[:, None] - templates) ** 2).sum(axis=(2, 3))``, in the precision of `P`.

    Parameters
    ----------
    P : array of shape (n, L, C)
    templates : array of shape (K, L, C)

    Returns
    -------
    distances : array of shape (n, K)
    """
    P, templates = as_floats(P, 3, 3), as_floats(templates, 3, 3)
    if P.shape[1:] != templates.shape[1:] or not templates.size:
        raise ValueError("There must be a template, with the members and classes of P.")
    n_rows, n_templates, n_cells = len(P), len(templates), P.shape[1] * P.shape[2]
    profiles = P.reshape(n_rows, n_cells)
    centres = templates.reshape(n_templates, n_cells)
    origin, factors, squares = expand_distances(centres, P)
    bounds = span_bounds(n_rows, n_cells * (1 + n_templates / 8), 0)

    distances = np.empty((n_rows, n_templates), P.dtype)
    n_refused = 0
    for span in prange(len(bounds) - 1):
        start, stop = bounds[span], bounds[span + 1]
        X, out = profiles[start:stop], distances[start:stop]
        n_refused += not span_distances(X, origin, factors, squares, out)
        mend_cancelled(X, centres, squares, out)
    if n_refused:
        raise ValueError("P must be finite.")
    return distances


@njit
def mend_cancelled(X: Array, centres: Array, squares: Array, distances: Array) -> None:
    """Take afresh each distance that is far smaller than the terms that it came from."""
    for row in range(len(X)):
        for centre in range(len(centres)):
            if not squares[centre] <= CANCELLATION * distances[row, centre] < np.inf:
                distances[row, centre] = squared_distance(X, row, centres, centre)


@njit
def span_distances(X: Array, origin: Array, factors: Array, squares: Array, out: Array) -> bool:
    rows = rows_of(X, 96 if out.shape[1] > 32 else 0, GROUPS)
    scores = vectors(rows.tile.shape[0], len(squares), X)
    is_sound: bool = apply_affine(
        len(X),
        rows=rows,
        out=Output(
            mode=RAW, sharpness=1.0, values=out, labels=np.zeros(0, np.int64), scores=scores
        ),
        matrix=factors,
        origin=origin,
        bias=squares,
        adds_norm=True,
    )
    return is_sound
