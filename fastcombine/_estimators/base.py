"""What every estimator shares: it holds parameters, and after a fit one immutable model."""

import dataclasses
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from .._inputs.context import NO_CONTEXT, Context
from .._inputs.dataset import Dataset, open_source, open_training
from .._inputs.infer import CLASSIFIER
from .._inputs.matching import in_output_order
from .._inputs.problem import REGRESSION
from .._inputs.progress import track
from .._inputs.schema import Schema
from .._inputs.source import make_batch
from .._methods.base import Method
from .._methods.model import Model, extend_model, fit_model, merge_models
from .._methods.score_maps import refuse_flat_maps

# The attributes that describe the input. One whose value is None does not exist.
INPUT_ATTRIBUTES = {
    "n_members_": lambda model: model.schema.n_members,
    "n_features_in_": lambda model: model.schema.n_features,
    "feature_names_in_": lambda model: model.schema.feature_names,
    "n_rows_seen_": lambda model: model.summary and model.summary.n_rows,
    "classes_": lambda model: model.schema.problem.column_labels,
    "output_names_": lambda model: model.schema.problem.output_names,
}


def fitted_names(model: Model) -> list[str]:
    """A fit's fields and properties, as an estimator shows them."""
    derived = (name for name, value in vars(type(model.fit)).items() if isinstance(value, property))
    return [f"{name}_" for name in (*vars(model.fit), *derived)]


class Combiner(BaseEstimator):
    """A subclass names its method, and takes that method's parameters in its constructor."""

    _method_type: ClassVar[type[Method[Any]]]
    _task: ClassVar[str]
    nan_policy: str
    _model: Model

    def fit(
        self, P: Any, y: Any = None, sample_weight: Any = None, *, progress: bool = False
    ) -> Self:
        """Fit on the members' outputs, forgetting any earlier fit.

        Parameters
        ----------
        P : array, data frame, mapping or `PredictionFiles`
            The members' outputs, rows first.
        y : array of shape (n,), or (n, K) for several numbers or labels
            The truth. Prediction files bring their own.
        sample_weight : array of shape (n,), optional
            How much each row counts.
        progress : bool
            Whether to show a progress bar.
        """
        with track(progress, "fit"):
            return self._adopt(fit_model(method_of(self), self._open(P, y, sample_weight)))

    def _open(
        self,
        P: Any,
        y: Any,
        weight: Any,
        classes: Any = None,
        schema: Schema | None = None,
        context: Context = NO_CONTEXT,
    ) -> Dataset:
        own, inputs = vars(self).get("classes"), vars(self).get("inputs", "probabilities")
        if schema is not None and inputs != schema.problem.inputs:
            raise ValueError(f"inputs must stay {schema.problem.inputs!r}, as at the first batch.")
        known = None if schema is None else schema.column_classes
        if own is not None and known is not None and np.asarray(own).tolist() != known.tolist():
            raise ValueError(
                f"classes must stay as they were at the first batch: {known.tolist()}."
            )
        source, classes = open_source(P, y, weight, context), classes if own is None else own
        if "by" in source.first.context and not self._method_type.takes_groups:
            raise ValueError("by= is for the minimum-variance estimators and OnlineRegressor.")
        return open_training(source, self.nan_policy, self._task, classes, inputs, schema)

    def _adopt(self, model: Model) -> Self:
        """The fitted state changes in one step, so a failed fit changes nothing."""
        self._model = model
        return self

    def _in_step(self, model: Model) -> Model:
        """The model under the parameters that act on scoring alone, and so at once."""
        if self.nan_policy == model.nan_policy:
            return model
        return dataclasses.replace(model, nan_policy=self.nan_policy)

    def predict(self, P: Any, *, progress: bool = False) -> Any:
        """Return each row's combined number or numbers, its best-supported class, or its labels.

        Ties go to the first class. Each of several labels is 1 where its probability is above 0.5.
        A model that was fitted for a metric of labels follows its decision rule instead.
        """
        with track(progress, "predict"):
            return model_of(self).predict(P)

    def _score(self, P: Any, predictions: Any, y: Any, sample_weight: Any) -> float:
        """The truth is checked against P's index, and its columns put in the model's order."""
        schema, truth = model_of(self).schema, make_batch(P, y, sample_weight).y
        if truth is not None and truth.has_output_axis:
            y = in_output_order(schema, truth, truth.matrix(slice(None)))
        from sklearn.metrics import accuracy_score, r2_score

        metric = r2_score if schema.problem.is_regression else accuracy_score
        return float(metric(y, predictions, sample_weight=sample_weight))

    def __getattr__(self, name: str) -> Any:
        if (model := vars(self).get("_model")) is not None:
            value = None
            if name in INPUT_ATTRIBUTES:
                value = INPUT_ATTRIBUTES[name](model)
            elif name in fitted_names(model):
                value = getattr(model.fit, name[:-1])
            if value is not None:
                return value
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        """Assigning a fitted attribute, such as `weights_`, makes a new model with that value."""
        model = vars(self).get("_model") if name.endswith("_") else None
        if model is not None and name[:-1] in model.fit.SHAPES:
            self._model = model.with_field(name[:-1], value)
        elif model is not None and name in (*INPUT_ATTRIBUTES, *fitted_names(model)):
            raise AttributeError(f"{name} follows from the fit, and cannot be assigned.")
        elif name in ("weights_", "coef_", "intercept_", "templates_"):
            if model is None:
                raise NotFittedError(f"Fit this {type(self).__name__} before you assign {name}.")
            raise AttributeError(f"This {type(self).__name__} has no {name} to assign.")
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        model = vars(self).get("_model")
        names = () if model is None else (*INPUT_ATTRIBUTES, *fitted_names(model))
        return sorted({*super().__dir__(), *(name for name in names if hasattr(self, name))})

    def __getstate__(self) -> dict[str, Any]:
        if self.__sklearn_is_fitted__():
            shareable_model_of(self)
        return dict(super().__getstate__())

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = self.nan_policy == "omit"
        return tags


def method_of(estimator: Combiner) -> Method[Any]:
    given, kind = dict(vars(estimator)), estimator._method_type
    if "per_class" in given:
        given["per_output"] = given["per_class"]
    return kind(**{name: given[name] for name in kind.__dataclass_fields__ if name in given})


def model_of(estimator: Combiner) -> Model:
    if not estimator.__sklearn_is_fitted__():
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet: call fit first.")
    model = estimator._in_step(estimator._model)
    if model is not estimator._model:
        estimator._model = model
    return model


def shareable_model_of(estimator: Combiner) -> Model:
    """The model without any training row. The estimator takes it too, so that it goes on as its
    copies do."""
    return estimator._adopt(model_of(estimator).shareable())._model


class Regressor(RegressorMixin, Combiner):
    _task = REGRESSION

    def score(self, P: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R², averaged over the outputs."""
        return self._score(P, self.predict(P), y, sample_weight)


class Classifier(ClassifierMixin, Combiner):
    _task = CLASSIFIER

    def predict_proba(self, P: Any, *, progress: bool = False) -> Any:
        """Return probabilities shaped (n, C), with columns in the order of `classes_`.

        Those of classes sum to 1. Those of several labels are each on their own.
        """
        with track(progress, "predict_proba"):
            return model_of(self).values(P)

    def score(self, P: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the rows whose class, or whose every label, is right."""
        return self._score(P, self.predict(P), y, sample_weight)


class OnePass(Combiner):
    """An estimator whose method is a function of a mergeable summary."""

    def partial_fit(
        self,
        P: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        classes: Any = None,
        progress: bool = False,
    ) -> Self:
        """Add a batch of rows to those already seen. The arguments are those of `fit`.

        If the first batch may lack a class, give `classes` here or to the constructor.
        """
        with track(progress, "partial_fit"):
            return self._extend(P, y, sample_weight, classes)

    def _extend(
        self, P: Any, y: Any, weight: Any, classes: Any, context: Context = NO_CONTEXT
    ) -> Self:
        method = method_of(self)
        if not self.__sklearn_is_fitted__():
            first = fit_model(method, self._open(P, y, weight, classes, context=context))
            refuse_flat_maps(first.schema)
            return self._adopt(first)
        model, known = self._model, self._model.schema.problem.outputs
        given = known if classes is None else np.asarray(classes).tolist()
        if set(map(str, given)) != set(map(str, known)):
            raise ValueError(f"classes must stay as they were at the first batch: {known}.")
        data = self._open(P, y, weight, schema=model.schema, context=context)
        return self._adopt(extend_model(method, model, data))

    def merge(self, other: "OnePass") -> Self:
        """Add the rows that another estimator of this kind has seen, and return this one."""
        if type(other) is not type(self):
            raise TypeError(f"Cannot merge a {type(other).__name__} into a {type(self).__name__}.")
        own = vars(self).get("_model")
        return self._adopt(merge_models(method_of(self), own, model_of(other), self.nan_policy))
