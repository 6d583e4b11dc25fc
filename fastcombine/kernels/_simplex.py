"""Weights on the simplex, under the entropy penalty."""

import numpy as np
from numba import njit, prange

from .._engine.numba_calls import span_function
from .._kernels.simplex import active_set, check_covariance, concave, entropy
from .._kernels.simplex.problems import CONVERGED, MAYBE_TIED, Problems, Work
from .._solvers.checks import FLOAT32_TOLERANCE, TOLERANCE
from .._solvers.simplex import MAX_ITER
from .._summaries.base import padded
from ._spans import Array, as_floats

SOLVED, UNSOUND, UNFINISHED = range(3)

is_covariance = span_function(check_covariance.check_covariance)
minimise_quadratic = span_function(active_set.minimise_quadratic)
minimise_entropy = span_function(entropy.minimise_entropy)
descend_concave = span_function(concave.descend_concave)


@njit(parallel=True)
def simplex_descent(cov: Array, nu: float) -> Array:
    """Minimise ``w @ cov @ w + nu * sum(w * log(w))`` over weights w ≥ 0 that sum to 1.

    Parameters
    ----------
    cov : array of shape (L, L) or (..., L, L)
        A covariance matrix, or a stack of them, which is solved in parallel.
    nu : float
        0 gives the least variance; where several weights do so, this returns any one of them.
        Below 0 the problem is not convex, and descent from equal weights decides.

    Returns
    -------
    weights : array of shape (L,) or (..., L)
        In float64.
    """
    cov = as_floats(cov, 2, 64)
    n_members = cov.shape[-1]
    if cov.shape[-2] != n_members or n_members < 1 or not np.isfinite(nu):
        raise ValueError("cov must be square, and nu finite.")
    stack = cov.reshape(-1, n_members, n_members)

    weights = np.empty((len(stack), n_members))
    n_unsound, n_unfinished = 0, 0
    for problem in prange(len(stack)):
        outcome = solve(stack[problem], float(nu), weights[problem])
        n_unsound += outcome == UNSOUND
        n_unfinished += outcome == UNFINISHED
    if n_unsound:
        raise ValueError("cov must be finite, symmetric and positive semi-definite.")
    if n_unfinished:
        raise RuntimeError("The descent did not converge; simplex_weights can take more steps.")
    return weights.reshape(cov.shape[:-1])


@njit
def solve(cov: Array, nu: float, weights: Array) -> int:
    size = len(weights)
    problems = Problems(
        covariances=np.asarray(cov, np.float64).reshape(1, size, size),
        matrix=np.zeros(1, np.int64),
        nu=np.full(1, nu),
        is_entropy=nu != 0,
        max_iter=MAX_ITER,
        weights=weights.reshape(1, size),
        report=np.zeros((1, MAYBE_TIED + 1)),
    )
    work = Work(
        factor=np.zeros((padded(size, 4), padded(size, 8) | 8)),
        order=np.zeros(size, np.int64),
        weights=np.zeros(size),
        trial=np.zeros(size),
        logs=np.zeros(size),
        trial_logs=np.zeros(size),
        product=np.zeros(size),
        residual=np.zeros(size),
        roots=np.zeros(size),
        curvature=np.zeros(size),
        step=np.zeros(size),
        packed=np.zeros(size),
        packed_ones=np.zeros(size),
    )
    tolerance = FLOAT32_TOLERANCE if cov.itemsize < 8 else TOLERANCE
    if not is_covariance(
        1,
        covariances=problems.covariances,
        tolerance=tolerance,
        roots=work.roots,
        factor=work.factor,
    ):
        return UNSOUND
    if nu == 0:
        minimise_quadratic(1, problems=problems, work=work)
    elif nu > 0:
        minimise_entropy(1, problems=problems, work=work)
    else:
        descend_concave(1, problems=problems, work=work)
    return SOLVED if problems.report[0, CONVERGED] else UNFINISHED
