"""The strong default: a stack that tunes itself, for the user's metric."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Dataset, Scorer
from .._inputs.parameters import check_count
from .._inputs.schema import Schema
from .._metrics.decision import Decision
from .._metrics.metric import Metric
from .._summaries.folded import Folded, fold
from .._summaries.limits import Size, refuse_oversized
from .base import Method
from .pool_path import refuse_oversized_pool
from .selection import choose_members, losses_on
from .stack_classes import ClassStackFit, ClassStudy
from .stack_numbers import NumberStackFit, NumberStudy

StackFit = ClassStackFit | NumberStackFit


@dataclass(frozen=True, eq=False)
class Stack(Method[StackFit]):
    scoring: Any = None
    cv: Any = 5
    max_members: int | None = None

    name = "Stack"

    def __post_init__(self) -> None:
        if self.max_members is not None:
            check_count("max_members", self.max_members)

    def learn(self, data: Dataset) -> StackFit:
        folded, metric = self.prepare(data)
        members = self.members(folded, metric)
        return study_of(folded.only(members), metric).fit(members)

    def prepare(self, data: Dataset) -> tuple[Folded, Metric]:
        """Regressors are judged on whole stretches of rows, where drift shows."""
        schema, n_members = data.schema, data.schema.n_members
        if schema.problem.is_regression:
            size = Size(schema.n_outputs * 2 * n_members**2, "MinVarianceRegressor", schema.n_cells)
            refuse_oversized(size, schema.n_outputs * 150 * n_members**3)
        else:
            refuse_oversized_pool(schema)
        Metric.named(self.scoring, schema)  # a mistyped name need not wait for a pass
        folded = fold(data, self.cv, in_stretches=schema.problem.is_regression)
        metric = Metric.of(self.scoring, data)
        metric.check_fit_for(folded.rows)
        return folded, metric

    def members(self, folded: Folded, metric: Metric) -> NDArray[np.bool_]:
        schema = folded.rows.schema
        if self.max_members is None or self.max_members >= schema.n_members:
            return np.ones(schema.n_members, bool)
        if not schema.problem.is_regression:
            metric = Metric.named("neg_log_loss", schema)
        return choose_members(losses_on(folded.rows, metric), schema.n_members, self.max_members)

    def scorer(self, fit: StackFit, schema: Schema) -> Scorer:
        return fit.scorer(schema)

    def decision(self, fit: StackFit) -> Decision | None:
        return fit.decision if isinstance(fit, ClassStackFit) else None

    def unused(self, fit: StackFit) -> NDArray[np.bool_] | None:
        return None if fit.members.all() else ~fit.members


def study_of(folded: Folded, metric: Metric) -> ClassStudy | NumberStudy:
    return (NumberStudy if metric.problem.is_regression else ClassStudy)(folded, metric)
