"""Where the rows live: in memory, in a stream of batches, or in Dask chunks."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .arrays import as_column
from .labels import distinct_labels, unite
from .table import Table, as_table

Result = TypeVar("Result")


class Batch(NamedTuple):
    table: Table
    y: Any
    weight: Any
    offset: int  # the number of rows before this batch


def make_batch(P: Any, y: Any, weight: Any, offset: int = 0) -> Batch:
    table = as_table(P)
    if y is None and weight is None:
        return Batch(table, None, None, offset)
    y, weight = as_column(y, "y", table.n_rows), as_column(weight, "sample_weight", table.n_rows)
    return Batch(table, y, weight, offset)


class Source:
    """Rows that this process can reach as one batch."""

    is_local = True  # whether blocks are read in this process, one after another
    is_random_access = True
    task: str | None = None  # what a stream says of itself
    classes: NDArray[Any] | None = None

    def __init__(self, batch: Batch) -> None:
        self.first = batch
        self.n_rows: int | None = batch.table.n_rows

    def batches(self) -> Iterator[Batch]:
        yield self.first

    def count_rows(self) -> int:
        return self.first.table.n_rows

    def reduce(
        self, function: Callable[[Batch], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        return functools.reduce(merge, map(function, self.batches()))

    def map_rows(self, function: Callable[[Batch], NDArray[Any]]) -> Any:
        """Apply a function that gives one result for each row."""
        return function(self.first)

    def labels(self) -> NDArray[Any] | None:
        """The sorted labels in y."""
        if self.first.y is None:
            return None
        return self.reduce(lambda batch: distinct_labels(batch.y), unite)


class Stream(ABC):
    """Rows that arrive in batches, in the same order each time. It may stand in for P and y."""

    n_rows: int | None = None
    task: str | None = None
    classes: NDArray[Any] | None = None

    @abstractmethod
    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        """Yield (P, y) for each batch, and at least one; y is None if there is no truth."""

    def first_batch(self) -> tuple[Any, Any]:
        return next(iter(self))


class StreamSource(Source):
    is_random_access = False

    def __init__(self, stream: Stream) -> None:
        super().__init__(make_batch(*stream.first_batch(), None))
        self.stream, self.n_rows = stream, stream.n_rows
        self.task, self.classes = stream.task, stream.classes

    def batches(self) -> Iterator[Batch]:
        offset = 0
        for P, y in self.stream:
            batch = make_batch(P, y, None, offset)
            offset += batch.table.n_rows
            yield batch
        self.n_rows = offset

    def count_rows(self) -> int:
        if self.n_rows is None:
            return sum(batch.table.n_rows for batch in self.batches())
        return self.n_rows

    def map_rows(self, function: Callable[[Batch], NDArray[Any]]) -> Any:
        return np.concatenate([function(batch) for batch in self.batches()])
