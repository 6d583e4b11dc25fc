"""Stacking by ridge regression."""

from typing import Any

import numpy as np

from .._inputs.dataset import Scorer
from .._inputs.parameters import check_number, is_cv
from .._inputs.schema import Schema
from .._scoring.blend import Blend
from .._scoring.centres import Affine
from .._scoring.output import NORMALISED, RAW
from .._solvers.ridge import fit_ridge
from .._solvers.validation import N_FOLDS
from .._summaries.base import Floats
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments
from .base import Classifier, Fitted, Regressor
from .one_pass import OnePass


class RidgeStackBase(OnePass):
    alpha: float | str
    coef_: Floats
    intercept_: Any

    def _check_parameters(self) -> None:
        if not is_cv(self.alpha):
            check_number("alpha, unless it is 'cv',", self.alpha, 0)

    def _summariser(self) -> ErrorMoments:
        return ErrorMoments("joint", N_FOLDS if is_cv(self.alpha) else 1)

    def _solve(self, summary: Moments, schema: Schema) -> Fitted:
        given = None if is_cv(self.alpha) else float(self.alpha)
        coefficients, intercept, alpha = fit_ridge(summary, schema.n_classes, given)
        if schema.classes is None:
            return {"coef_": coefficients[0], "intercept_": float(intercept[0]), "alpha_": alpha}
        return {"coef_": coefficients, "intercept_": intercept, "alpha_": alpha}

    def _why_no_gaps(self) -> str:
        return "a ridge stack needs every member"


class RidgeStackRegressor(Regressor, RidgeStackBase):
    """Regress the target on the members' predictions, with an intercept.

    Parameters
    ----------
    alpha : float or "cv"
        The penalty on the squared coefficients, as in scikit-learn's `Ridge`. 0 is least squares.
    nan_policy : {"raise", "omit"}
        "omit" applies to fitting only.

    Attributes
    ----------
    coef_ : ndarray of shape (L,)
    intercept_ : float
    alpha_ : float
    """

    def __init__(self, alpha: float | str = "cv", *, nan_policy: str = "raise") -> None:
        self.alpha = alpha
        self.nan_policy = nan_policy

    def _scorer(self, probabilities: bool) -> Scorer:
        return Blend(self.coef_[None], np.array([self.intercept_]), RAW)


class RidgeStackClassifier(Classifier, RidgeStackBase):
    """Regress each class's indicator on every cell of the decision profile.

    Probabilities are the fitted values, clipped at 0 and divided by their sum.

    Parameters
    ----------
    alpha : float or "cv"
    classes : array, optional
    nan_policy : {"raise", "omit"}
        "omit" applies to fitting only.

    Attributes
    ----------
    coef_ : ndarray of shape (C, L * C)
        The inputs are ordered member after member.
    intercept_ : ndarray of shape (C,)
    alpha_ : float
    """

    def __init__(
        self, alpha: float | str = "cv", *, classes: Any = None, nan_policy: str = "raise"
    ) -> None:
        self.alpha = alpha
        self.classes = classes
        self.nan_policy = nan_policy

    def _scorer(self, probabilities: bool) -> Scorer:
        return Affine(self.coef_, self.intercept_, NORMALISED)
