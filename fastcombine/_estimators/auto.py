"""Estimators that choose a combiner by cross-validation."""

from dataclasses import replace
from typing import Any, Self

from .._analysis.auto import Auto, AutoFit
from .._analysis.splits import with_groups
from .._inputs.progress import track
from .._methods.model import Model, fit_model
from .base import Classifier, Combiner, Regressor, method_of, model_of
from .shells import estimator_of


class AutoBase(Combiner):
    _method_type = Auto
    best_: Combiner

    def fit(
        self,
        P: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: bool = False,
    ) -> Self:
        """Compare the combiners, and fit the chosen one on all rows. `groups` is for `cv`."""
        with track(progress, "fit"):
            data = with_groups(self._open(P, y, sample_weight), groups)
            return self._adopt(fit_model(method_of(self), data))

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


class AutoRegressor(Regressor, AutoBase):
    """Run `compare`, take the simplest combiner within noise of the best, and refit it.

    Parameters
    ----------
    scoring : str, optional
        A scikit-learn scoring name; by default the squared error, which for several outputs is in
        units of each one's variance.
    cv : int, splitter or pairs of index arrays
    nan_policy : {"raise", "omit"}
        With "omit", the ridge stack and Gaussian templates are not tried.

    Attributes
    ----------
    best_ : estimator
    comparison_ : Comparison
    """

    def __init__(
        self, scoring: str | None = None, cv: Any = 5, *, nan_policy: str = "raise"
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.nan_policy = nan_policy


class AutoClassifier(Classifier, AutoBase):
    """`AutoRegressor` for classifiers. The default scoring is the log loss.

    Parameters
    ----------
    classes : array, optional
        The labels, in the order of unnamed columns.
    inputs : {"probabilities", "logits", "scores"}
    """

    def __init__(
        self,
        scoring: str | None = None,
        cv: Any = 5,
        *,
        classes: Any = None,
        inputs: str = "probabilities",
        nan_policy: str = "raise",
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.classes = classes
        self.inputs = inputs
        self.nan_policy = nan_policy
