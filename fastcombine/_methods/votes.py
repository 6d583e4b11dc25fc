"""Methods that use only each member's vote: its label, or its best-supported class."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Scorer
from .._inputs.parameters import check_choice
from .._inputs.problem import CLASSIFICATION
from .._inputs.schema import Schema
from .._scoring.output import NORMALISED, SOFTMAX
from .._scoring.votes import Behaviours, Evidence, Tally
from .._summaries.base import Floats
from .._summaries.votes import CountPatterns, CountVotes, PatternCounts, VoteCounts
from .base import Fit, Method, members_without_weight


@dataclass(frozen=True, eq=False)
class VoteFit(Fit):
    weights: Floats
    accuracies: Floats

    SHAPES: ClassVar = {"weights": ("L",), "accuracies": ("L",)}


@dataclass(frozen=True, eq=False)
class Vote(Method[VoteFit]):
    weights: str = "equal"

    name = "Vote"
    tasks = (CLASSIFICATION,)

    def __post_init__(self) -> None:
        check_choice("weights", self.weights, "equal", "log_odds")

    def summariser(self, schema: Schema) -> CountVotes:
        return CountVotes(by_class=False)

    def solve(self, summary: VoteCounts, schema: Schema) -> VoteFit:
        accuracies = summary.confusion[:, 0, 1] / summary.total_weight
        if self.weights == "equal":
            return VoteFit(np.full(schema.n_members, 1 / schema.n_members), accuracies)
        margin = max(0.5 / summary.total_weight, 1e-15) if summary.total_weight > 2 else 1e-6
        right = np.clip(accuracies, margin, 1 - margin)
        # A wrong vote goes to one of C - 1 classes, so a member at chance has odds of 1.
        weights = np.log(right * (schema.n_outputs - 1) / (1 - right))
        return VoteFit(np.where(np.abs(weights) < 1e-12, 0, weights), accuracies)

    def scorer(self, fit: VoteFit, schema: Schema) -> Scorer:
        return Tally(fit.weights, SOFTMAX if self.weights == "log_odds" else NORMALISED)

    def unused(self, fit: VoteFit) -> NDArray[np.bool_] | None:
        return members_without_weight(fit.weights)


@dataclass(frozen=True, eq=False)
class NaiveBayesFit(Fit):
    confusions: Floats
    class_counts: Floats

    SHAPES: ClassVar = {"confusions": ("LKK",), "class_counts": ("K",)}


@dataclass(frozen=True, eq=False)
class NaiveBayes(Method[NaiveBayesFit]):
    name = "NaiveBayes"
    tasks = (CLASSIFICATION,)

    def summariser(self, schema: Schema) -> CountVotes:
        return CountVotes(by_class=True)

    def solve(self, summary: VoteCounts, schema: Schema) -> NaiveBayesFit:
        return NaiveBayesFit(summary.confusion[:, 1:].swapaxes(1, 2), summary.class_counts)

    def scorer(self, fit: NaiveBayesFit, schema: Schema) -> Scorer:
        counts = fit.class_counts
        smoothed = fit.confusions.swapaxes(1, 2) + 1 / len(counts)
        with np.errstate(divide="ignore"):
            log_prior = np.log(counts / counts.sum())
        return Evidence(np.log(smoothed / smoothed.sum(axis=1, keepdims=True)), log_prior)


@dataclass(frozen=True, eq=False)
class BKSFit(Fit):
    table: PatternCounts


@dataclass(frozen=True, eq=False)
class BKS(Method[BKSFit]):
    """Behaviour knowledge space."""

    name = "BKS"
    tasks = (CLASSIFICATION,)

    def summariser(self, schema: Schema) -> CountPatterns:
        return CountPatterns()

    def solve(self, summary: PatternCounts, schema: Schema) -> BKSFit:
        return BKSFit(summary)

    def scorer(self, fit: BKSFit, schema: Schema) -> Scorer:
        return Behaviours(fit.table, schema.n_members, schema.n_outputs)

    def shareable(
        self, fit: BKSFit, summary: PatternCounts, schema: Schema
    ) -> tuple[BKSFit, PatternCounts]:
        table = summary.without_rows()  # only shares of its counts are used, so any scale will do
        return BKSFit(table), table
