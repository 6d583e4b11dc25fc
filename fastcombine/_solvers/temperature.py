"""Fits the one temperature that turns supports into probabilities.

A class's *gap* is how far its support lies below the row's best. The log loss is least where the
gap that the probabilities expect equals that of the true class, on average.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._summaries.base import Floats

# The logarithms of the sharpness, 1 / temperature, in units of a typical gap.
LOG_SHARPNESS = np.linspace(-7, 14, 85)


@dataclass(frozen=True)
class Gaps:
    """Those of a sample of rows."""

    by_class: NDArray[Any]  # (class, row)
    shares: Floats  # of the rows
    own: float  # the true class's mean gap
    typical: float  # the mean over all classes
    n_rows: float  # in the sample
    total_weight: float  # of the rows that it stands for

    @classmethod
    def of(
        cls, supports: NDArray[Any], target: NDArray[Any], weight: Floats, total_weight: float
    ) -> "Gaps | None":
        """None if the rows say nothing of the temperature."""
        own = supports[np.arange(len(target)), target.astype(np.intp)]
        usable = np.isfinite(own)
        if not usable.any() or not weight[usable].any():
            return None
        possible = np.isfinite(supports).all(axis=0)
        by_class = np.ascontiguousarray(supports[usable][:, possible].T)
        best, shares = by_class.max(axis=0), weight[usable] / weight[usable].sum()
        np.subtract(best, by_class, out=by_class)
        means = float(shares @ (best - own[usable])), float(shares @ by_class.mean(axis=0))
        return cls(by_class, shares, *means, weight.sum(), total_weight) if means[1] > 0 else None

    def expected(self, log_sharpness: float, unit: float) -> tuple[float, float]:
        """The mean expected gap, in units of `unit`, and how fast it falls."""
        sharpness, gaps = float(np.exp(log_sharpness)), self.by_class / unit
        odds = np.exp(np.maximum(gaps * -sharpness, -60))
        mass, weighted = odds.sum(axis=0), odds * gaps
        mean, square = weighted.sum(axis=0) / mass, (weighted * gaps).sum(axis=0) / mass
        return float(self.shares @ mean), sharpness * float(self.shares @ (square - mean**2))


@dataclass(frozen=True)
class Calibration:
    """All that the temperature needs of some rows, as sums that show none of them."""

    weight: float
    n_rows: float
    own_gap: float
    expected_gaps: Floats  # at each of `LOG_SHARPNESS`; the first is as good as the typical gap

    @classmethod
    def of(cls, gaps: Gaps, unit: float) -> "Calibration":
        curve = np.array([gaps.expected(point, unit)[0] for point in LOG_SHARPNESS])
        weight = gaps.total_weight
        return cls(weight, float(gaps.n_rows), weight * gaps.own / unit, weight * curve)

    def __add__(self, other: "Calibration") -> "Calibration":
        return Calibration(*(ours + vars(other)[name] for name, ours in vars(self).items()))

    def scaled(self, factor: float) -> "Calibration":
        return Calibration(*(value * factor for value in vars(self).values()))

    def expected(self, log_sharpness: float) -> tuple[float, float]:
        logs = np.log(np.maximum(self.expected_gaps, 1e-300))
        total = float(np.exp(np.interp(log_sharpness, LOG_SHARPNESS, logs)))
        decay = -np.interp(log_sharpness, LOG_SHARPNESS, np.gradient(logs, LOG_SHARPNESS))
        return total, total * float(decay)


def fit_temperature(
    gaps: Gaps | None, earlier: Calibration | None = None, unit: float | None = None
) -> float:
    """The T that minimises the log loss of ``softmax(supports / T)``, over a sample and a curve.

    As in Platt scaling, about one row's worth of weight is spread over all the classes, so that
    rows without mistakes do not drive T to 0.
    """
    n_rows = own = typical = 0.0
    unit = unit or (gaps.typical if gaps else 1.0)
    if gaps is not None:
        scale = gaps.total_weight / unit
        n_rows, own, typical = gaps.n_rows, gaps.own * scale, gaps.typical * scale
    if earlier is not None:
        n_rows, own = n_rows + earlier.n_rows, own + earlier.own_gap
        typical += earlier.expected_gaps[0]
    smoothing = 1 / (n_rows + 2)
    goal = (1 - smoothing) * own + smoothing * typical

    # The expected gap falls as the sharpness grows; find where it meets the goal, by Newton's
    # method on their logarithms, inside a bracket.
    low, high, point = LOG_SHARPNESS[0], LOG_SHARPNESS[-1], 1.0
    for _ in range(50):
        expected, decay = earlier.expected(point) if earlier else (0.0, 0.0)
        if gaps is not None:
            mean, slope = gaps.expected(point, unit)
            expected, decay = expected + gaps.total_weight * mean, decay + gaps.total_weight * slope
        low, high = (point, high) if expected > goal else (low, point)
        step = np.log(expected / goal) * expected / max(decay, 1e-200 * expected)
        if abs(step) < 1e-4 or high - low < 1e-4:
            return unit / float(np.exp(np.clip(point + step, low, high)))
        point = point + step if low < point + step < high else (low + high) / 2
    return unit / float(np.exp(point))
