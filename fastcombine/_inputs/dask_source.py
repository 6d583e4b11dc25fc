"""Rows in Dask arrays. Work goes to the chunks, and only summaries come back."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import dask
import dask.array
import numpy as np
from numpy.typing import NDArray

from .arrays import is_dask, read_rows
from .source import Batch, Result, Source
from .table import Table

FAN_IN = 8


class DaskSource(Source):
    is_local = is_random_access = False

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch)
        table = batch.table
        arrays = [*table.sources, batch.y, batch.weight]
        row_chunks = next(array.chunks[0] for array in arrays if is_dask(array))
        self.arrays = [chunked(array, row_chunks) for array in arrays]
        self.offsets = [0, *itertools.accumulate(row_chunks)][:-1]
        self.template = table.with_sources(
            [
                np.empty((0, *source.shape[1:]), dtype)
                for source, dtype in zip(table.sources, table.dtypes, strict=True)
            ]
        )

    def tasks(self, function: Callable[[Batch], Any]) -> list[Any]:
        call = dask.delayed(OnChunk(function, self.template), traverse=False)
        parts = [
            [None] * len(self.offsets) if array is None else array.to_delayed().ravel()
            for array in self.arrays
        ]
        return [call(*chunk) for chunk in zip(self.offsets, *parts, strict=True)]

    def reduce(
        self, function: Callable[[Batch], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        level = self.tasks(function)
        fold = dask.delayed(functools.partial(functools.reduce, merge))
        while len(level) > 1:
            level = [fold(level[at : at + FAN_IN]) for at in range(0, len(level), FAN_IN)]
        result: Result = level[0].compute()
        return result

    def map_rows(self, function: Callable[[Batch], NDArray[Any]]) -> Any:
        empty = function(Batch(self.template, None, None, 0))
        sizes = self.arrays[0].chunks[0]
        parts = [
            dask.array.from_delayed(task, (size, *empty.shape[1:]), meta=empty)
            for task, size in zip(self.tasks(function), sizes, strict=True)
        ]
        return dask.array.concatenate(parts)

    def labels(self) -> NDArray[Any] | None:
        # Reading y alone spares the workers from computing P.
        y = self.arrays[-2]
        if y is None:
            return None
        only_y = Batch(Table([y], [y.dtype], y.shape[0], (1,), False), y, None, 0)
        return Source.labels(DaskSource(only_y))


class OnChunk:
    """Rebuilds a batch on a worker. As a plain object, Dask passes it along unexamined."""

    def __init__(self, function: Callable[[Batch], Any], template: Table) -> None:
        self.function, self.template = function, template

    def __call__(self, offset: int, *arrays: Any) -> Any:
        *sources, y, weight = arrays
        return self.function(Batch(self.template.with_sources(sources), y, weight, offset))


def chunked(array: Any, row_chunks: tuple[int, ...]) -> Any:
    """The array with the given chunks of rows, each whole in its other axes."""
    if array is None:
        return None
    chunks = (row_chunks, *array.shape[1:])
    if is_dask(array):
        return array.rechunk(chunks)
    return dask.array.from_array(read_rows(array, slice(None)), chunks, name=False)
