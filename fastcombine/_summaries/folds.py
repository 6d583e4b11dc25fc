"""Deals the rows of a stream, whose length is unknown, to cross-validation folds.

Runs of neighbouring rows go to the folds in rotation. Runs lengthen as the stream does, so that
time-ordered rows are held out in long stretches, yet stay short enough that each class of a file
sorted by class reaches several folds.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block


def deal(position: int, n_rows: int, n_strata: int) -> tuple[NDArray[np.int64], int]:
    """Where each run ends, counted from `position`, and the number of the first run."""
    per_doubling = min(max(16, 4 * n_strata), 256)
    n_doublings = max(1, ((position + n_rows) // per_doubling).bit_length())
    lengths = np.repeat(np.append(1, 2 ** np.arange(n_doublings)), per_doubling)
    stops = lengths.cumsum() - position
    first, last = np.searchsorted(stops, [1, max(n_rows, 1)])
    return np.minimum(stops[first : last + 1], n_rows), int(first)


def runs_of(block: Block) -> tuple[NDArray[np.int64], int]:
    """The same for a block, in which only the rows that exist are dealt."""
    n_strata = block.schema.problem.n_strata
    if block.existing is None:
        return deal(block.position, block.n_rows, n_strata)
    stops, first = deal(block.position, len(block.existing), n_strata)
    return np.append(block.existing[stops[:-1]], block.n_rows), first


@dataclass(frozen=True)
class InFold:
    """Selects the rows of one fold, or all the others."""

    fold: int
    n_folds: int
    inside: bool = True

    def __call__(self, block: Block) -> NDArray[np.bool_]:
        stops, first = runs_of(block)
        folds = (first + np.arange(len(stops))) % self.n_folds
        return np.repeat((folds == self.fold) == self.inside, np.diff(stops, prepend=0))
