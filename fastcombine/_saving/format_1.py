"""Reads version 1 of the model format, which held each estimator's attributes as they were."""

import math
from typing import Any

import numpy as np

from .._analysis.auto import Auto, AutoFit
from .._analysis.diversity import Conduct, Diversity
from .._inputs.problem import CLASSIFICATION, REGRESSION, Problem
from .._inputs.schema import SPARE_CELLS, Schema
from .._methods.base import Fit, Method
from .._methods.model import Model
from .._methods.templates import TemplateSummary
from .._summaries.base import CheckRows, Total
from .._summaries.counted import Counted
from .._summaries.errors import ErrorMoments
from .._summaries.moments import Moments
from .._summaries.sample import Sample
from .records import RECORDS, Saved, attributes_of, restore

Fields = dict[str, Any]

UNCHANGED = {
    "Agreement": "agreement",
    "ClassMoments": "templates_pass",
    "Comparison": "comparison",
    "CountPatterns": "patterns_pass",
    "CountVotes": "votes_pass",
    "ErrorMoments": "moments_pass",
    "Hierarchy": "hierarchy",
    "Moments": "moments",
    "NuPath": "nu_path",
    "PatternCounts": "patterns",
    "VoteCounts": "votes",
}
METHODS = {kind.name: name for name, kind in RECORDS.items() if issubclass(kind, Method)}


def migrate(name: str, fields: Fields) -> Any:
    """What stands today for one of that version's types, whose fields have been migrated."""
    if name in UNCHANGED:
        return restore(UNCHANGED[name], fields)
    if name in CHANGED:
        return CHANGED[name](**fields)
    stem = name.removesuffix("Classifier").removesuffix("Regressor")
    if stem not in METHODS:
        raise ValueError("it holds an unknown type")
    return estimator(METHODS[stem], fields)


def schema(form: str, n_members: int, names: Any, classes: Any, column_classes: Any) -> Schema:
    if classes is None:
        return Schema(Problem(REGRESSION), form, n_members, names)
    problem = Problem(CLASSIFICATION, len(classes), classes)
    order = None if list(column_classes) == sorted(column_classes) else column_classes
    if form != "flat" or names is None:
        return Schema(problem, form, n_members, names, order)
    cells = Schema(problem, form, n_members, None, order).plain_cells[:-SPARE_CELLS].tolist()
    return Schema(problem, form, n_members, None, order, dict(zip(names, cells, strict=True)))


def template_summary(moments: Moments, sample: Fields) -> TemplateSummary:
    """The rows that the file held serve until the model is next saved or pickled."""
    rows = sample["profiles"], sample["target"].reshape(-1, 1), sample["weight"]
    counts = sample["capacity"], sample["n_offered"], moments.total_weight
    return TemplateSummary(
        moments, Sample((sample["priority"] + 1.0) / sample["weight"], *rows, *counts)
    )


def counted(summary: Any, n_rows: int | None = None) -> Counted[Any]:
    """The weights' squares were not kept. They are taken as counts if they can have been."""
    total = summary.total_weight
    if n_rows is None or total >= n_rows or (total >= 2 and total.is_integer()):
        return Counted(summary, 1.0, total, n_rows or math.ceil(total))
    return Counted(summary, 1.0, total**2 / n_rows, n_rows)


def error_covariance(classes: Any, nan_policy: str, _schema: Any, _summary: Any) -> Any:
    summary = _summary and counted(_summary[None])
    fields = {"classes": classes, "nan_policy": nan_policy, "schema": _schema, "summary": summary}
    return restore("error_covariance", fields)


def diversity(_schema: Schema, _agreement: Any, _errors: Any, _has_truth: bool) -> Diversity:
    return Diversity(_schema, counted(Conduct(_agreement, _errors)), _has_truth)


CHANGED: dict[str, Any] = {
    "Schema": schema,
    "Sample": dict,
    "ClassSummary": template_summary,
    "ErrorCovariance": error_covariance,
    "Diversity": diversity,
}


def estimator(record: str, fields: Fields) -> Saved:
    parameters = {x: fields[x] for x in fields if not x.startswith("_") and not x.endswith("_")}
    given = parameters | {"per_output": parameters.get("per_class", record == "min_variance")}
    method = RECORDS[record](**{x: given[x] for x in attributes_of(RECORDS[record]) if x in given})
    known = fields["_schema"]
    summary = fields.get("_summary")
    summariser = fields.get("_summarised_by")
    if record == "rule":
        summary, summariser = Total(fields["_summary"].total_weight), CheckRows()
    elif record == "ridge_stack":
        summary = values_from_errors(fields["_summary"], known)
        if known.problem.is_regression:  # which no longer needs folds
            summary, summariser = summary.total()[None], ErrorMoments("paired")
    fit = fit_of(record, fields, method)
    state = summary and counted(summary, fields["n_rows_seen_"])
    return Saved(Model(method, known, fit, parameters["nan_policy"], state, summariser), parameters)


def fit_of(record: str, fields: Fields, method: Any) -> Fit:
    if isinstance(method, Auto):
        return AutoFit(fields["best_"].model, fields["comparison_"])
    learnt = {name[:-1]: value for name, value in fields.items() if name.endswith("_")}
    if record == "bks":
        learnt["table"] = fields["_summary"]
    elif record == "gaussian_template":
        learnt["distinct_covariances"] = learnt["covariances"][: 1 if method.pooling == 1 else None]
    elif record == "min_variance" and method.center:
        learnt["biases"] = fields["_summary"].total().mean[..., 0]
    name = f"{record}_fit"
    fit: Fit = restore(name, {x: learnt[x] for x in attributes_of(RECORDS[name]) if x in learnt})
    return fit


def values_from_errors(joint: Moments, known: Schema) -> Moments:
    """The ridge stack kept the errors, class after class, and then the targets."""
    n_members, n_outputs = known.n_members, known.n_outputs
    change = np.zeros((n_outputs, n_members + 1, known.n_cells + n_outputs))
    for output in range(n_outputs):
        change[output, :-1, output * n_members :][:, :n_members] = np.eye(n_members)
        change[output, :, known.n_cells + output] = -1
    matrix = change.reshape(len(change[0, 0]), -1)
    return Moments(joint.count, matrix @ joint.mean, matrix @ joint.scatter @ matrix.T)
