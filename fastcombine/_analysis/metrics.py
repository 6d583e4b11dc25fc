"""Turns scikit-learn's scoring names into losses on held-out blocks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names, roc_auc_score

from .._kernels.greedy import LOWEST_PROBABILITY
from .._summaries.base import Floats

RowLosses = Callable[[NDArray[Any], Floats], Floats]


def own_support(outputs: NDArray[Any], target: Floats) -> Floats:
    return outputs[np.arange(len(target)), target.astype(np.intp)].astype(np.float64)


def log_losses(outputs: NDArray[Any], target: Floats) -> Floats:
    return -np.log(np.maximum(own_support(outputs, target), LOWEST_PROBABILITY))


def brier_scores(outputs: NDArray[Any], target: Floats) -> Floats:
    """Halved for two classes, as scikit-learn does."""
    scores: Floats = np.einsum("nc,nc->n", outputs, outputs) - 2 * own_support(outputs, target) + 1
    return scores / 2 if outputs.shape[1] == 2 else scores


def mistakes(outputs: NDArray[Any], target: Floats) -> Floats:
    wrong: Floats = (outputs.argmax(axis=1) != target).astype(np.float64)
    return wrong


def squared_errors(outputs: NDArray[Any], target: Floats) -> Floats:
    return np.asarray(np.square(outputs[:, 0] - target))


def absolute_errors(outputs: NDArray[Any], target: Floats) -> Floats:
    return np.asarray(np.abs(outputs[:, 0] - target))


def mean_auc(outputs: NDArray[Any], target: Floats, weight: Floats) -> float:
    """One class against the rest, over the classes that a fold has; NaN if it has only one."""
    present = np.unique(target).astype(int)
    if len(present) < 2:
        return float("nan")
    labels = present[1:] if outputs.shape[1] == 2 else present
    return float(
        np.mean([roc_auc_score(target == x, outputs[:, x], sample_weight=weight) for x in labels])
    )


# Means over rows, which need no memory for the predictions.
ROW_LOSSES: dict[str, tuple[str, RowLosses]] = {
    "neg_log_loss": ("classification", log_losses),
    "neg_brier_score": ("classification", brier_scores),
    "accuracy": ("classification", mistakes),
    "neg_mean_squared_error": ("regression", squared_errors),
    "neg_root_mean_squared_error": ("regression", squared_errors),
    "neg_mean_absolute_error": ("regression", absolute_errors),
}
DEFAULTS = {"classification": "neg_log_loss", "regression": "neg_mean_squared_error"}
ALIASES = {"auc": "roc_auc", "brier": "neg_brier_score", "error": "accuracy"}


@dataclass(frozen=True)
class Metric:
    name: str
    classes: NDArray[Any] | None

    @classmethod
    def named(cls, scoring: str | None, task: str, classes: NDArray[Any] | None) -> "Metric":
        given = DEFAULTS[task] if scoring is None else scoring
        known = get_scorer_names()
        name = next((x for x in (ALIASES.get(given, given), f"neg_{given}") if x in known), None)
        if name is None:
            raise ValueError(
                f"scoring must be one of scikit-learn's scoring names; got {scoring!r}."
            )
        if name in ROW_LOSSES and ROW_LOSSES[name][0] != task:
            raise ValueError(f"The scoring {scoring!r} does not apply to {task}.")
        is_multiclass_auc = name == "roc_auc" and classes is not None and len(classes) > 2
        return cls("roc_auc_ovr" if is_multiclass_auc else name, classes)

    @property
    def title(self) -> str:
        return self.name[4:] if self.name.startswith("neg_") else f"1 - {self.name}"

    @property
    def is_streamed(self) -> bool:
        return self.name in ROW_LOSSES

    def tally(self, outputs: NDArray[Any], target: Floats, weight: Floats) -> list[Any]:
        """What to keep of some rows; tallies join as lists."""
        target = np.asarray(target, np.float64)
        if self.is_streamed:
            return [
                (np.einsum("n,n", ROW_LOSSES[self.name][1](outputs, target), weight), weight.sum())
            ]
        return [(outputs, target, weight)]

    def loss(self, tallies: list[Any]) -> float:
        if self.is_streamed:
            total, weight = np.sum(tallies, axis=0)
            return float(np.sqrt(total / weight) if "root" in self.name else total / weight)
        outputs, target, weight = map(np.concatenate, zip(*tallies, strict=True))
        weights = {} if (weight == 1).all() else {"sample_weight": weight}
        if self.classes is None:
            score = get_scorer(self.name)(GivenPredictions(), outputs, target, **weights)
        elif self.name in ("roc_auc", "roc_auc_ovr"):
            score = mean_auc(outputs, target, weight)
        else:
            given = GivenProbabilities()
            given.classes_, y = self.classes, self.classes[target.astype(np.intp)]
            score = get_scorer(self.name)(given, outputs, y, **weights)
        return float(-score if self.name.startswith("neg_") else 1 - score)


class GivenPredictions(RegressorMixin, BaseEstimator):
    """Lets a scikit-learn scorer score outputs that are already there."""

    def predict(self, outputs: NDArray[Any]) -> NDArray[Any]:
        return outputs[:, 0]


class GivenProbabilities(ClassifierMixin, BaseEstimator):
    def predict(self, outputs: NDArray[Any]) -> Any:
        return self.classes_[outputs.argmax(axis=1)]

    def predict_proba(self, outputs: NDArray[Any]) -> NDArray[Any]:
        return outputs
