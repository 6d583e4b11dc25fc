"""A blend of forecasts whose weights follow the truth as it arrives."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer
from .._inputs.faults import require_rows
from .._inputs.groups import find_groups
from .._inputs.parameters import as_quantile_levels, check_choice
from .._inputs.problem import REGRESSION
from .._inputs.schema import Schema
from .._inputs.source import Source
from .._inputs.times import Times
from .._online.experts import count_inner, experts_for
from .._online.ledger import Ledger
from .._online.run import Run, chunk_rows, groups_of, rows_of, uncrossed
from .._online.state import State, forecast_next, settle
from .._summaries.base import Floats
from .base import Fit, Method


@dataclass(frozen=True, eq=False)
class OnlineFit(Fit):
    state: State
    weights_history: Floats
    history_times: Times

    def check(self, schema: Schema) -> None:
        self.state.check(schema)


@dataclass(frozen=True, eq=False)
class Online(Method[OnlineFit]):
    method: str = "auto"
    levels: Any = None

    name = "Online"
    tasks = (REGRESSION,)
    takes_groups = True

    def __post_init__(self) -> None:
        check_choice("method", self.method, "auto", "mlpol", "boa")
        if self.levels is not None:
            object.__setattr__(self, "levels", as_quantile_levels(self.levels))

    def check_problem(self, schema: Schema) -> None:
        if not schema.problem.is_regression or schema.problem.n_truth_columns > 1:
            raise ValueError(
                "OnlineRegressor blends one number, or its quantiles. For several numbers or for "
                "classes, use the minimum-variance estimators with half_life= and by=."
            )

    def learn(self, data: Dataset) -> OnlineFit:
        return self.advance(None, data, keeps_forecasts=False)[0]

    def advance(
        self, fit: OnlineFit | None, data: Dataset, keeps_forecasts: bool
    ) -> tuple[OnlineFit, Floats | None]:
        """Go on from a fit through some more rows, and give each one's forecast if asked to."""
        schema, source = data.schema, data.source
        self.check_problem(schema)
        if data.is_weighted:
            raise ValueError("OnlineRegressor takes no row weights.")
        if not source.is_local:  # time cannot be cut into chunks that run side by side
            source = Source(source.first)
        experts = experts_for(self.method, schema.problem.levels is not None)
        run = Run(experts, fit.state if fit else None, schema, source.count_rows())
        if keeps_forecasts:
            run.forecasts = np.empty((run.n_rows, schema.n_outputs))
        reader = replace(data.reader, max_rows=self.block_rows(schema))
        Dataset(source, reader).reduce(run.take)
        run.flush()
        forecasts = run.forecasts
        if forecasts is not None and not schema.has_output_axis:
            forecasts = forecasts[:, 0]
        if run.state is not None and run.history is not None:
            fit = OnlineFit(run.state, run.history.weights, run.history.times)
        require_rows(fit is not None)
        assert fit is not None
        return fit, forecasts

    def block_rows(self, schema: Schema) -> int:
        return chunk_rows(schema)

    def scorer(self, fit: OnlineFit, schema: Schema) -> Scorer:
        return partial(score_next, settle(fit.state, schema))


def score_next(state: State, block: Block, out: NDArray[Any]) -> None:
    schema, by = block.schema, groups_of(block)
    if schema.has_groups and "by" not in (block.context or {}):
        raise ValueError("This model has weights for each group: give by=.")
    if block.n_rows:
        state = state.of_groups(by.labels, find_groups(state.groups, by.labels), schema)
        rows = replace(rows_of(block, state.experts, by.codes, by.codes), groups=by.codes)
        forecast_next(state, schema, rows, by.codes[:0])
        out[:] = uncrossed(rows.forecasts[..., 0])


def next_weights(fit: OnlineFit, schema: Schema) -> Floats:
    """Each group's, in a row that has every member."""
    state = settle(fit.state, schema)
    each, sizes = np.arange(len(state.groups)), (schema.n_members, schema.n_outputs)
    rows = replace(Ledger.blank(*sizes, count_inner(state.experts), each, each), groups=each)
    rows.values[..., : schema.n_members] = 0
    return forecast_next(state, schema, rows, each)
