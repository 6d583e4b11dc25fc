"""Blends whose weights minimise the variance of the error."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Scorer
from .._inputs.parameters import check_choice, check_half_life, check_number, is_cv
from .._inputs.schema import Schema
from .._scoring.blend import blend_scorer
from .._scoring.groups import group_scorer
from .._solvers.pooling import choose_amount, pooled
from .._solvers.simplex import check_penalty, solve
from .._solvers.validation import (
    N_FOLDS,
    covariance,
    in_like_units,
    second_moment,
    splits,
    squared_loss,
    variances_of,
)
from .._summaries.base import Floats
from .._summaries.errors import ErrorMoments
from .._summaries.groups import GroupedMoments, GroupErrorMoments
from .._summaries.moments import Moments
from .base import Fit, Method, members_without_weight

NU_GRID = np.append(0, np.logspace(-4, 2, 13))  # times the typical member's error variance


class NuPath(NamedTuple):
    """What ``nu="cv"`` tried. Outputs that each choose their own `nu` add a first axis."""

    nu: Floats
    weights: Floats
    """Fitted on all rows, for each `nu`."""
    loss: Floats
    """The held-out squared loss for each `nu`; NaN if there were too few rows."""


@dataclass(frozen=True, eq=False)
class MinVarianceFit(Fit):
    weights: Floats
    intercept: Any
    nu: Any
    biases: Floats | None = None  # each member's mean error, if the intercept removes it
    path: NuPath | None = None
    groups: NDArray[Any] | None = None  # their labels, sorted
    group_weights: Floats | None = None
    group_biases: Floats | None = None
    pooling: float | None = None

    SHAPES: ClassVar = {
        "weights": ("L", "KL"),
        "intercept": ("", "K"),
        "biases": ("KL",),
        "group_weights": ("GL", "GKL"),
        "group_biases": ("GKL",),
    }

    @property
    def group_intercepts(self) -> Floats | None:
        if self.group_weights is None:
            return None
        intercepts = np.zeros((len(self.group_weights), np.size(self.intercept)))
        if self.group_biases is not None:
            intercepts = (by_output(self.group_weights) * self.group_biases).sum(axis=-1)
        return intercepts.reshape(-1, *np.shape(self.intercept))


def all_weights(fit: MinVarianceFit) -> Floats:
    """The overall ones and every group's, as rows."""
    if fit.group_weights is None:
        return fit.weights
    return np.vstack([fit.weights, fit.group_weights.reshape(-1, fit.weights.shape[-1])])


def by_output(group_weights: Floats) -> Floats:
    """Shaped (group, output or 1, member)."""
    return group_weights.reshape(len(group_weights), -1, group_weights.shape[-1])


@dataclass(frozen=True, eq=False)
class MinVariance(Method[MinVarianceFit]):
    covariance: str = "full"
    nonnegative: bool = True
    center: bool = False
    penalty: str | None = None
    nu: float | str = 0.0
    per_output: bool = True
    half_life: float | None = None

    name = "MinVariance"
    takes_groups = True

    def __post_init__(self) -> None:
        check_choice("covariance", self.covariance, "full", "diagonal")
        check_choice("nonnegative", self.nonnegative, True, False)
        check_choice("center", self.center, True, False)
        check_choice("per_class or per_output", self.per_output, True, False)
        if not is_cv(self.nu):
            check_number("nu, unless it is 'cv',", self.nu, -np.inf if self.nonnegative else 0)
        check_half_life(self.half_life)
        check_penalty(self.penalty, 1.0 if is_cv(self.nu) else self.nu)
        if self.penalty == "entropy" and not self.nonnegative:
            raise ValueError("The entropy penalty needs nonnegative=True.")

    @property
    def memory(self) -> float | None:
        return self.half_life

    def summariser(self, schema: Schema) -> ErrorMoments | GroupErrorMoments:
        overall = ErrorMoments(self.covariance, N_FOLDS if is_cv(self.nu) else 1)
        return GroupErrorMoments(overall) if schema.has_groups else overall

    def solve_cost(self, schema: Schema) -> float:
        n_solves = schema.n_outputs if self.per_output else 1
        n_solves *= len(NU_GRID) * (N_FOLDS + 1) if is_cv(self.nu) else 1
        steps = 10 if self.penalty == "entropy" else 2
        return n_solves * steps * schema.n_members ** (3 if self.covariance == "full" else 1)

    def solve(self, summary: Moments | GroupedMoments, schema: Schema) -> MinVarianceFit:
        if isinstance(summary, GroupedMoments):
            return self._with_groups(self.solve(summary.overall, schema), summary, schema)
        folds = summary if self.per_output else in_like_units(summary, schema.problem)
        path, nu = None, self.nu
        if not is_cv(nu):
            nu = float(nu)
            weights = self._weights(self._matrices(folds.total()), nu)
        elif self.per_output and schema.has_output_axis and not schema.problem.is_classification:
            paths = [self._path(folds[:, [output]]) for output in range(schema.n_outputs)]
            path = NuPath(*map(np.stack, zip(*paths, strict=True)))
            path = path._replace(weights=path.weights[:, :, 0])
            best = np.arange(schema.n_outputs), path.loss.argmin(axis=1)
            nu, weights = path.nu[best], path.weights[best]
        else:
            path = self._path(folds)
            nu, weights = float(path.nu[path.loss.argmin()]), path.weights[path.loss.argmin()]

        biases = summary.total().mean[..., 0] if self.center else None
        intercept = np.zeros(schema.n_outputs) if biases is None else (weights * biases).sum(axis=1)
        if not (self.per_output and schema.has_output_axis):
            weights, path = weights[0], path and path._replace(weights=path.weights[:, 0])
        intercept = intercept if schema.has_output_axis else intercept[0]
        return MinVarianceFit(weights, intercept, nu, biases, path)

    def _with_groups(
        self, fit: MinVarianceFit, summary: GroupedMoments, schema: Schema
    ) -> MinVarianceFit:
        def in_units(errors: Moments) -> Moments:
            if self.per_output:
                return errors
            return in_like_units(errors, schema.problem, summary.overall)

        def weights_for(errors: Moments) -> Floats:
            return self._weights(self._matrices(errors), fit.nu)

        groups, overall = summary.groups, summary.overall.total()
        amount = choose_amount(in_units(groups), in_units(overall), weights_for, self.center)
        errors = pooled(groups, overall, amount)
        return replace(
            fit,
            groups=summary.labels,
            group_weights=weights_for(in_units(errors)).reshape(-1, *fit.weights.shape),
            group_biases=errors.mean[..., 0] if self.center else None,
            pooling=amount,
        )

    def scorer(self, fit: MinVarianceFit, schema: Schema) -> Scorer:
        overall = blend_scorer(schema.problem, fit.weights, fit.intercept, fit.biases)
        if fit.groups is None or fit.group_weights is None:
            return overall
        weights = by_output(np.concatenate([fit.group_weights, fit.weights[None]]))
        biases = np.empty((0, schema.n_outputs, schema.n_members))
        if fit.group_biases is not None and fit.biases is not None:
            biases = np.concatenate([fit.group_biases, fit.biases[None]])
        return group_scorer(schema.problem, fit.groups, weights, biases, overall)

    def unused(self, fit: MinVarianceFit) -> NDArray[np.bool_] | None:
        return members_without_weight(all_weights(fit))

    def why_no_gaps(self, fit: MinVarianceFit) -> str | None:
        return "negative weights cannot be renormalised" if all_weights(fit).min() < 0 else None

    def _matrices(self, errors: Moments) -> Floats:
        matrices = covariance(errors) if self.center else second_moment(errors)
        return matrices if self.per_output else matrices.sum(axis=-3, keepdims=True)

    def _weights(self, matrices: Floats, nu: Floats | float) -> Floats:
        return solve(matrices, self.penalty, nu, self.nonnegative).weights

    def _intercept(self, errors: Moments, weights: Floats) -> Floats:
        bias: Floats = (weights * errors.mean[..., 0]).sum(axis=-1)
        return bias if self.center else np.zeros_like(bias)

    def _path(self, folds: Moments) -> NuPath:
        """Every fold and every `nu` goes to the solver as one stack."""
        whole, pairs = folds.total(), list(splits(folds))
        parts = whole, *(train for train, _ in pairs)
        matrices = np.stack([self._matrices(part) for part in parts])
        typical = variances_of(matrices[0]).mean(axis=0)
        nus = NU_GRID * (np.median(typical[typical > 0]) if (typical > 0).any() else 1.0)
        weights = self._weights(matrices[:, None], nus[:, None])
        losses = [
            squared_loss(test, fitted, self._intercept(train, fitted))
            for fitted, (train, test) in zip(weights[1:], pairs, strict=True)
        ]
        loss = np.sum(losses, axis=0) / whole.count[0] if losses else np.full(len(nus), np.nan)
        return NuPath(nus, weights[0], loss)
