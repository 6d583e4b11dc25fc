"""Fits a model on files, compares it with others, and describes it."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from .._analysis.auto import Auto, AutoFit
from .._analysis.candidates import Candidates
from .._analysis.comparison import BEST_MEMBER, Comparison, TooFewRowsError
from .._analysis.cross_validation import cross_validate
from .._analysis.importance import Importance, importance_of
from .._files.names import shown
from .._files.stream import FileStream
from .._inputs.dataset import Dataset, open_source, open_training
from .._methods.base import Method
from .._methods.greedy import Greedy
from .._methods.model import Model, fit_model
from .._methods.rules import Rule
from .._metrics.metric import Metric
from .._summaries.base import CheckRows
from .._summaries.folded import capacity_for
from .._summaries.splits import with_groups
from .methods import make_method
from .sampling import Sampling

# How many values to keep for the comparison: enough to choose by, or just to show.
CHOOSING_CELLS = 2**24
SHOWING_CELLS = 2**21


@dataclass(frozen=True)
class Fit:
    model: Model
    method: str
    comparison: Comparison | TooFewRowsError
    n_rows: int
    n_compared: int
    sample: Dataset
    cv: int
    is_automatic: bool

    def importance(self) -> Importance | None:
        if self.sample.schema.n_members < 2 or isinstance(self.comparison, TooFewRowsError):
            return None
        return importance_of(self.sample, self.model.scoring, self.cv)

    def weights(self) -> tuple[str, Any] | None:
        """What to call each member's weight, and its value, if one number tells its part."""
        fit: Any = self.model.fit
        n_members = self.model.schema.n_members
        if self.model.method.name in ("LogPool", "Stack"):
            return None
        if hasattr(fit, "weights"):
            title = "Weights" if fit.weights.ndim == 1 else "Weights, averaged over the outputs"
            return title, np.atleast_2d(fit.weights).mean(axis=0)
        if np.ndim(getattr(fit, "coef", 0)) == 1:
            return "Coefficients", fit.coef
        if getattr(self.model.method, "rule", None) == "mean":
            return "Weights", np.full(n_members, 1 / n_members)
        return None

    @property
    def compared_rows(self) -> str:
        n_compared = self.n_compared
        if self.is_automatic:  # which samples them again
            n_compared = min(n_compared, capacity_for(self.sample.schema))
        if n_compared < self.n_rows:
            return f"an even sample of {n_compared:,} of the {self.n_rows:,} rows"
        return f"all {self.n_rows:,} rows"

    def describe(self, members: list[str]) -> str:
        lines = [f"Method: {self.method.replace('_', '-')}"]
        if (groups := getattr(self.model.fit, "groups", None)) is not None:
            lines.append(
                f"Each of {len(groups):,} groups has its own weights, about these overall ones."
            )
        if (unused := self.model.reader.unused) is not None:
            used = list(compress(members, ~unused))
            lines.append(f"It uses {len(used)} of the members: {', '.join(used)}")
        if (weights := self.weights()) is None:
            if (importance := self.importance()) is not None:
                lines += ["", "Importance, in a blend of all the members:", str(importance)]
        else:
            lines += ["", f"{weights[0]}:"]
            lines += [
                f"  {value:8.4f}  {name}" for name, value in zip(members, weights[1], strict=True)
            ]
        return "\n".join(
            [*lines, "", f"Held-out comparison, on {self.compared_rows}:", str(self.comparison)]
        )


def fit_files(
    files: FileStream, method: str, scoring: str | None, cv: int, options: dict[str, Any]
) -> Fit:
    assert files.task is not None
    nan_policy = files.layout.options.nan_policy
    listed = files.classes if files.layout.options.classes else None
    chosen = make_method(method, files.task, options, scoring, cv)
    for name in files.layout.options.context:
        if name in ("level", "known_at") or not chosen.takes_groups:
            able = "online" + " or min-variance" * (name in ("by", "time"))
            raise ValueError(f"--{name.replace('_', '-')} needs --method {able}.")
    stream = Sampling(files, CHOOSING_CELLS if isinstance(chosen, Auto) else SHOWING_CELLS)
    data = open_training(open_source(stream), nan_policy, files.task, listed)
    Metric.named(scoring, data.schema)  # a mistyped name need not wait for a pass
    model = None if isinstance(chosen, Auto) else fit_all(chosen, data, files)
    if stream.kept is None:
        data.reduce(CheckRows())
    assert stream.kept is not None
    assert stream.n_rows is not None
    sample = open_training(open_source(*stream.kept.part), nan_policy, schema=data.schema)
    sample = with_groups(sample, stream.kept.groups)
    name = method.replace("-", "_")
    comparison: Comparison | TooFewRowsError
    if model is None:
        auto = fit_model(chosen, sample).fit
        assert isinstance(auto, AutoFit)
        name, comparison = auto.comparison.choice, auto.comparison
        model = auto.best
        if not stream.is_whole and not isinstance(model.method, Greedy):
            model = fit_all(model.method, data, files)
    else:
        rivals: Candidates = {
            "mean": Rule(),
            BEST_MEMBER: Greedy(1, scoring=scoring),
            name: chosen,
        }
        try:
            comparison = cross_validate(sample, rivals, cv, scoring, choice=name)
        except TooFewRowsError as error:
            comparison = error
    return Fit(
        replace(model, scoring=scoring, columns=files.layout.options.context or None),
        name,
        comparison,
        stream.n_rows,
        stream.kept.n_rows,
        sample,
        cv,
        method == "auto",
    )


def fit_all(method: Method[Any], data: Dataset, files: FileStream) -> Model:
    return fit_model(method, with_groups(data, files.groups()) if hasattr(method, "cv") else data)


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
