"""Regularises the classes' covariances, and puts them in the form that scoring needs."""

import numpy as np

from .._summaries.base import Floats
from .._summaries.moments import Moments, divide

# No variance, in any direction, is below this share of the mean variance, or below the second.
RELATIVE_FLOOR = 1e-9
ABSOLUTE_FLOOR = 1e-14


def variances_of(covariances: Floats) -> Floats:
    return covariances[:, 0] if covariances.shape[1] == 1 else covariances.diagonal(0, 1, 2)


def regularise(classes: Moments, pooling: float, shrinkage: float) -> Floats:
    """Covariances as (class, D, D), or (class, 1, D) for diagonals; just one if all are equal."""
    # k - 1, except that weights which are not counts may leave a varied class with k < 2.
    is_varied = variances_of(classes.scatter).any(axis=1)
    freedom = np.maximum(classes.count - 1, classes.count / 2 * is_varied)
    pooled = divide(classes.scatter.sum(axis=0, keepdims=True), freedom.sum())
    mixed = pooled
    if pooling < 1:
        own = divide(classes.scatter, freedom[:, None, None])
        own[freedom == 0] = pooled[0]
        mixed = (1 - pooling) * own + pooling * pooled
    identity = np.eye(mixed.shape[2]) if mixed.shape[1] > 1 else 1.0
    spheres = variances_of(mixed).mean(axis=1)[:, None, None] * identity
    result: Floats = (1 - shrinkage) * mixed + shrinkage * spheres
    return result


def whiten(covariances: Floats) -> tuple[Floats, Floats]:
    """Lower-triangular W with ``W.T @ W`` the inverse of each floored covariance, and ln det W."""
    floor = max(RELATIVE_FLOOR * float(variances_of(covariances).mean()), ABSOLUTE_FLOOR)
    if covariances.shape[1] == 1:
        whiteners = 1 / np.sqrt(np.maximum(covariances, floor))
    else:
        values, vectors = np.linalg.eigh(covariances)
        root = vectors.swapaxes(1, 2) / np.sqrt(np.maximum(values, floor))[..., None]
        whiteners = np.flip(np.linalg.qr(root[..., ::-1], mode="r"), axis=(1, 2))
    return whiteners, np.log(np.abs(variances_of(whiteners))).sum(axis=1)


def linear_discriminants(deviations: Floats, whitener: Floats) -> tuple[Floats, Floats]:
    """Under one shared covariance, the part of the log density that depends on the class.

    `deviations` is (class, D, S): each mean less a common origin.
    """
    if len(whitener) == 1:
        coefficients = deviations * whitener.T**2
    else:
        coefficients = whitener.T @ (whitener @ deviations)
    bias = -0.5 * (coefficients * deviations).sum(axis=(1, 2))
    return coefficients.reshape(len(deviations), -1), bias
