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

    def __init__(self, batch: Batch, sizes: tuple[int, ...] | None = None) -> None:
        super().__init__(batch)
        self.sizes: tuple[int, ...] = sizes or next(filter(is_dask, batch.table.sources)).chunks[0]
        self.offsets = [0, *itertools.accumulate(self.sizes)][:-1]
        tables = batch.table, batch.y, batch.weight, *batch.context.values()
        self.arrays = [chunked(x, self.sizes) for table in tables if table for x in table.sources]
        self.templates = [table and without_rows(table) for table in tables]

    def tasks(self, function: Callable[[Batch], Any]) -> list[Any]:
        on_chunk = OnChunk(function, self.templates, list(self.first.context))
        call = dask.delayed(on_chunk, traverse=False)
        parts = [array.to_delayed().ravel() for array in self.arrays]
        return [call(*chunk) for chunk in zip(self.offsets, self.sizes, *parts, strict=True)]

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
        context = {name: without_rows(table) for name, table in self.first.context.items()}
        empty = function(Batch(without_rows(self.first.table), None, None, 0, context))
        parts = [
            dask.array.from_delayed(task, (size, *empty.shape[1:]), meta=empty)
            for task, size in zip(self.tasks(function), self.sizes, strict=True)
        ]
        return dask.array.concatenate(parts)

    def truth(self) -> Source:
        # Reading y alone spares the workers from computing P.
        assert self.first.y is not None
        return DaskSource(self.first._replace(table=self.first.y), self.sizes)


class OnChunk:
    """Rebuilds a batch on a worker. As a plain object, Dask passes it along unexamined."""

    def __init__(
        self,
        function: Callable[[Batch], Any],
        templates: list[Table | None],
        context_names: list[str],
    ) -> None:
        self.function, self.templates, self.context_names = function, templates, context_names

    def __call__(self, offset: int, n_rows: int, *chunks: Any) -> Any:
        remaining = iter(chunks)

        def filled(template: Table) -> Table:
            sources = [next(remaining) for _ in template.sources]
            for source, empty in zip(sources, template.sources, strict=True):
                if source.shape != (declared := (n_rows, *empty.shape[1:])):
                    raise ValueError(
                        f"A Dask chunk has shape {source.shape}, but its array declares {declared}."
                    )
            return template.with_sources(sources)

        table, y, weight, *others = (template and filled(template) for template in self.templates)
        assert table is not None
        context = dict(zip(self.context_names, others, strict=True))
        return self.function(Batch(table, y, weight, offset, context))


def without_rows(table: Table) -> Table:
    pairs = zip(table.sources, table.dtypes, strict=True)
    return table.with_sources([np.empty((0, *source.shape[1:]), dtype) for source, dtype in pairs])


def chunked(array: Any, row_chunks: tuple[int, ...]) -> Any:
    """The array with the given chunks of rows, each whole in its other axes."""
    chunks = (row_chunks, *array.shape[1:])
    if is_dask(array):
        return array.rechunk(chunks)
    return dask.array.from_array(read_rows(array, slice(None)), chunks, name=False)
