"""Fits the one temperature that turns supports into probabilities."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._summaries.base import Floats


def fit_temperature(supports: NDArray[Any], target: Floats, weight: Floats) -> float:
    """The T that minimises the log loss of ``softmax(supports / T)``.

    As in Platt scaling, about one row's worth of weight is spread over all the classes, so that
    a sample without mistakes does not drive T to 0.
    """
    possible = np.isfinite(supports).all(axis=0)
    own = supports[np.arange(len(target)), target.astype(np.intp)]
    usable = np.isfinite(own)
    if not usable.any():
        return 1.0
    gaps = np.ascontiguousarray(supports[usable][:, possible].T)
    best = gaps.max(axis=0)
    gaps -= best
    smoothing, shares = 1 / (weight.sum() + 2), weight[usable] / weight[usable].sum()
    typical = -float(shares @ gaps.mean(axis=0))
    if typical <= 0:
        return 1.0
    goal = (1 - smoothing) * float(shares @ (best - own[usable])) / typical + smoothing
    gaps /= typical

    # The expected gap falls from 1 as the sharpness grows; find where it meets the goal, by
    # Newton's method on their logarithms, inside a bracket.
    low, high, log_sharpness = -7.0, 14.0, 1.0
    for _ in range(50):
        sharpness = float(np.exp(log_sharpness))
        odds = np.exp(np.maximum(gaps * sharpness, -60))
        mass, weighted = odds.sum(axis=0), odds * gaps
        mean, square = weighted.sum(axis=0) / mass, (weighted * gaps).sum(axis=0) / mass
        expected, slope = -float(shares @ mean), sharpness * float(shares @ (square - mean**2))
        low, high = (log_sharpness, high) if expected > goal else (low, log_sharpness)
        step = np.log(expected / goal) * expected / max(slope, 1e-300)
        if abs(step) < 1e-4 or high - low < 1e-4:
            return typical / float(np.exp(np.clip(log_sharpness + step, low, high)))
        log_sharpness = (
            log_sharpness + step if low < log_sharpness + step < high else (low + high) / 2
        )
    return typical / sharpness
