"""Ensembles with a known correlation between the members' errors, and the theory to check them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._inputs.parameters import check_count, check_number
from ._solvers.checks import as_covariances

__all__ = [
    "Ensemble",
    "best_mix",
    "classification",
    "group_correlation",
    "regression",
    "two_group_variance",
]


class Ensemble(NamedTuple):
    """Simulated outputs and their truth."""

    P: NDArray[np.float64]
    y: NDArray[Any]


def regression(
    n_rows: int,
    correlation: ArrayLike,
    *,
    std: ArrayLike = 1.0,
    coefficients: ArrayLike = (1.0, 2.0, 3.0),
    noise: float = 1.0,
    random_state: Any = None,
) -> Ensemble:
    """Simulate regressors around the linear model ``y = x @ coefficients + noise``.

    Parameters
    ----------
    n_rows : int
    correlation : array of shape (L, L) or (L,)
        The correlation matrix of the members' errors, or each one's correlation with a base error.
    std : float or array of shape (L,)
        The standard deviation of each member's error.
    coefficients : array
        The features are standard normal.
    noise : float
        The standard deviation of the noise in y.
    random_state : int or Generator, optional
    """
    check_count("n_rows", n_rows)
    check_number("noise", noise, 0)
    rng = np.random.default_rng(random_state)
    slopes = np.atleast_1d(np.asarray(coefficients, float))
    y = rng.standard_normal((n_rows, len(slopes))) @ slopes + noise * rng.standard_normal(n_rows)
    return Ensemble(y[:, None] - _errors((n_rows,), correlation, std, rng), y)


def classification(
    n_rows: int,
    correlation: ArrayLike,
    n_classes: int = 3,
    *,
    std: ArrayLike = 1.0,
    separation: float = 2.0,
    random_state: Any = None,
) -> Ensemble:
    """Simulate decision profiles: the softmax of a lead for the true class plus correlated errors.

    Parameters
    ----------
    n_rows : int
    correlation, std
        Of the errors in each class's score, as in `regression`.
    n_classes : int
    separation : float
        The true class's lead.
    random_state : int or Generator, optional
    """
    check_count("n_rows", n_rows)
    check_count("n_classes", n_classes)
    check_number("separation", separation, 0)
    rng = np.random.default_rng(random_state)
    y = rng.integers(n_classes, size=n_rows)
    scores = np.ascontiguousarray(
        _errors((n_rows, n_classes), correlation, std, rng).swapaxes(1, 2)
    )
    scores[np.arange(n_rows), :, y] += separation
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=2, keepdims=True)
    return Ensemble(scores, y)


def group_correlation(
    sizes: ArrayLike, within: ArrayLike, between: float = 0.0
) -> NDArray[np.float64]:
    """Return the correlation matrix of groups of members.

    Examples
    --------
    >>> group_correlation([2, 1], 0.9)
    array([[1. , 0.9, 0. ],
           [0.9, 1. , 0. ],
           [0. , 0. , 1. ]])
    """
    counts = np.asarray(sizes)
    groups = np.arange(len(counts)).repeat(counts)
    matrix = np.where(
        groups == groups[:, None], np.broadcast_to(within, counts.shape)[groups], float(between)
    )
    np.fill_diagonal(matrix, 1)
    return matrix


def two_group_variance(
    mix: ArrayLike, std_1: ArrayLike, std_2: ArrayLike, correlation: ArrayLike
) -> Any:
    """Return the error variance of ``mix * first + (1 - mix) * second``."""
    first, second = np.multiply(mix, std_1), np.subtract(1, mix) * std_2
    return first**2 + second**2 + 2 * _correlations(correlation) * first * second


def best_mix(std_1: ArrayLike, std_2: ArrayLike, correlation: ArrayLike) -> Any:
    """Return the first group's share at which `two_group_variance` is least; 1/2 if any will do."""
    first = np.asarray(std_1, float)
    second = np.asarray(std_2, float)
    rho = _correlations(correlation)
    spread = (first - second) ** 2 + 2 * (1 - rho) * first * second
    mix = np.divide(
        second * (second - rho * first), spread, out=np.full(spread.shape, 0.5), where=spread > 0
    )
    return mix[()]


def _correlations(values: ArrayLike) -> NDArray[np.float64]:
    correlations = np.asarray(values, np.float64)
    if not (np.abs(correlations) <= 1 + 1e-9).all():
        raise ValueError("A correlation must lie between -1 and 1.")
    return np.clip(correlations, -1, 1)


def _errors(
    shape: tuple[int, ...], correlation: ArrayLike, std: ArrayLike, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Errors shaped (*shape, members)."""
    rho, scale = _correlations(correlation), np.asarray(std, np.float64)
    if rho.ndim not in (1, 2) or scale.shape not in ((), rho.shape[:1]) or not (scale >= 0).all():
        raise ValueError(
            "correlation must be shaped (L, L) or (L,), with one non-negative std or L of them."
        )
    own = rng.standard_normal((*shape, len(rho)))
    if rho.ndim == 1:
        errors = rho * rng.standard_normal((*shape, 1)) + np.sqrt(1 - rho**2) * own
    elif np.allclose(np.diag(as_covariances(rho)[0][0]), 1):
        # The ridge lets a singular matrix, such as that of exact copies, be factorised.
        errors = own @ np.linalg.cholesky(rho + 2e-9 * np.eye(len(rho))).T
    else:
        raise ValueError("A correlation matrix must have ones on its diagonal.")
    return np.asarray(errors * scale)
