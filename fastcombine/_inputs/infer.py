"""Works out a schema from the first input that an estimator or a function sees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import dtype_of
from .labels import ContinuousLabelsError, distinct_labels, sort_labels, unite
from .schema import Schema
from .source import Batch, Source
from .table import EXPECTED, Table

TASKS = ("classification", "regression")
HEAD_ROWS = 256
ASK_FOR_CLASSES = "Give classes= or name the class columns"


def infer_task(source: Source, task: str | None, classes: Any) -> str:
    """The task where no estimator fixes it."""
    if (task := task or source.task) is not None:
        if task not in TASKS:
            raise ValueError(f"task must be 'classification' or 'regression', not {task!r}.")
        return task
    table, y = source.first.table, source.first.y
    truth_kind = None if y is None else dtype_of(y).kind
    is_text = table.holds_text or (truth_kind is not None and truth_kind in "OSTU")
    if table.has_class_axis or is_text or classes is not None:
        return "classification"
    if truth_kind == "f":
        return "regression"
    raise ValueError(
        "This input could come from classifiers or from regressors: "
        "pass task='classification' or task='regression'."
    )


def infer_schema(source: Source, task: str, classes: Any = None) -> Schema:
    table = source.first.table
    if task == "regression":
        if table.has_class_axis:
            raise ValueError(
                f"P has {table.describe()}; regressors' outputs are shaped (rows, members)."
            )
        return Schema("numbers", len(table.widths), table.names)

    ordered = class_order(source, classes)
    labels = sort_labels(ordered, ordered.dtype)
    if len(labels) < len(ordered):
        raise ValueError("classes must be distinct, and none may be missing.")
    is_lone_vote = source.first.y is None and len(labels) == 1
    if len(labels) < 2 and not is_lone_vote:
        raise ValueError(f"y holds {len(labels)} class; two are needed. {ASK_FOR_CLASSES}.")
    form = detect_form(table, len(labels))
    n_members = len(table.widths) // (len(labels) if form == "flat" else 1)
    columns = tuple(np.searchsorted(labels, ordered).tolist())
    return Schema(form, n_members, table.names, labels, columns)


def infer_vote_schema(source: Source, classes: Any) -> Schema:
    """Without a truth, (rows, members) holds labels, unless it holds fractions."""
    table, classes = source.first.table, source.classes if classes is None else classes
    try:
        labels = (
            distinct_votes(source)
            if classes is None
            else sort_labels(classes, getattr(classes, "dtype", None))
        )
    except ContinuousLabelsError:
        return infer_schema(source, "classification")
    if classes is not None and table.holds_floats and len(labels) == 2:
        return infer_schema(source, "classification", classes)
    if not len(labels):
        labels = np.zeros(1, table.dtypes[0])
    return Schema("votes", len(table.widths), table.names, labels, tuple(range(len(labels))))


def class_order(source: Source, classes: Any) -> NDArray[Any]:
    """The classes in the order of unnamed columns."""
    table, classes = source.first.table, source.classes if classes is None else classes
    if classes is not None:
        given = np.asarray(classes)
        if given.ndim != 1:
            raise ValueError("classes must be a list of labels.")
        return given
    seen = source.labels()
    if table.class_names:
        return named_classes(table, seen)
    width = table.widths[0]
    if seen is None:
        if table.has_class_axis or table.holds_floats:
            return np.arange(width if table.has_class_axis else 2)
        return distinct_votes(source)
    if (
        table.has_class_axis
        and table.is_numbered
        and seen.dtype.kind in "iu"
        and np.isin(seen, range(width)).all()
    ):
        return np.arange(width, dtype=seen.dtype)
    if table.has_class_axis and len(seen) != width and len(set(table.widths)) == 1:
        cure = f"{ASK_FOR_CLASSES}." if len(seen) < width else EXPECTED
        raise ValueError(f"P has {width} class columns, but y holds {len(seen)} labels. {cure}")
    return seen


def distinct_votes(source: Source) -> NDArray[Any]:
    def of_batch(batch: Batch) -> NDArray[Any]:
        return unite(*map(distinct_labels, batch.table.sources))

    return source.reduce(of_batch, unite)


def named_classes(table: Table, seen: NDArray[Any] | None) -> NDArray[Any]:
    """Every class that a column names, in the type of y's labels."""
    assert table.class_names is not None
    names = {name for member in table.class_names for name in member or ()}
    if seen is None or len(seen) == 0:
        return sort_labels(names)
    by_text = {str(label): label for label in seen.tolist()}
    labels = {by_text.get(str(name), name) for name in names}
    if absent := [label for label in seen.tolist() if label not in labels]:
        raise ValueError(
            f"y holds class {absent[0]!r}, but no member has a column of that name; "
            f"the columns are {sorted(map(str, names))}."
        )
    if seen.dtype.kind in "iuf":
        labels = {int(x) if isinstance(x, str) and x.lstrip("-").isdecimal() else x for x in labels}
    return sort_labels(labels, seen.dtype if seen.dtype.kind in "iufbO" else None)


def detect_form(table: Table, n_classes: int) -> str:
    if table.has_class_axis:
        return "profiles"
    if not table.holds_floats or table.holds_text:
        return "votes"
    n_columns = len(table.widths)
    if n_classes > 2:
        if n_columns % n_classes:
            raise ValueError(
                f"P has {n_columns} columns of floats, which is not a whole number of members "
                f"with {n_classes} classes each. Pass votes as integers; if y lacks a class, "
                "give classes=."
            )
        return "flat"
    if width := group_width(table.head(HEAD_ROWS).astype(float)):
        raise ValueError(
            f"Each {width} columns of P sum to 1, so they look like one member's classes, not like "
            f"{n_columns} members. Reshape P to (rows, {n_columns // width}, {width}), or give "
            "classes= if y lacks a class. If they are members, pass np.stack([1 - P, P], axis=-1)."
        )
    return "binary"


def group_width(head: NDArray[np.float64]) -> int | None:
    """A width at which the columns form groups that sum to 1 or are all zero."""
    for width in range(2, head.shape[1] + 1):
        if head.shape[1] % width == 0:
            with np.errstate(invalid="ignore"):
                sums = head.reshape(len(head), -1, width).sum(axis=2)
            sums = sums[np.isfinite(sums) & (sums != 0)]
            if sums.size and np.all(np.abs(sums - 1) <= 0.0051 * min(width, 6)):
                return width
    return None
