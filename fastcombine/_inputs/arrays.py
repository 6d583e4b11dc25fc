"""Reads rows out of other libraries' containers, without importing those libraries."""

import mmap
import sys
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

UNEVEN_LISTS = "The lists in a column must all have the same length."


def library_of(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def is_dask(value: object) -> bool:
    return hasattr(type(value), "__dask_graph__")


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


class Converted:
    """A column that becomes an array a few rows at a time. One of lists has a `width`."""

    def __init__(self, column: Any, convert: Callable[..., NDArray[Any]], *width: int) -> None:
        self.column, self.convert, self.shape = column, convert, (len(column), *width)

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        return self.convert(self.column[rows], *self.shape[1:])


def as_source(value: Any) -> Any:
    """A NumPy view where one is free; otherwise something that `read_rows` can read in parts."""
    if isinstance(value, np.ma.MaskedArray):
        return value
    if isinstance(value, np.ndarray):
        check_mapped_file(value)
        return from_numpy(np.asarray(value))
    if hasattr(value, "tocsr"):
        raise TypeError("Sparse input is not supported: pass a dense array.")
    if is_dask(value):
        return from_dask(value)
    if reader := READERS.get(library_of(value)):
        return reader(value)
    if hasattr(value, "shape") and hasattr(value, "__getitem__"):
        return value
    array = np.asarray(value)
    if array.dtype.kind == "U":  # NumPy would make text of any numbers and NaN among the labels
        objects = np.asarray(value, object)
        return array if all(isinstance(item, str) for item in objects.flat) else objects
    return array


def check_mapped_file(array: NDArray[Any]) -> None:
    """Touching a page that a file no longer has would kill the process."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    if not isinstance(array, np.memmap) or not isinstance(array.base, mmap.mmap):
        return
    if array.base.closed or array.base.size() < array.offset + array.nbytes:
        raise ValueError(f"The memory-mapped file {array.filename} has shrunk or been closed.")


def from_numpy(array: NDArray[Any]) -> Any:
    if array.dtype.kind == "O" and array.ndim == 1:
        for item in array:
            if isinstance(item, list | tuple | np.ndarray):
                return Converted(array, stack_lists, len(item))
            if not is_missing(item):
                break
    return array


def stack_lists(lists: Any, width: int) -> NDArray[Any]:
    rows = [item if hasattr(item, "__len__") else [np.nan] * width for item in lists]
    if any(len(row) != width for row in rows):
        raise ValueError(UNEVEN_LISTS)
    return np.array(rows, np.float64).reshape(-1, width)


def from_dask(value: Any) -> Any:
    if not hasattr(value, "chunks"):
        raise TypeError("Pass a Dask data frame or series as its to_dask_array(lengths=True).")
    if np.isnan(value.shape).any():
        raise ValueError("The Dask array's chunk sizes are unknown: call compute_chunk_sizes().")
    return value


def from_pandas(value: Any) -> Any:
    series = value if hasattr(value, "iloc") else sys.modules["pandas"].Series(value, copy=False)
    if isinstance(series.dtype, np.dtype):
        return from_numpy(series.to_numpy())
    if getattr(getattr(series.dtype, "pyarrow_dtype", None), "num_fields", 0):
        return from_arrow(sys.modules["pyarrow"].array(series))
    return series


def from_polars(series: Any) -> Any:
    if not hasattr(series, "dtype"):
        raise TypeError(f"A polars {type(series).__name__} cannot be read: collect() it first.")
    kind = series.dtype.base_type().__name__
    if kind in ("List", "Array"):
        lengths = (series.list if kind == "List" else series.arr).len().drop_nulls().unique()
        if len(lengths) > 1 or series.dtype.inner.is_nested():
            raise ValueError(f"{UNEVEN_LISTS} They must hold numbers.")
        if kind == "List":
            return Converted(series, polars_lists, lengths[0] if len(lengths) else 0)
        return Converted(series, lambda part, _: part.to_numpy(), series.dtype.size)
    if kind in ("Decimal", "Null"):
        series = series.cast(float)
    is_plain = series.dtype.is_numeric() and series.n_chunks() == 1 and not series.has_nulls()
    return series.to_numpy() if is_plain else series


def polars_lists(part: Any, width: int) -> NDArray[Any]:
    return np.asarray(part.list.to_array(width).to_numpy()).reshape(-1, width)


def from_arrow(column: Any) -> Any:
    types = sys.modules["pyarrow"].types
    if hasattr(column.type, "storage_type"):  # such as a tensor
        column = column.cast(column.type.storage_type)
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if types.is_decimal(column.type) or types.is_null(column.type):
        column = column.cast("float64")
    if hasattr(column.type, "value_type"):
        first = next((item for item in column if item.is_valid), ())
        return Converted(column, arrow_lists, getattr(column.type, "list_size", len(first)))
    is_number = types.is_floating(column.type) or types.is_integer(column.type)
    if is_number and getattr(column, "num_chunks", 1) == 1 and not column.null_count:
        return column.to_numpy()
    return Converted(column, lambda part: part.to_numpy(zero_copy_only=False))


def arrow_lists(part: Any, width: int) -> NDArray[Any]:
    part = part.combine_chunks() if hasattr(part, "chunks") else part
    if part.null_count:
        return stack_lists(part.to_pylist(), width)
    if (part.value_lengths().to_numpy() != width).any():
        raise ValueError(UNEVEN_LISTS)
    return np.asarray(part.flatten().to_numpy(zero_copy_only=False)).reshape(-1, width)


def from_torch(tensor: Any) -> Any:
    if str(tensor.dtype) == "torch.bfloat16":  # which NumPy lacks
        return Converted(tensor.detach(), lambda part, *_: part.float().numpy(), *tensor.shape[1:])
    return tensor.detach().numpy()


READERS: dict[str, Callable[[Any], Any]] = {
    "pandas": from_pandas,
    "polars": from_polars,
    "pyarrow": from_arrow,
    "torch": from_torch,
}


def slice_rows(source: Any, rows: slice) -> Any:
    return source.iloc[rows] if hasattr(source, "iloc") else source[rows]


def read_rows(source: Any, rows: slice) -> NDArray[Any]:
    """Some rows of a source as an array, in which a masked value is NaN or None."""
    if type(source) is np.ndarray:
        return source[rows]
    part = slice_rows(source, rows)
    if is_dask(part):
        part = part.compute()
    if isinstance(part, np.ma.MaskedArray):
        if not np.ma.is_masked(part):
            return np.asarray(part.data)
        if part.dtype.kind == "f":
            return np.asarray(part.filled(np.nan))
        return np.where(part.mask, np.array(None), part.data)
    if library_of(part) == "pandas" and part.hasnans:
        is_float = part.dtype.kind == "f"
        return np.asarray(part.to_numpy(None if is_float else object, na_value=np.nan))
    return np.asarray(part)


def dtype_of(source: Any) -> np.dtype[Any]:
    if isinstance(source, np.ndarray) or is_dask(source):
        return cast("np.dtype[Any]", source.dtype)
    dtype: np.dtype[Any] = read_rows(source, slice(0)).dtype
    return np.dtype(object) if dtype.kind == "U" else dtype  # no rows, so no true width
