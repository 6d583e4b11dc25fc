"""Stacking by ridge regression, from the joint moments of the members' values and the targets."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._inputs.dataset import Scorer
from .._inputs.parameters import check_number, is_cv
from .._inputs.schema import Schema
from .._scoring.blend import blend_scorer
from .._scoring.centres import Affine
from .._scoring.output import NORMALISED
from .._summaries.base import Floats
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments
from .base import Fit, Method

ALPHA_GRID = np.logspace(-9, 1, 21)  # times the median input's sum of squares
EPSILON = float(np.finfo(float).eps)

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
        return ErrorMoments("joint" if schema.problem.is_classification else "paired")

    def solve_cost(self, schema: Schema) -> float:
        n_sets, size = self.summariser(schema).shape(schema)
        return 30 * n_sets * size**3

    def solve(self, summary: Moments, schema: Schema) -> RidgeFit:
        moments, n_members = summary.total(), schema.n_members
        alpha = None if is_cv(self.alpha) else float(self.alpha)
        # Each output's variables are its members' values and then its target.
        variables = np.arange(moments.mean.shape[1]).reshape(-1, n_members + 1)
        inputs, targets = variables[:, :-1].T.ravel(), variables[:, -1]
        if schema.problem.is_classification:
            return RidgeFit(*regress(moments[0], inputs, targets, alpha))
        # As two classes, a label would split each coefficient over two columns.
        share = 0.5 if schema.problem.is_multilabel else 1.0
        fits = [
            regress(moments[output], inputs, targets, alpha and alpha * share)
            for output in range(schema.n_outputs)
        ]
        coefs, intercepts, alphas = map(np.array, zip(*fits, strict=True))
        if schema.has_output_axis:
            return RidgeFit(coefs[:, 0], intercepts[:, 0], alphas / share)
        return RidgeFit(coefs[0, 0], intercepts[0, 0], float(alphas[0] / share))

    def scorer(self, fit: RidgeFit, schema: Schema) -> Scorer:
        if schema.problem.is_classification:
            coef = np.broadcast_to(fit.coef, (schema.n_outputs, schema.n_cells))
            return Affine(coef, np.broadcast_to(fit.intercept, schema.n_outputs), NORMALISED)
        return blend_scorer(schema.problem, fit.coef, fit.intercept)

    def why_no_gaps(self, fit: RidgeFit) -> str:
        return "a ridge stack needs every member"


def regress(
    moments: Moments, inputs: Any, targets: Any, alpha: float | None
) -> tuple[Floats, Floats, float]:
    """Coefficients (target, input), of least norm where not unique; intercepts; and alpha."""
    gram = moments.scatter[np.ix_(inputs, inputs)]
    singular, directions, projected = decompose(gram, moments.scatter[np.ix_(inputs, targets)])
    if alpha is None:
        squares = np.diag(gram)[np.diag(gram) > 0]
        alphas = ALPHA_GRID * (np.median(squares) if squares.size else 1.0)
        target_squares = moments.scatter[targets, targets].sum()
        alpha = choose_alpha(alphas, singular, projected, target_squares, float(moments.count))
    coefficients = (directions @ (projected * (singular / (singular**2 + alpha))[:, None])).T
    means = -moments.mean[:, 0]
    return coefficients, means[targets] - coefficients @ means[inputs], alpha


def decompose(gram: Floats, cross: Floats) -> tuple[Floats, Floats, Floats]:
    """The centred inputs' singular values and directions, and the targets' parts along them.

    The rank is found at a unit diagonal, so that one input of a huge scale cannot hide the rest.
    """
    roots = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), np.inf))
    values, vectors = np.linalg.eigh(gram / roots / roots[:, None])
    keep = values > max(len(values), 16) * EPSILON * max(values[-1], 1)
    lengths, vectors = np.sqrt(values[keep])[:, None], vectors[:, keep].T
    factor = lengths * vectors * np.where(np.isfinite(roots), roots, 0)
    left, singular, right = np.linalg.svd(factor, full_matrices=False)
    return singular, right.T, left.T @ (vectors @ (cross / roots[:, None]) / lengths)


def choose_alpha(
    alphas: Floats, singular: Floats, projected: Floats, target_squares: float, n_rows: float
) -> float:
    """By generalised cross-validation, which has no folds and so ignores the rows' order."""
    shrunk = alphas[:, None] / (singular**2 + alphas[:, None])
    explained = np.square(projected).sum(axis=1)
    unexplained = max(target_squares - explained.sum(), 16 * EPSILON * target_squares)
    freedom = n_rows - 1 - FREEDOM_COST * (1 - shrunk).sum(axis=1)
    if freedom[-1] <= 0:
        return float(alphas[-1])
    possible = freedom > 0
    losses = (unexplained + shrunk[possible] ** 2 @ explained) / (freedom[possible] / n_rows) ** 2
    return float(alphas[possible][losses.argmin()])
