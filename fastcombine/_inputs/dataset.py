"""Rows and their meaning together: what every method reads its input through."""

import functools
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
from .diagnose import explain
from .reader import Reader, Selector, precision_of
from .schema import Schema
from .source import Batch, Source, Stream, StreamSource, make_batch

Result = TypeVar("Result")

# Writes a block's results into the array that it is given.
Scorer = Callable[[Block, NDArray[Any]], None]


def open_source(P: Any, y: Any = None, sample_weight: Any = None) -> Source:
    if type(P) is np.ndarray and y is None and sample_weight is None:
        return Source(make_batch(P, None, None))
    if isinstance(P, Stream):
        if y is not None or sample_weight is not None:
            raise ValueError("Files bring their own truth: pass neither y nor sample_weight.")
        return StreamSource(P)
    if is_dask(P) and not hasattr(P, "chunks"):
        raise TypeError("Pass a Dask data frame as frame.to_dask_array(lengths=True).")
    if any(is_dask(x) and np.isnan(x.shape[0]) for x in (P, y, sample_weight)):
        raise ValueError("The Dask array's chunk sizes are unknown: call compute_chunk_sizes().")
    batch = make_batch(P, y, sample_weight)
    if any(map(is_dask, batch.table.sources)):
        from .dask_source import DaskSource

        return DaskSource(batch)
    return Source(batch)


def omits(nan_policy: str) -> bool:
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f"nan_policy must be 'raise' or 'omit', not {nan_policy!r}.")
    return nan_policy == "omit"


@dataclass(slots=True)
class Dataset:
    source: Source
    reader: Reader

    @property
    def schema(self) -> Schema:
        return self.reader.schema

    @property
    def precision(self) -> str:
        return precision_of(self.source.first.table)

    def select(self, selector: Selector) -> "Dataset":
        """The same rows, with weight 0 for those that the selector leaves out."""
        return Dataset(self.source, replace(self.reader, selector=selector))

    def reduce(
        self,
        summarise: Callable[[Block], Result],
        merge: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """Summarise each block, and merge the summaries in row order."""
        progress.begin_pass(self.source.n_rows)
        return self.source.reduce(
            functools.partial(reduce_batch, self.reader, summarise, merge), merge
        )

    def score(self, scorer: Scorer, width: int | None, labels: NDArray[Any] | None = None) -> Any:
        """One result for each row: `width` reals, or one if None, or an item of `labels`."""
        progress.begin_pass(self.source.n_rows)
        return self.source.map_rows(
            functools.partial(score_batch, self.reader, scorer, width, labels)
        )


def checked(
    reader: Reader, function: Callable[..., Result], block: Block, *arguments: Any
) -> Result:
    try:
        return function(block, *arguments)
    except StoppedError as stopped:
        raise explain(block, stopped.row, reader) from None


def reduce_batch(
    reader: Reader,
    summarise: Callable[[Block], Result],
    merge: Callable[[Result, Result], Result],
    batch: Batch,
) -> Result:
    summaries = (checked(reader, summarise, block) for block in reader.blocks(batch))
    return functools.reduce(merge, summaries)


def score_batch(
    reader: Reader, scorer: Scorer, width: int | None, labels: NDArray[Any] | None, batch: Batch
) -> NDArray[Any]:
    n_rows = batch.table.n_rows
    if labels is None:
        result = np.empty((n_rows, width or 1), precision_of(batch.table))
    else:
        result = np.empty(n_rows, labels.dtype)
    # Classes 0, 1, 2, ... are their own indices.
    in_place = labels is None or (
        labels.dtype == np.int64 and labels[0] == 0 and labels[-1] == len(labels) - 1
    )
    for block in reader.blocks(Batch(batch.table, None, None, batch.offset)):
        part = result[block.offset - batch.offset :][: block.n_rows]
        if labels is None or in_place:
            checked(reader, scorer, block, part)
        else:
            codes = np.empty(block.n_rows, np.int64)
            checked(reader, scorer, block, codes)
            labels.take(codes, out=part, mode="clip")
    return result[:, 0] if labels is None and width is None else result
