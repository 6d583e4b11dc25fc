"""Ridge regression of a blend's errors on how far each member lies from it, for one output.

The penalty pulls toward the blend itself, and the deviations are clipped to the range that was
seen, so a fit on few or collinear rows cannot stray far from it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._summaries.base import Floats

ALPHAS = np.array([1e5, 3e4, 1e4, 3e3, 1e3, 300, 100, 30, 10, 3, 1])  # times the error's variance
KNOT_LEVELS = 0.02, 0.34, 0.66, 0.98
MAX_FLEXIBLE_MEMBERS = 32  # with more, the correction is linear
N_REWEIGHTINGS, REWEIGHTING_ALPHA = 8, 30


class Column(NamedTuple):
    """One output of some rows."""

    values: Floats  # (row, member)
    target: Floats
    weight: Floats


# Adds up what a function gives for each part of the rows.
Parts = Callable[[Callable[[Column], Floats]], Floats]


@dataclass(frozen=True, eq=False)
class Basis:
    """The inputs of the regression, each in units of the blend's typical error."""

    weights: Floats
    bounds: Floats
    knots: Floats
    centre: float
    spread: float  # of the blend
    error: float

    @classmethod
    def of(cls, rows: Column, weights: Floats, is_absolute: bool) -> "Basis":
        blend = rows.values @ weights
        deviations, errors = rows.values - blend[:, None], np.abs(rows.target - blend)
        centre = np.average(blend, weights=rows.weight)
        spread = root_mean_square(blend - centre, rows.weight)
        error = (
            np.average(errors, weights=rows.weight)
            if is_absolute
            else root_mean_square(errors, rows.weight)
        )
        levels = KNOT_LEVELS if len(weights) <= MAX_FLEXIBLE_MEMBERS else (0.5,)
        knots = np.quantile(blend, levels, weights=rows.weight, method="inverted_cdf")
        bounds = np.array([deviations.min(axis=0), deviations.max(axis=0)])
        # A blend that is constant but for rounding has no slope to learn.
        spread = spread if spread > 1e-9 * abs(centre) else np.inf
        return cls(weights, bounds, knots, centre, spread, float(error) or 1.0)

    @property
    def sizes(self) -> list[int]:
        """How many inputs each family has: linear; with bends; with lines that vary."""
        n_members, n_knots = len(self.weights), len(self.knots)
        sizes = np.cumsum([n_members + 2, n_members, n_knots * (n_members + 1)]).tolist()
        return list(sizes if n_knots > 1 else sizes[:1])

    def inputs(self, values: Floats) -> tuple[Floats, Floats]:
        """The blend, and the inputs."""
        blend = values @ self.weights
        deviations = np.clip(values - blend[:, None], *self.bounds) / self.error
        line = np.column_stack([deviations, np.ones(len(blend))])
        inputs = [line, ((blend - self.centre) / self.spread)[:, None]]
        if len(self.knots) > 1:
            low, high = self.knots[:-1], self.knots[1:]
            progress = np.clip(
                (blend[:, None] - low) / np.where(high > low, high - low, np.inf), 0, 1
            )
            progress[blend[:, None] >= high] = 1
            hats = -np.diff(progress, prepend=1, append=0)
            inputs += np.abs(deviations), *(line * hat[:, None] for hat in hats.T)
        return blend, np.hstack(inputs)

    def products(self, rough: Floats | None, rows: Column) -> Floats:
        """Of the inputs and then the error. About a `rough` fit, they aim at the absolute error."""
        blend, inputs = self.inputs(rows.values)
        joined = np.column_stack([inputs, (rows.target - blend) / self.error])
        return products_of(joined, rows.weight, rough)

    def as_arrays(self, coefficients: Floats) -> dict[str, Floats]:
        """As the kernel takes them."""
        n_members = len(self.weights)
        line, slope, bends, lines = np.split(coefficients, np.cumsum([n_members + 1, 1, n_members]))
        lines = line + lines.reshape(-1, n_members + 1) if lines.size else line[None].copy()
        lines[:, -1] *= self.error
        return {
            "weights": self.weights,
            "bounds": self.bounds,
            "knots": self.knots,
            "lines": lines,
            "bends": bends if bends.size else np.zeros(n_members),
            "slopes": np.array([slope[0] * self.error / self.spread, self.centre]),
        }


def root_mean_square(values: Floats, weight: Floats) -> float:
    return float(np.sqrt(np.average(values**2, weights=weight)))


def products_of(joined: Floats, weight: Floats, rough: Floats | None) -> Floats:
    if rough is not None:
        weight = weight / np.maximum(np.abs(joined[:, -1] - joined[:, : len(rough)] @ rough), 0.1)
    scaled = joined * np.sqrt(weight)[:, None]
    return scaled.T @ scaled


class Candidates(NamedTuple):
    """No correction, and then each family under each penalty."""

    basis: Basis
    coefficients: Floats  # (candidate, input)

    def predict(self, values: Floats) -> Floats:
        blend, inputs = self.basis.inputs(values)
        return np.asarray(blend + self.basis.error * (self.coefficients @ inputs.T))


def fit_candidates(
    rows: Column, weights: Floats, is_absolute: bool, everything: Parts | None = None
) -> Candidates:
    """Where `rows` is a sample, `everything` reads all the rows."""
    basis = Basis.of(rows, weights, is_absolute)
    blend, inputs = basis.inputs(rows.values)
    joined = np.column_stack([inputs, (rows.target - blend) / basis.error])
    coefficients, products = [np.zeros((1, basis.sizes[-1]))], None
    for size in basis.sizes:
        if is_absolute or products is None:
            rough = least_absolute(joined, rows.weight, size) if is_absolute else None
            if everything is None:
                products = products_of(joined, rows.weight, rough)
            else:
                products = everything(partial(basis.products, rough))
        values, vectors = np.linalg.eigh(products[:size, :size])
        shrunk = vectors.T @ products[:size, -1] / (np.maximum(values, 0) + ALPHAS[:, None])
        coefficients.append(np.pad(shrunk @ vectors.T, ((0, 0), (0, basis.sizes[-1] - size))))
    return Candidates(basis, np.vstack(coefficients))


def least_absolute(joined: Floats, weight: Floats, size: int) -> Floats:
    """By iteratively reweighted least squares."""
    joined = np.column_stack([joined[:, :size], joined[:, -1]])
    fit: Any = np.zeros(size)
    for _ in range(N_REWEIGHTINGS):
        products = products_of(joined, weight, fit)
        gram = products[:-1, :-1] + np.diag(REWEIGHTING_ALPHA + 1e-12 * products.diagonal()[:-1])
        fit = np.linalg.solve(gram, products[:-1, -1])
    return np.asarray(fit)
