"""Reads rows out of other libraries' containers, without importing those libraries."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray


def library_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "dtypes")


def is_dask(value: object) -> bool:
    return hasattr(value, "__dask_graph__")


def as_source(value: Any) -> Any:
    """A NumPy view where one is free; otherwise something that `read_rows` can read in parts."""
    if type(value) is np.ndarray or isinstance(value, np.ma.MaskedArray):
        return value
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if hasattr(value, "tocsr"):
        raise TypeError("Sparse input is not supported: pass a dense array.")
    library = library_of(value)
    if library == "pandas" and isinstance(getattr(value, "dtype", None), np.dtype):
        return value.to_numpy()
    if library == "polars" and value.dtype.is_numeric():
        return value if value.n_chunks() > 1 or value.has_nulls() else value.to_numpy()
    if library == "torch":
        return value if str(value.dtype) == "torch.bfloat16" else value.detach().numpy()
    if hasattr(value, "shape") and hasattr(value, "__getitem__"):
        return value
    array = np.asarray(value)
    if array.dtype.kind == "U":  # NumPy would make text of any numbers and NaN among the labels
        objects = np.asarray(value, object)
        return array if all(isinstance(item, str) for item in objects.flat) else objects
    return array


def slice_rows(source: Any, rows: slice) -> Any:
    return source.iloc[rows] if hasattr(source, "iloc") else source[rows]


def read_rows(source: Any, rows: slice) -> NDArray[Any]:
    """Some rows of a source as an array, in which a masked value is NaN or None."""
    if type(source) is np.ndarray:
        return source[rows]
    part = slice_rows(source, rows)
    if isinstance(part, np.ma.MaskedArray):
        if not np.ma.is_masked(part):
            return np.asarray(part.data)
        if part.dtype.kind == "f":
            return np.asarray(part.filled(np.nan))
        return np.where(part.mask, np.array(None), part.data)
    if library_of(part) == "torch":
        return np.asarray(part.detach().float())
    if library_of(part) == "pandas" and part.hasnans:
        is_float = part.dtype.kind == "f"
        return np.asarray(part.to_numpy(None if is_float else object, na_value=np.nan))
    return np.asarray(part)


def dtype_of(source: Any) -> np.dtype[Any]:
    if isinstance(source, np.ndarray) or is_dask(source):
        return cast("np.dtype[Any]", source.dtype)
    dtype: np.dtype[Any] = read_rows(source, slice(0)).dtype
    return np.dtype(object) if dtype.kind == "U" else dtype  # no rows, so no true width


def frame_sources(frame: Any) -> list[Any]:
    """A data frame as one matrix if that needs no copy, else column by column."""
    if library_of(frame) != "pandas":
        return [as_source(frame[name]) for name in frame.columns]
    if frame.shape[1] > 1 and len(frame) > 1:
        probe = frame.iloc[:2].to_numpy()
        if probe.dtype.kind in "fiub" and np.may_share_memory(probe, frame.iloc[:2].to_numpy()):
            return [frame.to_numpy()]
    return [as_source(column) for _, column in frame.items()]


def frame_names(frame: Any) -> list[Any] | None:
    """A data frame's column names, unless they are the library's own numbering."""
    names = list(frame.columns)
    numbered = list(range(len(names))), [f"column_{i}" for i in range(len(names))]
    return None if names in numbered else names


def as_column(value: Any, name: str, n_rows: int | None) -> Any:
    """`y` or `sample_weight` as a one-dimensional source."""
    if value is None:
        return None
    if is_frame(value):
        value = frame_sources(value)[0] if value.shape[1] == 1 else value.to_numpy()
    source = as_source(value)
    if len(source.shape) == 2 and source.shape[1] == 1:
        source = source[:, 0]
    if len(source.shape) != 1:
        raise ValueError(
            f"{name} must hold one value for each row, but has shape {tuple(source.shape)}. "
            "Multilabel, one-hot and multi-output targets are not supported."
        )
    if n_rows is not None and source.shape[0] != n_rows:
        raise ValueError(
            f"P has {n_rows} rows but {name} has {source.shape[0]}. P must be ordered (rows, "
            "members) or (rows, members, classes), or be a mapping of name to one member's array."
        )
    return source
