"""Ridge regression of a blend's errors on how far each member lies from it, for one output.

The penalty pulls toward the blend itself, and the deviations are clipped to the range that was
seen, so a fit on few or collinear rows cannot stray far from it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._summaries.base import Floats

ALPHAS = np.array([1e5, 3e4, 1e4, 3e3, 1e3, 300, 100, 30, 10, 3, 1])  # times the error's variance
KNOT_LEVELS = 0.02, 0.34, 0.66, 0.98
MAX_FLEXIBLE_MEMBERS = 32  # with more, the correction is linear
N_REWEIGHTINGS, REWEIGHTING_ALPHA = 8, 30
PIECE_VALUES = 2**15  # of the members, so that a piece stays in cache


class Column(NamedTuple):
    """One output of some rows."""

    values: Floats  # (member, row)
    target: Floats
    weight: Floats

    def take(self, rows: NDArray[np.intp]) -> "Column":
        return Column(*(x.take(rows, axis=-1) for x in self))


class Piece(NamedTuple):
    """Some rows whose blends lie between the same two knots.

    Only those knots' lines apply to them, so half as many variables as inputs will do: the error,
    the inputs before the lines, and then the line of the upper knot.
    """

    segment: int
    rows: NDArray[np.intp]
    variables: Floats  # (variable, row)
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
        blend = weights @ rows.values
        errors = np.abs(rows.target - blend)
        centre = np.average(blend, weights=rows.weight)
        spread = root_mean_square(blend - centre, rows.weight)
        error = (
            np.average(errors, weights=rows.weight)
            if is_absolute
            else root_mean_square(errors, rows.weight)
        )
        levels = KNOT_LEVELS if len(weights) <= MAX_FLEXIBLE_MEMBERS else (0.5,)
        knots = np.quantile(blend, levels, weights=rows.weight, method="inverted_cdf")
        deviations = (member - blend for member in rows.values)
        bounds = np.transpose([(x.min(), x.max()) for x in deviations]).copy()
        # A blend that is constant but for rounding has no slope to learn.
        spread = spread if spread > 1e-9 * abs(centre) else np.inf
        return cls(weights, bounds, knots, centre, spread, float(error) or 1.0)

    @property
    def sizes(self) -> list[int]:
        """How many inputs each family has: linear; with bends; with lines that vary."""
        n_members, n_knots = len(self.weights), len(self.knots)
        sizes = np.cumsum([n_members + 2, n_members, n_knots * (n_members + 1)]).tolist()
        return list(sizes if n_knots > 1 else sizes[:1])

    def pieces(self, rows: Column) -> Iterator[Piece]:
        blend, step = self.weights @ rows.values, max(PIECE_VALUES // len(self.weights), 1024)
        segments = (blend >= self.knots[1:-1, None]).sum(axis=0)
        for segment in range(max(len(self.knots) - 1, 1)):
            inside = np.flatnonzero(segments == segment)
            for start in range(0, len(inside), step):
                picked = inside[start : start + step]
                part = rows.take(picked)
                variables = self._variables(part, blend[picked], segment)
                yield Piece(segment, picked, variables, part.weight)

    def _variables(self, rows: Column, blend: Floats, segment: int) -> Floats:
        n_members, is_flexible = len(self.weights), len(self.knots) > 1
        variables = np.empty((3 * n_members + 4 if is_flexible else n_members + 3, len(blend)))
        error, line, slope, bends, upper_line = (
            variables[0],
            variables[1 : n_members + 2],
            variables[n_members + 2],
            variables[n_members + 3 : 2 * n_members + 3],
            variables[2 * n_members + 3 :],
        )
        error[:] = (rows.target - blend) / self.error
        slope[:] = (blend - self.centre) / self.spread
        deviations, line[-1] = np.subtract(rows.values, blend, out=line[:-1]), 1
        np.maximum(deviations, self.bounds[0, :, None], out=deviations)
        np.minimum(deviations, self.bounds[1, :, None], out=deviations)
        deviations /= self.error
        if is_flexible:
            low, high = self.knots[segment : segment + 2]
            progress = np.clip((blend - low) / (high - low), 0, 1) if high > low else blend >= high
            np.abs(deviations, out=bends)
            np.multiply(line, progress, out=upper_line)
        return variables

    def has_lines(self, size: int) -> bool:
        """Whether so many inputs reach the knots' lines. The ones before those are variables."""
        return len(self.knots) > 1 and size == self.sizes[-1]

    def expansion(self, segment: int) -> Floats:
        """The matrix that turns a piece's variables into the error and all the inputs."""
        width, n_plain = len(self.weights) + 1, 1 + self.sizes[1]
        matrix = np.zeros((1 + self.sizes[-1], n_plain + width))
        matrix[:n_plain, :n_plain] = np.eye(n_plain)
        lower, upper = matrix[n_plain:].reshape(len(self.knots), width, -1)[segment : segment + 2]
        lower[:, 1 : 1 + width] = upper[:, n_plain:] = np.eye(width)
        lower[:, n_plain:] = -np.eye(width)
        return matrix

    def apply(self, coefficients: Floats, piece: Piece) -> Floats:
        """The corrections under some coefficients for the first inputs."""
        if self.has_lines(coefficients.shape[-1]):
            coefficients = coefficients @ self.expansion(piece.segment)[1:, 1:]
        return coefficients @ piece.variables[1 : 1 + coefficients.shape[-1]]

    def products(self, pieces: Iterable[Piece], size: int, rough: Floats | None) -> Floats:
        """Of the error and the first inputs. About a `rough` fit, they suit the absolute error."""
        sums: dict[int, Any] = defaultdict(float)
        for piece in pieces:
            weight = piece.weight
            if rough is not None:
                misses = np.abs(piece.variables[0] - self.apply(rough, piece))
                weight = weight / np.maximum(misses, 0.1)
            scaled = piece.variables[: 1 + size]
            if (weight != 1).any():
                scaled = scaled * np.sqrt(weight)
            sums[piece.segment] += scaled @ scaled.T
        if self.has_lines(size):
            sums = {at: self.expansion(at) @ x @ self.expansion(at).T for at, x in sums.items()}
        return np.asarray(sum(sums.values()))

    def products_of_rows(self, size: int, rough: Floats | None, rows: Column) -> Floats:
        return self.products(self.pieces(rows), size, rough)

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


class Candidates(NamedTuple):
    """No correction, and then each family under each penalty."""

    basis: Basis
    coefficients: Floats  # (candidate, input)

    def predict(self, rows: Column) -> Floats:
        """Shaped (candidate, row). The truth plays no part."""
        basis, predictions = self.basis, np.empty((len(rows.target), len(self.coefficients)))
        for piece in basis.pieces(rows):
            predictions[piece.rows] = basis.apply(basis.error * self.coefficients, piece).T
        predictions += (basis.weights @ rows.values)[:, None]
        return predictions.T


def fit_candidates(
    rows: Column, weights: Floats, is_absolute: bool, everything: Parts | None = None
) -> Candidates:
    """Where `rows` is a sample, `everything` reads all the rows."""
    basis = Basis.of(rows, weights, is_absolute)
    kept, n_inputs = list(basis.pieces(rows)) if is_absolute else [], basis.sizes[-1]

    def products_for(size: int, rough: Floats | None) -> Floats:
        if everything is not None:
            return everything(partial(basis.products_of_rows, size, rough))
        return basis.products(kept or basis.pieces(rows), size, rough)

    coefficients = [np.zeros((1, n_inputs))]
    shared = None if is_absolute else products_for(n_inputs, None)
    for size in basis.sizes:
        own = products_for(size, least_absolute(basis, kept, size)) if shared is None else shared
        inputs = slice(1, 1 + size)
        values, vectors = np.linalg.eigh(own[inputs, inputs])
        shrunk = vectors.T @ own[inputs, 0] / (np.maximum(values, 0) + ALPHAS[:, None])
        coefficients.append(np.pad(shrunk @ vectors.T, ((0, 0), (0, n_inputs - size))))
    return Candidates(basis, np.vstack(coefficients))


def least_absolute(basis: Basis, pieces: list[Piece], size: int) -> Floats:
    """By iteratively reweighted least squares."""
    fit: Any = np.zeros(size)
    for _ in range(N_REWEIGHTINGS):
        products = basis.products(pieces, size, fit)
        gram = products[1:, 1:] + np.diag(REWEIGHTING_ALPHA + 1e-12 * products.diagonal()[1:])
        fit = np.linalg.solve(gram, products[1:, 0])
    return np.asarray(fit)
