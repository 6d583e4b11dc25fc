"""A trained product of the members' probabilities."""

from typing import Any

from .._methods.log_pool import LogPool
from .base import Classifier


class LogPoolClassifier(Classifier):
    """A logarithmic opinion pool, fitted on log loss.

    With p the members' supports for a class, the probabilities are the softmax over classes of
    ``weights_ @ log(p + 1e-4) + linear_weights_ @ p + consensus_weight_ * log(p.mean() + 1e-4)
    + intercept_``. Each of several labels is a choice between two classes, and all labels share the
    weights. Fitting reads the rows several times, in bounded memory.

    Parameters
    ----------
    alpha : float
        The ridge penalty on the summed loss. It pulls the pool toward the plain mean.
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
    nan_policy : {"raise", "omit"}
        At scoring, a missing member is taken to say what the others say on average.

    Attributes
    ----------
    weights_, linear_weights_ : ndarray of shape (L,)
    consensus_weight_ : float
    intercept_ : ndarray of shape (C,)
    n_iter_ : int
    """

    _method_type = LogPool

    def __init__(
        self,
        alpha: float = 50.0,
        *,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.alpha = alpha
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
