"""Writes predictions to a CSV, Parquet or NumPy file, whole or not at all."""

import contextlib
import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from .._saving.atomic import check_writable, replacing
from .faults import FileError

TABLE_SUFFIXES = (".csv", ".csv.gz", ".tsv", ".parquet")
ARRAY_SUFFIXES = (".npy", ".npz")
# A sign or an @ alone starts no harm, as in -a1b2 or @ann: that takes a call or a link.
FORMULA = r"(?s)^\s*(=|[+\-@].*[(!|])"


def check_output(path: Path) -> None:
    if not path.name.lower().endswith(suffixes := TABLE_SUFFIXES + ARRAY_SUFFIXES):
        raise FileError(path, f"the output's name must end in one of {', '.join(suffixes)}.")
    check_writable(path)


def write_table(frames: Iterable[pl.DataFrame], path: Path, has_header: bool = True) -> int:
    """Return the number of cells that were kept from running in a spreadsheet."""
    name, n_escaped = path.name.lower(), 0
    with replacing(path) as file, contextlib.ExitStack() as stack:
        if name.endswith(".parquet"):
            write_parquet(frames, file)
            return 0
        sink: Any = stack.enter_context(gzip.open(file, "wb", 3)) if name.endswith(".gz") else file
        separator = "\t" if name.endswith(".tsv") else ","
        for at, frame in enumerate(frames):
            header = [pl.DataFrame([frame.columns], orient="row")] * (has_header and not at)
            for part in *header, frame:
                columns, counts = zip(*map(escaped, part), strict=True)
                rows = pl.DataFrame({str(place): cells for place, cells in enumerate(columns)})
                rows.write_csv(sink, include_header=False, separator=separator)
                n_escaped += sum(counts)
    return n_escaped


def escaped(cells: pl.Series) -> tuple[pl.Series, int]:
    if cells.dtype != pl.String or not (is_formula := cells.str.contains(FORMULA)).any():
        return cells, 0
    return ("'" + cells).zip_with(is_formula, cells), int(is_formula.sum())


def write_parquet(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    import pyarrow.parquet

    with contextlib.ExitStack() as stack:
        writer = None
        for frame in frames:
            table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
            writer = writer or stack.enter_context(
                pyarrow.parquet.ParquetWriter(file, table.schema, use_dictionary=["prediction"])
            )
            writer.write_table(table.cast(writer.schema))


def write_npy(parts: Iterable[NDArray[Any]], path: Path) -> None:
    """NumPy pads the header, so that it can be written again once the rows are counted."""
    with replacing(path) as file:
        header: dict[str, Any] = {}
        for part in parts:
            if not header:
                header = npy.header_data_from_array_1_0(np.ascontiguousarray(part[:0]))
                npy.write_array_header_1_0(file, header)
            file.write(np.ascontiguousarray(part, header["descr"]).tobytes())
            header["shape"] = (header["shape"][0] + len(part), *part.shape[1:])
        file.seek(0)
        npy.write_array_header_1_0(file, header)


def write_npz(parts: Iterable[dict[str, NDArray[Any]]], path: Path) -> None:
    batches = list(parts)
    arrays: Any = {name: np.concatenate([x[name] for x in batches]) for name in batches[0]}
    with replacing(path) as file:
        np.savez(file, **arrays)
