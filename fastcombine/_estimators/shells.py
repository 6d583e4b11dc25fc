"""Puts plain methods and models into estimators, for files and for the automatic choice."""

from typing import Any

import fastcombine

from .._inputs.schema import Schema
from .._methods.base import Method
from .._methods.model import Model
from .base import Combiner


def unfitted_estimator(method: Method[Any], schema: Schema, nan_policy: str = "raise") -> Combiner:
    kind = "Regressor" if schema.problem.is_regression else "Classifier"
    estimator: Combiner = getattr(fastcombine, method.name + kind)()
    known = vars(method) | {
        "per_class": getattr(method, "per_output", None),
        "classes": schema.column_classes if schema.has_declared_classes else None,
        "nan_policy": nan_policy,
        "inputs": schema.problem.inputs,
    }
    estimator.set_params(**{x: known[x] for x in estimator.get_params(deep=False) if x in known})
    return estimator


def estimator_of(model: Model, parameters: dict[str, Any] | None = None) -> Combiner:
    """A model in its estimator, whose parameters are by default those that it was fitted with."""
    estimator = unfitted_estimator(model.method, model.schema, model.nan_policy)
    estimator.set_params(**parameters or {})
    return estimator._adopt(model)
