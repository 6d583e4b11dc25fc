"""Works out a schema from the first input that an estimator or a function sees."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .faults import require_rows
from .forms import detect_form
from .labels import ContinuousLabelsError, sort_labels
from .matching import named_cells, split_names
from .parameters import as_quantile_levels, check_choice
from .problem import (
    CLASSIFICATION,
    INPUTS,
    MULTILABEL,
    REGRESSION,
    TASKS,
    Clues,
    Kind,
    Problem,
    infer_task,
)
from .schema import SPARE_CELLS, Schema
from .source import Batch, Source
from .table import EXPECTED, Table

CLASSIFIER = "classes or labels"  # a task that the shape of the truth completes
MANY_CLASSES = 4096
ASK_FOR_CLASSES = "Give classes= or name the class columns"


def infer_schema(
    source: Source,
    task: str | None = None,
    classes: Any = None,
    inputs: str = "probabilities",
    levels: Any = None,
) -> Schema:
    check_choice("inputs", inputs, *INPUTS)
    if levels is not None:
        return quantile_schema(source, as_quantile_levels(levels))
    y, inputs = source.first.y, source.inputs_or(inputs)
    if task is None and (classes is not None or inputs != "probabilities"):
        task = CLASSIFIER
    if task == CLASSIFIER:
        task = MULTILABEL if y and y.has_output_axis else CLASSIFICATION
    task = task or source.task or infer_task(clues_of(source))
    if task is None:
        raise ValueError(
            "This input could come from classifiers or from regressors: "
            "pass task='classification' or task='regression'."
        )
    check_choice("task", task, *TASKS)
    if task == CLASSIFICATION:
        return class_schema(source, source.classes if classes is None else classes, inputs)
    if task != MULTILABEL and inputs != "probabilities":
        raise ValueError(f"inputs={inputs!r} is for classifiers; regressors give plain numbers.")
    return output_schema(source.first, task, classes if task == MULTILABEL else None, inputs)


def clues_of(source: Source) -> Clues:
    table, y = source.first.table, source.first.y

    def kind_of(values: Table) -> Kind:
        return "labels" if values.holds_text else "real" if values.holds_floats else "whole"

    # The columns of a plain matrix may be members, or each member's classes side by side.
    has_output_axis = table.has_output_axis or None
    if y is None or not y.has_output_axis:
        return Clues(has_output_axis, kind_of(table), kind_of(y) if y else None)
    is_binary = source.truth().reduce(has_binary_truth, min)
    return Clues(has_output_axis, kind_of(table), "binary" if is_binary else "real", True)


def has_binary_truth(batch: Batch) -> bool:
    assert batch.y is not None
    step = 2**20 // batch.y.widths[0] + 1
    for start in range(0, batch.y.n_rows, step):
        rows = slice(start, start + step)
        values = batch.y.matrix(rows).astype(np.float32)
        is_odd = (values != 0) & (values != 1) & ~np.isnan(values)
        if (is_odd if batch.weight is None else is_odd & (batch.weight.matrix(rows) != 0)).any():
            return False
    return True


def quantile_schema(source: Source, levels: tuple[float, ...]) -> Schema:
    table = source.first.table
    if set(table.widths) != {len(levels)}:
        raise ValueError(
            f"P has {table.describe()}, but quantiles at {len(levels)} levels are shaped "
            f"(rows, members, {len(levels)})."
        )
    if source.levels not in (None, levels):
        raise ValueError(f"The files have the levels {source.levels}, and not {levels}.")
    problem = Problem(REGRESSION, len(levels), levels=levels)
    return Schema(problem, "profiles", len(table.widths), table.names)


def output_schema(batch: Batch, task: str, names: Any, inputs: str) -> Schema:
    """For outputs that are each on their own. The truth's names, if it has any, set their order."""
    table, y = batch.table, batch.y
    n_members, n_outputs = len(table.widths), max(table.widths)
    if y is not None and y.widths[0] != n_outputs:
        shape = (y.n_rows, *y.widths) if y.has_output_axis else (y.n_rows,)
        raise ValueError(
            f"P has {table.describe()} and y has shape {shape}. Expected are P shaped (rows, "
            "members) with y shaped (rows,), or P shaped (rows, members, outputs) with y shaped "
            "(rows, outputs). Quantiles need OnlineRegressor(levels=), or combine(levels=)."
        )
    if not table.has_output_axis:
        return single_output_schema(task, inputs, n_members, table.names)
    if names is None:
        named = (*((y and y.output_names) or ()), *(table.output_names or ()))
        names = next((x for x in named if x and len(x) == n_outputs), None)
        if names and set(names) == set(range(n_outputs)):
            names = range(n_outputs)
    texts = None if names is None else tuple(map(str, names))
    if texts is not None and len(set(texts)) != n_outputs:
        raise ValueError(
            f"The {n_outputs} outputs need as many different names, not {list(texts)}."
        )
    return Schema(Problem(task, n_outputs, None, texts, inputs), "profiles", n_members, table.names)


@functools.lru_cache(maxsize=32)  # making one is a twentieth of a small call
def single_output_schema(
    task: str, inputs: str, n_members: int, names: tuple[str, ...] | None
) -> Schema:
    return Schema(Problem(task, inputs=inputs), "numbers", n_members, names)


def class_schema(source: Source, classes: Any, inputs: str) -> Schema:
    table, y = source.first.table, source.first.y
    if y is not None and y.has_output_axis:
        raise ValueError(
            f"y has shape {(y.n_rows, *y.widths)}, but one class a row is shaped (rows,). For "
            "several labels a row, the task is 'multilabel'."
        )
    ordered = class_order(source, classes, inputs)
    labels = sort_labels(ordered, ordered.dtype)
    if len(labels) < len(ordered):
        raise ValueError("classes must be distinct, and none may be missing.")
    form = detect_form(source, labels, inputs)
    if len(labels) < 2 and (y is not None or form != "votes"):
        raise ValueError(f"y holds {len(labels)} class; two are needed. {ASK_FOR_CLASSES}.")
    order = tuple(np.searchsorted(labels, ordered).tolist())
    schema = Schema(
        Problem(CLASSIFICATION, len(labels), labels, None, inputs),
        form,
        len(table.widths),
        table.names,
        column_outputs=None if order == tuple(range(len(labels))) else order,
        has_declared_classes=classes is not None,
    )
    return flat_schema(schema, table) if form == "flat" else schema


def flat_schema(schema: Schema, table: Table) -> Schema:
    if table.names and (columns := split_names(table.names, schema.problem.outputs)):
        members = tuple(dict.fromkeys(member for member, _ in columns))
        schema = replace(schema, n_members=len(members), names=members)
        cells = named_cells(schema, columns, None)
    else:
        n_members, n_left = divmod(len(table.widths), schema.n_outputs)
        if n_left:
            raise ValueError(
                f"P has {len(table.widths)} columns of floats, which is not a whole number of "
                f"members with {schema.n_outputs} classes each. If y lacks a class, give classes=."
            )
        schema = replace(schema, n_members=n_members, names=None)
        cells = schema.plain_cells[:-SPARE_CELLS]
    if table.names is None:
        return schema
    return replace(schema, flat_columns=dict(zip(table.names, cells.tolist(), strict=True)))


def infer_vote_schema(source: Source, classes: Any, inputs: str) -> Schema:
    """Without a truth, (rows, members) holds labels, unless it holds fractions."""
    table, classes = source.first.table, source.classes if classes is None else classes
    if inputs != "probabilities":
        return infer_schema(source, CLASSIFICATION, classes, inputs)
    if classes is not None:
        labels = sort_labels(classes, getattr(classes, "dtype", None))
        if table.holds_floats and len(labels) == 2:
            return infer_schema(source, CLASSIFICATION, classes)
    else:
        try:
            labels = source.votes()
        except ContinuousLabelsError:
            return infer_schema(source, CLASSIFICATION)
    if not len(labels):
        labels = np.zeros(1, table.dtypes[0])
    problem = Problem(CLASSIFICATION, len(labels), labels)
    return Schema(problem, "votes", len(table.widths), table.names)


def class_order(source: Source, classes: Any, inputs: str) -> NDArray[Any]:
    """The classes in the order of unnamed columns."""
    table, width = source.first.table, source.first.table.widths[0]
    if classes is not None:
        given = np.array(classes)
        if given.ndim != 1:
            raise ValueError("classes must be a list of labels.")
        return given
    seen = None if source.first.y is None else source.labels()
    if seen is not None:
        require_rows(len(seen))
        if len(seen) > max(MANY_CLASSES, table.n_rows / 2, width):
            raise ValueError(
                f"y holds {len(seen):,} different labels in {table.n_rows:,} rows, so they look "
                "like ids or numbers. If they are classes, give classes=."
            )
    if table.output_names and table.has_output_axis:
        return named_classes(table, seen)
    if seen is None:
        if table.has_output_axis or table.holds_floats or inputs != "probabilities":
            return np.arange(width if table.has_output_axis else 2)
        return source.votes()
    is_numbered = table.has_output_axis and table.is_numbered and seen.dtype.kind in "iu"
    if is_numbered and np.isin(seen, range(width)).all():
        return np.arange(width, dtype=seen.dtype)
    if table.has_output_axis and len(seen) != width and len(set(table.widths)) == 1:
        cure = f"{ASK_FOR_CLASSES}." if len(seen) < width else EXPECTED
        raise ValueError(f"P has {width} class columns, but y holds {len(seen)} labels. {cure}")
    return seen


def named_classes(table: Table, seen: NDArray[Any] | None) -> NDArray[Any]:
    """Every class that a column names, in the type of y's labels."""
    assert table.output_names is not None
    names = {name for member in table.output_names for name in member or ()}
    if seen is None:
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
