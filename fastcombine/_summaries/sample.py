"""A bounded sample of rows, for the few steps that need rows and not just their moments."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import StoppedError, run
from .._inputs.block import Block, profile_block
from .._kernels.profiles import copy_profiles
from .base import Floats

MAX_ROWS = 4096
MAX_CELLS = 2**21
GOLDEN = np.uint32(0x9E3779B9)  # multiples of 2³² / φ spread evenly over any stretch of rows


def priorities(position: int, n_rows: int) -> NDArray[np.uint32]:
    priority = np.arange(n_rows, dtype=np.uint32)
    priority += np.uint32(position % 2**32)
    priority *= GOLDEN
    return priority


def copy_rows(block: Block, rows: NDArray[np.intp]) -> tuple[Block, NDArray[np.intp]]:
    """Rows of positive weight as plain profiles, and which of them were complete."""
    part, schema = block.take(rows), block.schema
    profiles, weights = np.empty((len(rows), schema.n_cells), block.precision), np.empty(len(rows))
    tile_rows = part.tile_rows()
    arguments = part.rows(tile_rows), part.truth(tile_rows), profiles, weights
    try:
        run(
            copy_profiles,
            part.precision,
            len(rows),
            2 * schema.n_cells,
            *arguments,
            granule=tile_rows,
        )
    except StoppedError as stopped:
        raise StoppedError(int(rows[stopped.row])) from None
    copy = profile_block(
        profiles.reshape(-1, schema.n_members, schema.n_classes), part.target, weights
    )
    complete = np.flatnonzero(weights)
    return (copy if len(complete) == len(rows) else copy.take(complete)), complete


def plain_parts(block: Block) -> Iterator[Block]:
    """The rows that count, as plain profiles, a few at a time."""
    rows, step = block.counted_rows(), max(1, 2 * MAX_CELLS // block.schema.n_cells)
    for start in range(0, len(rows), step):
        yield copy_rows(block, rows[start : start + step])[0]


@dataclass(frozen=True)
class Sample:
    """The rows of lowest priority. Priority depends on position alone, so samples merge."""

    priority: NDArray[np.uint32]
    profiles: NDArray[Any]
    target: Floats
    weight: Floats
    capacity: int
    n_offered: int  # rows of positive weight that it was drawn from

    @classmethod
    def of(cls, block: Block, max_rows: int = MAX_ROWS) -> "Sample":
        capacity = min(max_rows, max(MAX_CELLS // block.schema.n_cells, 64))
        priority = priorities(block.position, block.n_rows)
        if block.weight.size or block.n_rows <= capacity:
            rows = block.counted_rows()
            n_offered = len(rows)
        else:
            rows = np.flatnonzero(priority <= min(2**33 * capacity // block.n_rows, 2**32 - 1))
            n_offered = block.n_rows
        rows = rows[lowest(priority[rows], capacity)]
        copy, complete = copy_rows(block, rows)
        kept = priority[rows[complete]]
        return cls(kept, copy.arrays[0], copy.target, copy.weight, capacity, n_offered)

    def __add__(self, other: "Sample") -> "Sample":
        keep = lowest(np.concatenate([self.priority, other.priority]), self.capacity)
        ours, theirs = np.split(keep, [np.searchsorted(keep, len(self.priority))])
        theirs = theirs - len(self.priority)

        def join(name: str) -> NDArray[Any]:
            mine, yours = getattr(self, name), getattr(other, name)
            return np.concatenate([mine[ours], yours[theirs]]) if len(mine) + len(yours) else mine

        rows = join("priority"), join("profiles"), join("target"), join("weight")
        return Sample(*rows, self.capacity, self.n_offered + other.n_offered)

    def block(self) -> Block:
        return profile_block(self.profiles, self.target, self.weight)


def lowest(priority: NDArray[np.uint32], count: int) -> NDArray[np.intp]:
    """Where the lowest priorities are, in their present order."""
    if len(priority) <= count:
        return np.arange(len(priority))
    return np.sort(np.argpartition(priority, count)[:count])
