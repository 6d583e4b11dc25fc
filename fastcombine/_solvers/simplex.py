"""Weights that minimise a quadratic form: of free sign, or on the simplex with a penalty."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._engine.spans import Job
from .._inputs.parameters import in_order
from .._kernels.simplex.active_set import minimise_free_sign, minimise_quadratic
from .._kernels.simplex.concave import descend_concave
from .._kernels.simplex.entropy import minimise_entropy
from .._kernels.simplex.problems import (
    CONVERGED,
    GAP,
    MAYBE_TIED,
    N_ITER,
    OBJECTIVE,
    Problems,
    Work,
)
from .._summaries.base import Floats
from .checks import as_covariances, factor_scratch
from .least_norm import least_norm

PENALTIES = (None, "entropy", "gini")
MAX_ITER = 5000


class SimplexResult(NamedTuple):
    """The result of `simplex_weights`. For a stack, each field has the stack's leading axes."""

    weights: Floats
    """Non-negative, and summing to 1."""
    objective: Any
    """The value reached, penalty included."""
    gap: Any
    """The Frank-Wolfe gap ``w @ g - min(g)``. For ``nu >= 0`` it bounds the excess objective."""
    n_iter: Any
    """Gradient, Newton and active-set steps taken; 0 for a closed form."""
    converged: Any
    """Whether the weights are stationary, to rounding."""


def sigma_norm(w: ArrayLike, cov: ArrayLike) -> Any:
    """Return ``sqrt(w @ cov @ w)``, the standard deviation of a blend's error.

    Parameters
    ----------
    w : array of shape (L,) or (..., L)
    cov : array of shape (L,), (L, L) or (..., L, L)
        A diagonal, a covariance matrix, or a stack of them. Stacks broadcast against `w`.
    """
    matrices, stack = as_covariances(cov)
    if hasattr(cov, "keys"):
        w = in_order(w, list(cov.keys()), True, "w and cov must name the same members")
    weights = np.asarray(w, np.float64)
    if weights.shape[-1:] != matrices.shape[-1:] or not np.isfinite(weights).all():
        raise ValueError(
            f"w must hold a finite weight for each of the {matrices.shape[-1]} members."
        )
    return np.sqrt(
        np.maximum(quadratic_form(weights, matrices.reshape(*stack, *matrices.shape[1:])), 0)
    )


def quadratic_form(weights: Floats, matrices: Floats) -> Any:
    """`matrices` is (..., L, L), or (..., 1, L) for diagonals."""
    if matrices.shape[-2] == 1:
        return (weights**2 * matrices[..., 0, :]).sum(axis=-1)
    return ((weights[..., None, :] @ matrices)[..., 0, :] * weights).sum(axis=-1)


def min_variance_weights(cov: ArrayLike) -> Floats:
    """Return the weights of free sign, summing to 1, that minimise ``w @ cov @ w``.

    Where several do so, as with duplicate members, this is the one of least norm.

    Parameters
    ----------
    cov : array of shape (L,), (L, L) or (..., L, L)
        A diagonal, a covariance matrix, or a stack of them.

    Examples
    --------
    >>> min_variance_weights([[1.0, 1.8], [1.8, 4.0]]) * 7
    array([11., -4.])
    """
    matrices, stack = as_covariances(cov)
    return solve(matrices.reshape(*stack, *matrices.shape[1:]), nonnegative=False).weights


def simplex_weights(
    cov: ArrayLike, penalty: str | None = None, nu: ArrayLike = 0.0, *, max_iter: int = MAX_ITER
) -> SimplexResult:
    """Minimise ``w @ cov @ w`` plus a penalty, over weights that are non-negative and sum to 1.

    Parameters
    ----------
    cov : array of shape (L,), (L, L) or (..., L, L)
        A diagonal, a covariance matrix, or a stack of them, which is solved in parallel.
    penalty : {None, "entropy", "gini"}
        Adds ``nu * sum(w * log(w))`` or ``nu * (sum(w**2) - 1)``.
    nu : float or array
        Positive values spread the weight. Negative values concentrate it; the problem is then not
        convex, and the result is the stationary point that descent from equal weights reaches.
        An array broadcasts against the stack.
    max_iter : int
        A solve that has not converged after this many steps warns.

    Examples
    --------
    >>> simplex_weights([0.1, 0.2, 0.4], "entropy", 0.1).weights.round(4)
    array([0.464 , 0.3228, 0.2132])
    """
    nus = check_penalty(penalty, nu)
    if max_iter < 1:
        raise ValueError(f"max_iter must be at least 1, not {max_iter}.")
    matrices, stack = as_covariances(cov)
    return solve(matrices.reshape(*stack, *matrices.shape[1:]), penalty, nus, True, max_iter)


def check_penalty(penalty: str | None, nu: Any) -> Floats:
    if penalty not in PENALTIES:
        raise ValueError(f"penalty must be None, 'entropy' or 'gini', not {penalty!r}.")
    nus = np.asarray(nu)
    if type(nu) is float and nu == 0:
        return nus
    if nus.dtype.kind not in "fiu" or not np.isfinite(nus).all():
        raise ValueError(f"nu must be a finite number, not {nu!r}.")
    if penalty is None and nus.any():
        raise ValueError("nu has no effect without a penalty: pass penalty='entropy' or 'gini'.")
    return nus.astype(np.float64)


def solve(
    matrices: Floats,
    penalty: str | None = None,
    nu: Floats | float = 0.0,
    nonnegative: bool = True,
    max_iter: int = MAX_ITER,
) -> SimplexResult:
    """Solve a stack, (..., L, L) or (..., 1, L) for diagonals, that is known to be sound."""
    size, stack = matrices.shape[-1], matrices.shape[:-2]
    matrices = np.ascontiguousarray(matrices).reshape(-1, *matrices.shape[-2:])
    which, nus = np.arange(len(matrices)), np.asarray(nu, np.float64)
    method = penalty, nonnegative, max_iter
    if not nus.ndim:
        nus = nus.repeat(len(which))
        weights, report = solve_alike(matrices, which, nus, float(nu), *method)
    else:
        which, nus = np.broadcast_arrays(which.reshape(stack), nus)
        stack, which, nus = which.shape, which.flatten(), nus.flatten()
        weights, report = np.empty((len(which), size)), np.empty((len(which), 5))
        for sign in np.unique(np.sign(nus)):
            alike = np.sign(nus) == sign
            weights[alike], report[alike] = solve_alike(
                matrices, which[alike], nus[alike], sign, *method
            )
    for problem in report[:, MAYBE_TIED].nonzero()[0]:
        matrix = matrices[which[problem]] + nus[problem] * np.eye(size)
        weights[problem] = least_norm(matrix, weights[problem], nonnegative)

    if n_stopped := len(which) - np.count_nonzero(report[:, CONVERGED]):
        gap = report[:, GAP].max()
        warn_unconverged(f"{n_stopped} of {len(which)} solves stopped early; the gap is {gap:.3g}.")
    if not stack:
        one = report[0].tolist()
        return SimplexResult(weights[0], one[OBJECTIVE], one[GAP], int(one[N_ITER]), not n_stopped)
    many = report.T.reshape(-1, *stack)
    fields = many[OBJECTIVE], many[GAP], many[N_ITER].astype(int), many[CONVERGED] > 0
    return SimplexResult(weights.reshape(*stack, size), *fields)


def warn_unconverged(message: str) -> None:
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(message, ConvergenceWarning, stacklevel=4)


def solve_alike(
    matrices: Floats,
    which: NDArray[np.int64],
    nus: Floats,
    sign: float,
    penalty: str | None,
    nonnegative: bool,
    max_iter: int,
) -> tuple[Floats, Floats]:
    """Solve problems whose `nus` all have one sign."""
    depth, size = matrices.shape[1:]
    is_entropy = penalty == "entropy" and bool(sign)
    is_quadratic = sign >= 0 and not is_entropy
    if depth == 1 and is_quadratic:
        return solve_diagonal(matrices[which, 0], nus)
    kernel = minimise_quadratic if nonnegative else minimise_free_sign
    if not is_quadratic:
        kernel = minimise_entropy if sign > 0 else descend_concave
    weights, report = np.empty((len(which), size)), np.zeros((len(which), 5))
    vector = Scratch(size)
    cost = (20 if is_quadratic else 200) * (size * depth * (5 + depth / 50) + 50 * size)
    run(
        kernel,
        Job("float64", len(which), cost),
        problems=Problems(
            covariances=matrices,
            matrix=which,
            nu=nus,
            is_entropy=is_entropy,
            max_iter=max_iter,
            weights=weights,
            report=report,
        ),
        work=Work(
            factor=factor_scratch(depth),
            order=vector,
            weights=vector,
            trial=vector,
            logs=vector,
            trial_logs=vector,
            product=vector,
            residual=vector,
            roots=vector,
            curvature=vector,
            step=vector,
            packed=vector,
            packed_ones=vector,
        ),
    )
    return weights, report


def solve_diagonal(variances: Floats, nus: Floats) -> tuple[Floats, Floats]:
    """The closed form ``w ∝ 1 / (variance + nu)``. Perfect members share all the weight."""
    spread = np.maximum(variances + nus[:, None], 0)
    least = spread.min(axis=1, keepdims=True)
    weights = np.divide(least, spread, out=np.ones_like(spread), where=spread > least)
    weights /= weights.sum(axis=1, keepdims=True)
    slopes = 2 * spread * weights
    level = (slopes * weights).sum(axis=1)
    report = np.zeros((len(nus), 5))
    report[:, OBJECTIVE], report[:, CONVERGED] = level / 2 - nus, 1
    report[:, GAP] = np.maximum(level - slopes.min(axis=1), 0)
    return weights, report
