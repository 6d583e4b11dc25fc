"""Lets any scikit-learn estimator take part in a comparison."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer
from .._inputs.schema import Schema
from .._methods.base import Fit, Method
from .._metrics.scorers import as_given
from .._summaries.sample import all_rows


@dataclass(frozen=True, eq=False)
class BaselineFit(Fit):
    estimator: Any


@dataclass(frozen=True, eq=False)
class Baseline(Method[BaselineFit]):
    """It sees a table with a column for each member and output, member after member."""

    estimator: Any
    gives_labels: bool  # whether the metric judges its own `predict`

    name = "Baseline"

    def learn(self, data: Dataset) -> BaselineFit:
        rows, estimator = all_rows(data, "fastcombine's own combiners"), clone(self.estimator)
        weights = {} if (rows.weight == 1).all() else {"sample_weight": rows.weight}
        if weights and not has_fit_parameter(estimator, "sample_weight"):
            raise ValueError("It takes no row weights.")
        truth = as_given(rows.target, data.schema.problem)
        return BaselineFit(estimator.fit(table_of(rows), truth, **weights))

    def scorer(self, fit: BaselineFit, schema: Schema) -> Scorer:
        return partial(score_with, fit.estimator, self.gives_labels)


def table_of(rows: Block) -> NDArray[Any]:
    return rows.arrays[0].reshape(rows.n_rows, -1)


def score_with(estimator: Any, gives_labels: bool, rows: Block, out: NDArray[Any]) -> None:
    problem, table = rows.schema.problem, table_of(rows)
    if problem.is_regression or gives_labels or not hasattr(estimator, "predict_proba"):
        results = estimator.predict(table).reshape(len(table), -1)
        out[:] = results if problem.classes is None else results == problem.classes
    elif problem.classes is not None:
        out[:] = 0  # for the classes that its training rows lacked
        out[:, np.searchsorted(problem.classes, estimator.classes_)] = estimator.predict_proba(
            table
        )
    elif isinstance(shares := estimator.predict_proba(table), list):  # a table for each label
        out[:] = np.column_stack([x @ y for x, y in zip(shares, estimator.classes_, strict=True)])
    else:
        out[:] = shares[:, -problem.n_outputs :]
