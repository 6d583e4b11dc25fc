"""Blends whose weights minimise the variance of the error."""

from typing import Any, Self

from .._inputs.context import context_of
from .._inputs.progress import track
from .._methods.min_variance import MinVariance
from .._methods.model import fit_model
from .base import Classifier, OnePass, Regressor, method_of, model_of


class MinVarianceBase(OnePass):
    _method_type = MinVariance

    def fit(
        self,
        P: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        by: Any = None,
        progress: bool = False,
    ) -> Self:
        """Fit on the members' outputs, forgetting any earlier fit.

        Parameters
        ----------
        P : array, data frame, mapping or `PredictionFiles`
        y : array of shape (n,), or (n, K) for several numbers or labels
        sample_weight : array of shape (n,), optional
        by : array of shape (n,), optional
            Each row's group, as a whole number or text. Every group gets its own weights, pooled
            toward the overall ones.
        progress : bool
        """
        with track(progress, "fit"):
            data = self._open(P, y, sample_weight, context=context_of(by=by))
            return self._adopt(fit_model(method_of(self), data))

    def partial_fit(
        self,
        P: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        by: Any = None,
        classes: Any = None,
        progress: bool = False,
    ) -> Self:
        """Add a batch of rows to those already seen. The arguments are those of `fit`.

        If the first batch may lack a class, give `classes` here or to the constructor.
        """
        with track(progress, "partial_fit"):
            return self._extend(P, y, sample_weight, classes, context_of(by=by))

    def predict(self, P: Any, *, by: Any = None, progress: bool = False) -> Any:
        """Return each row's combined number or numbers, its best-supported class, or its labels.

        A row gets the overall weights if its group is new, or if `by` is not given.
        """
        with track(progress, "predict"):
            return model_of(self).predict(P, by)

    def score(self, P: Any, y: Any, sample_weight: Any = None, *, by: Any = None) -> float:
        """Return R², or for a classifier the share of the rows that are right."""
        return self._score(P, self.predict(P, by=by), y, sample_weight)


class MinVarianceRegressor(MinVarianceBase, Regressor):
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
    half_life : float, optional
        A row's weight halves for every so many rows that follow it, in any group.
    nan_policy : {"raise", "omit"}
        With "omit", fitting skips incomplete rows and scoring uses the members that are present.

    Attributes
    ----------
    weights_ : ndarray of shape (L,), or (K, L) for several outputs with `per_output`
    intercept_ : float, or ndarray of shape (K,)
    nu_ : float, or ndarray of shape (K,) where each output has chosen its own
    path_ : NuPath
        Only with ``nu="cv"``.
    groups_, group_weights_, group_intercepts_ : ndarray
        Only after a fit with `by`: the sorted labels, and `weights_` and `intercept_` for each.
    pooling_ : float
        How many rows' worth of the overall moments each group was given.

    Examples
    --------
    >>> P = np.array([[1.0, 3.0], [2.0, 4.0], [5.0, 3.0]])
    >>> MinVarianceRegressor().fit(P, [2.0, 3.0, 4.0]).weights_
    array([0.5, 0.5])
    """

    def __init__(
        self,
        *,
        covariance: str = "full",
        nonnegative: bool = True,
        center: bool = False,
        penalty: str | None = None,
        nu: float | str = 0.0,
        per_output: bool = True,
        half_life: float | None = None,
        nan_policy: str = "raise",
    ) -> None:
        self.covariance = covariance
        self.nonnegative = nonnegative
        self.center = center
        self.penalty = penalty
        self.nu = nu
        self.per_output = per_output
        self.half_life = half_life
        self.nan_policy = nan_policy


class MinVarianceClassifier(MinVarianceBase, Classifier):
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
        half_life: float | None = None,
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
        self.half_life = half_life
        self.nan_policy = nan_policy

    def predict_proba(self, P: Any, *, by: Any = None, progress: bool = False) -> Any:
        """Return probabilities shaped (n, C), with columns in the order of `classes_`."""
        with track(progress, "predict_proba"):
            return model_of(self).values(P, by=by)
