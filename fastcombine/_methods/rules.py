"""The fixed rules as a method, so that they can be compared, chosen and saved like the rest."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._inputs.dataset import Scorer
from .._inputs.parameters import as_cluster_counts, check_choice, check_trim
from .._inputs.schema import Schema
from .._scoring.alone import score_as_classes, two_classes
from .._scoring.output import NORMALISED, blend_mode
from .._scoring.rules import ROW_RULES, rule_scorer
from .._summaries.base import CheckRows, Total
from .base import Fit, Method

NUMBER_RULES = ("mean", "median", "trimmed_mean", "min", "max", "cluster")
SYMMETRIC_RULES = ("mean", "median", "trimmed_mean")  # which give 1 - p the result 1 - rule(p)


@dataclass(frozen=True, eq=False)
class Rule(Method[Fit]):
    rule: str = "mean"
    n_clusters: Any = 2
    trim: float = 0.1

    name = "Rule"

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, *ROW_RULES)
        check_trim(self.trim)
        if not isinstance(self.n_clusters, int) or self.n_clusters < 1:
            object.__setattr__(self, "n_clusters", as_cluster_counts(self.n_clusters))

    def check_problem(self, schema: Schema) -> None:
        if schema.problem.is_regression:
            check_choice("rule", self.rule, *NUMBER_RULES)

    def summariser(self, schema: Schema) -> CheckRows:
        return CheckRows()

    def solve(self, summary: Total, schema: Schema) -> Fit:
        return Fit()

    def scorer(self, fit: Fit, schema: Schema) -> Scorer:
        problem, weights = schema.problem, np.ones(schema.n_members)
        options = as_cluster_counts(self.n_clusters), self.trim
        if problem.is_multilabel and self.rule not in SYMMETRIC_RULES:
            binary = two_classes(schema).problem
            return partial(
                score_as_classes, rule_scorer(self.rule, weights, binary, NORMALISED, *options)
            )
        return rule_scorer(self.rule, weights, problem, blend_mode(problem), *options)
