"""What every estimator shares: reading input, fitting atomically, and scoring."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from .._inputs.dataset import Dataset, Scorer, omits, open_source
from .._inputs.infer import infer_schema
from .._inputs.progress import track
from .._inputs.reader import Reader
from .._inputs.schema import Schema
from .._scoring.shortcuts import Job, Shortcuts

Fitted = dict[str, Any]


class Combiner(BaseEstimator):
    """A subclass learns its fitted attributes from a dataset, and makes a scorer from them."""

    _task: ClassVar[str]
    nan_policy: str
    _schema: Schema
    _cache: dict[Any, Any]  # scorers, readers and shortcuts, made when first needed

    def _check_parameters(self) -> None:
        """Raise if a constructor argument is invalid."""

    def _learn(self, data: Dataset) -> Fitted:
        raise NotImplementedError

    def _scorer(self, probabilities: bool) -> Scorer:
        """For regressors, and for a classifier's `supports`, `probabilities` is false."""
        raise NotImplementedError

    def _unused(self) -> NDArray[np.bool_] | None:
        """The members that scoring does not need."""
        return None

    def _why_no_gaps(self) -> str | None:
        """Why rows with missing members cannot be scored, if they cannot."""
        return None

    def fit(
        self, P: Any, y: Any = None, sample_weight: Any = None, *, progress: bool = False
    ) -> Self:
        """Fit on the members' outputs, forgetting any earlier fit.

        Parameters
        ----------
        P : array, data frame, mapping or `PredictionFiles`
            The members' outputs, rows first.
        y : array of shape (n,)
            The truth. Prediction files bring their own.
        sample_weight : array of shape (n,), optional
            How many times each row counts.
        progress : bool
            Whether to show a progress bar.
        """
        with track(progress, "fit"):
            return self._fit(self._open(P, y, sample_weight, getattr(self, "classes", None)))

    def _open(
        self,
        P: Any,
        y: Any,
        weight: Any,
        classes: Any,
        schema: Schema | None = None,
        rows_before: int = 0,
    ) -> Dataset:
        self._check_parameters()
        omit, source = omits(self.nan_policy), open_source(P, y, weight)
        if source.first.y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if schema is None:
            if source.n_rows == 0:
                raise ValueError("P has no rows, so there is nothing to fit.")
            schema = infer_schema(source, self._task, classes)
        return Dataset(source, Reader(schema, omit, rows_before=rows_before))

    def _fit(self, data: Dataset) -> Self:
        return self._adopt(data.schema, self._learn(data))

    def _adopt(self, schema: Schema, fitted: Fitted) -> Self:
        """Replace the fitted state in one step, so that a failed fit changes nothing."""
        old = vars(self)
        state = {x: old[x] for x in old if not x.endswith("_") and not x.startswith("_summar")}
        state |= fitted | {"_schema": schema, "_cache": {}, "n_members_": schema.n_members}
        state["n_features_in_"] = schema.n_cells if schema.form == "flat" else schema.n_members
        if schema.names is not None:
            state["feature_names_in_"] = np.array(schema.names, object)
        if schema.classes is not None:
            state["classes_"] = schema.classes
        self.__dict__ = state
        return self

    def _cached(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._cache:
            self._cache[key] = make()
        return self._cache[key]

    def _score(self, P: Any, method: str, progress: bool) -> Any:
        self._require_fitted()

        def plan() -> Job:
            schema = self._schema
            probabilities = schema.classes is not None and method != "supports"
            scorer = self._cached(probabilities, lambda: self._scorer(probabilities))
            data = Dataset(open_source(P), self._cached(self.nan_policy, self._scoring_reader))
            if method == "predict":
                return Job(data, scorer, None, schema.classes)
            return Job(data, scorer, schema.n_classes)

        if progress:
            with track(progress, method):
                return plan().run()
        return self._cached(Shortcuts, Shortcuts).score(P, (method, self.nan_policy), plan)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")

    def _scoring_reader(self) -> Reader:
        unused, obstacle = self._unused(), self._why_no_gaps()
        reader = Reader(self._schema, omits(self.nan_policy), unused if np.any(unused) else None)
        if obstacle is not None:
            reader.omit = False
            reader.missing_advice = f"Rows with missing members cannot be scored: {obstacle}."
        return reader

    def __sklearn_is_fitted__(self) -> bool:
        return "_schema" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = self._task == "classification"
        tags.input_tags.allow_nan = self.nan_policy == "omit"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {"_cache": {}} if "_cache" in state else state


class Regressor(RegressorMixin, Combiner):
    _task = "regression"

    def predict(self, P: Any, *, progress: bool = False) -> Any:
        """Return the combined prediction for each row, shaped (n,)."""
        return self._score(P, "predict", progress)


class Classifier(ClassifierMixin, Combiner):
    _task = "classification"

    def predict(self, P: Any, *, progress: bool = False) -> Any:
        """Return the best-supported label for each row. Ties go to the first class."""
        return self._score(P, "predict", progress)

    def predict_proba(self, P: Any, *, progress: bool = False) -> Any:
        """Return probabilities shaped (n, C), with columns in the order of `classes_`."""
        return self._score(P, "predict_proba", progress)
