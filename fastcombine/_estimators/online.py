"""A blend of forecasts whose weights follow the truth as it arrives."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._inputs.context import Context, context_of, context_table, read_context
from .._inputs.dataset import open_source
from .._inputs.floats import as_doubles
from .._inputs.progress import track
from .._inputs.table import from_member
from .._methods.model import Model
from .._methods.online import Online, next_weights
from .._methods.online_model import advance_model, fit_of, with_late_truth
from .._metrics.interval_score import weighted_interval_score
from .._summaries.base import Floats
from .base import Regressor, method_of, model_of


class OnlineRegressor(Regressor):
    """Blend forecasts, of a number or of its quantiles, with weights that learn as time passes.

    NaN in `P` is a member that did not report, and NaN in `y` a truth that is not known yet.

    Parameters
    ----------
    method : {"auto", "mlpol", "boa"}
        "auto" clips wild values, runs rules with short and long memories, over all rows and for
        each group, and blends those online. The others are the published rules, for each group.
    levels : array of shape (Q,), optional
        Rising levels between 0 and 1, if P holds quantiles shaped (n, L, Q).

    Attributes
    ----------
    weights_history_ : ndarray of shape (steps, L)
        The members' weights at up to 1,000 evenly spaced steps of the last call, averaged over each
        step's rows and levels.
    history_times_ : ndarray of shape (steps,)

    Examples
    --------
    >>> P = np.array([[1.0, 3.0], [2.0, 4.0], [3.0, 5.0]])
    >>> OnlineRegressor("mlpol").backtest(P, [1.0, 2.0, 3.0])
    array([2., 2., 3.])
    """

    _method_type = Online
    nan_policy = "omit"

    def __init__(self, method: str = "auto", levels: Any = None) -> None:
        self.method = method
        self.levels = levels

    def backtest(
        self,
        P: Any,
        y: Any = None,
        time: Any = None,
        known_at: Any = None,
        by: Any = None,
        *,
        progress: bool = False,
    ) -> Floats:
        """Return each row's forecast, made from what was known before it, and learn from the rows.

        Like `partial_fit`, it goes on from any earlier call. The result is (n,) or (n, Q).

        Parameters
        ----------
        P : array, data frame, mapping or `PredictionFiles`
        y : array of shape (n,)
        time : array of shape (n,), optional
            When each forecast was made, as numbers or dates that never fall. Rows of one time are
            forecast together. By default each row is a step, and its time is its number.
        known_at : array of shape (n,), optional
            When each truth became known. A row teaches only at times later than both this and its
            own. By default, it teaches from the next time on.
        by : array of shape (n,), optional
            Each row's group, as a whole number or text.
        progress : bool
        """
        context = context_of(time=time, known_at=known_at, by=by)
        with track(progress, "backtest"):
            forecasts = self._advance(vars(self).get("_model"), P, y, context, True)
        assert forecasts is not None
        return forecasts

    def fit(
        self,
        P: Any,
        y: Any = None,
        time: Any = None,
        known_at: Any = None,
        by: Any = None,
        *,
        progress: bool = False,
    ) -> Self:
        """Learn from the rows, forgetting any earlier fit. The arguments are as in `backtest`."""
        with track(progress, "fit"):
            self._advance(None, P, y, context_of(time=time, known_at=known_at, by=by), False)
        return self

    def partial_fit(
        self,
        P: Any,
        y: Any = None,
        time: Any = None,
        known_at: Any = None,
        by: Any = None,
        *,
        progress: bool = False,
    ) -> Self:
        """Learn from rows that follow those already seen. The arguments are those of `backtest`."""
        context = context_of(time=time, known_at=known_at, by=by)
        with track(progress, "partial_fit"):
            self._advance(vars(self).get("_model"), P, y, context, False)
        return self

    def _advance(
        self, earlier: Model | None, P: Any, y: Any, context: Context, keeps_forecasts: bool
    ) -> Floats | None:
        method, source = method_of(self), open_source(P, y, None, context)
        assert isinstance(method, Online)
        model, forecasts = advance_model(method, earlier, source, keeps_forecasts)
        self._adopt(model)
        return forecasts

    def add_truth(self, y: Any, time: Any = None, known_at: Any = None, by: Any = None) -> Self:
        """Give the truth of earlier rows that had NaN for it. It teaches from the next time on.

        Each value goes to the waiting rows that agree with it in the columns given, and is passed
        over if there is none. With `y` alone, it has a value or NaN for each row of `awaiting_`.
        """
        table, columns = from_member(y, "y"), context_of(time=time, known_at=known_at, by=by)
        if table.widths != (1,):
            raise ValueError("y must hold one number for each row.")
        tables = {name: context_table(table, values, name) for name, values in columns.items()}
        truth = as_doubles(table.matrix(slice(None)), "y")[:, 0]
        context = read_context(tables, slice(None), 0)
        return self._adopt(with_late_truth(model_of(self), truth, context))

    def predict(self, P: Any, by: Any = None, *, progress: bool = False) -> Any:
        """Return the next forecasts, from every truth given so far. The model does not change."""
        with track(progress, "predict"):
            return model_of(self).values(P, by=by)

    def score(self, P: Any, y: Any, sample_weight: Any = None, *, by: Any = None) -> float:
        """Return the R² of `predict`, or for quantiles the negated mean weighted interval score."""
        forecasts, levels = self.predict(P, by), model_of(self).schema.problem.levels
        if levels is None:
            return self._score(P, forecasts, y, sample_weight)
        scores = weighted_interval_score(forecasts, y, levels)
        return -float(np.average(scores, weights=sample_weight))

    @property
    def weights_(self) -> Floats:
        """Those of the next forecast, averaged over the levels: (L,), or (groups, L) with `by`."""
        schema = model_of(self).schema
        weights = next_weights(fit_of(model_of(self)), schema)
        return weights if schema.has_groups else weights[0]

    @property
    def groups_(self) -> NDArray[Any] | None:
        """The sorted labels of the groups, if `by` was given."""
        return (
            fit_of(model_of(self)).state.groups.copy() if model_of(self).schema.has_groups else None
        )

    @property
    def awaiting_(self) -> dict[str, NDArray[Any]]:
        """The `time`, `known_at` and `by` of the rows whose truth has not been given."""
        waiting, groups = fit_of(model_of(self)).state.waiting, self.groups_
        rows = np.isnan(waiting.truth)
        columns = {"time": waiting.time[rows], "known_at": waiting.known_at[rows]}
        return columns if groups is None else columns | {"by": groups[waiting.groups[rows]]}
