"""Blends whose weights minimise the variance of the error."""

from typing import Any

from .._methods.min_variance import MinVariance
from .base import Classifier, OnePass, Regressor


class MinVarianceRegressor(Regressor, OnePass):
    """Blend regressors with the weights that minimise the squared error.

    Parameters
    ----------
    covariance : {"full", "diagonal"}
        Whether to use the products of different members' errors.
    nonnegative : bool
        Whether to keep the weights at 0 or above. Free signs can be ruinous on near copies.
    center : bool
        Whether to use the centred covariance, and add the intercept that removes the bias.
    penalty : {None, "entropy", "gini"}
        See `simplex_weights`.
    nu : float or "cv"
        The strength of the penalty, in units of the squared error. "cv" chooses it by five-fold
        cross-validation within the same single pass.
    per_output : bool
        With several outputs, whether each has its own weights and its own `nu`. For shared
        weights, each output's errors are first divided by those of its median member.
    nan_policy : {"raise", "omit"}
        With "omit", fitting skips incomplete rows and scoring uses the members that are present.

    Attributes
    ----------
    weights_ : ndarray of shape (L,), or (K, L) for several outputs with `per_output`
    intercept_ : float, or ndarray of shape (K,)
    nu_ : float, or ndarray of shape (K,) where each output has chosen its own
    path_ : NuPath
        Only with ``nu="cv"``.

    Examples
    --------
    >>> P = np.array([[1.0, 3.0], [2.0, 4.0], [5.0, 3.0]])
    >>> MinVarianceRegressor().fit(P, [2.0, 3.0, 4.0]).weights_
    array([0.5, 0.5])
    """

    _method_type = MinVariance

    def __init__(
        self,
        *,
        covariance: str = "full",
        nonnegative: bool = True,
        center: bool = False,
        penalty: str | None = None,
        nu: float | str = 0.0,
        per_output: bool = True,
        nan_policy: str = "raise",
    ) -> None:
        self.covariance = covariance
        self.nonnegative = nonnegative
        self.center = center
        self.penalty = penalty
        self.nu = nu
        self.per_output = per_output
        self.nan_policy = nan_policy


class MinVarianceClassifier(Classifier, OnePass):
    """Blend classifiers with the weights that minimise the Brier score.

    The other parameters and attributes are those of `MinVarianceRegressor`.

    Parameters
    ----------
    per_class : bool
        Whether each class, or each of several labels, has its own weights.
    classes : array, optional
        The labels, in the order of unnamed columns. By default, those of y, sorted.
    inputs : {"probabilities", "logits", "scores"}

    Attributes
    ----------
    weights_ : ndarray of shape (C, L), or (L,) if not `per_class`
    intercept_ : ndarray of shape (C,)
    """

    _method_type = MinVariance

    def __init__(
        self,
        *,
        covariance: str = "full",
        nonnegative: bool = True,
        center: bool = False,
        penalty: str | None = None,
        nu: float | str = 0.0,
        per_class: bool = True,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.covariance = covariance
        self.nonnegative = nonnegative
        self.center = center
        self.penalty = penalty
        self.nu = nu
        self.per_class = per_class
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
