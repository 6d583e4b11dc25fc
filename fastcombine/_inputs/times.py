"""When each row was forecast, and when its truth was known: numbers, or dates."""

import contextlib
import re
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import is_missing, library_of, read_rows, slice_rows
from .groups import factorize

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
    found, codes = factorize(source, rows)
    items = [None if is_missing(item) else item for item in found.tolist()]
    if all(item is None or isinstance(item, Real) for item in items):
        return np.array(items, np.float64)[codes]
    moments = np.array(
        [item if item is None else as_moment(item, name) for item in items], "datetime64"
    )
    days = moments.astype("datetime64[D]")
    return (days if np.array_equal(days, moments, equal_nan=True) else moments)[codes]


def as_moment(item: Any, name: str) -> Any:
    if isinstance(item, str):
        is_month = re.fullmatch(r"\d{4}-\d\d", item)
        with contextlib.suppress(ValueError):
            item = datetime.fromisoformat(f"{item}-01" if is_month else item)
    if not isinstance(item, date | np.datetime64):
        raise ValueError(f"{name} must hold numbers, or dates such as 2025-01-31, not {item!r}.")
    if isinstance(item, datetime) and item.tzinfo:
        return item.astimezone(UTC).replace(tzinfo=None)
    return item


def is_gap(times: Times) -> NDArray[np.bool_]:
    return np.asarray(times != times)


def check_comparable(first: Times, second: Times, subject: str) -> None:
    nouns = [{"M": "dates", "m": "durations"}.get(x.dtype.kind, "numbers") for x in (first, second)]
    if nouns[0] != nouns[1]:
        raise ValueError(f"{subject} must be alike, but they are {nouns[0]} and {nouns[1]}.")
