"""NumPy's files as tables. Each array is a column, and its first axis is the rows."""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from .faults import FileError, UnclearError
from .table import FileTable


class NpyTable(FileTable):
    def __init__(self, path: Path) -> None:
        self.file, shape = path, npy.open_memmap(path, "r").shape
        if not shape or 0 in shape:
            raise FileError(path, f"the array has shape {shape}, which is not rows of predictions.")
        super().__init__(path, ["0"], has_header=False)
        self.n_rows, self.shapes = shape[0], row_shapes([shape])

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        for start in range(0, self.n_rows or 0, n_rows):
            # Mapping the file afresh lets go of the pages that have been read.
            yield as_series(0, npy.open_memmap(self.file, "r")[start : start + n_rows]).to_frame()


class NpzTable(FileTable):
    def __init__(self, path: Path, ignore: tuple[str, ...]) -> None:
        self.file, shapes = path, {}
        with zipfile.ZipFile(path) as archive:
            for entry in archive.namelist():
                with archive.open(entry) as file:
                    shapes[entry.removesuffix(".npy")] = read_header(file)[0]
        shapes = {name: x for name, x in shapes.items() if x and 0 not in x and name not in ignore}
        lengths = sorted({shape[0] for shape in shapes.values()}, reverse=True)
        if len(lengths) != 1:
            others = ([x for x in shapes if shapes[x][0] != length] for length in lengths)
            raise UnclearError(
                path,
                f"its arrays must all have one row for each prediction, but they are {shapes}.",
                ({"ignore": (*ignore, *names)} for names in others),
            )
        super().__init__(path, list(shapes))
        self.n_rows, self.shapes = lengths[0], row_shapes(list(shapes.values()))

    def _frames(self, texts: list[int], numbers: list[int], n_rows: int) -> Iterator[pl.DataFrame]:
        with zipfile.ZipFile(self.file) as archive:
            columns = (self.parts(archive, at, n_rows) for at in texts + numbers)
            yield from map(pl.DataFrame, map(list, zip(*columns, strict=True)))

    def parts(self, archive: zipfile.ZipFile, at: int, n_rows: int) -> Iterator[pl.Series]:
        with archive.open(f"{self.names[at]}.npy") as file:
            shape, is_fortran, dtype = read_header(file)
            if dtype.hasobject:
                raise FileError(
                    self.path,
                    f"the array {self.names[at]!r} is pickled, which is unsafe to read. Save it "
                    "with astype(str).",
                )
            whole = (
                np.frombuffer(file.read(), dtype).reshape(shape, order="F") if is_fortran else ()
            )
            for start in range(0, shape[0], n_rows):
                if is_fortran:
                    yield as_series(at, np.asarray(whole[start : start + n_rows]))
                else:
                    content = file.read(n_rows * math.prod(shape[1:]) * dtype.itemsize)
                    yield as_series(at, np.frombuffer(content, dtype).reshape(-1, *shape[1:]))


def read_header(file: IO[bytes]) -> Any:
    is_first_version = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)


def row_shapes(shapes: list[tuple[int, ...]]) -> dict[int, tuple[int, ...]]:
    return {at: shape[1:] for at, shape in enumerate(shapes) if len(shape) > 1}


def as_series(at: int, rows: NDArray[Any]) -> pl.Series:
    if rows.dtype.kind not in "fiubSUM":
        raise ValueError(f"an array of {rows.dtype} holds neither numbers nor labels")
    dtype: Any = np.float32 if rows.dtype == np.float16 else rows.dtype.newbyteorder("=")
    cells = pl.Series(
        str(at), np.array(rows, str if rows.dtype.kind in "SM" else dtype, order="C").ravel()
    )
    return cells if rows.ndim == 1 else cells.reshape((len(rows), -1))
