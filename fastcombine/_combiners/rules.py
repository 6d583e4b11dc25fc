"""The fixed rules as estimators, so that they can be compared, chosen and saved like the rest."""

from typing import Any

import numpy as np

from .._inputs.dataset import Scorer
from .._inputs.parameters import as_levels, check_choice, check_trim
from .._inputs.schema import Schema
from .._scoring.output import NORMALISED, RAW
from .._scoring.rules import ROW_RULES, rule_scorer
from .._summaries.errors import ErrorMoments
from .base import Classifier, Fitted, Regressor
from .one_pass import OnePass

NUMBER_RULES = ("mean", "median", "trimmed_mean", "min", "max", "cluster")


class RuleBase(OnePass):
    rule: str
    n_clusters: Any
    trim: float

    def _check_parameters(self) -> None:
        check_choice(
            "rule", self.rule, *(NUMBER_RULES if self._task == "regression" else ROW_RULES)
        )
        check_trim(self.trim)
        as_levels(self.n_clusters)

    def _summariser(self) -> ErrorMoments:
        return ErrorMoments("diagonal")  # the cheapest pass that checks every value

    def _solve(self, summary: Any, schema: Schema) -> Fitted:
        return {}

    def _scorer(self, probabilities: bool) -> Scorer:
        schema, mode = self._schema, NORMALISED if probabilities else RAW
        levels = as_levels(self.n_clusters)
        return rule_scorer(
            self.rule, np.ones(schema.n_members), schema.n_classes, mode, levels, self.trim
        )


class RuleRegressor(Regressor, RuleBase):
    """A rule of `combine` as a regressor. Fitting only checks the rows and records the members.

    Parameters
    ----------
    rule : {"mean", "median", "trimmed_mean", "min", "max", "cluster"}
    n_clusters, trim, nan_policy
        As in `combine`.
    """

    def __init__(
        self,
        rule: str = "mean",
        *,
        n_clusters: Any = 2,
        trim: float = 0.1,
        nan_policy: str = "raise",
    ) -> None:
        self.rule = rule
        self.n_clusters = n_clusters
        self.trim = trim
        self.nan_policy = nan_policy


class RuleClassifier(Classifier, RuleBase):
    """A rule of `combine` as a classifier, with the supports scaled to sum to 1.

    Fitting only checks the rows and records the members and the classes.

    Parameters
    ----------
    rule : str
        Any rule of `combine` but "rank_mean".
    n_clusters, trim, classes, nan_policy
        As in `combine`.
    """

    def __init__(
        self,
        rule: str = "mean",
        *,
        n_clusters: Any = 2,
        trim: float = 0.1,
        classes: Any = None,
        nan_policy: str = "raise",
    ) -> None:
        self.rule = rule
        self.n_clusters = n_clusters
        self.trim = trim
        self.classes = classes
        self.nan_policy = nan_policy
