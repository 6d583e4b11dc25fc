"""Where the rows live: in memory, in a stream of batches, or in Dask chunks."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .context import NO_CONTEXT, Context, context_table
from .frames import common_index
from .labels import distinct_labels, unite
from .table import EXPECTED, Table, as_table, from_member

Result = TypeVar("Result")


class Batch(NamedTuple):
    table: Table
    y: Table | None
    weight: Table | None
    offset: int  # the number of rows before this batch
    context: Context = NO_CONTEXT


class Part(NamedTuple):
    """Some rows as they are given."""

    P: Any
    y: Any = None
    weight: Any = None
    context: Context = NO_CONTEXT


def make_batch(
    P: Any, y: Any, weight: Any, context: Context = NO_CONTEXT, offset: int = 0
) -> Batch:
    table = as_table(P)
    if y is not None:
        y = beside(table, y, "y")
        # A lone column is a plain truth, unless the members too have an axis of one output.
        y.has_output_axis &= y.widths != (1,) or (table.has_output_axis and table.widths[0] == 1)
    if weight is not None:
        weight = beside(table, weight, "sample_weight")
        if weight.widths != (1,):
            raise ValueError("sample_weight must hold one number for each row.")
    if context:
        context = {name: context_table(table, values, name) for name, values in context.items()}
    return Batch(table, y, weight, offset, context)


def beside(table: Table, values: Any, name: str) -> Table:
    """Values that belong to a table's rows."""
    other = from_member(values, name)
    if other.n_rows != table.n_rows:
        raise ValueError(f"P has {table.n_rows} rows but {name} has {other.n_rows}. {EXPECTED}")
    table.index = common_index(table.index, other.index, name)
    return other


class Source:
    """Rows that this process can reach as one batch."""

    is_local = True  # whether blocks are read in this process, one after another
    is_random_access = True
    task: str | None = None  # what a stream says of itself
    classes: NDArray[Any] | None = None
    inputs = "probabilities"
    levels: tuple[float, ...] | None = None

    def __init__(self, batch: Batch) -> None:
        self.first = batch
        self.n_rows: int | None = batch.table.n_rows

    def batches(self) -> Iterator[Batch]:
        yield self.first

    def groups(self) -> Any:
        return None

    def inputs_or(self, inputs: str) -> str:
        """What a stream says that its members give, unless the caller says something else."""
        return self.inputs if inputs == "probabilities" else inputs

    def count_rows(self) -> int:
        return self.first.table.n_rows

    def reduce(
        self, function: Callable[[Batch], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        return functools.reduce(merge, map(function, self.batches()))

    def map_rows(self, function: Callable[[Batch], NDArray[Any]]) -> Any:
        """Apply a function that gives one result for each row."""
        return function(self.first)

    def truth(self) -> "Source":
        """A source whose batches need hold only y and the weights."""
        return self

    def labels(self) -> NDArray[Any]:
        """The sorted labels in y, on the rows that count."""
        return self.truth().reduce(lambda batch: labels_in(batch.y, batch.weight), unite)

    def votes(self) -> NDArray[Any]:
        """The same for P."""
        return self.reduce(lambda batch: labels_in(batch.table, batch.weight), unite)


def labels_in(table: Table | None, weight: Table | None) -> NDArray[Any]:
    assert table is not None
    found = [distinct_labels(source, weight and weight.sources[0]) for source in table.sources]
    return found[0] if len(found) == 1 else unite(*found)


class Stream(ABC):
    """Rows that arrive in batches, in the same order each time. It may stand in for P and y."""

    n_rows: int | None = None
    task: str | None = None
    classes: NDArray[Any] | None = None
    inputs = "probabilities"
    levels: tuple[float, ...] | None = None

    @abstractmethod
    def parts(self) -> Iterator[Part]:
        """Yield each batch, and at least one."""

    def first_part(self) -> Part:
        return next(self.parts())

    def groups(self) -> Any:
        return None


class StreamSource(Source):
    is_random_access = False

    def __init__(self, stream: Stream) -> None:
        super().__init__(make_batch(*stream.first_part()))
        self.stream, self.n_rows = stream, stream.n_rows
        self.task, self.classes, self.inputs = stream.task, stream.classes, stream.inputs
        self.levels = stream.levels

    def groups(self) -> Any:
        return self.stream.groups()

    def batches(self) -> Iterator[Batch]:
        """Arrays are sized by an earlier pass's count, so no later one may differ from it."""
        offset, changed = 0, "The number of rows has changed since it was first counted."
        for part in self.stream.parts():
            batch = make_batch(*part, offset=offset)
            offset += batch.table.n_rows
            if self.n_rows is not None and offset > self.n_rows:
                raise ValueError(changed)
            yield batch
        if self.n_rows not in (None, offset):
            raise ValueError(changed)
        self.n_rows = offset

    def count_rows(self) -> int:
        if self.n_rows is None:
            return sum(batch.table.n_rows for batch in self.batches())
        return self.n_rows

    def map_rows(self, function: Callable[[Batch], NDArray[Any]]) -> Any:
        return np.concatenate([function(batch) for batch in self.batches()])
