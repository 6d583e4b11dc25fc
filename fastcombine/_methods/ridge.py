"""Stacking by ridge regression, from the joint moments of the members' values and the targets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from .._inputs.dataset import Scorer
from .._inputs.parameters import check_number, is_cv
from .._inputs.schema import Schema
from .._scoring.blend import blend_scorer
from .._scoring.centres import Affine
from .._scoring.output import NORMALISED
from .._solvers.validation import N_FOLDS, splits
from .._summaries.base import Floats
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments
from .base import Fit, Method

ALPHA_GRID = np.logspace(-9, 1, 21)  # times the median input's sum of squares
EPSILON = float(np.finfo(float).eps)
SIMILAR_SQUARES = 0.01

# Plain generalised cross-validation now and then picks far too little penalty. Kim and Gu (2004)
# found that counting each degree of freedom this many times cures it.
FREEDOM_COST = 1.4


@dataclass(frozen=True, eq=False)
class RidgeFit(Fit):
    coef: Floats
    intercept: Any
    alpha: Any

    SHAPES: ClassVar = {"coef": ("L", "KL", "KD"), "intercept": ("", "K")}

    def check(self, schema: Schema) -> None:
        super().check(schema)
        n_inputs = schema.n_cells if schema.problem.is_classification else schema.n_members
        if self.coef.shape[-1] != n_inputs:
            raise ValueError(f"coef_ must have a column for each of the {n_inputs} inputs.")


@dataclass(frozen=True, eq=False)
class RidgeStack(Method[RidgeFit]):
    """Classes are regressed on the whole profile, and any other output on its own values."""

    alpha: float | str = "cv"

    name = "RidgeStack"

    def __post_init__(self) -> None:
        if not is_cv(self.alpha):
            check_number("alpha, unless it is 'cv',", self.alpha, 0)

    def summariser(self, schema: Schema) -> ErrorMoments:
        """Classifiers err on few rows, which generalised cross-validation does not allow for."""
        has_folds = is_cv(self.alpha) and not schema.problem.is_regression
        kind = "joint" if schema.problem.is_classification else "paired"
        return ErrorMoments(kind, N_FOLDS if has_folds else 1)

    def solve_cost(self, schema: Schema) -> float:
        summariser = self.summariser(schema)
        n_sets, size = summariser.shape(schema)
        return 30 * summariser.n_folds * n_sets * size**3

    def solve(self, summary: Moments, schema: Schema) -> RidgeFit:
        if schema.problem.is_classification:
            return RidgeFit(*self._regress(summary, schema))
        fits = [self._regress(summary[:, [x]], schema) for x in range(schema.n_outputs)]
        coefs, intercepts, alphas = map(np.array, zip(*fits, strict=True))
        if schema.has_output_axis:
            return RidgeFit(coefs[:, 0], intercepts[:, 0], alphas)
        return RidgeFit(coefs[0, 0], intercepts[0, 0], float(alphas[0]))

    def _regress(self, folds: Moments, schema: Schema) -> tuple[Floats, Floats, float]:
        """Coefficients (target, input), intercepts and alpha."""
        # As two classes, a label would split each coefficient over two columns.
        share = 0.5 if schema.problem.is_multilabel else 1.0
        whole = Regression(folds.total(), schema.n_members)
        if not is_cv(self.alpha):
            alpha = float(self.alpha) * share
        else:
            squares = np.sort(whole.gram.diagonal()[whole.gram.diagonal() > 0])
            alphas = ALPHA_GRID * (share * squares[len(squares) // 2] if squares.size else 1.0)
            if len(folds.count) == 1:
                losses = whole.generalised_losses(alphas)
            else:
                losses = np.zeros(len(alphas))
                for pair in splits(folds):
                    train, test = (Regression(part, schema.n_members) for part in pair)
                    losses += [test.loss(*train.solution(alpha)) for alpha in alphas]
            alpha = float(alphas[losses.argmin() if np.isfinite(losses[-1]) else -1])
        return *whole.solution(alpha), alpha / share

    def scorer(self, fit: RidgeFit, schema: Schema) -> Scorer:
        if schema.problem.is_classification:
            coef = np.broadcast_to(fit.coef, (schema.n_outputs, schema.n_cells))
            return Affine(coef, np.broadcast_to(fit.intercept, schema.n_outputs), NORMALISED)
        return blend_scorer(schema.problem, fit.coef, fit.intercept)

    def why_no_gaps(self, fit: RidgeFit) -> str:
        return "a ridge stack needs every member"


class Regression:
    """The centred normal equations of one set of moments."""

    def __init__(self, moments: Moments, n_members: int) -> None:
        scatter, means = moments.scatter[0], -moments.mean[0, :, 0]
        # Each output's variables are its members' values and then its target.
        variables = np.arange(len(means)).reshape(-1, n_members + 1)
        inputs, targets = variables[:, :-1].T.ravel(), variables[:, -1]
        with_inputs = scatter[inputs]
        self.gram, self.cross = with_inputs[:, inputs], with_inputs[:, targets]
        self.input_means, self.target_means = means[inputs], means[targets]
        self.target_squares, self.n_rows = scatter[targets, targets].sum(), moments.count[0]

    @cached_property
    def axes(self) -> tuple[Floats, Floats, Floats]:
        return decompose(self.gram, self.cross)

    def solution(self, alpha: float) -> tuple[Floats, Floats]:
        """Coefficients (target, input), of least norm where not unique, and intercepts."""
        singular, directions, projected = self.axes
        coefficients = (directions @ (projected * (singular / (singular**2 + alpha))[:, None])).T
        return coefficients, self.target_means - coefficients @ self.input_means

    def loss(self, coefficients: Floats, intercepts: Floats) -> float:
        spread = np.vdot(coefficients.T, self.gram @ coefficients.T - 2 * self.cross)
        bias = self.target_means - coefficients @ self.input_means - intercepts
        return float(self.target_squares + spread + self.n_rows * bias @ bias)

    def generalised_losses(self, alphas: Floats) -> Floats:
        """Generalised cross-validation has no folds, so it ignores the order of the rows."""
        singular, _, projected = self.axes
        shrunk = alphas[:, None] / (singular**2 + alphas[:, None])
        explained, total = np.square(projected).sum(axis=1), self.target_squares
        residuals = max(total - explained.sum(), 16 * EPSILON * total) + shrunk**2 @ explained
        freedom = 1 - (1 + FREEDOM_COST * (1 - shrunk).sum(axis=1)) / self.n_rows
        losses = np.full(len(alphas), np.inf)
        np.divide(residuals, freedom**2, out=losses, where=freedom > 0)
        return losses


def decompose(gram: Floats, cross: Floats) -> tuple[Floats, Floats, Floats]:
    """The centred inputs' singular values and directions, and the targets' parts along them.

    Inputs of unlike scales are first brought to one, so that a huge one cannot hide the rest.
    """
    squares = np.maximum(gram.diagonal(), 0)
    if squares.min() > SIMILAR_SQUARES * squares.max():
        values, vectors = np.linalg.eigh(gram)
        keep = values > max(len(values), 16) * EPSILON * values[-1]
        singular, directions = np.sqrt(values[keep]), vectors[:, keep]
        return singular, directions, directions.T @ cross / singular[:, None]
    roots = np.sqrt(np.where(squares > 0, squares, np.inf))
    values, vectors = np.linalg.eigh(gram / roots / roots[:, None])
    keep = values > max(len(values), 16) * EPSILON * max(values[-1], 1)
    lengths, vectors = np.sqrt(values[keep])[:, None], vectors[:, keep].T
    factor = lengths * vectors * np.where(np.isfinite(roots), roots, 0)
    left, singular, right = np.linalg.svd(factor, full_matrices=False)
    return singular, right.T, left.T @ (vectors @ (cross / roots[:, None]) / lengths)
