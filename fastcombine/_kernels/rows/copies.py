"""Copies out what the loader sees: plain decision profiles, or which rows are complete."""

from ..language import LANES, Doubles, Reals2, kernel
from .output import store_rows
from .tile import COMPLETE, Rows, count_groups, load_tile, tile_rows
from .truth import Truth, load_training


@kernel
def copy_profiles(start: int, stop: int, rows: Rows, out: Reals2) -> int:
    """Every row must be complete."""
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if load_tile(rows, first, count) != COMPLETE:
            return first
        for group in range(count_groups(count)):
            n_lanes = min(LANES, count - group * LANES)
            store_rows(rows.tile, group, n_lanes, out, first + group * LANES)
    return stop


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
