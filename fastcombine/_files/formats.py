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
        names = ["" if name == PANDAS_INDEX else name for name in self.stored]
        super().__init__(path, names, pl.DataFrame(batch))

    def open(self) -> Any:
        import pyarrow.parquet

        return pyarrow.parquet.ParquetFile(self.path, pre_buffer=False, buffer_size=2**18)

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        positions = {self.stored[at]: str(at) for at in texts + numbers}
        with self.open() as file:
            batches = file.iter_batches(n_rows, columns=list(positions), use_threads=False)
            for at, batch in enumerate(batches):
                frame = pl.DataFrame(
                    batch.rename_columns([positions[x] for x in batch.schema.names])
                )
                yield self.with_numbers(frame, numbers, ".", at * n_rows)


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
