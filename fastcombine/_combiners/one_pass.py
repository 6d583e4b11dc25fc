"""`partial_fit` and `merge`, for every combiner that is a function of a mergeable summary."""

from typing import Any, Self

import numpy as np

from .._inputs.dataset import Dataset
from .._inputs.progress import track
from .._inputs.schema import Schema
from .._summaries.base import Summariser, require_rows
from .base import Combiner, Fitted


class OnePass(Combiner):
    """A subclass names its summary, and solves it for the fitted attributes."""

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
        if not summarised_by == getattr(self, "_summarised_by", None) == self._summariser():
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
