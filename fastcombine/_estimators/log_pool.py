"""A trained product of the members' probabilities."""

from typing import Any

from .._methods.log_pool import LogPool
from .base import Classifier


class LogPoolClassifier(Classifier):
    """A logarithmic opinion pool, fitted on log loss.

    With p the members' supports for a class, the probabilities are the softmax over classes of
    ``weights_ @ log(p + 1e-4) + linear_weights_ @ p + consensus_weight_ * log(p.mean() + 1e-4)
    + intercept_``, and of the class's own terms. Each of several labels is a choice between two
    classes. Fitting reads the rows several times, in bounded memory.

    Parameters
    ----------
    alpha : float or "cv"
        The ridge penalty on the summed loss. It pulls the pool toward the plain mean.
    per_class : bool
        Whether each class also has terms of its own: `class_weights_`, added to `weights_`, and a
        row of `log_mixing_` and `linear_mixing_`, which weigh every class's mean support.
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
    nan_policy : {"raise", "omit"}
        At scoring, a missing member is taken to say what the others say on average.

    Attributes
    ----------
    weights_, linear_weights_ : ndarray of shape (L,)
    consensus_weight_ : float
    intercept_ : ndarray of shape (C,)
    class_weights_ : ndarray of shape (C, L)
        Only up to 400 of them.
    log_mixing_, linear_mixing_ : ndarray of shape (C, C)
        Only for up to 20 classes, and not for labels.
    alpha_ : float
    n_iter_ : int
    """

    _method_type = LogPool

    def __init__(
        self,
        alpha: float | str = 20.0,
        *,
        per_class: bool = True,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.alpha = alpha
        self.per_class = per_class
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
