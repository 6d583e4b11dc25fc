"""Writes frames of predictions to a CSV, gzipped CSV or Parquet file."""

import contextlib
import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from .._saving.atomic import replacing
from .names import FileError

SUFFIXES = (".csv", ".csv.gz", ".tsv", ".parquet")


def write_frames(frames: Iterable[pl.DataFrame], path: Path) -> int:
    """Return the number of rows."""
    name, n_rows = path.name.lower(), 0
    if not name.endswith(SUFFIXES):
        raise FileError(path, f"the output's name must end in one of {', '.join(SUFFIXES)}.")
    with replacing(path) as file, contextlib.ExitStack() as stack:
        sink: Any = stack.enter_context(gzip.open(file, "wb", 3)) if name.endswith(".gz") else file
        for frame in frames:
            if name.endswith(".parquet"):
                table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
                if sink is file:
                    import pyarrow.parquet

                    writer = pyarrow.parquet.ParquetWriter(
                        file, table.schema, use_dictionary=["prediction"]
                    )
                    sink = stack.enter_context(writer)
                sink.write_table(table)
            else:
                separator = "\t" if name.endswith(".tsv") else ","
                sink.write(frame.write_csv(include_header=not n_rows, separator=separator).encode())
            n_rows += frame.height
    return n_rows
