"""A trained product of the members' probabilities."""

from typing import Any

import numpy as np

from .._inputs.dataset import Dataset, Scorer
from .._inputs.parameters import check_number
from .._scoring.log_pool import LogPool
from .._solvers.log_pool import fit_log_pool
from .._summaries.base import Floats, refuse_oversized
from .base import Classifier, Fitted


class LogPoolClassifier(Classifier):
    """A logarithmic opinion pool, fitted on log loss.

    With p the members' supports for a class, the probabilities are the softmax over classes of
    ``weights_ @ log(p + 1e-4) + linear_weights_ @ p + consensus_weight_ * log(p.mean() + 1e-4)
    + intercept_``. Fitting reads the rows several times, in bounded memory.

    Parameters
    ----------
    alpha : float
        The ridge penalty on the summed loss. It pulls the pool toward the plain mean.
    classes : array, optional
    nan_policy : {"raise", "omit"}
        At scoring, a missing member is taken to say what the others say on average.

    Attributes
    ----------
    weights_, linear_weights_ : ndarray of shape (L,)
    consensus_weight_ : float
    intercept_ : ndarray of shape (C,)
    n_iter_ : int
    """

    weights_: Floats
    linear_weights_: Floats
    consensus_weight_: float
    intercept_: Floats

    def __init__(
        self, alpha: float = 50.0, *, classes: Any = None, nan_policy: str = "raise"
    ) -> None:
        self.alpha = alpha
        self.classes = classes
        self.nan_policy = nan_policy

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha, 0)

    def _learn(self, data: Dataset) -> Fitted:
        n_members = data.schema.n_members
        refuse_oversized((2 * n_members + 1 + data.schema.n_classes) ** 2, "GreedyClassifier")
        parameters, n_steps = fit_log_pool(data, self.alpha)
        return {
            "weights_": parameters[:n_members],
            "linear_weights_": parameters[n_members : 2 * n_members],
            "consensus_weight_": float(parameters[2 * n_members]),
            "intercept_": parameters[2 * n_members + 1 :],
            "n_iter_": n_steps,
        }

    def _scorer(self, probabilities: bool) -> Scorer:
        parts = self.weights_, self.linear_weights_, [self.consensus_weight_], self.intercept_
        return LogPool(np.concatenate(parts))
