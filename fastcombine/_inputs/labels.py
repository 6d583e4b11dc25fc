"""Finds the classes among labels, and turns labels into class indices."""

from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.threads import for_each
from .arrays import dtype_of, is_missing, library_of, read_rows, slice_rows
from .block import INTEGERS
from .index import RowIndex

UNKNOWN = -1
PART_SIZE = 2**20
THREAD_PART_SIZE = 2**18
MAX_CLASSES = 2**16
SMALL_NUMBERS = np.arange(2**15 - 1)
FEW_LABELS = 4096  # below this, a binary search beats building a table


class ContinuousLabelsError(ValueError):
    """Fractions were given as class labels."""


def sort_labels(labels: Iterable[Any], dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    """The distinct labels that are not missing, sorted."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iuU" and len(labels) <= MAX_CLASSES:
        return np.unique(labels)
    distinct = {label.item() if isinstance(label, np.generic) else label for label in labels}
    try:
        ordered = sorted(label for label in distinct if not is_missing(label))
    except TypeError:
        kinds = sorted({type(label).__name__ for label in distinct if not is_missing(label)})
        raise ValueError(f"The labels mix types: {' and '.join(kinds)}.") from None
    if odd := [x for x in ordered if isinstance(x, float) and not x.is_integer()]:
        raise ContinuousLabelsError(
            f"Unknown label type: continuous. {odd[0]} is not a class label; for a numeric target "
            "use a regressor."
        )
    if len(ordered) > MAX_CLASSES:
        raise ValueError(f"There are more than {MAX_CLASSES} distinct labels, which is the limit.")
    keeps_type = dtype is not None and (
        dtype.kind != "O" or isinstance(min(ordered, default=0), str)
    )
    return np.array(ordered, dtype if keeps_type else None)


def unite(*labels: NDArray[Any]) -> NDArray[Any]:
    dtypes = {part.dtype for part in labels}
    return sort_labels(chain(*labels), dtypes.pop() if len(dtypes) == 1 else None)


def distinct_labels(source: Any, weights: Any = None) -> NDArray[Any]:
    """The sorted labels in a source of any shape, but for those of rows whose weight is 0."""
    dtype = dtype_of(source)
    if type(weights) is np.ndarray and weights.dtype.kind in "fiub" and weights.all():
        weights = None
    if weights is None and library_of(source) in ("pandas", "polars"):
        return sort_labels(list(source.unique()), dtype)
    if weights is None and type(source) is np.ndarray and dtype.kind == "i" and source.size:
        # Small whole numbers, the usual case, are quickest to count.
        head = source[: FEW_LABELS // source[0].size + 1].ravel()
        if 0 <= head.min() <= head.max() < MAX_CLASSES:
            seen = np.bincount(head).nonzero()[0].astype(dtype)
            if source.size == head.size or is_range_of(source, seen):
                return seen
            if source.ndim == 1 and len(source) <= PART_SIZE and is_range_of(source, SMALL_NUMBERS):
                return np.bincount(source).nonzero()[0].astype(dtype)
    found = sort_labels([], dtype)
    step = max(1, PART_SIZE // max(1, int(np.prod(source.shape[1:]))))
    for start in range(0, source.shape[0], step):
        rows = slice(start, start + step)
        part = read_rows(source, rows)
        if weights is not None:
            part = part[read_rows(weights, rows).ravel() != 0]
        part = part.ravel("K")
        # A sample finds nearly every class, and checking the rest is quicker than sorting it.
        stride = len(part) // 1024 + 1
        found = sort_labels([*found, *set(part[::stride].tolist())], dtype)
        if stride > 1 and not is_range_of(part, found):
            others = part[encode(part, found) == UNKNOWN] if len(found) else part
            found = sort_labels([*found, *set(others.tolist())], dtype)
    return found


def is_range_of(labels: NDArray[Any], classes: NDArray[Any]) -> bool:
    """Whether the classes are consecutive integers that cover the labels."""
    if labels.dtype.kind not in "iub" or classes.dtype.kind not in "iub" or not classes.size:
        return False
    low, high = int(classes[0]), int(classes[-1])
    if high - low != len(classes) - 1 or max(-low, high) > 2**24:
        return False
    if low == 0 and labels.dtype.isnative and high < 2 ** (8 * labels.itemsize - 1):
        # Seen as unsigned, a negative number is huge, so one pass is enough.
        return largest_of(labels.view(f"u{labels.itemsize}")) <= high
    return labels.size == 0 or bool(low <= labels.min() and labels.max() <= high)


def largest_of(values: NDArray[Any]) -> int:
    n_parts = -(-values.size // THREAD_PART_SIZE)
    if n_parts <= 1:
        return int(values.max(initial=0))
    parts, peaks = np.array_split(values, n_parts), []
    for_each(lambda at: peaks.append(parts[at].max(initial=0)), n_parts)
    return int(max(peaks))


def are_indices(source: Any, classes: NDArray[Any]) -> bool:
    """Whether labels are their own class indices, and so need no encoding."""
    is_plain = type(source) is np.ndarray and source.dtype in INTEGERS and source.dtype.kind != "b"
    return (
        is_plain and classes.dtype.kind in "iu" and classes[0] == 0 and is_range_of(source, classes)
    )


def encode_rows(source: Any, rows: slice, classes: NDArray[Any]) -> NDArray[np.float32]:
    """Encode some rows. A data frame's own library does it without making Python strings."""
    if library_of(source) == "pandas":
        codes, labels = slice_rows(source, rows).factorize()
        known = encode(np.asarray(labels), classes)
        return np.asarray(np.append(known, np.float32(np.nan))[codes])
    if library_of(source) == "polars" and dtype_of(source).kind == "O":
        part = source[rows]
        labels = part.unique().drop_nulls()
        codes = encode(labels.to_numpy(), classes)
        return np.asarray(part.replace_strict(labels, codes, default=None), np.float32)
    return encode(read_rows(source, rows), classes)


def encode(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float32]:
    """Each label's class index as a float: NaN if it is missing, `UNKNOWN` if it is no class."""
    if is_range_of(labels, classes):
        codes = labels.astype(np.float32)
        return np.subtract(codes, int(classes[0]), out=codes) if classes[0] else codes
    if labels.ndim == 2 and labels.flags.f_contiguous and not labels.flags.c_contiguous:
        return encode(labels.T, classes).T
    search: Callable[[NDArray[Any], NDArray[Any]], NDArray[np.float32]] = search_objects
    if labels.size > FEW_LABELS and labels.dtype.kind not in "OT":
        search = search_bytes
    elif labels.dtype.kind == classes.dtype.kind and labels.dtype.kind in "iuSU":
        search = search_sorted
    return search(labels.ravel(), classes).reshape(labels.shape)


def search_sorted(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float32]:
    nearest = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
    return np.where(classes[nearest] == labels, nearest, UNKNOWN).astype(np.float32)


def search_objects(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float32]:
    index = {label: code for code, label in enumerate(classes.tolist())}
    values = labels.tolist()
    codes = np.fromiter(map(index.get, values, repeat(UNKNOWN)), np.float32, len(values))
    unknown = np.flatnonzero(codes == UNKNOWN)
    codes[unknown[[is_missing(values[at]) for at in unknown]]] = np.nan
    return codes


def search_bytes(labels: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.float32]:
    """Decode a sample of fixed-width labels, and match the rest to it by their bytes."""
    sample = np.unique(labels[:: max(1, len(labels) // (1024 + 16 * len(classes)))])
    found = RowIndex(sample).find(labels)
    codes = search_objects(sample, classes).take(found)
    unsampled = np.flatnonzero(found < 0)
    codes[unsampled] = search_objects(labels[unsampled], classes)
    return codes
