"""When each row was forecast, and when its truth was known: numbers, or dates."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import is_missing, library_of, read_rows, slice_rows

Times = NDArray[Any]


def read_times(source: Any, rows: slice, name: str) -> Times:
    """As int64, float64 or datetime64, in UTC if they have a zone. A gap is NaN or NaT."""
    if library_of(source) == "pandas" and getattr(source.dtype, "tz", None):
        return np.asarray(slice_rows(source, rows).dt.tz_convert(None))
    if library_of(source) == "pandas" and hasattr(source.dtype, "freq"):
        return np.asarray(slice_rows(source, rows).dt.to_timestamp())
    values = read_rows(source, rows)
    if values.dtype.kind in "Mm":
        return values
    if values.dtype.kind in "iubf":
        return values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False)
    items = [None if is_missing(item) else item for item in values.tolist()]
    if all(item is None or isinstance(item, Real) for item in items):
        return np.array(items, np.float64)
    try:
        return np.array(items, "datetime64")
    except ValueError as error:
        raise ValueError(
            f"{name} must hold numbers, dates, or text such as 2025-01-31 ({error})."
        ) from None


def is_gap(times: Times) -> NDArray[np.bool_]:
    return np.asarray(times != times)


def check_comparable(first: Times, second: Times, subject: str) -> None:
    nouns = [{"M": "dates", "m": "durations"}.get(x.dtype.kind, "numbers") for x in (first, second)]
    if nouns[0] != nouns[1]:
        raise ValueError(f"{subject} must be alike, but they are {nouns[0]} and {nouns[1]}.")
