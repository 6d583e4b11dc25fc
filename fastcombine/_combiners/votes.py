"""Classifiers that use only each member's vote: its label, or its best-supported class."""

from typing import Any

import numpy as np

from .._inputs.dataset import Scorer
from .._inputs.parameters import check_choice
from .._inputs.schema import Schema
from .._scoring.output import NORMALISED, SOFTMAX
from .._scoring.votes import Behaviours, Evidence, Tally
from .._summaries.base import Floats
from .._summaries.votes import CountPatterns, CountVotes, PatternCounts, VoteCounts
from .base import Classifier, Fitted
from .one_pass import OnePass


class VoteClassifier(Classifier, OnePass):
    """Take the plurality vote.

    Parameters
    ----------
    weights : {"equal", "log_odds"}
        With equal weights, the probabilities are the shares of the vote. "log_odds" weighs a
        member of accuracy p by ``log(p / (1 - p))``, with p kept half a row away from 0 and 1, and
        the probabilities are a softmax of the tallies.
    classes : array, optional
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    weights_ : ndarray of shape (L,)
    accuracies_ : ndarray of shape (L,)
    """

    weights_: Floats

    def __init__(
        self, weights: str = "equal", *, classes: Any = None, nan_policy: str = "raise"
    ) -> None:
        self.weights = weights
        self.classes = classes
        self.nan_policy = nan_policy

    def _check_parameters(self) -> None:
        check_choice("weights", self.weights, "equal", "log_odds")

    def _summariser(self) -> CountVotes:
        return CountVotes(by_class=False)

    def _solve(self, summary: VoteCounts, schema: Schema) -> Fitted:
        accuracies = summary.confusion[:, 0, 1] / summary.total_weight
        weights = np.full(schema.n_members, 1 / schema.n_members)
        if self.weights == "log_odds":
            margin = 0.5 / summary.total_weight if summary.total_weight > 2 else 1e-6
            kept = np.clip(accuracies, max(margin, 1e-15), 1 - max(margin, 1e-15))
            weights = np.log(kept / (1 - kept))
        return {"weights_": weights, "accuracies_": accuracies}

    def _scorer(self, probabilities: bool) -> Scorer:
        return Tally(self.weights_, SOFTMAX if self.weights == "log_odds" else NORMALISED)

    def _unused(self) -> Any:
        return self.weights_ == 0 if self.weights_.any() else None


class NaiveBayesClassifier(Classifier, OnePass):
    """Treat the votes as independent given the class.

    This is scikit-learn's ``CategoricalNB(alpha=1 / C)`` on the votes.

    Parameters
    ----------
    classes : array, optional
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    confusions_ : ndarray of shape (L, C, C)
        Counts by member, true class and vote.
    class_counts_ : ndarray of shape (C,)
    """

    confusions_: Floats
    class_counts_: Floats

    def __init__(self, *, classes: Any = None, nan_policy: str = "raise") -> None:
        self.classes = classes
        self.nan_policy = nan_policy

    def _summariser(self) -> CountVotes:
        return CountVotes(by_class=True)

    def _solve(self, summary: VoteCounts, schema: Schema) -> Fitted:
        confusions = summary.confusion[:, 1:].swapaxes(1, 2)
        return {"confusions_": confusions, "class_counts_": summary.class_counts}

    def _scorer(self, probabilities: bool) -> Scorer:
        counts = self.class_counts_
        smoothed = self.confusions_.swapaxes(1, 2) + 1 / len(counts)
        with np.errstate(divide="ignore"):
            log_prior = np.log(counts / counts.sum())
        return Evidence(np.log(smoothed / smoothed.sum(axis=1, keepdims=True)), log_prior)


class BKSClassifier(Classifier, OnePass):
    """Behaviour knowledge space: the commonest truth among the rows with the same votes.

    A tuple of votes that was never seen gets the plurality vote. The table grows with the number
    of distinct tuples.

    Parameters
    ----------
    classes : array, optional
    nan_policy : {"raise", "omit"}
    """

    def __init__(self, *, classes: Any = None, nan_policy: str = "raise") -> None:
        self.classes = classes
        self.nan_policy = nan_policy

    def _summariser(self) -> CountPatterns:
        return CountPatterns()

    def _solve(self, summary: PatternCounts, schema: Schema) -> Fitted:
        return {}

    def _scorer(self, probabilities: bool) -> Scorer:
        return Behaviours(self._summary, self._schema.n_members, self._schema.n_classes)
