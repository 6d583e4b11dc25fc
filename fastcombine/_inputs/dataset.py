"""Rows and their meaning together: what every method reads its input through."""

import functools
import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import StoppedError
from . import progress
from .arrays import is_dask
from .block import Block
from .context import NO_CONTEXT, Context
from .diagnose import explain
from .infer import infer_schema
from .reader import Reader, keep_only, precision_of
from .schema import Schema
from .source import Batch, Source, Stream, StreamSource, make_batch

Result = TypeVar("Result")

# Writes a block's results into the array that it is given: (rows, outputs), or class indices.
Scorer = Callable[[Block, NDArray[Any]], None]

# Which of a block's rows to use.
Selector = Callable[[Block], NDArray[np.bool_]]


def open_source(
    P: Any, y: Any = None, sample_weight: Any = None, context: Context = NO_CONTEXT
) -> Source:
    if isinstance(P, Stream):
        if y is not None or sample_weight is not None:
            raise ValueError("Files bring their own truth: pass neither y nor sample_weight.")
        for name in context:
            raise ValueError(f"Files bring their own columns: give {name}= to PredictionFiles.")
        return StreamSource(P)
    batch = make_batch(P, y, sample_weight, context)
    if any(map(is_dask, batch.table.sources)):
        from .dask_source import DaskSource

        return DaskSource(batch)
    return Source(batch)


def open_training(
    source: Source,
    nan_policy: str,
    task: str | None = None,
    classes: Any = None,
    inputs: str = "probabilities",
    schema: Schema | None = None,
    levels: Any = None,
) -> "Dataset":
    """Rows to learn from. Unless an earlier batch has fixed the schema, it is inferred."""
    omit = omits(nan_policy)
    if source.first.y is None:
        raise ValueError("This requires y to be passed, but the target y is None.")
    has_groups = "by" in source.first.context
    if schema is None:
        schema = infer_schema(source, task, classes, inputs, levels)
        schema = replace(schema, has_groups=True) if has_groups else schema
    elif schema.has_groups != has_groups:
        raise ValueError("by= must be given with every batch of rows, or with none.")
    return Dataset(source, Reader(schema, omit))


def omits(nan_policy: str) -> bool:
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f"nan_policy must be 'raise' or 'omit', not {nan_policy!r}.")
    return nan_policy == "omit"


@dataclass(slots=True)
class Dataset:
    source: Source
    reader: Reader
    steps: tuple[Callable[[Block], Block], ...] = ()  # what is done to each block that is reduced
    groups: Any = None  # of the rows, for cross-validation

    @property
    def schema(self) -> Schema:
        return self.reader.schema

    @property
    def precision(self) -> str:
        return precision_of(self.source.first.table)

    @property
    def is_weighted(self) -> bool:
        return self.source.first.weight is not None

    def with_schema(self, schema: Schema) -> "Dataset":
        return replace(self, reader=replace(self.reader, schema=schema))

    def then(self, step: Callable[[Block], Block]) -> "Dataset":
        return replace(self, steps=(*self.steps, step))

    def numbered(self, n_before: int = 0) -> "Dataset":
        """The same, with the positions of the rows that exist: complete ones of positive weight."""
        if any(isinstance(step, Numbering) for step in self.steps):
            return self
        has_holes = self.is_weighted or self.reader.omit
        starts = {0: n_before} if has_holes else None
        if has_holes and not self.source.is_local:
            offsets, counts = zip(*self.reduce(count_existing), strict=True)
            starts = dict(
                zip(offsets, itertools.accumulate(counts, initial=n_before), strict=False)
            )
        return self.then(Numbering(n_before, starts))

    def select(self, selector: Selector) -> "Dataset":
        """The same rows, with weight 0 for those that the selector leaves out."""
        return self.numbered().then(functools.partial(keep_selected, selector))

    def reduce(
        self,
        summarise: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """Summarise each block, and merge the summaries in row order."""
        progress.begin_pass(self.source.n_rows)
        of_batch = functools.partial(reduce_batch, self.reader, self.steps, summarise, merge)
        return self.source.reduce(of_batch, merge)

    def values(self, scorer: Scorer, dtype: Any = None) -> Any:
        """A value for each row and output; by default a real of the input's precision."""
        progress.begin_pass(self.source.n_rows)
        return self.source.map_rows(functools.partial(batch_values, self.reader, scorer, dtype))

    def choices(self, scorer: Scorer, choices: NDArray[Any]) -> Any:
        """For each row, the item whose index the scorer gives."""
        progress.begin_pass(self.source.n_rows)
        return self.source.map_rows(functools.partial(batch_choices, self.reader, scorer, choices))


@dataclass(frozen=True)
class Numbering:
    n_before: int
    # By offset, the position of each block; None if no row is left out.
    starts: dict[int, int] | None

    def __call__(self, block: Block) -> Block:
        if self.starts is None:
            block.position = self.n_before + block.offset
            return block
        block = block.without_gaps()
        block.position, block.existing = self.starts[block.offset], block.counted_rows()
        self.starts[block.offset + block.n_rows] = block.position + len(block.existing)
        return block


def count_existing(block: Block) -> list[tuple[int, int]]:
    return [(block.offset, len(block.without_gaps().counted_rows()))]


def keep_selected(selector: Selector, block: Block) -> Block:
    return replace(block, weight=keep_only(block.weight, selector(block)))


def reduce_batch(
    reader: Reader,
    steps: tuple[Callable[[Block], Block], ...],
    summarise: Callable[[Block], Result],
    merge: Callable[[Result, Result], Result],
    batch: Batch,
) -> Result:
    def of_block(block: Block) -> Result:
        try:
            for step in steps:
                block = step(block)
            return summarise(block)
        except StoppedError as stopped:
            raise explain(block, stopped.row, reader) from None

    return functools.reduce(merge, map(of_block, reader.blocks(batch)))


def fill(reader: Reader, scorer: Scorer, batch: Batch, result: NDArray[Any]) -> None:
    for block in reader.blocks(Batch(batch.table, None, None, batch.offset, batch.context)):
        try:
            scorer(block, result[block.offset - batch.offset :][: block.n_rows])
        except StoppedError as stopped:
            raise explain(block, stopped.row, reader) from None


def batch_values(reader: Reader, scorer: Scorer, dtype: Any, batch: Batch) -> NDArray[Any]:
    shape = batch.table.n_rows, reader.schema.n_outputs
    result = np.empty(shape, dtype or precision_of(batch.table))
    fill(reader, scorer, batch, result)
    return result if reader.schema.has_output_axis else result[:, 0]


def batch_choices(
    reader: Reader, scorer: Scorer, choices: NDArray[Any], batch: Batch
) -> NDArray[Any]:
    def choose(block: Block, out: NDArray[Any]) -> None:
        indices = np.empty(block.n_rows, np.int64)
        scorer(block, indices)
        choices.take(indices, out=out, mode="wrap")

    result = np.empty(batch.table.n_rows, choices.dtype)
    # Classes 0, 1, 2, ... are their own indices.
    are_indices = choices.dtype == np.int64 and choices[0] == 0 and choices[-1] == len(choices) - 1
    fill(reader, scorer if are_indices else choose, batch, result)
    return result
