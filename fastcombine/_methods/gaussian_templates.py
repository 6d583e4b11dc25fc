"""A normal distribution around each class's template."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._inputs.dataset import Scorer
from .._inputs.parameters import check_choice, check_number, in_order
from .._inputs.schema import Schema
from .._scoring.centres import Affine, LogDensity
from .._scoring.output import RAW, SOFTMAX
from .._solvers.validation import variances_of
from .._summaries.base import Floats
from .._summaries.classes import ClassMoments
from .._summaries.moments import Moments, divide
from .templates import TemplateFit, TemplateMethod, TemplateSummariser

# No variance, in any direction, is below this share of the mean variance, or below the second.
RELATIVE_FLOOR = 1e-9
ABSOLUTE_FLOOR = 1e-14


@dataclass(frozen=True, eq=False)
class GaussianFit(TemplateFit):
    distinct_covariances: Floats  # one for each class, or one for all
    priors: Floats

    SHAPES: ClassVar = TemplateFit.SHAPES | {
        "distinct_covariances": ("1LL", "1D", "1DD", "KLL", "KD", "KDD"),
        "priors": ("K",),
    }

    @property
    def covariances(self) -> Floats:
        distinct = self.distinct_covariances
        return np.broadcast_to(distinct, (len(self.priors), *distinct.shape[1:]))


@dataclass(frozen=True, eq=False)
class GaussianTemplate(TemplateMethod[GaussianFit]):
    covariance: str = "members"
    pooling: float = 1.0
    shrinkage: float = 0.2
    priors: Any = None

    name = "GaussianTemplate"

    def __post_init__(self) -> None:
        check_choice("covariance", self.covariance, "members", "diagonal", "full")
        check_number("pooling", self.pooling, 0, 1)
        check_number("shrinkage", self.shrinkage, 0, 1)

    def summariser(self, schema: Schema) -> TemplateSummariser:
        return TemplateSummariser(self.covariance)

    def solve_cost(self, schema: Schema) -> float:
        size = ClassMoments(self.covariance).shape(schema)[0]
        n_matrices = 1 if self.pooling == 1 else schema.n_outputs
        return 0 if self.covariance == "diagonal" else 30 * n_matrices * size**3

    def untempered(self, templates: Floats, classes: Moments, schema: Schema) -> GaussianFit:
        counts = priors = classes.count
        if self.priors is not None:
            named = in_order(
                self.priors, schema.problem.outputs, True, "priors must name the classes"
            )
            priors = np.asarray(named, np.float64)
        if (
            priors.shape != counts.shape
            or not (priors >= 0).all()
            or not 0 < priors @ counts < np.inf
        ):
            raise ValueError(f"priors must hold {len(counts)} non-negative numbers, not all 0.")
        covariances = regularise(classes, self.pooling, self.shrinkage)
        if self.covariance == "diagonal":
            covariances = covariances[:, 0]
        return GaussianFit(templates, counts, 1.0, covariances, priors / priors.sum())

    def ranker(self, fit: GaussianFit) -> Scorer:
        return self.similarity_scorer(fit, RAW, 1.0, ranks_only=True)

    def similarity_scorer(
        self, fit: GaussianFit, mode: int, sharpness: float, ranks_only: bool = False
    ) -> Scorer:
        n_classes, covariances = len(fit.priors), fit.distinct_covariances
        covariances = covariances[:, None] if covariances.ndim == 2 else covariances
        means = fit.templates.reshape(n_classes, covariances.shape[2], -1)
        n_samples = means.shape[2]
        whiteners, log_determinants = whiten(covariances / n_samples)
        with np.errstate(divide="ignore"):
            log_priors = np.log(fit.priors * (fit.class_counts > 0))
        if len(covariances) == 1 and (ranks_only or mode == SOFTMAX):
            origin = np.average(means, axis=0, weights=fit.class_counts)
            matrix, bias = linear_discriminants(means - origin, whiteners[0])
            return Affine(matrix, bias + log_priors, mode, sharpness, origin.ravel())
        constants = (
            log_priors + n_samples * log_determinants - means[0].size * np.log(2 * np.pi) / 2
        )
        whiteners = np.broadcast_to(whiteners, (n_classes, *whiteners.shape[1:]))
        return LogDensity(means.reshape(n_classes, -1), whiteners, constants, mode, sharpness)

    def why_no_gaps(self, fit: GaussianFit) -> str:
        return "Gaussian templates need every member"


def regularise(classes: Moments, pooling: float, shrinkage: float) -> Floats:
    """Covariances as (class, D, D), or (class, 1, D) for diagonals; just one if all are equal."""
    # k - 1, except that weights which are not counts may leave a varied class with k < 2.
    is_varied = variances_of(classes.scatter).any(axis=1)
    freedom = np.maximum(classes.count - 1, classes.count / 2 * is_varied)
    pooled = divide(classes.scatter.sum(axis=0, keepdims=True), freedom.sum())
    mixed = pooled
    if pooling < 1:
        own = divide(classes.scatter, freedom[:, None, None])
        own[freedom == 0] = pooled[0]
        mixed = (1 - pooling) * own + pooling * pooled
    identity = np.eye(mixed.shape[2]) if mixed.shape[1] > 1 else 1.0
    spheres = variances_of(mixed).mean(axis=1)[:, None, None] * identity
    result: Floats = (1 - shrinkage) * mixed + shrinkage * spheres
    return result


def whiten(covariances: Floats) -> tuple[Floats, Floats]:
    """Lower-triangular W with ``W.T @ W`` the inverse of each floored covariance, and ln det W."""
    floor = max(RELATIVE_FLOOR * float(variances_of(covariances).mean()), ABSOLUTE_FLOOR)
    if covariances.shape[1] == 1:
        whiteners = 1 / np.sqrt(np.maximum(covariances, floor))
    else:
        values, vectors = np.linalg.eigh(covariances)
        root = vectors.swapaxes(1, 2) / np.sqrt(np.maximum(values, floor))[..., None]
        whiteners = np.flip(np.linalg.qr(root[..., ::-1], mode="r"), axis=(1, 2))
    return whiteners, np.log(np.abs(variances_of(whiteners))).sum(axis=1)


def linear_discriminants(deviations: Floats, whitener: Floats) -> tuple[Floats, Floats]:
    """Under one shared covariance, the part of the log density that depends on the class.

    `deviations` is (class, D, S): each mean less a common origin.
    """
    if len(whitener) == 1:
        coefficients = deviations * whitener.T**2
    else:
        coefficients = whitener.T @ (whitener @ deviations)
    bias = -0.5 * (coefficients * deviations).sum(axis=(1, 2))
    return coefficients.reshape(len(deviations), -1), bias
