"""Keeps an even sample of the rows as they stream past, so that comparing needs no extra pass."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from .._files.stream import FileStream
from .._inputs.source import Stream
from .._summaries.sample import priorities


class Kept(NamedTuple):
    P: dict[str, Any]
    y: Any
    weights: Any
    groups: Any


class Sampling(Stream):
    def __init__(self, files: FileStream, max_cells: int) -> None:
        self.files, self.n_rows = files, files.n_rows
        self.task, self.classes, self.inputs = files.task, files.classes, files.inputs
        n_outputs = max(len(files.layout.meaning.names), files.layout.members[0].width)
        n_cells = len(files.members) * n_outputs
        self.capacity = min(max(max_cells // n_cells, 1000), max_cells // 64)
        self.kept: Kept | None = None

    def first_part(self) -> tuple[Any, Any, Any]:
        return self.files.first_part()

    def parts(self) -> Iterator[tuple[Any, Any, Any]]:
        if self.kept is not None:
            yield from self.files.parts()
            return
        parts: list[
            list[Any]
        ] = []  # each is the priorities, the rows' own columns and the members'
        n_rows = 0
        for _, P, y, weights, groups in self.files.rows():
            yield P, y, weights
            part = [pl.Series(priorities(n_rows, len(y))), y, weights, groups, *P.values()]
            n_rows += len(y)
            parts.append(self.thinned(part, n_rows))
            if sum(len(part[0]) for part in parts) > 2 * self.capacity:
                parts = [self.thinned(joined(parts), n_rows)]
        _, y, weights, groups, *outputs = self.thinned(joined(parts), n_rows)
        self.kept = Kept(dict(zip(self.files.members, outputs, strict=True)), y, weights, groups)
        self.n_rows = n_rows

    def thinned(self, part: list[Any], n_rows: int) -> list[Any]:
        rows = np.flatnonzero(part[0].to_numpy() < 2.0**32 * self.capacity / n_rows)
        return [None if item is None else item[rows] for item in part]

    @property
    def is_whole(self) -> bool:
        return self.n_rows is not None and self.n_rows <= self.capacity


def joined(parts: list[list[Any]]) -> list[Any]:
    return [None if x[0] is None else pl.concat(x, rechunk=True) for x in zip(*parts, strict=True)]
