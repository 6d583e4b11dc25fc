"""Stacking by ridge regression."""

from typing import Any

from .._methods.ridge import RidgeStack
from .base import Classifier, OnePass, Regressor


class RidgeStackRegressor(Regressor, OnePass):
    """Regress the target on the members' predictions, with an intercept.

    Each of several outputs is regressed on its own predictions, with its own penalty.

    Parameters
    ----------
    alpha : float or "cv"
        The penalty on the squared coefficients, as in scikit-learn's `Ridge`. 0 is least squares.
        "cv" chooses it by generalised cross-validation.
    nan_policy : {"raise", "omit"}
        "omit" applies to fitting only.

    Attributes
    ----------
    coef_ : ndarray of shape (L,) or (K, L)
    intercept_, alpha_ : float, or ndarray of shape (K,)
    """

    _method_type = RidgeStack

    def __init__(self, alpha: float | str = "cv", *, nan_policy: str = "raise") -> None:
        self.alpha = alpha
        self.nan_policy = nan_policy


class RidgeStackClassifier(Classifier, OnePass):
    """Regress each class's indicator on every cell of the decision profile.

    Probabilities are the fitted values, clipped at 0 and divided by their sum. Each of several
    labels is regressed on its own probabilities alone, and clipped to [0, 1].

    Parameters
    ----------
    alpha : float or "cv"
        "cv" chooses it by five-fold cross-validation within the same single pass.
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
    nan_policy : {"raise", "omit"}
        "omit" applies to fitting only.

    Attributes
    ----------
    coef_ : ndarray of shape (C, L * C), or (K, L) for several labels
        The inputs are ordered member after member.
    intercept_ : ndarray of shape (C,)
    alpha_ : float
    """

    _method_type = RidgeStack

    def __init__(
        self,
        alpha: float | str = "cv",
        *,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.alpha = alpha
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
