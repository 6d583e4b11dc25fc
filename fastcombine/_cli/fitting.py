"""Fits a model on files, compares it with others, and describes it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import fastcombine as fc

from .._analysis.candidates import default_candidates
from .._analysis.compare import TooFewRowsError
from .._analysis.metrics import Metric
from .._files.columns import shown
from .._files.predictions import PredictionFiles
from .._summaries.errors import ErrorMoments
from .methods import make_estimator
from .sampling import Sampling

# How many values to keep for the comparison: enough to choose by, or just to show.
CHOOSING_CELLS = 2**24
SHOWING_CELLS = 2**21


@dataclass(frozen=True)
class Fit:
    model: Any
    method: str
    comparison: Any  # or the reason why there is none
    n_rows: int
    n_compared: int

    def weights(self) -> tuple[str, Any] | None:
        """What to call each member's weight, and its value."""
        model = self.model
        if hasattr(model, "linear_weights_"):
            return "Weights of the members' logarithms", model.weights_
        if hasattr(model, "weights_"):
            title = "Weights" if model.weights_.ndim == 1 else "Weights, averaged over the classes"
            return title, np.atleast_2d(model.weights_).mean(axis=0)
        if np.ndim(getattr(model, "coef_", 0)) == 1:
            return "Coefficients", model.coef_
        if getattr(model, "rule", None) == "mean":
            return "Weights", np.full(model.n_members_, 1 / model.n_members_)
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
    model = make_estimator(method, files.task, nan_policy, options)
    if files.classes is not None:
        model.set_params(classes=files.classes)
    stream = Sampling(files, CHOOSING_CELLS if method == "auto" else SHOWING_CELLS)
    data = model._open(stream, None, None, files.classes)
    Metric.named(scoring, files.task, data.schema.classes)
    if method != "auto":
        model._fit(data)
    if stream.kept is None:
        data.reduce(ErrorMoments("diagonal"))  # the cheapest pass that checks every value
    assert stream.kept is not None
    assert stream.n_rows is not None
    P, y = stream.kept

    if method == "auto":
        model.set_params(scoring=scoring, cv=cv).fit(P, y)
        best = model.best_ if stream.is_whole else model.best_._fit(data)
        return Fit(best, model.comparison_.choice, model.comparison_, stream.n_rows, len(y))
    defaults = default_candidates(data.schema)
    rivals = {name: defaults[name] for name in ("mean", "best_member")} | {
        method.replace("-", "_"): model
    }
    try:
        comparison: Any = fc.compare(
            P,
            y,
            cv,
            scoring=scoring,
            combiners=rivals,
            task=files.task,
            classes=files.classes,
            nan_policy=nan_policy,
        )
    except TooFewRowsError as error:
        comparison = error
    return Fit(model, method, comparison, stream.n_rows, len(y))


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
