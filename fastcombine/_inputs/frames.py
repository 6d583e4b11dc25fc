"""The columns, names and index of a pandas, polars or Arrow table."""

import sys
from typing import Any

import numpy as np

from .arrays import as_source, is_dask, library_of

FEW_VALUES = 2**14  # copying these is quicker than looking at each column


def as_frame(value: Any) -> Any:
    """The value as a table of named columns, or None if it is not one."""
    library = library_of(value)
    if library == "pyarrow":
        if hasattr(value, "column_names"):
            return value
        if hasattr(value, "read_all") or hasattr(value, "to_table"):
            raise TypeError(f"An Arrow {type(value).__name__} cannot be read: pass a Table.")
        arrow = sys.modules["pyarrow"]
        return arrow.Table.from_struct_array(value) if arrow.types.is_struct(value.type) else None
    if library == "polars":
        if hasattr(getattr(value, "dtype", None), "fields"):
            return value.struct.unnest()
        return value if hasattr(value, "get_columns") else None
    is_frame = hasattr(type(value), "columns") and hasattr(type(value), "dtypes")
    return value if is_frame and not is_dask(value) else None


def column_names(frame: Any) -> list[Any]:
    if hasattr(frame, "iloc"):
        return list(frame.columns.tolist())
    return list(frame.column_names if library_of(frame) == "pyarrow" else frame.columns)


def columns_of(frame: Any) -> list[Any]:
    if hasattr(frame, "iloc"):
        return [column for _, column in frame.items()]
    return list(frame.columns if library_of(frame) == "pyarrow" else frame.get_columns())


def given_names(frame: Any) -> list[Any] | None:
    """A table's column names, unless they are the library's own numbering."""
    names = column_names(frame)
    if names[:1] not in ([], [0], ["column_0"]):
        return names
    numbered = list(range(len(names))), [f"column_{i}" for i in range(len(names))]
    return None if names in numbered else names


def as_matrix(frame: Any) -> Any:
    """None unless the table is plainly one of floats."""
    if hasattr(frame, "iloc"):
        matrix = frame.to_numpy()
        return matrix if matrix.dtype.kind == "f" else None
    if library_of(frame) == "polars":
        return frame.to_numpy() if all(kind.is_float() for kind in frame.dtypes) else None
    if library_of(frame) != "pyarrow":
        return None
    is_floats = all(map(sys.modules["pyarrow"].types.is_floating, frame.schema.types))
    return np.array([column.to_numpy(False) for column in frame.columns]).T if is_floats else None


def frame_sources(frame: Any) -> list[Any]:
    """A table as one matrix if that needs no copy, or only a small one; else column by column."""
    n_rows, width = frame.shape
    if width > 1 and n_rows * width <= FEW_VALUES and (matrix := as_matrix(frame)) is not None:
        return [matrix]
    if hasattr(frame, "iloc") and width > 1 and n_rows > 1:
        probe = frame.iloc[:2].to_numpy()
        if probe.dtype.kind in "fiub" and np.may_share_memory(probe, frame.iloc[:2].to_numpy()):
            return [frame.to_numpy()]
    return [as_source(column) for column in columns_of(frame)]


def index_of(value: Any) -> Any:
    return value.index if hasattr(value, "iloc") and not is_dask(value) else None


def common_index(known: Any, index: Any, subject: str) -> Any:
    """The index that rows go by, having checked that two which name the same rows agree.

    A plain count from 0 often names nothing, so it conflicts only with a reordering of itself.
    """
    if known is None or index is None or index.equals(known):
        return index if known is None else known
    if index.nlevels > 1 and None not in index.names and set(index.names) == set(known.names):
        index = index.reorder_levels(known.names)
        if index.equals(known):
            return known
    is_shared = index.nlevels == known.nlevels and index.isin(known)
    if np.all(is_shared) or not (is_count(known) or is_count(index)):
        cause = "the others' index in another order" if np.all(is_shared) else "another index"
        raise ValueError(
            f"{subject} has {cause}. Rows are matched by position: reindex it first, or pass "
            "its values alone."
        )
    return index if is_count(known) else known


def is_count(index: Any) -> bool:
    return bool(index.equals(sys.modules["pandas"].RangeIndex(len(index))))
