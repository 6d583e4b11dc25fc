"""Blends whose weights minimise the variance of the error."""

from typing import Any

import numpy as np

from .._inputs.parameters import check_choice, check_number, is_cv
from .._inputs.schema import Schema
from .._solvers.min_variance import MinVariance, NuPath
from .._solvers.simplex import check_penalty
from .._solvers.validation import N_FOLDS
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments
from .base import Classifier, Fitted, Regressor
from .one_pass import OnePass
from .weighted import Weighted


class MinVarianceBase(OnePass, Weighted):
    covariance: str
    nonnegative: bool
    center: bool
    penalty: str | None
    nu: float | str

    def _check_parameters(self) -> None:
        check_choice("covariance", self.covariance, "full", "diagonal")
        for name in "nonnegative", "center", "per_class":
            check_choice(name, getattr(self, name, False), True, False)
        if not is_cv(self.nu):
            check_number("nu, unless it is 'cv',", self.nu, -np.inf if self.nonnegative else 0)
        check_penalty(self.penalty, 1.0 if is_cv(self.nu) else self.nu)
        if self.penalty == "entropy" and not self.nonnegative:
            raise ValueError("The entropy penalty needs nonnegative=True.")

    def _summariser(self) -> ErrorMoments:
        return ErrorMoments(self.covariance, N_FOLDS if is_cv(self.nu) else 1)

    def _solve(self, summary: Moments, schema: Schema) -> Fitted:
        per_class = bool(getattr(self, "per_class", False))
        method = MinVariance(self.center, self.nonnegative, per_class, self.penalty)
        errors, fitted = summary.total(), {}
        own_shape: Any = np.s_[...] if per_class else np.s_[..., 0, :]
        if is_cv(self.nu):
            path = method.path(summary, errors)
            best = path.loss.argmin()
            nu, weights = path.nu[best], path.weights[best].copy()
            fitted["path_"] = NuPath(path.nu, path.weights[own_shape], path.loss)
        else:
            nu = float(self.nu)
            weights = method.weights(method.matrices(errors), nu)
        intercept = method.intercept(errors, weights)
        return fitted | {
            "weights_": weights[own_shape],
            "intercept_": float(intercept[0]) if schema.classes is None else intercept,
            "nu_": float(nu),
        }


class MinVarianceRegressor(Regressor, MinVarianceBase):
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
    nan_policy : {"raise", "omit"}
        With "omit", fitting skips incomplete rows and scoring uses the members that are present.

    Attributes
    ----------
    weights_ : ndarray of shape (L,)
    intercept_ : float
    nu_ : float
    path_ : NuPath
        Only with ``nu="cv"``.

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
        nan_policy: str = "raise",
    ) -> None:
        self.covariance = covariance
        self.nonnegative = nonnegative
        self.center = center
        self.penalty = penalty
        self.nu = nu
        self.nan_policy = nan_policy


class MinVarianceClassifier(Classifier, MinVarianceBase):
    """Blend classifiers with the weights that minimise the Brier score.

    The other parameters and attributes are those of `MinVarianceRegressor`.

    Parameters
    ----------
    per_class : bool
        Whether each class has its own weights.
    classes : array, optional
        The labels, in the order of unnamed columns. By default, those of y, sorted.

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
        nan_policy: str = "raise",
    ) -> None:
        self.covariance = covariance
        self.nonnegative = nonnegative
        self.center = center
        self.penalty = penalty
        self.nu = nu
        self.per_class = per_class
        self.classes = classes
        self.nan_policy = nan_policy
