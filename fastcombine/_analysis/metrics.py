"""Turns scoring names into losses on held-out rows."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer
from .._inputs.problem import CLASSIFICATION, MULTILABEL, REGRESSION, Problem
from .._kernels.blends.greedy import LOWEST_PROBABILITY
from .._summaries.base import Floats
from .._summaries.moments import Moments, divide
from .._summaries.sample import plain_parts

# From results (row, output) and the truth (row, column), the losses (row, output or 1).
RowLosses = Callable[[NDArray[Any], Floats], Any]
Tallies = dict[Any, list[Any]]

SCALED_ERROR = "neg_scaled_mean_squared_error"


def own_support(outputs: NDArray[Any], target: Floats) -> Any:
    return outputs[np.arange(len(target)), target[:, 0].astype(np.intp), None].astype(np.float64)


def log_losses(outputs: NDArray[Any], target: Floats) -> Any:
    return -np.log(np.maximum(own_support(outputs, target), LOWEST_PROBABILITY))


def brier_scores(outputs: NDArray[Any], target: Floats) -> Any:
    """Halved for two classes, as scikit-learn does."""
    scores = np.einsum("nc,nc->n", outputs, outputs)[:, None] - 2 * own_support(outputs, target) + 1
    return scores / 2 if outputs.shape[1] == 2 else scores


def mistakes(outputs: NDArray[Any], target: Floats) -> Any:
    return outputs.argmax(axis=1, keepdims=True) != target


def label_log_losses(outputs: NDArray[Any], target: Floats) -> Any:
    return -np.log(np.maximum(np.abs(outputs - (1 - target)), LOWEST_PROBABILITY))


def label_mistakes(outputs: NDArray[Any], target: Floats) -> Any:
    """A row is right only if all its labels are, as scikit-learn has it."""
    return ((outputs > 0.5) != target).any(axis=1, keepdims=True)


def squared_errors(outputs: NDArray[Any], target: Floats) -> Any:
    return np.square(outputs - target)


def absolute_errors(outputs: NDArray[Any], target: Floats) -> Any:
    return np.abs(outputs - target)


# Means over rows, which need no memory for the predictions. Each task's first is its default.
ROW_LOSSES: dict[str, dict[str, RowLosses]] = {
    CLASSIFICATION: {
        "neg_log_loss": log_losses,
        "neg_brier_score": brier_scores,
        "accuracy": mistakes,
    },
    MULTILABEL: {
        "neg_log_loss": label_log_losses,
        "neg_brier_score": squared_errors,
        "accuracy": label_mistakes,
    },
    REGRESSION: {
        "neg_mean_squared_error": squared_errors,
        "neg_root_mean_squared_error": squared_errors,
        "neg_mean_absolute_error": absolute_errors,
        SCALED_ERROR: squared_errors,
    },
}
STREAMED = {name for losses in ROW_LOSSES.values() for name in losses}
ALIASES = {"auc": "roc_auc", "brier": "neg_brier_score", "error": "accuracy"}


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    problem: Problem
    units: Floats | float = 1.0  # what each output's loss is divided by

    @classmethod
    def named(cls, scoring: str | None, problem: Problem) -> "Metric":
        if scoring is None:
            has_units = problem.is_regression and problem.n_outputs > 1
            return cls(SCALED_ERROR if has_units else next(iter(ROW_LOSSES[problem.task])), problem)
        spellings = (
            (ALIASES.get(scoring, scoring), f"neg_{scoring}") if isinstance(scoring, str) else ()
        )
        if name := next((name for name in spellings if name in STREAMED), None):
            if name not in ROW_LOSSES[problem.task]:
                raise ValueError(f"The scoring {scoring!r} does not apply to {problem.task}.")
            return cls(name, problem)
        from sklearn.metrics import get_scorer_names

        name = next((name for name in spellings if name in get_scorer_names()), None)
        if name is None:
            raise ValueError(
                f"scoring must be one of scikit-learn's scoring names; got {scoring!r}."
            )
        is_multiclass_auc = (
            name == "roc_auc" and problem.is_classification and problem.n_outputs > 2
        )
        return cls("roc_auc_ovr" if is_multiclass_auc else name, problem)

    def scaled_for(self, data: Dataset) -> "Metric":
        """The scaled error is in units of each target's variance."""
        if self.name != SCALED_ERROR:
            return self
        targets = data.reduce(target_moments)
        variances = divide(targets.scatter[0], targets.count)
        return replace(self, units=np.where(variances > 0, variances, np.inf))

    @property
    def title(self) -> str:
        return self.name[4:] if self.name.startswith("neg_") else f"1 - {self.name}"

    @property
    def is_streamed(self) -> bool:
        return self.name in STREAMED

    def tallies(self, data: Dataset, scorers: dict[Any, Scorer]) -> Tallies:
        """In one pass, what `loss` needs for each scorer."""
        return data.reduce(functools.partial(self._tally, scorers), join_tallies)

    def _tally(self, scorers: dict[Any, Scorer], block: Block) -> Tallies:
        tallies: Tallies = {name: [] for name in scorers}
        row_losses = ROW_LOSSES[self.problem.task].get(self.name)
        for part in plain_parts(block):
            target, weight = np.asarray(part.target, np.float64), part.weight
            for name, scorer in scorers.items():
                outputs = np.empty((part.n_rows, block.schema.n_outputs), part.precision)
                scorer(part, outputs)
                if row_losses is None:
                    tallies[name].append((outputs, target, weight))
                    continue
                with np.errstate(over="ignore", invalid="ignore"):
                    sums = np.einsum("nk,n->k", row_losses(outputs, target), weight)
                tallies[name].append((sums, weight.sum()))
        return tallies

    def loss(self, tallies: list[Any]) -> float:
        if self.is_streamed:
            sums, total_weight = map(sum, zip(*tallies, strict=True))
            means = sums / total_weight / self.units
            return float(np.mean(np.sqrt(means) if "root" in self.name else means))
        from .scorers import score_with_scikit_learn

        outputs, target, weight = map(np.concatenate, zip(*tallies, strict=True))
        score = score_with_scikit_learn(self.name, self.problem, outputs, target, weight)
        return -score if self.name.startswith("neg_") else 1 - score


def join_tallies(first: Tallies, second: Tallies) -> Tallies:
    return {name: parts + second[name] for name, parts in first.items()}


def target_moments(block: Block) -> Moments:
    weights = block.weight if block.weight.size else np.ones(block.n_rows)
    target, count = block.target.astype(np.float64), weights.sum()
    base = target[weights.argmax()].copy() if block.n_rows else np.zeros(target.shape[1])
    target[weights == 0] = base
    mean = base + divide(weights @ (target - base), count)  # exact for a constant
    return Moments(count, mean[:, None], (weights @ np.square(target - mean))[None])
