"""What every estimator shares: reading input, fitting atomically, merging and scoring."""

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
from .._scoring.blend import Blend
from .._scoring.output import NORMALISED, RAW
from .._scoring.shortcuts import Job, Shortcuts
from .._summaries.base import Floats, Summariser, require_rows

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
        state = {name: value for name, value in vars(self).items() if not name.endswith("_")}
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
            schema, probabilities = (
                self._schema,
                self._task == "classification" and method != "supports",
            )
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


class OnePass(Combiner):
    """A combiner that is a function of a mergeable summary."""

    _summary: Any
    _summarised_by: Summariser
    n_rows_seen_: int

    def _summariser(self) -> Summariser:
        raise NotImplementedError

    def _solve(self, summary: Any, schema: Schema) -> Fitted:
        raise NotImplementedError

    def _summarise(self, data: Dataset) -> Any:
        summariser = self._summariser()
        summariser.check_size(data.schema)
        return data.reduce(summariser)

    def _from_summary(self, summary: Any, schema: Schema, n_rows: int) -> Fitted:
        require_rows(summary.total_weight)
        kept = {"_summary": summary, "_summarised_by": self._summariser(), "n_rows_seen_": n_rows}
        return self._solve(summary, schema) | kept

    def _learn(self, data: Dataset) -> Fitted:
        return self._from_summary(self._summarise(data), data.schema, data.source.count_rows())

    def _extend(self, summary: Any, summarised_by: Summariser, n_rows: int) -> Self:
        if not summarised_by == self._summarised_by == self._summariser():
            raise ValueError(
                "These rows were summarised under other parameters, and cannot be merged: "
                "use the same parameters throughout, or call fit."
            )
        merged = self._summary + summary
        return self._adopt(
            self._schema, self._from_summary(merged, self._schema, self.n_rows_seen_ + n_rows)
        )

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
        is_first = not self.__sklearn_is_fitted__()
        if classes is not None and not is_first:
            known = np.asarray(self._schema.classes).tolist()
            if sorted(np.asarray(classes).tolist()) != known:
                raise ValueError(f"classes must stay as they were at the first batch: {known}.")
        with track(progress, "partial_fit"):
            if is_first:
                own = getattr(self, "classes", None)
                return self._fit(self._open(P, y, sample_weight, classes if own is None else own))
            data = self._open(P, y, sample_weight, None, self._schema, self.n_rows_seen_)
            return self._extend(self._summarise(data), self._summariser(), data.source.count_rows())

    def merge(self, other: "OnePass") -> Self:
        """Add the rows that another estimator of this kind has seen, and return this one."""
        if type(other) is not type(self):
            raise TypeError(f"Cannot merge a {type(other).__name__} into a {type(self).__name__}.")
        self._check_parameters()
        other._require_fitted()
        if self.__sklearn_is_fitted__():
            self._schema.check_same(other._schema)
            return self._extend(other._summary, other._summarised_by, other.n_rows_seen_)
        if other._summarised_by != self._summariser():
            raise ValueError("The other estimator summarised its rows under other parameters.")
        fitted = self._from_summary(other._summary, other._schema, other.n_rows_seen_)
        return self._adopt(other._schema, fitted)


class Weighted(Combiner):
    """A combiner that scores by `weights_`, shaped (L,) or (C, L), and perhaps `intercept_`."""

    weights_: Floats

    def _scorer(self, probabilities: bool) -> Scorer:
        return self._blend(self.weights_)

    def _blend(self, weights: Floats) -> Scorer:
        shape = self._schema.n_classes, self._schema.n_members
        intercept = np.broadcast_to(getattr(self, "intercept_", 0.0), shape[:1])
        return Blend(
            np.broadcast_to(weights, shape), intercept, NORMALISED if shape[0] > 1 else RAW
        )

    def _unused(self) -> NDArray[np.bool_]:
        return np.asarray(~np.atleast_2d(self.weights_).any(axis=0))

    def _why_no_gaps(self) -> str | None:
        return "negative weights cannot be renormalised" if self.weights_.min() < 0 else None
