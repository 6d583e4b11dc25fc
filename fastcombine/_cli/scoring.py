"""Turns a model's or a rule's results on files into frames to write."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl

from .._files.columns import shown
from .._files.names import loose
from .._files.predictions import PredictionFiles
from .._inputs import progress
from .._inputs.faults import BadValueError


def describe_columns(files: PredictionFiles) -> str:
    """What was taken from the files, so that a wrong guess shows."""
    ids = [x.table.names[x.id] for x in files._readings if x.id is not None]
    columns = [m.table.names[at] for m in files._members for at in m.columns]
    rows = f"by {shown(list(dict.fromkeys(ids)))}" if ids else "by position"
    return f"Predictions are in {shown(list(dict.fromkeys(columns)))}. Rows are matched {rows}."


@contextlib.contextmanager
def located(files: PredictionFiles, members: list[str], first_row: int = 0) -> Iterator[None]:
    """Give the file and the id in an error about a value."""
    try:
        yield
    except BadValueError as error:
        raise files._locate(
            error, None if error.member is None else members[error.member], first_row
        ) from None


def scored_frames(
    files: PredictionFiles,
    score: Callable[[Any], Any],
    members: list[str],
    all_at_once: bool = False,
) -> Iterator[pl.DataFrame]:
    """`score` gives predictions, or supports for the sorted classes."""
    n_rows = 0
    progress.begin_pass(files.n_rows)
    for batch in [files.read()] if all_at_once else files.batches():
        with located(files, members, n_rows), progress.hidden():
            result = score(batch.P)
        columns = [] if batch.ids is None else [batch.ids]
        if result.ndim == 1:
            columns.append(
                pl.Series("prediction", result.tolist() if result.dtype == object else result)
            )
        else:
            assert files.classes is not None
            labels = sorted(files.classes.tolist())
            columns.append(pl.Series("prediction", labels).gather(result.argmax(axis=1)))
            by_class = map(pl.Series, map(str, labels), np.ascontiguousarray(result.T))
            # Labels such as 007 are kept as text, but their columns still sort as numbers.
            is_whole = all(isinstance(loose(str(label)), int) for label in labels)
            columns += sorted(by_class, key=lambda column: loose(column.name) if is_whole else 0)
        if len({column.name for column in columns}) < len(columns):
            raise ValueError(
                "The id column, the classes and 'prediction' must all have different names."
            )
        n_rows += len(result)
        progress.advance(len(result))
        yield pl.DataFrame({column.name: column for column in columns})


def as_probabilities(supports: Any) -> Any:
    if supports.ndim == 1:
        return supports
    mass = supports.sum(axis=1, keepdims=True)
    return np.divide(
        supports, mass, out=np.full_like(supports, 1 / supports.shape[1]), where=mass > 0
    )
