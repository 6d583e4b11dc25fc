"""Keeps an even sample of the rows as they stream past, so that comparing needs no extra pass."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from .._files.reader import FileRows
from .._files.stream import FileStream
from .._inputs.source import Part, Stream
from .._summaries.sample import priorities


class Sampling(Stream):
    def __init__(self, files: FileStream, max_cells: int) -> None:
        self.files, self.n_rows = files, files.n_rows
        self.task, self.classes, self.inputs = files.task, files.classes, files.inputs
        n_outputs = max(len(files.layout.meaning.names), files.layout.members[0].width)
        n_cells = len(files.members) * n_outputs
        self.capacity = min(max(max_cells // n_cells, 1000), max_cells // 64)
        self.kept: FileRows | None = None

    def first_part(self) -> Part:
        return self.files.first_part()

    def parts(self) -> Iterator[Part]:
        if self.kept is not None:
            yield from self.files.parts()
            return
        parts: list[FileRows] = []
        n_rows = 0
        for rows in self.files.rows():
            yield rows.part
            # Each row's priority travels as if it were its key.
            lead = {"priority": pl.Series(priorities(n_rows, rows.n_rows))}
            by = {name: cells for name, cells in rows.context.items() if name == "by"}
            n_rows += rows.n_rows
            parts.append(self.thinned(rows._replace(lead=lead, context=by, carried={}), n_rows))
            if sum(part.n_rows for part in parts) > 2 * self.capacity:
                parts = [self.thinned(joined(parts), n_rows)]
        self.kept, self.n_rows = self.thinned(joined(parts), n_rows), n_rows

    def thinned(self, rows: FileRows, n_rows: int) -> FileRows:
        is_kept = rows.lead["priority"].to_numpy() < 2.0**32 * self.capacity / n_rows
        return rows.take(np.flatnonzero(is_kept))

    @property
    def is_whole(self) -> bool:
        return self.n_rows is not None and self.n_rows <= self.capacity


def joined(parts: list[FileRows]) -> FileRows:
    def join(fields: tuple[Any, ...]) -> Any:
        if isinstance(fields[0], dict):
            return {name: join(tuple(x[name] for x in fields)) for name in fields[0]}
        return None if fields[0] is None else pl.concat(fields, rechunk=True)

    return FileRows(*map(join, zip(*parts, strict=True)))
