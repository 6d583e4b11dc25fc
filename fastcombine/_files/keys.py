"""Compares the keys of rows, however each file has stored them."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .spool import Spool, SpooledTable
from .table import FileTable

Keys = dict[FileTable, tuple[int, ...]]
SPELLINGS = (
    (r"^(\d{4}-\d\d-\d\d)T", "${1} "),
    (r"^(-?\d+|[\d-]{10} [\d:]{8})(?:\.0*|(\.\d*?[1-9])0*)(Z|[+-][\d:]+)?$", "${1}${2}${3}"),
    (r"^([\d-]{10}) 00:00:00$", "${1}"),
)


def spelling(cells: pl.Series) -> pl.Series:
    """Text that is the same for 1 and 1.0, and for one time in any unit. 007 is still not 7."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        cells = cells.dt.convert_time_zone("UTC")
    text = cells.cast(pl.String).str.strip_chars().fill_null("")
    if cells.dtype == pl.Boolean:
        return text.str.to_titlecase()
    if not cells.dtype.is_integer() and text.str.contains(r"\d[.:]\d").any():
        for pattern, replacement in SPELLINGS:
            text = text.str.replace(pattern, replacement)
    return text


def spelled(key: pl.DataFrame) -> pl.DataFrame:
    """Within a key of several columns, NA is how some tools write an empty cell."""
    columns = map(spelling, key)
    return pl.DataFrame([x.replace("NA", "") if key.width > 1 else x for x in columns])


def same_keys(ours: pl.DataFrame, theirs: pl.DataFrame) -> bool:
    def are_equal(first: pl.DataFrame, second: pl.DataFrame) -> bool:
        return all(x.equals(y, check_dtypes=True) for x, y in zip(first, second, strict=True))

    if ours.height != theirs.height:
        return False
    return are_equal(ours, theirs) or are_equal(spelled(ours), spelled(theirs))


def hashes_of(key: pl.DataFrame, as_stored: bool = False) -> NDArray[np.uint64]:
    key = key if as_stored else spelled(key)
    return (key.to_series().hash() if key.width == 1 else key.hash_rows()).to_numpy()


def all_hashes(table: FileTable, key: Sequence[int], as_stored: bool = False) -> NDArray[np.uint64]:
    return np.concatenate([hashes_of(frame, as_stored) for frame in table.scan(key)])


def describe_key(row: pl.DataFrame) -> str:
    cells = [cells.cast(pl.String)[0] for cells in row]
    return f"the id {cells[0] if len(cells) == 1 else tuple(cells)!r}"


def rows_of(
    table: FileTable, key: Sequence[int], is_kept: NDArray[np.bool_]
) -> Iterator[pl.DataFrame]:
    n_before = 0
    for frame in table.scan(key):
        yield frame.filter(is_kept[n_before : n_before + frame.height])
        n_before += frame.height


def is_among(hashes: NDArray[np.uint64], known: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Neither has repeats. The other kind of search overflows on large hashes in NumPy 2.0."""
    return np.isin(hashes, known, assume_unique=True, kind="sort")


def united_keys(keys: Keys) -> FileTable:
    """Every key that any of the tables has, in the order in which they first come."""
    first = next(iter(keys))
    united = SpooledTable("the members", first, keys[first], Spool())
    seen = np.empty(0, np.uint64)
    for table, key in keys.items():
        own = all_hashes(table, key)
        hashes, firsts = np.unique(own, return_index=True)
        is_new = ~is_among(hashes, seen)
        if is_new.any():
            is_kept = np.zeros(len(own), bool)
            is_kept[firsts[is_new]] = True
            for rows in rows_of(table, key, is_kept):
                united.append(rows)
            seen = np.concatenate([seen, hashes[is_new]])
    return united


def is_key(keys: Keys, may_lack: bool) -> bool:
    """Whether some columns tell every table's rows apart, and match them up."""
    known = None
    for table, key in keys.items():
        hashes = np.sort(all_hashes(table, key))
        known = hashes if known is None else known
        if (hashes[1:] == hashes[:-1]).any():
            return False
        if not (is_among(hashes, known).any() if may_lack else np.array_equal(hashes, known)):
            return False
    return True
