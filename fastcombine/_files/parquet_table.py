"""A Parquet file as a table, with the index that pandas may have put in it."""

import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet

from .names import is_counter_name
from .table import HEAD_ROWS, FileTable


class ParquetTable(FileTable):
    def __init__(self, path: Path) -> None:
        self.file = path
        with self.open() as file:
            self.n_rows, schema = file.metadata.num_rows, file.schema_arrow
            fields = [field for field in schema if is_readable(field.type)]
            lists = [field.name for field in fields if pa.types.is_nested(field.type)]
            first = next(file.iter_batches(HEAD_ROWS, columns=lists), None) if lists else None
        self.stored = [field.name for field in fields]
        self.range_index = range_index(schema, self.n_rows)
        names = ["" if name == "__index_level_0__" else name for name in self.stored]
        super().__init__(path, names + [x["name"] or "" for x in [self.range_index] if x])
        if self.range_index and self.range_index["name"]:
            self.ids.add(len(fields))
        levels = (schema.pandas_metadata or {}).get("index_columns", [])
        for at, field in enumerate(fields):
            if field.name in levels and (len(levels) > 1 or not is_counter_name(field.name)):
                self.ids.add(at)
            if is_period(field) or lacks_text_form(field.type):
                self.opaque.add(at)
            if field.name in lists and first:
                lengths = first[field.name].value_lengths().drop_null().to_pylist()
                self.shapes[at] = (max([1, *lengths]),)

    def open(self) -> Any:
        return pyarrow.parquet.ParquetFile(
            self.file, pre_buffer=False, buffer_size=2**18, page_checksum_verification=True
        )

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        wanted = [at for at in texts + numbers if at < len(self.stored)] or [0]
        names, n_before = [self.stored[at] for at in wanted], 0
        with self.open() as file:
            for batch in file.iter_batches(n_rows, columns=names, use_threads=False):
                columns = [self.series(at, batch[self.stored[at]]) for at in wanted]
                if index := self.range_index:
                    rows = np.arange(n_before, n_before + batch.num_rows)
                    values = index["start"] + index["step"] * rows
                    columns.append(pl.Series(str(len(self.stored)), values))
                n_before += batch.num_rows
                yield pl.DataFrame(columns)

    def series(self, at: int, column: Any) -> pl.Series:
        if isinstance(column.type, pa.BaseExtensionType):
            column = column.storage
        if column.type == pa.binary(16):
            column = pa.array([x and str(uuid.UUID(bytes=x)) for x in column.to_pylist()], "string")
        elif lacks_text_form(column.type):
            column = column.cast(pa.string())
        elif pa.types.is_float16(column.type):
            column = column.cast(pa.float32())
        cells = pl.Series(str(at), column)
        if cells.dtype == pl.List:
            return cells.list.to_array(self.shapes[at][0])
        if cells.dtype == pl.Binary:
            return cells.bin.encode("hex")
        return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum, pl.Null) else cells


def is_readable(kind: Any) -> bool:
    """Of the nested types, only lists of floats can be predictions."""
    kind = getattr(kind, "storage_type", kind)
    if not pa.types.is_nested(kind):
        return True
    return hasattr(kind, "value_type") and bool(pa.types.is_floating(kind.value_type))


def lacks_text_form(kind: Any) -> bool:
    """Whether polars cannot turn a type into text."""
    return bool(pa.types.is_duration(kind) or pa.types.is_decimal256(kind))


def is_period(field: Any) -> bool:
    """The type has its name only once pandas has registered it."""
    stored = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    return bool(getattr(field.type, "extension_name", stored) == "pandas.period")


def range_index(schema: Any, n_rows: int) -> dict[str, Any] | None:
    """pandas keeps an evenly spaced index only in the metadata, which outlives any filtering."""
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] not in schema.names:
            is_current = len(range(index["start"], index["stop"], index["step"])) == n_rows
            if is_current and (index["name"] or index["step"] < 0):
                return index
    return None
