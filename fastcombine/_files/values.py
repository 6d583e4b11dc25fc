"""Turns a frame of cells into a member's outputs, or into the truth."""

from typing import Any

import numpy as np
import polars as pl

from .faults import FileError
from .keys import spelling
from .layout import Meaning, Member, Place
from .names import MISSING, Matcher, shown
from .table import FileTable, flat, leniently


def outputs_of(member: Member, meaning: Meaning, frame: pl.DataFrame) -> Any:
    """A series, or a frame with a column for each output."""
    columns = [frame[str(at)] for at in member.columns]
    if member.is_array and member.width == 1:
        columns = [columns[0].arr.get(member.part or 0)]
    elif member.is_array:
        values = member.own_part(columns[0].to_numpy())
        if not meaning.names:
            return pl.Series(np.ascontiguousarray(values))
        columns = list(map(pl.Series, np.ascontiguousarray(values.T)))
    if meaning.form == "votes":
        return as_labels(columns[0], meaning, member.table, member.columns[0])
    if meaning.form == "numbers":
        return columns[0]
    if not meaning.names:
        return pl.DataFrame(columns).select(pl.concat_arr(pl.all())).to_series()
    if member.width == 1:
        return both_classes(columns[0], member, meaning)
    lacking = 0.0 if meaning.inputs == "probabilities" else -np.inf
    return pl.DataFrame(
        {
            name: pl.repeat(lacking, frame.height, eager=True) if at is None else columns[at]
            for name, at in zip(meaning.names, member.order, strict=True)
        }
    )


def both_classes(values: pl.Series, member: Member, meaning: Meaning) -> Any:
    """A member that has a column for only one class of two."""
    assert meaning.classes is not None
    is_probability = meaning.inputs == "probabilities"
    if meaning.form == "binary":
        is_second = member.order[int(np.argsort(meaning.classes)[1])] is not None
        return values if is_second else is_probability - values
    own, other = (values, 1 - values) if is_probability else (values / 2, -values / 2)
    pairs = zip(meaning.names, member.order, strict=True)
    return pl.DataFrame({name: other if at is None else own for name, at in pairs})


def truth_of(place: Place, meaning: Meaning, frame: pl.DataFrame) -> Any:
    cells = frame[str(place.columns[0])]
    if place.table.width(place.columns) == 1:
        cells = flat(cells)
        return (
            cells
            if meaning.classes is None
            else as_labels(cells, meaning, place.table, place.columns[0])
        )
    if len(place.columns) == 1:
        return cells
    names = meaning.names or [f"column_{at}" for at in range(len(place.columns))]
    return pl.DataFrame(
        {name: frame[str(at)] for name, at in zip(names, place.columns, strict=True)}
    )


def as_labels(cells: pl.Series, meaning: Meaning, table: FileTable, column: int) -> pl.Series:
    """Cells as the classes that they spell, and null where they are missing."""
    assert meaning.classes is not None
    classes = meaning.classes.tolist()
    cells = cells if cells.dtype.is_integer() else cells.cast(pl.String)
    matcher, distinct = Matcher(classes), cells.unique().drop_nulls()
    labels = []
    for text in distinct.cast(pl.String).str.strip_chars():
        place = None if text in MISSING and text not in matcher.exact else matcher.find(text)
        if place is None and text not in MISSING:
            raise FileError(
                table.path,
                f"column {table.names[column]!r} holds {text!r}, which is not among the classes "
                f"{shown(classes)}. When fitting or blending, list them all with --classes, "
                "or pass --task regression for numbers.",
            )
        labels.append(None if place is None else classes[place])
    dtype = pl.Series(classes).dtype
    if labels == distinct.to_list():
        return cells.cast(dtype)
    return cells.replace_strict(
        distinct, pl.Series(labels, dtype=dtype), default=None, return_dtype=dtype
    )


def first_difference(ours: pl.Series, theirs: pl.Series, tolerance: float) -> int | None:
    """Copies may be rounded, in another letter case, or missing with their whole row."""
    if ours.equals(theirs, check_dtypes=True):
        return None
    width = len(flat(ours)) // len(ours)
    ours, theirs = flat(ours), flat(theirs)
    differs = spelling(ours).str.to_lowercase() != spelling(theirs).str.to_lowercase()
    if tolerance:
        differs &= pl.Series(~np.isclose(leniently(ours), leniently(theirs), tolerance, 0))
        differs &= ours.is_not_null() & theirs.is_not_null()
    return next((row // width for row in differs.arg_true().head(1)), None)
