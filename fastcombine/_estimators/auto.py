"""Estimators that find the best blend for a metric by themselves."""

from dataclasses import replace
from typing import Any, Self

from .._analysis.auto import Auto, AutoFit
from .._methods.model import Model
from .base import Combiner, model_of
from .shells import estimator_of
from .stack import TunedClassifier, TunedRegressor


class AutoBase(Combiner):
    _method_type = Auto
    best_: Combiner

    def _adopt(self, model: Model) -> Self:
        assert isinstance(model.fit, AutoFit)
        is_same_fit = getattr(self, "comparison_", None) is model.fit.comparison
        best = self.best_._adopt(model.fit.best) if is_same_fit else estimator_of(model.fit.best)
        self.best_ = best
        return super()._adopt(model)

    def _in_step(self, model: Model) -> Model:
        """`best_` is an estimator in its own right, and what is done to it counts here."""
        assert isinstance(model.fit, AutoFit)
        best = model_of(self.best_)
        if best is not model.fit.best:
            model = replace(model, schema=best.schema, fit=replace(model.fit, best=best))
        return super()._in_step(model)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "best_":
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)


class AutoRegressor(TunedRegressor, AutoBase):
    """Fit `StackRegressor` for your metric, unless a simple combiner is clearly better.

    Parameters
    ----------
    scoring : str, scorer or function, optional
        A metric's name, such as "mae" or "rmsle"; a scorer from `make_scorer`; or a function
        ``(y, prediction) -> loss``. By default the squared error, which for several outputs is in
        units of each one's variance.
    cv : int, splitter or pairs of index arrays
        A number cuts the rows into so many stretches, in their order.
    max_members : int, optional
        Use no more than these. The others get weight 0, and may be absent at scoring.
    nan_policy : {"raise", "omit"}

    Attributes
    ----------
    best_ : estimator
        What was fitted, which predicts as this one does.
    comparison_ : Comparison
    """


class AutoClassifier(TunedClassifier, AutoBase):
    """`AutoRegressor` for classifiers, from `StackClassifier`. The default scoring is the log loss.

    For a metric of labels, such as "f1" or "qwk", `predict` follows a tuned decision rule, which
    never changes `predict_proba`.

    Parameters
    ----------
    cv : int, splitter or pairs of index arrays
        A number deals runs of neighbouring rows to that many folds.
    classes : array, optional
        The labels, in the order of unnamed columns. Quadratic kappa takes this as their order.
    inputs : {"probabilities", "logits", "scores"}
    """
