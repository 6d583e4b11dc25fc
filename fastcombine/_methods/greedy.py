"""Blends whose weights come from greedy selection."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer
from .._inputs.parameters import check_choice, check_count
from .._inputs.schema import Schema
from .._metrics.decision import Decision
from .._metrics.metric import Metric, outputs_of
from .._metrics.tuning import tune
from .._scoring.blend import blend_scorer
from .._solvers.validation import in_like_units, second_moment
from .._summaries.base import Floats, add_up
from .._summaries.counted import weighted_in_rows
from .._summaries.errors import ErrorMoments
from .._summaries.losses import supports_on_disk, true_class_supports
from .._summaries.moments import Moments
from .._summaries.sample import all_rows
from .base import Fit, Method, members_without_weight
from .selection import N_STEPS, kernel_for, losses_on, select, squared_losses, summed_losses

KEPT_SUPPORTS = 2**24  # the true class's supports stay in memory up to this many, and else on disk


@dataclass(frozen=True, eq=False)
class GreedyFit(Fit):
    weights: Floats
    decision: Decision | None = None
    floor: float | None = None  # the least prediction

    SHAPES: ClassVar = {"weights": ("L", "KL")}


@dataclass(frozen=True, eq=False)
class Greedy(Method[GreedyFit]):
    """Without a `scoring`, classifiers go by `loss` and regressors by the squared error."""

    n_steps: int = N_STEPS
    loss: str = "log"
    per_output: bool = False
    scoring: Any = None
    max_members: int | None = None

    name = "Greedy"

    def __post_init__(self) -> None:
        check_count("n_steps", self.n_steps)
        check_choice("loss", self.loss, "log", "brier")
        check_choice("per_output", self.per_output, True, False)
        if self.max_members is not None:
            check_count("max_members", self.max_members)

    def summariser(self, schema: Schema) -> ErrorMoments | None:
        if self.scoring is None:
            return ErrorMoments() if schema.problem.is_regression or self.loss == "brier" else None
        metric = Metric.named(self.scoring, schema)
        is_alone = self.per_output or schema.n_outputs == 1
        is_squared = metric.name == "neg_brier_score" or (metric.is_squared and is_alone)
        return ErrorMoments() if is_squared else None

    def solve(self, summary: Moments, schema: Schema) -> GreedyFit:
        def weights_for(matrix: Floats) -> Floats:
            return select(squared_losses(matrix), len(matrix), self.n_steps, self.max_members)

        together = second_moment(in_like_units(summary, schema.problem).total()).sum(axis=0)
        if not (self.per_output and schema.has_output_axis):
            return GreedyFit(weights_for(together))
        weights, kept = np.zeros((schema.n_outputs, schema.n_members)), np.arange(schema.n_members)
        if self.max_members is not None:  # all outputs draw on the same members
            kept = np.flatnonzero(weights_for(together))
        for output, matrix in enumerate(second_moment(summary.total())):
            weights[output, kept] = weights_for(matrix[np.ix_(kept, kept)])
        return GreedyFit(weights)

    def learn(self, data: Dataset) -> GreedyFit:
        schema, metric = data.schema, Metric.of(self.scoring, data)
        if self.per_output and schema.n_outputs > 1:
            raise ValueError(f"per_output=True needs the squared error, not {metric.title}.")
        data, kind = weighted_in_rows(data), kernel_for(metric)
        if kind is None:
            rows = all_rows(data, "AutoClassifier or AutoRegressor")
            metric.check_fit_for(rows)
            return self.fit_rows(rows, metric)
        losses = summed_losses(kind, data.reduce)
        if data.source.is_local and schema.problem.is_classification:
            is_large = data.source.count_rows() * schema.n_members > KEPT_SUPPORTS
            kept = data.reduce(supports_on_disk if is_large else true_class_supports)
            losses = summed_losses(kind, lambda of_block: add_up(map(of_block, kept)))
        weights = select(losses, schema.n_members, self.n_steps, self.max_members)
        return GreedyFit(weights, floor=0.0 if metric.is_in_logs else None)

    def fit_rows(self, rows: Block, metric: Metric) -> GreedyFit:
        """On plain rows in memory."""
        weights = select(
            losses_on(rows, metric), rows.schema.n_members, self.n_steps, self.max_members
        )
        decision = None
        if metric.takes_decisions:
            outputs = outputs_of(blend_scorer(metric.problem, weights), rows)
            decision = tune(metric, outputs, rows, is_calibrated=False)
        return GreedyFit(weights, decision, 0.0 if metric.is_in_logs else None)

    def scorer(self, fit: GreedyFit, schema: Schema) -> Scorer:
        scorer = blend_scorer(schema.problem, fit.weights)
        return scorer if fit.floor is None else partial(score_above, fit.floor, scorer)

    def decision(self, fit: GreedyFit) -> Decision | None:
        return fit.decision

    def unused(self, fit: GreedyFit) -> NDArray[np.bool_] | None:
        return members_without_weight(fit.weights)


def score_above(floor: float, scorer: Scorer, block: Block, out: NDArray[Any]) -> None:
    scorer(block, out)
    np.maximum(out, floor, out=out)
