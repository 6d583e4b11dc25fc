"""Opens a file by its suffix. The binary formats need only a few lines each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from .csv_table import CsvTable
from .names import FileError
from .table import SAMPLE_ROWS, FileTable, explained

PANDAS_INDEX = "__index_level_0__"


def open_table(
    path: Path, header: bool | None, decimal: str | None, wanted: list[str]
) -> FileTable:
    with explained(path):
        if path.exists() and not path.is_file():
            raise FileError(path, "this is not a regular file.")
        if path.suffix.lower() in (".parquet", ".pq"):
            return ParquetTable(path)
        if path.suffix.lower() == ".npy":
            return NpyTable(path)
        return CsvTable(path, header, decimal, wanted)


class ParquetTable(FileTable):
    def __init__(self, path: Path) -> None:
        self.path = path
        with self.open() as file:
            self.n_rows, self.stored = file.metadata.num_rows, file.schema_arrow.names
            batch = next(file.iter_batches(SAMPLE_ROWS), None)
            indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        self.index = range_index(indexes, self.stored)
        if len(indexes) == 1 and (self.index or indexes[0] in self.stored):
            self.index_column = len(self.stored) if self.index else self.stored.index(indexes[0])
        names = ["" if name == PANDAS_INDEX else name for name in self.stored]
        sample = pl.DataFrame(batch)
        if self.index and sample.height:
            names.append(self.index["name"] or "")
            sample = sample.with_columns(self.index_values(0, sample.height).alias(PANDAS_INDEX))
        super().__init__(path, names, sample)

    def index_values(self, first_row: int, n_rows: int) -> pl.Series:
        rows = np.arange(first_row, first_row + n_rows)
        return pl.Series(str(len(self.stored)), self.index["start"] + self.index["step"] * rows)

    def open(self) -> Any:
        import pyarrow.parquet

        return pyarrow.parquet.ParquetFile(self.path, pre_buffer=False, buffer_size=2**18)

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        positions = {self.stored[at]: str(at) for at in texts + numbers if at < len(self.stored)}
        with self.open() as file:
            columns, n_before = list(positions) or self.stored[:1], 0
            for batch in file.iter_batches(n_rows, columns=columns, use_threads=False):
                names = [positions.get(name, "unused") for name in batch.schema.names]
                frame = pl.DataFrame(batch.rename_columns(names))
                if self.index:
                    frame = frame.with_columns(self.index_values(n_before, frame.height))
                frame = frame.select(map(str, texts + numbers))
                yield self.with_numbers(frame, numbers, ".", n_before)
                n_before += frame.height


def range_index(indexes: list[Any], stored: list[str]) -> dict[str, Any]:
    """pandas keeps an evenly spaced index only in the metadata, though it may be the id."""
    for index in indexes:
        is_range = isinstance(index, dict) and index["name"] not in stored
        if is_range and (index["name"] or index["step"] < 0):
            return dict(index)
    return {}


class NpyTable(FileTable):
    def __init__(self, path: Path) -> None:
        self.path = path
        shape = np.lib.format.open_memmap(path, "r").shape
        if not 1 <= len(shape) <= 3 or 0 in shape:
            raise FileError(path, f"the array has shape {shape}, which is not rows of predictions.")
        self.n_rows, self.class_axis = shape[0], shape[2] if len(shape) == 3 else None
        super().__init__(path, None, self.read(slice(SAMPLE_ROWS)))

    def read(self, rows: slice) -> pl.DataFrame:
        # Mapping the file afresh lets go of the pages that have been read.
        part = np.lib.format.open_memmap(self.path, "r")[rows]
        dtype = np.float32 if part.dtype == np.float16 else part.dtype.newbyteorder("=")
        columns = np.array(part.reshape(len(part), -1).T, dtype, order="C")
        return pl.DataFrame({str(at): column for at, column in enumerate(columns)})

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        for start in range(0, self.n_rows or 0, n_rows):
            frame = self.read(slice(start, start + n_rows)).select(map(str, texts + numbers))
            yield self.with_numbers(frame, numbers, ".", start)
