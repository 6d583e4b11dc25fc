"""Classifiers that compare a row's decision profile with each class's mean profile."""

import copy
from typing import Any

import numpy as np

from .._inputs.dataset import Scorer
from .._inputs.parameters import check_choice, check_number
from .._inputs.schema import Schema
from .._scoring.centres import SIMILARITIES, Affine, LogDensity, Similarity
from .._scoring.output import RAW, SOFTMAX
from .._solvers.gaussian import linear_discriminants, regularise, whiten
from .._solvers.temperature import fit_temperature
from .._summaries.base import Floats
from .._summaries.classes import ClassMoments, ClassSummary
from .base import Classifier, Fitted
from .one_pass import OnePass


class TemplateBase(Classifier, OnePass):
    templates_: Floats
    class_counts_: Floats
    temperature_: float

    def _similarity(self, mode: int, sharpness: float) -> Scorer:
        raise NotImplementedError

    def _own_attributes(self, summary: ClassSummary) -> Fitted:
        return {}

    def _solve(self, summary: ClassSummary, schema: Schema) -> Fitted:
        moments, sample = summary.moments, summary.sample
        templates = moments.mean.reshape(-1, schema.n_members, schema.n_classes).copy()
        templates[moments.count == 0] = 1 / schema.n_classes
        fitted = {"templates_": templates, "class_counts_": moments.count} | self._own_attributes(
            summary
        )
        draft = copy.copy(self)._adopt(schema, fitted)
        supports = np.empty((len(sample.target), schema.n_classes), sample.profiles.dtype)
        draft._ranker()(sample.block(), supports)
        return fitted | {"temperature_": fit_temperature(supports, sample.target, sample.weight)}

    def _ranker(self) -> Scorer:
        """Gives the supports, or what differs from them by a constant for each row."""
        return self._similarity(RAW, 1.0)

    def _scorer(self, probabilities: bool) -> Scorer:
        return self._similarity(SOFTMAX if probabilities else RAW, 1 / self.temperature_)

    def supports(self, P: Any, *, progress: bool = False) -> Any:
        """Return each class's support, shaped (n, C); -inf for a class that had no rows."""
        return self._score(P, "supports", progress)


class DecisionTemplateClassifier(TemplateBase):
    """Choose the class whose mean decision profile is most like the row's.

    The method is that of Kuncheva, Bezdek and Duin (2001). Probabilities are a softmax of the
    supports, at a temperature fitted on a bounded sample of the rows.

    Parameters
    ----------
    similarity : str
        "euclidean", "cosine", "manhattan", "jaccard", "symmetric_difference" or "dempster_shafer".
    classes : array, optional
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    templates_ : ndarray of shape (C, L, C)
    class_counts_ : ndarray of shape (C,)
    temperature_ : float
    """

    def __init__(
        self, similarity: str = "euclidean", *, classes: Any = None, nan_policy: str = "raise"
    ) -> None:
        self.similarity = similarity
        self.classes = classes
        self.nan_policy = nan_policy

    def _check_parameters(self) -> None:
        check_choice("similarity", self.similarity, *SIMILARITIES)

    def _summariser(self) -> ClassMoments:
        return ClassMoments("means")

    def _similarity(self, mode: int, sharpness: float) -> Scorer:
        return Similarity(self.templates_, self.class_counts_ > 0, self.similarity, mode, sharpness)


class GaussianTemplateClassifier(TemplateBase):
    """Model each class's decision profiles as a normal distribution about its template.

    The supports are log densities plus log priors. Probabilities are their softmax, at a
    temperature fitted on a bounded sample of the rows.

    Parameters
    ----------
    covariance : {"members", "diagonal", "full"}
        One L × L matrix shared by a profile's columns; a variance for each cell; or a matrix over
        all L·C cells.
    pooling : float in [0, 1]
        How much of each class's covariance to replace with the one pooled over the classes.
    shrinkage : float in [0, 1]
        How much of the result to replace with the multiple of the identity that has its trace.
    priors : array of shape (C,), optional
        In the order of `classes_`. By default, the class frequencies.
    classes : array, optional
    nan_policy : {"raise", "omit"}
        "omit" applies to fitting only.

    Attributes
    ----------
    templates_ : ndarray of shape (C, L, C)
    covariances_ : ndarray of shape (C, L, L), (C, L * C) or (C, L * C, L * C)
        After pooling and shrinkage.
    priors_ : ndarray of shape (C,)
    temperature_ : float
    """

    covariances_: Floats
    priors_: Floats

    def __init__(
        self,
        covariance: str = "members",
        *,
        pooling: float = 1.0,
        shrinkage: float = 0.2,
        priors: Any = None,
        classes: Any = None,
        nan_policy: str = "raise",
    ) -> None:
        self.covariance = covariance
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.priors = priors
        self.classes = classes
        self.nan_policy = nan_policy

    def _check_parameters(self) -> None:
        check_choice("covariance", self.covariance, "members", "diagonal", "full")
        check_number("pooling", self.pooling, 0, 1)
        check_number("shrinkage", self.shrinkage, 0, 1)

    def _summariser(self) -> ClassMoments:
        return ClassMoments(self.covariance)

    def _own_attributes(self, summary: ClassSummary) -> Fitted:
        counts = summary.moments.count
        priors = counts if self.priors is None else np.asarray(self.priors, np.float64)
        if (
            priors.shape != counts.shape
            or not (priors >= 0).all()
            or not 0 < priors @ counts < np.inf
        ):
            raise ValueError(f"priors must hold {len(counts)} non-negative numbers, not all 0.")
        covariances = regularise(summary.moments, self.pooling, self.shrinkage)
        if self.covariance == "diagonal":
            covariances = covariances[:, 0]
        shape = len(counts), *covariances.shape[1:]
        return {
            "covariances_": np.broadcast_to(covariances, shape),
            "priors_": priors / priors.sum(),
        }

    def _ranker(self) -> Scorer:
        return self._similarity(RAW, 1.0, ranks_only=True)

    def _similarity(self, mode: int, sharpness: float, ranks_only: bool = False) -> Scorer:
        n_classes, is_shared = len(self.priors_), self.pooling == 1
        covariances = self.covariances_[: 1 if is_shared else None]
        covariances = covariances[:, None] if covariances.ndim == 2 else covariances
        means = self.templates_.reshape(n_classes, covariances.shape[2], -1)
        n_samples = means.shape[2]
        whiteners, log_determinants = whiten(covariances / n_samples)
        with np.errstate(divide="ignore"):
            log_priors = np.log(self.priors_ * (self.class_counts_ > 0))
        if is_shared and (ranks_only or mode == SOFTMAX):
            origin = np.average(means, axis=0, weights=self.class_counts_)
            matrix, bias = linear_discriminants(means - origin, whiteners[0])
            return Affine(matrix, bias + log_priors, mode, sharpness, origin.ravel())
        constants = (
            log_priors + n_samples * log_determinants - means[0].size * np.log(2 * np.pi) / 2
        )
        whiteners = np.broadcast_to(whiteners, (n_classes, *whiteners.shape[1:]))
        return LogDensity(means.reshape(n_classes, -1), whiteners, constants, mode, sharpness)

    def _why_no_gaps(self) -> str:
        return "Gaussian templates need every member"
