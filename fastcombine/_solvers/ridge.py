"""Ridge regression from all the members' outputs to the targets, from their joint moments."""

from collections.abc import Iterator

import numpy as np

from .._summaries.base import Floats
from .._summaries.moments import Moments
from .validation import splits

ALPHA_GRID = np.logspace(-9, 1, 21)  # times the mean sum of squares of an input


class Regression:
    """The centred normal equations. Inputs are ordered class after class."""

    def __init__(self, joint: Moments, n_classes: int) -> None:
        scatter, mean, self.count = joint.scatter[0], joint.mean[0, :, 0], joint.count[0]
        n_inputs = len(mean) - n_classes
        # An output is its class's target less its error.
        target = n_inputs + np.arange(n_classes).repeat(n_inputs // n_classes)
        with_inputs = scatter[target] - scatter[:n_inputs]
        self.gram = with_inputs[:, target] - with_inputs[:, :n_inputs]
        self.cross, self.target_scatter = (
            with_inputs[:, n_inputs:],
            np.trace(scatter[n_inputs:, n_inputs:]),
        )
        self.input_mean, self.target_mean = mean[target] - mean[:n_inputs], mean[n_inputs:]

    def solutions(self, alphas: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Coefficients (input, class) and intercepts; of least norm where not unique."""
        values, vectors = np.linalg.eigh(self.gram)
        keep = values > len(values) * np.finfo(float).eps * max(values[-1], self.target_scatter)
        values, vectors = values[keep], vectors[:, keep]
        projected = vectors.T @ self.cross
        for alpha in alphas:
            coefficients = vectors @ (projected / (values + alpha)[:, None])
            yield coefficients, self.target_mean - self.input_mean @ coefficients

    def loss(self, coefficients: Floats, intercept: Floats) -> float:
        spread = np.vdot(coefficients, self.gram @ coefficients - 2 * self.cross)
        bias = self.target_mean - self.input_mean @ coefficients - intercept
        return float(self.target_scatter + spread + self.count * bias @ bias)


def fit_ridge(folds: Moments, n_classes: int, alpha: float | None) -> tuple[Floats, Floats, float]:
    """Coefficients (class, member * n_classes + class), intercepts, and the alpha used."""
    whole = Regression(folds.total(), n_classes)
    if alpha is None:
        alphas = ALPHA_GRID * np.diag(whole.gram).mean()
        losses = np.zeros(len(alphas))
        for train, test in splits(folds):
            held_out = Regression(test, n_classes)
            losses += [
                held_out.loss(*fit) for fit in Regression(train, n_classes).solutions(alphas)
            ]
        alpha = float(alphas[losses.argmin()])
    coefficients, intercept = next(whole.solutions(np.array([alpha])))
    by_member = coefficients.reshape(n_classes, -1, n_classes).transpose(2, 1, 0)
    return by_member.reshape(n_classes, -1), intercept, alpha
