"""Keeps an even sample of the rows as they stream past, so that comparing needs no extra pass."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from .._files.predictions import PredictionFiles
from .._inputs.source import Stream
from .._summaries.sample import priorities


class Sampling(Stream):
    def __init__(self, files: PredictionFiles, max_cells: int) -> None:
        self.files, self.task, self.classes, self.n_rows = (
            files,
            files.task,
            files.classes,
            files.n_rows,
        )
        n_cells = len(files.members) * (1 if files.classes is None else len(files.classes))
        self.capacity = min(max(max_cells // n_cells, 1000), max_cells // 64)
        self.kept: tuple[dict[str, Any], Any] | None = None

    def first_batch(self) -> tuple[Any, Any]:
        return self.files.first_batch()

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        if self.kept is not None:
            yield from self.files
            return
        parts: list[list[Any]] = []  # each is the priorities, the truth and the members' outputs
        n_rows = 0
        for P, y in self.files:
            yield P, y
            part = [pl.Series(priorities(n_rows, len(y))), y, *P.values()]
            n_rows += len(y)
            parts.append(self.thinned(part, n_rows))
            if sum(len(part[0]) for part in parts) > 2 * self.capacity:
                parts = [self.thinned(joined(parts), n_rows)]
        _, y, *outputs = self.thinned(joined(parts), n_rows)
        self.kept, self.n_rows = (dict(zip(self.files.members, outputs, strict=True)), y), n_rows

    def thinned(self, part: list[Any], n_rows: int) -> list[Any]:
        rows = np.flatnonzero(part[0].to_numpy() < 2.0**32 * self.capacity / n_rows)
        return [item[rows] for item in part]

    @property
    def is_whole(self) -> bool:
        return self.n_rows is not None and self.n_rows <= self.capacity


def joined(parts: list[list[Any]]) -> list[Any]:
    return [pl.concat(items, rechunk=True) for items in zip(*parts, strict=True)]
