"""Deals the rows of a stream, whose length is unknown, to cross-validation folds.

Runs of neighbouring rows go to the folds in rotation. Runs lengthen as the stream does, so that
time-ordered rows are held out in long stretches, yet stay short enough that each class of a file
sorted by class reaches several folds.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


def deal(offset: int, n_rows: int, n_classes: int) -> tuple[NDArray[np.int64], int]:
    """Where each run ends, counted from `offset`, and the number of the first run."""
    per_doubling = min(max(16, 4 * n_classes), 256)
    n_doublings = max(1, ((offset + n_rows) // per_doubling).bit_length())
    lengths = np.repeat(np.append(1, 2 ** np.arange(n_doublings)), per_doubling)
    stops = lengths.cumsum() - offset
    first, last = np.searchsorted(stops, [1, max(n_rows, 1)])
    return np.minimum(stops[first : last + 1], n_rows), int(first)


@dataclass(frozen=True)
class InFold:
    """Selects the rows of one fold, or all the others."""

    fold: int
    n_folds: int
    n_classes: int
    inside: bool = True

    def __call__(self, offset: int, n_rows: int) -> NDArray[np.bool_]:
        stops, first = deal(offset, n_rows, self.n_classes)
        folds = (first + np.arange(len(stops))) % self.n_folds
        return np.repeat((folds == self.fold) == self.inside, np.diff(stops, prepend=0))
