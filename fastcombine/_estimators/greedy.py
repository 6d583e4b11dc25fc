"""Blends chosen by greedy selection with replacement."""

from typing import Any

from sklearn.utils.metaestimators import available_if

from .._methods.greedy import Greedy
from .base import Classifier, OnePass, Regressor


class GreedyRegressor(Regressor, OnePass):
    """Add, step by step, the member that lowers the mean's loss most.

    This is the ensemble selection of Caruana and others (2004). The best prefix is kept.

    Parameters
    ----------
    n_steps : int
    scoring : str, scorer or function, optional
        As in `AutoRegressor`; by default the squared error. Any other takes a pass for each step or
        holds the rows in memory, and has no `partial_fit` or `merge`.
    max_members : int, optional
        Once so many are in the blend, only they are added.
    per_output : bool
        With several outputs, whether each has its own weights, as in `MinVarianceRegressor`.
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    weights_ : ndarray of shape (L,), or (K, L) for several outputs with `per_output`
    """

    _method_type = Greedy

    def __init__(
        self,
        n_steps: int = 25,
        *,
        scoring: Any = None,
        max_members: int | None = None,
        per_output: bool = False,
        nan_policy: str = "raise",
    ) -> None:
        self.n_steps = n_steps
        self.scoring = scoring
        self.max_members = max_members
        self.per_output = per_output
        self.nan_policy = nan_policy

    def _is_one_pass(self) -> bool:
        return self.scoring is None

    partial_fit = available_if(_is_one_pass)(OnePass.partial_fit)
    merge = available_if(_is_one_pass)(OnePass.merge)


class GreedyClassifier(Classifier, OnePass):
    """Add, step by step, the member that lowers the mean's loss most.

    Parameters
    ----------
    n_steps : int
    loss : {"log", "brier"}
        The log loss keeps a value for each row and member, and has no `partial_fit` or `merge`.
    scoring : str, scorer or function, optional
        As in `AutoClassifier`, in place of `loss`. A metric of labels also gets a decision rule.
    max_members : int, optional
        Once so many are in the blend, only they are added.
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    weights_ : ndarray of shape (L,)
    """

    _method_type = Greedy

    def __init__(
        self,
        n_steps: int = 25,
        *,
        loss: str = "log",
        scoring: Any = None,
        max_members: int | None = None,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.n_steps = n_steps
        self.loss = loss
        self.scoring = scoring
        self.max_members = max_members
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy

    def _is_one_pass(self) -> bool:
        return self.loss == "brier" and self.scoring is None

    partial_fit = available_if(_is_one_pass)(OnePass.partial_fit)
    merge = available_if(_is_one_pass)(OnePass.merge)
