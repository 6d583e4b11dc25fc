"""Fits a model on files, compares it with others, and describes it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._analysis.auto import Auto, AutoFit
from .._analysis.candidates import best_member, default_candidates, fit_candidate
from .._analysis.cross_validation import TooFewRowsError, checked_for, cross_validate
from .._analysis.metrics import Metric
from .._analysis.splits import with_groups
from .._files.names import shown
from .._files.stream import FileStream
from .._inputs.dataset import open_source, open_training
from .._methods.model import Model, fit_model
from .._methods.rules import Rule
from .._summaries.base import CheckRows
from .methods import make_method
from .sampling import Sampling

# How many values to keep for the comparison: enough to choose by, or just to show.
CHOOSING_CELLS = 2**24
SHOWING_CELLS = 2**21


@dataclass(frozen=True)
class Fit:
    model: Model
    method: str
    comparison: Any  # or the reason why there is none
    n_rows: int
    n_compared: int

    def weights(self) -> tuple[str, Any] | None:
        """What to call each member's weight, and its value."""
        fit: Any = self.model.fit
        n_members = self.model.schema.n_members
        if hasattr(fit, "linear_weights"):
            return "Weights of the members' logarithms", fit.weights
        if hasattr(fit, "weights"):
            title = "Weights" if fit.weights.ndim == 1 else "Weights, averaged over the outputs"
            return title, np.atleast_2d(fit.weights).mean(axis=0)
        if np.ndim(getattr(fit, "coef", 0)) == 1:
            return "Coefficients", fit.coef
        if getattr(self.model.method, "rule", None) == "mean":
            return "Weights", np.full(n_members, 1 / n_members)
        return None

    @property
    def comparison_title(self) -> str:
        rows = f"all {self.n_rows:,} rows"
        if self.n_compared < self.n_rows:
            rows = f"an even sample of {self.n_compared:,} of the {self.n_rows:,} rows"
        return f"Held-out comparison, on {rows}"


def fit_files(
    files: FileStream, method: str, scoring: str | None, cv: int, options: dict[str, Any]
) -> Fit:
    assert files.task is not None
    nan_policy = files.layout.options.nan_policy
    listed = files.classes if files.layout.options.classes else None
    chosen = make_method(method, files.task, options)
    stream = Sampling(files, CHOOSING_CELLS if method == "auto" else SHOWING_CELLS)
    data = open_training(
        open_source(stream),
        nan_policy,
        files.task,
        listed,
    )
    metric = Metric.named(scoring, data.schema.problem)
    if method == "best-member" and scoring is not None:
        chosen = best_member(metric.scaled_for(data))
    model = None if method == "auto" else fit_candidate(chosen, data)
    if stream.kept is None:
        data.reduce(CheckRows())
    assert stream.kept is not None
    assert stream.n_rows is not None
    P, y, weights, groups = stream.kept
    sample = open_training(open_source(P, y, weights), nan_policy, schema=data.schema)
    sample = with_groups(sample, groups)
    counts = stream.n_rows, len(y)

    if model is None:
        auto = fit_model(Auto(scoring, cv), sample).fit
        assert isinstance(auto, AutoFit)
        model, choice = auto.best, auto.comparison.choice
        if not stream.is_whole:
            model = fit_candidate(
                default_candidates(data.schema, metric.scaled_for(data))[choice], data
            )
        return Fit(replace(model, scoring=scoring), choice, auto.comparison, *counts)
    sample, metric = checked_for(scoring, sample)
    rivals = {"mean": Rule(), "best_member": best_member(metric), method.replace("-", "_"): chosen}
    try:
        comparison: Any = cross_validate(sample, rivals, cv, metric)
    except TooFewRowsError as error:
        comparison = error
    return Fit(replace(model, scoring=scoring), method, comparison, *counts)


def describe_task(files: FileStream) -> str:
    meaning, n_members = files.layout.meaning, len(files.members)
    if meaning.classes is None:
        outputs = f" of {shown(meaning.names)}" * bool(meaning.names)
        return f"Task: {meaning.task}{outputs}, with {n_members} members."
    given = "votes" if meaning.form == "votes" else meaning.inputs
    return (
        f"Task: classification into {len(meaning.classes)} classes "
        f"({shown(meaning.classes.tolist())}), "
        f"with {n_members} members' {given}{' of one class' * (meaning.form == 'binary')}."
    )


def describe_fit(fit: Fit, members: list[str]) -> str:
    lines = [f"Method: {fit.method.replace('_', '-')}"]
    if (weights := fit.weights()) is None:
        lines.append(f"It has no single weight for each member. The members: {', '.join(members)}")
    else:
        lines += ["", f"{weights[0]}:"]
        lines += [
            f"  {value:8.4f}  {name}" for name, value in zip(members, weights[1], strict=True)
        ]
    return "\n".join([*lines, "", f"{fit.comparison_title}:", str(fit.comparison)])
