"""Losses from the moments of errors, and cross-validation from one summary for each fold."""

from collections.abc import Iterator

import numpy as np

from .._inputs.problem import Problem
from .._summaries.base import Floats
from .._summaries.moments import Moments, divide
from .simplex import quadratic_form

N_FOLDS = 5


def splits(folds: Moments) -> Iterator[tuple[Moments, Moments]]:
    """Training and held-out moments for each fold that has rows, if any others do."""
    used = np.flatnonzero(folds.count[:, 0])
    for fold in used if len(used) > 1 else ():
        yield folds[used[used != fold]].total(), folds[fold]


def second_moment(errors: Moments) -> Floats:
    return divide(errors.about(0.0), errors.count[..., None, None])


def covariance(errors: Moments, ddof: float = 1) -> Floats:
    """With too few rows for the correction, none is made."""
    divisor = np.where(errors.count > ddof, errors.count - ddof, errors.count)
    return divide(errors.scatter, divisor[..., None, None])


def variances_of(matrices: Floats) -> Floats:
    """The diagonals of (..., L, L), or of (..., 1, L), which holds nothing else."""
    return matrices[..., 0, :] if matrices.shape[-2] == 1 else matrices.diagonal(0, -2, -1)


def in_like_units(errors: Moments, problem: Problem, folds: Moments | None = None) -> Moments:
    """Errors of several numbers, each in units of its median member's, so that none drowns out.

    The units come from `folds`, which are by default the errors themselves.
    """
    if not problem.is_regression or problem.n_outputs == 1:
        return errors
    losses = variances_of(second_moment((folds or errors).total()))
    typical = np.array([np.median(x[x > 0]) if x.any() else 1.0 for x in losses])[:, None, None]
    return Moments(errors.count, errors.mean / np.sqrt(typical), errors.scatter / typical)


def squared_loss(errors: Moments, weights: Floats, intercept: Floats | float = 0.0) -> Floats:
    """The loss summed over rows and classes; `weights` is (..., class or 1, member)."""
    bias = (weights * errors.mean[..., 0]).sum(axis=-1) - intercept
    loss: Floats = (quadratic_form(weights, errors.scatter) + errors.count * bias**2).sum(axis=-1)
    return loss
