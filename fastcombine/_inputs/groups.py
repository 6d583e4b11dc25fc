"""Which group each row belongs to. A label is a whole number, or text."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import run
from .._engine.spans import Job
from .._kernels.arithmetic.sorting import order_by_code
from .arrays import is_missing, library_of, read_rows, slice_rows
from .faults import BadValueError
from .index import RowIndex

Codes = NDArray[np.int64]


@dataclass(frozen=True)
class Groups:
    labels: NDArray[Any]  # sorted
    codes: Codes  # for each row, the place of its label

    def __getitem__(self, rows: Any) -> "Groups":
        return Groups(self.labels, self.codes[rows])


def read_groups(source: Any, rows: slice, offset: int) -> Groups:
    found, codes = factorize(source, rows)
    if found.dtype.kind not in "iubSU":
        is_gap = np.array([is_missing(label) for label in found], bool)
        for row in np.flatnonzero(is_gap[codes])[:1].tolist():
            raise BadValueError(offset + row, None, "by", "the group is missing.")
    labels, places = np.unique(as_labels(found), return_inverse=True)
    is_in_place = np.array_equal(places, np.arange(len(places)))
    return Groups(labels, codes if is_in_place else places.take(codes))


def factorize(source: Any, rows: slice) -> tuple[NDArray[Any], Codes]:
    """The distinct values in any order, and each row's place among them."""
    if library_of(source) == "pandas":
        codes, found = slice_rows(source, rows).factorize(use_na_sentinel=False)
        return np.asarray(found), codes.astype(np.int64, copy=False)
    if library_of(source) == "polars":
        part = source[rows]
        found = part.unique()
        codes = part.replace_strict(found, np.arange(len(found))) if len(part) else []
        return found.to_numpy(), np.asarray(codes, np.int64)
    values = read_rows(source, rows)
    if values.dtype.kind in "OT":
        places: dict[Any, int] = {}
        codes = [places.setdefault(label, len(places)) for label in values.tolist()]
        return np.fromiter(places, object, len(places)), np.array(codes, np.int64)
    if np.can_cast(values.dtype, np.int64) and values.size:
        low, high = int(values.min()), int(values.max())
        if high - low < 4 * len(values):  # counting is quicker than hashing
            codes = np.subtract(values, low, dtype=np.int64)
            is_used = np.zeros(high - low + 1, bool)
            is_used[codes] = True
            codes = codes if is_used.all() else (np.cumsum(is_used) - 1).take(codes)
            return (low + np.flatnonzero(is_used)).astype(values.dtype), codes
    is_first, codes = RowIndex(values).groups()
    return values[is_first], codes


def as_labels(values: NDArray[Any]) -> NDArray[Any]:
    """1.0 is the group 1, as a column with gaps often stores it."""
    if values.dtype.kind in "fO":
        items = [int(x) if isinstance(x, float) and x.is_integer() else x for x in values.tolist()]
        values = np.array(items if items else np.empty(0, np.int64))
    is_whole = values.dtype.kind in "iu" and values.max(initial=0) < 2**63
    return values.astype(np.int64 if is_whole else str)


def unite_groups(*parts: NDArray[Any]) -> tuple[NDArray[Any], list[Codes]]:
    """All the labels, sorted, and where each part's stand. Beside text, a number is its digits."""
    labels, places = np.unique(np.concatenate(parts), return_inverse=True)
    return labels, np.split(places, np.cumsum([len(part) for part in parts[:-1]]))


def find_groups(known: NDArray[Any], labels: NDArray[Any]) -> Codes:
    """Each label's place among the sorted known ones, or their number if it is new."""
    order = None
    if known.dtype.kind != labels.dtype.kind:
        known, labels = known.astype(str, copy=False), labels.astype(str, copy=False)
        order = known.argsort()
    places = np.minimum(np.searchsorted(known, labels, sorter=order), len(known) - 1)
    places = places if order is None else order[places]
    return np.where(known[places] == labels, places, len(known))


def sort_by_group(codes: Codes, n_groups: int) -> tuple[Codes, Codes]:
    """The rows, group after group and otherwise in their order, and where each group starts."""
    if n_groups == 1:
        return np.arange(len(codes)), np.array([0, len(codes)])
    order, starts = np.empty(len(codes), np.int64), np.zeros(n_groups + 2, np.int64)
    one_span = Job("float64", len(codes), row_cost=0)
    run(order_by_code, one_span, codes=codes, starts=starts, order=order)
    return order, starts[:-1]
