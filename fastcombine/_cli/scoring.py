"""Runs a model or a rule over the files' rows."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import polars as pl
from numpy.typing import NDArray

from .._files.faults import FileError
from .._files.stream import FileStream
from .._inputs import progress
from .._inputs.faults import BadValueError
from .._methods.combine import combine


class Scored(NamedTuple):
    lead: dict[str, pl.Series]
    values: NDArray[Any]  # predictions, or supports for the sorted classes


@contextlib.contextmanager
def located(files: FileStream, members: list[str], first_row: int = 0) -> Iterator[None]:
    """Give the file and the id in an error about a value."""
    try:
        yield
    except BadValueError as error:
        member = None if error.member is None else members[error.member]
        raise files.locate(error, member, first_row) from None


def scored_rows(
    files: FileStream, score: Callable[..., Any], members: list[str], all_at_once: bool = False
) -> Iterator[Scored]:
    n_rows = 0
    progress.begin_pass(files.n_rows)
    for rows in files.rows(all_at_once):
        refuse_samples(files, rows.lead)
        with located(files, members, n_rows), progress.hidden():
            values = score(rows.P, by=rows.context["by"]) if "by" in rows.context else score(rows.P)
        n_rows += len(values)
        progress.advance(len(values))
        yield Scored(rows.carried or rows.lead, values)


def refuse_samples(files: FileStream, lead: dict[str, pl.Series]) -> None:
    is_hub = "output_type" in lead and "output_type_id" in lead
    if is_hub and (lead["output_type"].cast(pl.String) == "sample").any():
        raise FileError(
            files.layout.members[0].table.path,
            "rows whose output_type is 'sample' are random draws, and a blend of those would be "
            "too narrow. Remove them, or pass --level output_type_id to blend only the quantiles.",
        )


def blender(files: FileStream, rule: str, parameters: dict[str, Any]) -> Callable[[Any], Any]:
    meaning = files.layout.meaning
    return functools.partial(
        combine,
        rule=rule.replace("-", "_"),
        nan_policy=files.layout.options.nan_policy,
        levels=files.levels,
        task=meaning.task,
        inputs=meaning.inputs,
        classes=meaning.classes,
        **parameters,
    )
