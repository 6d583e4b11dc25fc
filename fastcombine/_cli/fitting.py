"""Fits a model on files, compares it with others, and describes it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._analysis.auto import Auto, AutoFit
from .._analysis.candidates import best_member, default_candidates, fit_candidate
from .._analysis.cross_validation import TooFewRowsError, checked_for, cross_validate
from .._analysis.metrics import Metric
from .._files.columns import shown
from .._files.predictions import PredictionFiles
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
    files: PredictionFiles,
    method: str,
    nan_policy: str,
    scoring: str | None,
    cv: int,
    options: dict[str, Any],
) -> Fit:
    assert files.task is not None
    chosen = make_method(method, files.task, options)
    stream = Sampling(files, CHOOSING_CELLS if method == "auto" else SHOWING_CELLS)
    data = open_training(open_source(stream), nan_policy, files.task)
    metric = Metric.named(scoring, data.schema.problem)
    if method == "best-member" and scoring is not None:
        chosen = best_member(metric.scaled_for(data))
    model = None if method == "auto" else fit_candidate(chosen, data)
    if stream.kept is None:
        data.reduce(CheckRows())
    assert stream.kept is not None
    assert stream.n_rows is not None
    sample = open_training(open_source(*stream.kept), nan_policy, schema=data.schema)
    counts = stream.n_rows, len(stream.kept[1])

    if model is None:
        auto = fit_model(Auto(scoring, cv), sample).fit
        assert isinstance(auto, AutoFit)
        model, choice = auto.best, auto.comparison.choice
        if not stream.is_whole:
            model = fit_candidate(
                default_candidates(data.schema, metric.scaled_for(data))[choice], data
            )
        return Fit(model, choice, auto.comparison, *counts)
    sample, metric = checked_for(scoring, sample)
    rivals = {"mean": Rule(), "best_member": best_member(metric), method.replace("-", "_"): chosen}
    try:
        comparison: Any = cross_validate(sample, rivals, cv, metric)
    except TooFewRowsError as error:
        comparison = error
    return Fit(model, method, comparison, *counts)


def describe_task(files: PredictionFiles) -> str:
    if files.classes is None:
        return f"Task: regression, with {len(files.members)} members."
    forms = {"votes": "votes", "binary": "probabilities of the second", "profiles": "probabilities"}
    return (
        f"Task: classification into {len(files.classes)} classes "
        f"({shown(files.classes.tolist())}), "
        f"with {len(files.members)} members' {forms[files._meaning.form]}."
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
