"""Lets scikit-learn's scorers, and users' functions, judge results that are already there."""

import contextlib
import inspect
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from .._inputs.problem import Problem
from .._summaries.base import Floats

FORMS = "a metric's name, a scorer from make_scorer, or a function (y, prediction) -> loss"


class GivenPredictions(RegressorMixin, BaseEstimator):
    def predict(self, outputs: NDArray[Any]) -> NDArray[Any]:
        return outputs


class GivenResults(ClassifierMixin, BaseEstimator):
    """A classifier whose input is the answer that its scorer will ask for."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.gave_labels = problem, False
        # scikit-learn tells the task from the look of `classes_`.
        labels = np.arange(2) if problem.n_outputs == 1 else np.eye(problem.n_outputs, dtype=int)
        self.classes_ = labels if problem.classes is None else problem.classes

    def predict(self, outputs: NDArray[Any]) -> Any:
        self.gave_labels = True
        return as_given(outputs, self.problem)

    def predict_proba(self, outputs: NDArray[Any]) -> NDArray[Any]:
        return np.hstack([1 - outputs, outputs]) if self.problem.n_outputs == 1 else outputs


def as_given(values: NDArray[Any], problem: Problem) -> Any:
    """The truth, or chosen labels, as the user would hold them."""
    if problem.classes is not None:
        return problem.classes[values.ravel().astype(np.intp)]
    values = values if problem.is_regression else values.astype(np.intp)
    return values[:, 0] if problem.n_outputs == 1 else values


@dataclass(frozen=True, eq=False)
class Foreign:
    name: str
    problem: Problem
    function: Any
    is_scorer: bool
    takes_labels: bool = False

    def loss(self, outputs: NDArray[Any], target: Floats, weight: Floats) -> float:
        problem, truth = self.problem, as_given(target, self.problem)
        weights = {} if (weight == 1).all() else {"sample_weight": weight}
        outputs = as_given(outputs, problem) if problem.is_regression else outputs
        try:
            if not self.is_scorer:
                return float(self.function(truth, outputs, **weights))
            given = GivenPredictions() if problem.is_regression else GivenResults(problem)
            score = float(self.function(given, outputs, truth, **weights))
        except (TypeError, ValueError) as error:
            if weights and "sample_weight" in str(error):
                raise ValueError(f"The scoring {self.name!r} takes no row weights.") from None
            if self.is_scorer or problem.is_regression:
                raise
            raise ValueError(
                f"The scoring function failed ({error}). It is given what predict_proba returns; "
                "for a metric of labels, pass scikit-learn's make_scorer(function)."
            ) from error
        return -score if self.name.startswith("neg_") else 1 - score


def foreign_metric(scoring: Any, problem: Problem, short_names: list[str]) -> Foreign:
    if isinstance(scoring, str):
        if scoring.startswith("the function "):
            raise ValueError(f"A file holds only the name of {scoring}: set scoring again.")
        name = next((x for x in (scoring, f"neg_{scoring}") if x in get_scorer_names()), None)
        if name is None:
            raise ValueError(
                f"The scoring {scoring!r} is none of scikit-learn's names, nor a short one: "
                f"{', '.join(sorted(short_names))}."
            )
        scoring = get_scorer(name)
    elif not callable(scoring):
        raise ValueError(f"scoring must be {FORMS}; got {scoring!r}.")
    elif made := re.match(r"make_scorer\((\w*)", repr(scoring)):
        name = "neg_" * ("greater_is_better=False" in repr(scoring)) + (made[1] or "score")
    else:
        return users_function(scoring, problem)
    return Foreign(name, problem, scoring, True, asks_for_labels(scoring, problem))


def users_function(function: Any, problem: Problem) -> Foreign:
    name = getattr(function, "__name__", "<partial>")
    if (
        function.__module__.startswith("sklearn.")
        and name.endswith("_score")
        and "loss" not in name
    ):
        raise ValueError(
            f"A function must give a loss, and {name} is a score. Pass the metric's name, such as "
            "'auc' or 'f1', or a scorer from make_scorer with the response_method that it needs."
        )
    try:
        inspect.signature(function).bind("y", "prediction")
    except TypeError:
        raise ValueError(f"scoring must be {FORMS}; {name} takes other arguments.") from None
    return Foreign("neg_loss" if name.startswith("<") else f"neg_{name}", problem, function, False)


def asks_for_labels(scorer: Any, problem: Problem) -> bool:
    if problem.is_regression:
        return False
    given = GivenResults(problem)
    with contextlib.suppress(Exception):  # it gets no rows, and all that matters is what it asks
        scorer(given, None, None)
    return given.gave_labels
