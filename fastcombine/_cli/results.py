"""Lays the combined predictions out as the output's columns."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._files import writer
from .._files.faults import FileError
from .._files.intervals import suffix_of
from .._files.names import loose
from .._files.stream import FileStream
from .._metrics.decision import LIKELIEST_CLASS, LIKELY_LABELS, Decision
from .lone_column import lone_column
from .scoring import Scored


class Results:
    def __init__(self, files: FileStream, scoring: str | None, decision: Decision | None) -> None:
        layout, self.levels = files.layout, files.levels
        plain = LIKELY_LABELS if layout.meaning.classes is None else LIKELIEST_CLASS
        self.choose = (decision or plain).choose
        self.layout, classes = layout, layout.meaning.classes
        self.labels = None if classes is None else pl.Series(sorted(classes.tolist()))
        self.lone = None if layout.like is None else lone_column(layout, layout.like, scoring)
        self.remarks = [self.lone.remark] if self.lone else []
        self.n_rows = 0

    def write(self, batches: Iterable[Scored], path: Path) -> None:
        batches = map(self.counted, batches)
        suffix, like = path.suffix.lower(), self.layout.like
        if suffix == ".npy":
            writer.write_npy((self.array(batch.values) for batch in batches), path)
        elif suffix == ".npz":
            writer.write_npz(map(self.arrays, batches), path)
        elif n_escaped := writer.write_table(
            map(self.frame, batches), path, has_header=not like or like.table.has_header
        ):
            self.remarks.append(
                f"{n_escaped:,} cells that a spreadsheet would run as formulas were put behind an "
                "apostrophe. A .parquet output keeps them as they are."
            )

    def counted(self, batch: Scored) -> Scored:
        self.n_rows += batch.values.size if self.layout.options.level else len(batch.values)
        return batch

    def array(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.labels is not None and values.dtype.kind in "OTU":
            return values.astype(np.array(self.labels.to_list()).dtype)
        if self.levels:
            return values
        shape = self.layout.members[0].shape
        return values.reshape(len(values), *shape) if self.labels is None else values

    def arrays(self, batch: Scored) -> dict[str, NDArray[Any]]:
        ids = {name or "index": plain_array(cells) for name, cells in batch.lead.items()}
        if "prediction" in ids:
            raise ValueError("The key cannot have a column named 'prediction'.")
        return ids | {"prediction": self.array(batch.values)}

    def frame(self, batch: Scored) -> pl.DataFrame:
        like = self.layout.like
        if self.layout.options.level:
            batch = self.row_for_each_level(batch)
        columns = [*batch.lead.values(), *self.columns(batch.values)]
        if len({column.name for column in columns}) < len(columns):
            name = self.layout.options.result_name
            raise ValueError(f"The key, the outputs and {name!r} must all have different names.")
        by_name = {column.name: column for column in columns}
        if like and like.table.has_header:
            by_name = {name: by_name[name] for name in like.table.names}
        return pl.DataFrame(by_name)

    def row_for_each_level(self, batch: Scored) -> Scored:
        n_rows, n_levels = batch.values.shape
        rows, title = np.arange(n_rows).repeat(n_levels), self.layout.options.level or ""
        lead = {name: cells[rows] for name, cells in batch.lead.items()}
        lead[title] = pl.Series(title, np.tile(self.levels or (), n_rows))
        table, key = next(iter(self.layout.keys.items()))
        in_order = {name: lead[name] for name in table.titles(key) if name in lead}
        return Scored(in_order | lead, batch.values.ravel())

    def columns(self, values: NDArray[Any]) -> list[pl.Series]:
        layout, like = self.layout, self.layout.like
        if len(layout.members[0].shape) > 1:
            raise ValueError("Arrays of more than two axes fit no table: write .npy or .npz.")
        name = layout.options.result_name
        if self.levels and values.ndim == 2:
            if like:
                raise FileError(like.table.path, "--like cannot lay out intervals.")
            pairs = zip(self.levels, np.ascontiguousarray(values.T), strict=True)
            bounds = [pl.Series(name + suffix_of(level), cells) for level, cells in pairs]
            return sorted(bounds, key=lambda cells: cells.name != name)
        if like and self.lone:
            return list(map(pl.Series.alias, self.lone.cells(values, self.choose), like.titles))
        if values.ndim == 1:
            cells = values.tolist() if values.dtype.kind in "OT" else values
            return [pl.Series(like.titles[0] if like else name, cells)]
        names = layout.meaning.names or [str(at) for at in range(values.shape[1])]
        sorted_names = names if self.labels is None else [str(label) for label in self.labels]
        by_name = dict(zip(sorted_names, np.ascontiguousarray(values.T), strict=True))
        if like and len(like.columns) == len(names):
            return [pl.Series(x, by_name[name]) for x, name in zip(like.titles, names, strict=True)]
        columns = [pl.Series(name, cells) for name, cells in by_name.items()]
        if self.labels is None:
            if like:
                cause = f"it has {len(like.columns)} columns to fill, for {len(names)} outputs."
                raise FileError(like.table.path, cause)
            return columns
        chosen = self.labels.gather(self.choose(values))
        # Labels such as 007 are kept as text, but their columns still sort as numbers.
        if all(isinstance(loose(name), int) for name in names):
            columns.sort(key=lambda column: loose(column.name))
        return [chosen.alias("prediction"), *columns]


def plain_array(cells: pl.Series) -> NDArray[Any]:
    """NumPy would pickle an array of objects."""
    values = cells.to_numpy()
    return values.astype(str) if values.dtype == object else values
