"""The fixed rules as estimators, so that they can be compared, chosen and saved like the rest."""

from dataclasses import replace
from typing import Any

from .._methods.model import Model
from .._methods.rules import Rule
from .base import Classifier, OnePass, Regressor, method_of


class RuleBase(OnePass):
    _method_type = Rule

    def _in_step(self, model: Model) -> Model:
        """Nothing is learnt, so a new rule needs no new fit."""
        model, method = super()._in_step(model), method_of(self)
        return model if vars(method) == vars(model.method) else replace(model, method=method)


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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on features that are not predictions
        return tags


class RuleClassifier(Classifier, RuleBase):
    """A rule of `combine` as a classifier, with the supports scaled to sum to 1.

    Fitting only checks the rows and records the members and the classes. Each of several labels
    is a choice between two classes.

    Parameters
    ----------
    rule : str
        Any rule of `combine` but "rank_mean".
    n_clusters, trim, classes, inputs, nan_policy
        As in `combine`.
    """

    def __init__(
        self,
        rule: str = "mean",
        *,
        n_clusters: Any = 2,
        trim: float = 0.1,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.rule = rule
        self.n_clusters = n_clusters
        self.trim = trim
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
