"""Finds the rows in which no member is missing."""

from .language import Doubles, kernel
from .tile import Rows, tile_rows
from .truth import Truth, load_training


@kernel
def weigh_complete(start: int, stop: int, rows: Rows, truth: Truth, weights: Doubles) -> int:
    """Copy the weights of the complete rows into `weights`, which starts as zeros."""
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        for at in range(count):
            weights[rows.picks[at]] = truth.weight[at]
    return stop
