"""Where many weights give the least variance, picks those of least norm."""

import numpy as np

from .._summaries.base import Floats

EPSILON = float(np.finfo(np.float64).eps)
DUST = 1e-11


def least_norm(matrix: Floats, weights: Floats, nonnegative: bool) -> Floats:
    """Move a minimiser along the directions that change neither the variance nor the sum."""
    variances = np.maximum(np.diag(matrix), 0)
    unit = variances[variances > 0].min() if variances.any() else 1.0
    roots = np.sqrt(variances + unit)
    tied = np.ones(len(weights), bool)
    if nonnegative:
        slack = matrix @ weights - weights @ matrix @ weights
        tied = (weights > 0) | (slack <= 1e-10 * roots * (roots @ weights))

    # Scaled to a unit diagonal, one noisy member cannot make the others look alike.
    roots = roots[tied]
    values, vectors = np.linalg.eigh((matrix[np.ix_(tied, tied)] + unit) / np.outer(roots, roots))
    is_null = values <= max(len(values), 16) * EPSILON * values[-1]
    if not is_null.any():
        return weights
    directions = np.linalg.qr(vectors[:, is_null] / roots[:, None])[0]
    least = weights[tied] - directions @ (directions.T @ weights[tied])
    if nonnegative and least.min() < -DUST:
        least += directions @ shortest_repair(directions, least)
    if nonnegative:
        least[least < 100 * DUST] = 0
    result = np.zeros_like(weights)
    result[tied] = least / least.sum()
    return result


def shortest_repair(directions: Floats, weights: Floats) -> Floats:
    """The shortest z with ``weights + directions @ z >= 0``: Lawson and Hanson's LDP."""
    from scipy.optimize import nnls

    # The slack keeps rounding from making a thin feasible set look empty.
    system = np.vstack([directions.T, -weights - DUST])
    goal = np.eye(len(system))[-1]
    residual = system @ nnls(system, goal, maxiter=100 * len(weights))[0] - goal
    repair: Floats = -residual[:-1] / residual[-1]
    return repair
