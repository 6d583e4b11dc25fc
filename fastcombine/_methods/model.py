"""A fitted model as one immutable value. Fitting, extending and merging are written here, once."""

import dataclasses
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._inputs.dataset import Dataset, Scorer, omits, open_source
from .._inputs.parameters import in_order
from .._inputs.reader import Reader
from .._inputs.schema import Schema
from .._metrics.decision import Decision
from .._metrics.metric import outputs_of
from .._summaries.base import Summariser
from .._summaries.counted import Counted
from .base import Fit, Method
from .score_maps import with_score_maps


@dataclass(frozen=True, eq=False)
class Model:
    method: Method[Any]
    schema: Schema
    fit: Fit
    nan_policy: str = "raise"
    summary: Counted[Any] | None = None  # of all the rows so far, if the method can go on from one
    summariser: Summariser | None = None
    scoring: str | None = None  # the metric that the command was given
    columns: dict[str, Any] | None = None  # and its columns of context, by their kinds

    def __post_init__(self) -> None:
        omits(self.nan_policy)
        self.method.check_problem(self.schema)
        self.fit.check(self.schema)
        if self.decision is not None:
            self.decision.check(self.schema.problem)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy makes its own scorer."""
        return Model, tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @cached_property
    def scorer(self) -> Scorer:
        return self.method.scorer(self.fit, self.schema)

    @property
    def decision(self) -> Decision | None:
        return self.method.decision(self.fit)

    @cached_property
    def supports(self) -> Scorer:
        return self.method.supports(self.fit, self.schema)

    @cached_property
    def reader(self) -> Reader:
        reader = Reader(self.schema, omits(self.nan_policy), self.method.unused(self.fit))
        reader.max_rows = self.method.block_rows(self.schema)
        if (obstacle := self.method.why_no_gaps(self.fit)) is not None:
            reader.omit = False
            reader.missing_advice = f"Rows with missing members cannot be scored: {obstacle}."
        return reader

    def open(self, P: Any, by: Any) -> Dataset:
        source = open_source(P) if by is None else open_source(P, context={"by": by})
        if "by" in source.first.context and not self.schema.has_groups:
            raise ValueError("This model was fitted without by=, so it knows no groups.")
        return Dataset(source, self.reader)

    def values(self, P: Any, scorer: Scorer | None = None, by: Any = None) -> Any:
        """Predictions, or probabilities."""
        return self.open(P, by).values(scorer or self.scorer)

    def predict(self, P: Any, by: Any = None) -> Any:
        data, problem = self.open(P, by), self.schema.problem
        decision, scorer = self.decision, self.scorer
        if decision is not None or problem.is_multilabel:
            scorer = partial(decide, decision or Decision.plain(problem), scorer)
        if problem.classes is not None:
            return data.choices(scorer, problem.classes)
        return data.values(scorer, np.int64 if problem.is_multilabel else None)

    def with_field(self, name: str, value: Any) -> "Model":
        """The model with one array of its fit replaced. Named weights are matched by name."""
        if self.fit.SHAPES[name][0] == "L":
            titles, are_names = self.schema.member_titles, self.schema.names is not None
            value = in_order(value, titles, are_names, f"{name}_ must name the model's members")
        return replace(self, fit=replace(self.fit, **{name: np.array(value, np.float64)}))

    def shareable(self) -> "Model":
        """The same model with no training row in it."""
        counted = self.summary
        fit, summary = self.method.shareable(self.fit, counted and counted.summary, self.schema)
        if fit is self.fit and (counted is None or summary is counted.summary):
            return self
        return replace(self, fit=fit, summary=counted and replace(counted, summary=summary))


def decide(decision: Decision, scorer: Scorer, block: Block, out: NDArray[Any]) -> None:
    out[:] = decision.choose(outputs_of(scorer, block))


def policy_of(data: Dataset) -> str:
    return "omit" if data.reader.omit else "raise"


def fit_model(method: Method[Any], data: Dataset) -> Model:
    method.check_problem(data.schema)
    data = with_score_maps(data)
    if method.summariser(data.schema) is None:
        return Model(method, data.schema, method.learn(data), policy_of(data))
    return solved(method, data.schema, method.summarise(data), policy_of(data))


def solved(method: Method[Any], schema: Schema, counted: Counted[Any], nan_policy: str) -> Model:
    fit = method.solve_counted(counted, schema)
    return Model(method, schema, fit, nan_policy, counted, method.summariser(schema))


def summary_for(method: Method[Any], model: Model) -> Counted[Any]:
    """A model's summary, if `method` can go on from it."""
    is_alike = model.summariser == method.summariser(model.schema)
    if model.summary is None or not is_alike or model.summary.half_life != method.memory:
        raise ValueError(
            "The earlier rows were summarised under other parameters, and cannot be merged: use "
            "the same parameters throughout, or call fit."
        )
    return model.summary


def extend_model(method: Method[Any], model: Model, data: Dataset) -> Model:
    before = summary_for(method, model)
    counted = before + method.summarise(data, before.n_rows)
    return solved(method, model.schema, counted, policy_of(data))


def merge_models(method: Method[Any], first: Model | None, second: Model, nan_policy: str) -> Model:
    if first is None:
        return solved(method, second.schema, summary_for(method, second), nan_policy)
    first.schema.check_same(second.schema)
    counted = summary_for(method, first) + summary_for(method, second)
    return solved(method, first.schema, counted, nan_policy)
