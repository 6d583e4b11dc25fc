"""Lets scikit-learn's scorers score results that are already there."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, roc_auc_score

from .._inputs.problem import Problem
from .._summaries.base import Floats


class GivenPredictions(RegressorMixin, BaseEstimator):
    def predict(self, outputs: NDArray[Any]) -> NDArray[Any]:
        return outputs


class GivenProbabilities(ClassifierMixin, BaseEstimator):
    def predict(self, outputs: NDArray[Any]) -> Any:
        if self.classes_.ndim == 2:
            return (outputs > 0.5).astype(int)
        return self.classes_[outputs.argmax(axis=1)]

    def predict_proba(self, outputs: NDArray[Any]) -> NDArray[Any]:
        return outputs


def score_with_scikit_learn(
    name: str, problem: Problem, outputs: NDArray[Any], target: Floats, weight: Floats
) -> float:
    if problem.is_regression:
        if problem.n_outputs == 1:
            outputs, target = outputs[:, 0], target[:, 0]
        return apply_scorer(name, GivenPredictions(), outputs, target, weight)
    if name in ("roc_auc", "roc_auc_ovr"):
        if problem.is_multilabel:
            return mean_auc(outputs, target, weight)
        classes = np.arange(problem.n_outputs == 2, problem.n_outputs)  # of two, the second will do
        return mean_auc(outputs[:, classes], target == classes, weight)
    given, truth = GivenProbabilities(), target.astype(np.intp)
    if problem.classes is not None:
        given.classes_, truth = problem.classes, problem.classes[truth[:, 0]]
    elif problem.n_outputs == 1:
        given.classes_, truth, outputs = (
            np.arange(2),
            truth[:, 0],
            np.hstack([1 - outputs, outputs]),
        )
    else:  # scikit-learn tells the task from the look of `classes_`
        given.classes_ = np.eye(problem.n_outputs, dtype=int)
    return apply_scorer(name, given, outputs, truth, weight)


def apply_scorer(name: str, given: Any, outputs: Any, truth: Any, weight: Floats) -> float:
    weights = {} if (weight == 1).all() else {"sample_weight": weight}
    try:
        return float(get_scorer(name)(given, outputs, truth, **weights))
    except TypeError as error:
        if "sample_weight" not in str(error):
            raise
        raise ValueError(f"The scoring {name!r} takes no row weights.") from None


def mean_auc(outputs: NDArray[Any], is_member: NDArray[Any], weight: Floats) -> float:
    """Each output against the rest, over those that a fold has both sides of; NaN if none."""
    varied = np.flatnonzero(is_member.any(axis=0) & ~is_member.all(axis=0))
    areas = [roc_auc_score(is_member[:, at], outputs[:, at], sample_weight=weight) for at in varied]
    return float(np.mean(areas)) if areas else float("nan")
