"""Classifiers that use only each member's vote: its label, or its best-supported class."""

from typing import Any

from .._methods.votes import BKS, NaiveBayes, Vote
from .base import Classifier, OnePass


class VoteClassifier(Classifier, OnePass):
    """Take the plurality vote.

    Parameters
    ----------
    weights : {"equal", "log_odds"}
        With equal weights, the probabilities are the shares of the vote. "log_odds" weighs a
        member of accuracy p by ``log(p / (1 - p)) + log(C - 1)``, which is 0 at chance, with p kept
        half a row away from 0 and 1. The probabilities are then a softmax of the tallies.
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    weights_ : ndarray of shape (L,)
    accuracies_ : ndarray of shape (L,)
    """

    _method_type = Vote

    def __init__(
        self,
        weights: str = "equal",
        *,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.weights = weights
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy


class NaiveBayesClassifier(Classifier, OnePass):
    """Treat the votes as independent given the class.

    This is scikit-learn's ``CategoricalNB(alpha=1 / C)`` on the votes.

    Parameters
    ----------
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    confusions_ : ndarray of shape (L, C, C)
        Counts by member, true class and vote.
    class_counts_ : ndarray of shape (C,)
    """

    _method_type = NaiveBayes

    def __init__(
        self, *, classes: Any = None, inputs: str = "probabilities", nan_policy: str = "raise"
    ) -> None:
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy


class BKSClassifier(Classifier, OnePass):
    """Behaviour knowledge space: the commonest truth among the rows with the same votes.

    A tuple of votes that was never seen gets the plurality vote. The table grows with the number
    of distinct tuples.

    Parameters
    ----------
    classes : array, optional
    inputs : {"probabilities", "logits", "scores"}
    nan_policy : {"raise", "omit"}
    """

    _method_type = BKS

    def __init__(
        self, *, classes: Any = None, inputs: str = "probabilities", nan_policy: str = "raise"
    ) -> None:
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
