"""Classifiers that compare a row's decision profile with each class's mean profile."""

from typing import Any

from .._inputs.progress import track
from .._methods.gaussian_templates import GaussianTemplate
from .._methods.templates import DecisionTemplate
from .base import Classifier, OnePass, model_of


class TemplateBase(Classifier, OnePass):
    def supports(self, P: Any, *, progress: bool = False) -> Any:
        """Return each class's support, shaped (n, C); -inf for a class that had no rows."""
        with track(progress, "supports"):
            model = model_of(self)
            return model.values(P, model.supports)


class DecisionTemplateClassifier(TemplateBase):
    """Choose the class whose mean decision profile is most like the row's.

    The method is that of Kuncheva, Bezdek and Duin (2001). Probabilities are a softmax of the
    supports, at a temperature fitted on a bounded sample of the rows.

    Parameters
    ----------
    similarity : str
        "euclidean", "cosine", "manhattan", "jaccard", "symmetric_difference" or "dempster_shafer".
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    templates_ : ndarray of shape (C, L, C)
    class_counts_ : ndarray of shape (C,)
    temperature_ : float
    """

    _method_type = DecisionTemplate

    def __init__(
        self,
        similarity: str = "euclidean",
        *,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.similarity = similarity
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy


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
    priors : array of shape (C,), or mapping of class to prior, optional
        In the order of `classes_`. By default, the class frequencies.
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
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

    _method_type = GaussianTemplate

    def __init__(
        self,
        covariance: str = "members",
        *,
        pooling: float = 1.0,
        shrinkage: float = 0.2,
        priors: Any = None,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.covariance = covariance
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.priors = priors
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
