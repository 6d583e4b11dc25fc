"""Minimum-variance weights from error moments, with the penalty chosen by cross-validation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._summaries.base import Floats
from .._summaries.moments import Moments
from .simplex import solve
from .validation import covariance, second_moment, splits, squared_loss

NU_GRID = np.append(0, np.logspace(-4, 2, 13))  # times the typical member's error variance


class NuPath(NamedTuple):
    """What ``nu="cv"`` tried."""

    nu: Floats
    weights: Floats
    """Fitted on all rows, for each `nu`."""
    loss: Floats
    """The held-out squared loss for each `nu`; NaN if there were too few rows."""


@dataclass(frozen=True)
class MinVariance:
    center: bool
    nonnegative: bool
    per_class: bool
    penalty: str | None

    def matrices(self, errors: Moments) -> Floats:
        matrices = covariance(errors) if self.center else second_moment(errors)
        if not np.isfinite(matrices).all():
            raise ValueError("The errors are too large to square in float64: rescale the target.")
        return matrices if self.per_class else matrices.sum(axis=0, keepdims=True)

    def weights(self, matrices: Floats, nu: Floats | float) -> Floats:
        return solve(matrices, self.penalty, nu, self.nonnegative).weights

    def intercept(self, errors: Moments, weights: Floats) -> Floats:
        bias: Floats = (weights * errors.mean[..., 0]).sum(axis=-1)
        return bias if self.center else np.zeros_like(bias)

    def path(self, folds: Moments, whole: Moments) -> NuPath:
        """Every fold and every `nu` goes to the solver as one stack."""
        pairs = list(splits(folds))
        matrices = np.stack(
            [self.matrices(part) for part in (whole, *(train for train, _ in pairs))]
        )
        variances = matrices[0, :, 0] if matrices.shape[2] == 1 else matrices[0].diagonal(0, 1, 2)
        typical = variances.mean(axis=0)
        nus = NU_GRID * (np.median(typical[typical > 0]) if (typical > 0).any() else 1.0)
        weights = self.weights(matrices[:, None], nus[:, None])
        losses = [
            squared_loss(test, fitted, self.intercept(train, fitted))
            for fitted, (train, test) in zip(weights[1:], pairs, strict=True)
        ]
        loss = np.sum(losses, axis=0) / whole.count[0] if losses else np.full(len(nus), np.nan)
        return NuPath(nus, weights[0], loss)
