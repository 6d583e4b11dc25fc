"""Counts, means and centred sums of products, which merge without loss of precision."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .base import Floats, Summary


def divide(numerator: Floats, denominator: Floats) -> Floats:
    """A quotient that is 0 where nothing was counted."""
    return numerator / np.where(denominator, denominator, np.inf)


@functools.lru_cache(maxsize=4)
def lower_triangle(size: int) -> Any:
    return np.tri(size, dtype=bool)


def products(deviations: Floats, weights: Floats, diagonal: bool) -> Floats:
    """Sum over the first and last axes of weighted outer products along the axis before last."""
    weighted = deviations * weights[..., None, None]
    if len(deviations) == deviations.shape[-1] == 1 and not diagonal:
        return np.asarray(weighted[0] * deviations[0].swapaxes(-1, -2))
    if diagonal:
        squares: Floats = (weighted * deviations).sum(axis=(0, -1))
        return squares[..., None, :]
    if len(deviations) == 1:
        return np.asarray(weighted[0] @ deviations[0].swapaxes(-1, -2))
    if deviations.shape[-1] >= deviations.shape[-2]:  # each part's products are no larger than it
        return np.asarray((weighted @ deviations.swapaxes(-1, -2)).sum(axis=0))
    shape = *deviations.shape[1:-1], len(deviations) * deviations.shape[-1]
    left, right = (np.moveaxis(x, 0, -1).reshape(shape) for x in (weighted, deviations))
    return left @ right.swapaxes(-1, -2)


@dataclass(frozen=True)
class Moments(Summary):
    """Moments of D variables, for a stack of independent sets.

    A row may hold S observations of the variables, each with its own mean.
    """

    count: Floats  # (...)
    mean: Floats  # (..., D, S)
    scatter: Floats  # (..., D, D), or its diagonal as (..., 1, D)

    @property
    def total_weight(self) -> float:
        """Of the rows; error moments count each row once in every set."""
        return math.fsum(self.count[:, 0] if self.count.ndim == 2 else self.count.flat)

    @classmethod
    def from_spans(cls, count: Floats, shift: Floats, linear: Floats, raw: Floats) -> "Moments":
        """Merge the spans' sums about their shifts, which have the span as a first axis.

        `raw` is the lower triangle of their products, already added up.
        """
        n_variables, diagonal = linear.shape[-2], raw.shape[-2] == 1
        scatter = raw[..., :n_variables, :n_variables]
        offset = divide(linear, count[..., None, None])
        if not diagonal:
            scatter = np.where(lower_triangle(n_variables), scatter, scatter.swapaxes(-1, -2))
        shifted = products(offset, count, diagonal)
        scatter = np.subtract(scatter, shifted, out=shifted)
        if len(count) == 1:
            return cls(count[0].copy(), shift[0] + offset[0], scatter)
        return cls.pool(count, shift + offset, scatter)

    @classmethod
    def of_sums(cls, count: Floats, sums: Floats) -> "Moments":
        """Means alone, with an empty scatter."""
        return cls(count, divide(sums, count[..., None, None]), np.empty((*count.shape, 0, 0)))

    @classmethod
    def pool(cls, counts: Floats, means: Floats, within: Floats) -> "Moments":
        """Merge parts along the first axis, given the sum of their own scatters."""
        count = counts.sum(axis=0)
        # Averaging about the largest part keeps the mean exact where all parts agree.
        base = means[counts.argmax(axis=0), *np.indices(count.shape, sparse=True)]
        deviations = means - base
        step = np.einsum("p...,p...ds->...ds", divide(counts, count), deviations)
        mean = base + step
        if not within.size:
            return cls(count, mean, within)
        between = products(
            np.subtract(deviations, step, out=deviations), counts, within.shape[-2] == 1
        )
        return cls(count, mean, np.add(between, within, out=between))

    def __add__(self, other: "Moments") -> "Moments":
        counts, means = np.stack([self.count, other.count]), np.stack([self.mean, other.mean])
        return self.pool(counts, means, self.scatter + other.scatter)

    def scaled(self, factor: float) -> "Moments":
        return Moments(self.count * factor, self.mean, self.scatter * factor)

    def __getitem__(self, index: Any) -> "Moments":
        return Moments(self.count[index], self.mean[index], self.scatter[index])

    def total(self) -> "Moments":
        """Merge along the first axis."""
        if len(self.count) == 1:
            return self[0]
        return self.pool(self.count, self.mean, self.scatter.sum(axis=0))

    def about(self, centre: Floats | float) -> Floats:
        """The sum of products about a point other than the mean."""
        deviations = (self.mean - centre)[None]
        return self.scatter + products(deviations, self.count[None], self.scatter.shape[-2] == 1)
