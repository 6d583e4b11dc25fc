"""Takes an online model further: through more rows, or with truths that came late."""

from dataclasses import replace

import numpy as np

from .._inputs.context import Context
from .._inputs.dataset import open_training
from .._inputs.problem import REGRESSION
from .._inputs.source import Source
from .._online.late_truth import with_truth
from .._summaries.base import Floats
from .model import Model
from .online import Online, OnlineFit


def advance_model(
    method: Online, model: Model | None, source: Source, keeps_forecasts: bool
) -> tuple[Model, Floats | None]:
    """Without a model, it starts afresh."""
    levels = method.levels or source.levels
    if source.first.y is None:
        raise ValueError(
            "This requires y to be passed, but the target y is None. Use NaN for a "
            "truth that is not known yet."
        )
    if model is not None:
        assert isinstance(model.method, Online)
        own = model.schema.problem.levels
        if method.method != model.method.method or levels not in (None, own):
            raise ValueError(
                "method and levels must stay as at the first batch, unless you call fit."
            )
        model = with_members(model, source.first.table.names or ())
    elif levels is None and source.first.table.widths[0] > 1:
        raise ValueError(
            f"P has {source.first.table.describe()}. If these are quantiles, give their levels=. "
            "For several numbers, use MinVarianceRegressor with half_life= and by=."
        )
    schema, earlier = (model.schema, fit_of(model)) if model else (None, None)
    data = open_training(source, "omit", REGRESSION, schema=schema, levels=levels)
    fit, forecasts = method.advance(earlier, data, keeps_forecasts)
    return replace(model, fit=fit) if model else Model(method, data.schema, fit, "omit"), forecasts


def with_members(model: Model, names: tuple[str, ...]) -> Model:
    """A named member that is new joins, as if it had been absent so far."""
    schema, fit = model.schema, fit_of(model)
    if schema.names is None or not (new := tuple(x for x in names if x not in schema.names)):
        return model
    state = fit.state.with_members(schema.n_members, len(new))
    history = np.pad(fit.weights_history, ((0, 0), (0, len(new))))
    schema = replace(schema, n_members=schema.n_members + len(new), names=schema.names + new)
    return replace(model, schema=schema, fit=replace(fit, state=state, weights_history=history))


def with_late_truth(model: Model, truth: Floats, context: Context) -> Model:
    if context and ("by" in context) != model.schema.has_groups:
        raise ValueError("by= must be given with the truth if, and only if, the rows had it.")
    if context.keys() == {"by"}:
        raise ValueError("Say which time each truth belongs to, with known_at= or time=.")
    fit = fit_of(model)
    if "known_at" in context and not fit.state.has_known_at:
        raise ValueError("The rows had no known_at= to match: name them by their time=.")
    return replace(model, fit=replace(fit, state=with_truth(fit.state, truth, context)))


def fit_of(model: Model) -> OnlineFit:
    assert isinstance(model.fit, OnlineFit)
    return model.fit
