"""A bounded sample of rows, for the few steps that need rows and not just their moments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import StoppedError, run
from .._inputs.block import NOTHING, Block, plain_block
from .._inputs.dataset import Dataset
from .._inputs.faults import require_rows
from .._inputs.schema import Schema
from .._kernels.rows.copies import copy_profiles
from .base import Floats, Summary
from .limits import Size, refuse_oversized

MAX_ROWS = 4096
MAX_CELLS = 2**21
GOLDEN = np.uint32(0x9E3779B9)  # multiples of 2³² / φ spread evenly over any stretch of rows


def priorities(position: int, n_rows: int) -> NDArray[np.uint32]:
    priority = np.arange(n_rows, dtype=np.uint32)
    priority += np.uint32((position + 1) % 2**32)
    priority *= GOLDEN
    return priority


def copy_rows(block: Block, rows: NDArray[np.intp]) -> Block:
    """Some complete rows, as kernels see them: (rows, members, outputs)."""
    part, schema = block.take(rows), block.schema
    values, tile_rows = np.empty((len(rows), schema.n_cells), block.precision), part.tile_rows()
    job = part.job(tile_rows, 2 * schema.n_cells)
    try:
        run(copy_profiles, job, rows=part.rows(tile_rows), out=values)
    except StoppedError as stopped:
        raise StoppedError(int(rows[stopped.row])) from None
    shaped = values.reshape(-1, schema.n_members, schema.n_outputs)
    weight = part.weight if block.weight.size else np.ones(len(rows))
    return replace(plain_block(schema.loaded, shaped, part.target, weight), context=part.context)


def plain_parts(block: Block, max_cells: int = 2 * MAX_CELLS) -> Iterator[Block]:
    """The rows that count, as kernels see them, a few at a time."""
    block = block.without_gaps()
    rows, step = block.counted_rows(), max(1, max_cells // block.schema.n_cells)
    for start in range(0, len(rows), step):
        yield copy_rows(block, rows[start : start + step])


def all_rows(data: Dataset, cheaper: str) -> Block:
    """Every row that counts, as one plain block in memory."""
    # The parts, their join and a method's own arrangement of it overlap.
    row_bytes = data.schema.n_cells * np.dtype(data.precision).itemsize
    refuse_oversized(Size(0, cheaper), n_held=3 * data.source.count_rows() * row_bytes)
    parts = data.reduce(list_parts)
    require_rows(len(parts))
    joined = zip(*((part.arrays[0], part.target, part.weight) for part in parts), strict=True)
    return plain_block(data.schema.loaded, *map(np.concatenate, joined))


def list_parts(block: Block) -> list[Block]:
    return list(plain_parts(block))


@dataclass(frozen=True)
class Sample(Summary):
    """Priority sampling (Duffield, Lund and Thorup, 2007), which merges.

    It keeps the rows for which a number drawn from the position, over the weight, is lowest.
    """

    priority: Floats
    profiles: NDArray[Any]
    target: NDArray[Any]
    weight: Floats
    capacity: int
    n_offered: int  # the rows that it was drawn from
    offered_weight: float

    @classmethod
    def of(cls, block: Block, max_rows: int = MAX_ROWS, max_cells: int = MAX_CELLS) -> "Sample":
        """The block must have been numbered."""
        capacity = min(max_rows, max(max_cells // block.schema.n_cells, 64))
        n_existing = block.n_rows if block.existing is None else len(block.existing)
        draws = priorities(block.position, n_existing)
        if block.weight.size:
            rows = np.arange(n_existing) if block.existing is None else block.existing
            counts = block.weight[rows] > 0
            rows, offered = rows[counts], (int(counts.sum()), float(block.weight.sum()))
            with np.errstate(over="ignore"):
                priority = draws[counts] / block.weight[rows]
        else:
            rows = np.flatnonzero(draws <= min(2**33 * capacity // max(n_existing, 1), 2**32 - 1))
            priority, offered = draws[rows].astype(float), (n_existing, float(n_existing))
        kept = lowest(priority, capacity)
        copy = copy_rows(block, rows[kept])
        return cls(priority[kept], copy.arrays[0], copy.target, copy.weight, capacity, *offered)

    @property
    def total_weight(self) -> float:
        return self.offered_weight

    @property
    def is_whole(self) -> bool:
        return self.n_offered <= self.capacity

    def __add__(self, other: "Sample") -> "Sample":
        keep = lowest(np.concatenate([self.priority, other.priority]), self.capacity)
        ours, theirs = np.split(keep, [np.searchsorted(keep, len(self.priority))])
        theirs = theirs - len(self.priority)

        def join(name: str) -> NDArray[Any]:
            mine, yours = getattr(self, name), getattr(other, name)
            return np.concatenate([mine[ours], yours[theirs]]) if len(mine) + len(yours) else mine

        rows = join("priority"), join("profiles"), join("target"), join("weight")
        offered = self.n_offered + other.n_offered, self.offered_weight + other.offered_weight
        return Sample(*rows, self.capacity, *offered)

    def scaled(self, factor: float) -> "Sample":
        with np.errstate(over="ignore", divide="ignore"):
            priority = self.priority / factor
        weight, offered = self.weight * factor, self.offered_weight * factor
        return replace(self, priority=priority, weight=weight, offered_weight=offered)

    def block(self, schema: Schema) -> Block:
        """The rows, weighted so that the light ones speak for the others like them."""
        weight = self.weight
        if not self.is_whole:
            weight = np.maximum(weight, 2.0**32 / self.priority.max())
            weight *= self.weight.sum() / weight.sum()
        return plain_block(
            schema.loaded, self.profiles, self.target, weight if len(weight) else NOTHING
        )


def lowest(priority: Floats, count: int) -> NDArray[np.intp]:
    """Where the lowest priorities are, in their present order."""
    if len(priority) <= count:
        return np.arange(len(priority))
    return np.sort(np.argpartition(priority, count)[:count])
