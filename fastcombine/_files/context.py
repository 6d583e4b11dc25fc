"""The columns that give each row its group, its time, when its truth is known, and its level."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from .._inputs.times import read_times
from .faults import FileError
from .keys import spelling
from .names import MISSING

SEPARATOR = "|"  # between the parts of a group that several columns name


def context_of(name: str, columns: Sequence[pl.Series], path: object) -> Any:
    """A column as the library takes it."""
    if name == "by":
        parts = pl.DataFrame([spelling(x).alias(str(at)) for at, x in enumerate(columns)])
        return parts.select(pl.concat_str(pl.all(), separator=SEPARATOR)).to_series()
    (cells,) = columns
    if name == "level":
        return cells
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().replace(list(MISSING), None)
        numbers = (cells.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
        cells = next((x for x in numbers if x.null_count() == cells.null_count()), cells)
    try:
        return read_times(cells, slice(None), f"--{name.replace('_', '-')}")
    except ValueError as error:
        raise FileError(path, str(error)) from None
