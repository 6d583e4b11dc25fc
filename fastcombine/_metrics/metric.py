"""Turns any form of `scoring` into a loss on held-out rows."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer
from .._inputs.problem import Problem
from .._inputs.schema import Schema
from .._summaries.base import Floats
from .._summaries.moments import Moments, divide
from .._summaries.sample import plain_parts
from . import confusion, ranking
from .decision import Decision
from .row_losses import (
    ROW_LOSSES,
    SCALED_ERROR,
    absolute_errors,
    squared_errors,
    squared_log_errors,
)

Tallies = dict[Any, list[Any]]

ALIASES = {
    "ap": "average_precision",
    "auc": "roc_auc",
    "brier": "neg_brier_score",
    "error": "accuracy",
    "kappa": "cohen_kappa",
    "logloss": "neg_log_loss",
    "mae": "neg_mean_absolute_error",
    "mape": "neg_mean_absolute_percentage_error",
    "mcc": "matthews_corrcoef",
    "mse": "neg_mean_squared_error",
    "msle": "neg_mean_squared_log_error",
    "qwk": "quadratic_kappa",
    "rmse": "neg_root_mean_squared_error",
    "rmsle": "neg_root_mean_squared_log_error",
}
OF_NUMBERS = set(ROW_LOSSES["regression"])
OF_CLASSES = {*ROW_LOSSES["classification"], *ranking.NAMES, *confusion.NAMES}


class Predictor(NamedTuple):
    scorer: Scorer
    decision: Decision | None = None


@dataclass(frozen=True, eq=False)
class Metric:
    name: str  # a "neg_" one is a loss, and any other a score of which 1 is the best
    problem: Problem
    ranks: NDArray[np.intp]  # each class's place in their order
    units: Floats | float = 1.0  # what each output's loss is divided by
    foreign: Any = None  # what computes it, unless we do

    @classmethod
    def of(cls, scoring: Any, data: Dataset) -> "Metric":
        metric = cls.named(scoring, data.schema)
        if (
            metric.row_losses is squared_log_errors
            and (lowest := data.reduce(lowest_target, min)) < 0
        ):
            raise ValueError(f"{metric.title} needs a truth of 0 or more, but y holds {lowest:g}.")
        if metric.name != SCALED_ERROR:
            return metric
        targets = data.reduce(target_moments)  # the scaled error is in units of their variances
        variances = divide(targets.scatter[0], targets.count)
        return replace(metric, units=np.where(variances > 0, variances, np.inf))

    @classmethod
    def named(cls, scoring: Any, schema: Schema) -> "Metric":
        problem, ranks = schema.problem, np.arange(schema.n_outputs)
        if schema.has_declared_classes and schema.column_outputs is not None:
            ranks = np.argsort(schema.column_outputs)
        if scoring is None:
            has_units = problem.is_regression and problem.n_outputs > 1
            scoring = SCALED_ERROR if has_units else next(iter(ROW_LOSSES[problem.task]))
        if isinstance(scoring, str):
            scoring = ALIASES.get(scoring, scoring)
            known = OF_NUMBERS | OF_CLASSES
            if name := next((x for x in (scoring, f"neg_{scoring}") if x in known), None):
                return cls(name_for(name, problem), problem, ranks)
        from .scorers import foreign_metric

        foreign = foreign_metric(scoring, problem, [*ALIASES, "f1"])
        return cls(foreign.name, problem, ranks, foreign=foreign)

    @property
    def title(self) -> str:
        return self.name[4:] if self.name.startswith("neg_") else f"1 - {self.name}"

    @property
    def row_losses(self) -> Callable[..., Any] | None:
        return None if self.foreign else ROW_LOSSES[self.problem.task].get(self.name)

    @property
    def is_ranking(self) -> bool:
        return not self.foreign and self.name in ranking.NAMES

    @property
    def is_of_confusion(self) -> bool:
        return not self.foreign and self.name in confusion.NAMES

    @property
    def takes_decisions(self) -> bool:
        """Whether it judges labels, for which the likeliest class need not be the best answer."""
        return self.is_of_confusion or bool(self.foreign and self.foreign.takes_labels)

    @property
    def is_squared(self) -> bool:
        return self.row_losses is squared_errors and self.problem.is_regression

    @property
    def is_absolute(self) -> bool:
        return self.row_losses is absolute_errors

    @property
    def is_in_logs(self) -> bool:
        return self.row_losses is squared_log_errors

    @property
    def is_streamed(self) -> bool:
        """Whether it needs no memory for the predictions."""
        return self.row_losses is not None or self.is_of_confusion

    def loss_of(self, outputs: Any, rows: Block, decision: Decision | None = None) -> float:
        """Of predictions for some plain rows. NaN where it is undefined."""
        try:
            return self.loss([self._tally_of(outputs, rows, decision)])
        except ValueError:
            if not self.problem.is_regression:
                raise
            # A deviance refuses predictions of 0 or less. Any other fault raises again here.
            self.loss([self._tally_of(np.maximum(outputs, 1e-30), rows, decision)])
            return float("inf")

    def check_fit_for(self, rows: Block) -> None:
        """Refuse a metric that a fit would follow to a useless model."""
        if self.foreign is None:
            return
        perfect = np.asarray(rows.target, np.float64)
        if self.name.endswith("absolute_percentage_error") and not perfect.all():
            raise ValueError(f"{self.title} divides by the truth, which holds a 0. Use 'mae'.")
        if self.problem.is_classification:
            perfect = np.where(perfect == np.arange(self.problem.n_outputs), 1.0, 0.0)
        shuffled = np.roll(perfect, len(perfect) // 3, axis=0)
        try:
            is_backward = self.loss_of(perfect, rows) > self.loss_of(shuffled, rows)
        except ValueError:  # it need not be defined for perfect predictions
            return
        if is_backward:
            raise ValueError(
                "The scoring is the wrong way round: perfect predictions do worse than shuffled "
                "ones. A function must give a loss, and make_scorer of a loss needs "
                "greater_is_better=False."
            )

    def tallies(self, data: Dataset, predictors: dict[Any, Predictor]) -> Tallies:
        """In one pass, what `loss` needs for each predictor."""
        return data.reduce(functools.partial(self._tally, predictors), join_tallies)

    def _tally(self, predictors: dict[Any, Predictor], block: Block) -> Tallies:
        tallies: Tallies = {name: [] for name in predictors}
        for part in plain_parts(block):
            for name, (scorer, decision) in predictors.items():
                tallies[name].append(self._tally_of(outputs_of(scorer, part), part, decision))
        return tallies

    def _tally_of(self, outputs: Any, rows: Block, decision: Decision | None) -> tuple[Any, ...]:
        target, weight = np.asarray(rows.target, np.float64), rows.weight
        if (row_losses := self.row_losses) is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                return np.einsum("nk,n->k", row_losses(outputs, target), weight), weight.sum()
        if self.takes_decisions:
            outputs = (decision or Decision.plain(self.problem)).choose(outputs)
        if self.is_of_confusion:
            return (confusion.count(outputs, target, weight, self.problem),)
        return outputs, target, weight

    def loss(self, tallies: list[Any]) -> float:
        if self.row_losses is not None:
            sums, total_weight = map(sum, zip(*tallies, strict=True))
            means = sums / total_weight / self.units
            return float(np.mean(np.sqrt(means) if "root" in self.name else means))
        if self.is_of_confusion:
            return self.loss_of_confusion(sum(counts for (counts,) in tallies))
        outputs, target, weight = map(np.concatenate, zip(*tallies, strict=True))
        if self.is_ranking:
            return 1 - ranking.mean_area(self.name, self.problem, outputs, target, weight)
        return float(self.foreign.loss(outputs, target, weight))

    def loss_of_confusion(self, counts: Any) -> float:
        return 1 - confusion.score(self.name, counts, self.problem, self.ranks)


def name_for(name: str, problem: Problem) -> str:
    """The form of a metric that fits the problem."""
    is_of_one_class = name in ("balanced_accuracy", "matthews_corrcoef") or "kappa" in name
    if (name in OF_NUMBERS) != problem.is_regression or (problem.is_multilabel and is_of_one_class):
        raise ValueError(f"The scoring {name!r} does not apply to {problem.task}.")
    has_one_side = problem.n_outputs == (2 if problem.is_classification else 1)
    if name == "roc_auc" and problem.is_classification and not has_one_side:
        return "roc_auc_ovr"
    return f"{name}_macro" if name in confusion.RATES and not has_one_side else name


def outputs_of(scorer: Scorer, rows: Block) -> NDArray[Any]:
    outputs = np.empty((rows.n_rows, rows.schema.n_outputs), rows.precision)
    scorer(rows, outputs)
    return outputs


def lowest_target(block: Block) -> float:
    return float(block.target[block.counted_rows()].min(initial=0))


def join_tallies(first: Tallies, second: Tallies) -> Tallies:
    return {name: parts + second[name] for name, parts in first.items()}


def target_moments(block: Block) -> Moments:
    weights = block.weight if block.weight.size else np.ones(block.n_rows)
    target, count = block.target.astype(np.float64), weights.sum()
    base = target[weights.argmax()].copy() if block.n_rows else np.zeros(target.shape[1])
    target[weights == 0] = base
    mean = base + divide(weights @ (target - base), count)  # exact for a constant
    return Moments(count, mean[:, None], (weights @ np.square(target - mean))[None])
