"""Copies rows out as plain decision profiles, for methods that keep a sample of them."""

from .language import LANES, Doubles, Reals2, kernel
from .output import store_rows
from .tile import Rows, count_groups, tile_rows
from .truth import Truth, load_training


@kernel
def copy_profiles(
    start: int, stop: int, rows: Rows, truth: Truth, out: Reals2, weights: Doubles
) -> int:
    """Every row must have a positive weight; one with a missing member gets 0 in `weights`."""
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        for group in range(count_groups(count)):
            n_lanes = min(LANES, count - group * LANES)
            store_rows(rows.tile, group, n_lanes, out, first + group * LANES)
        for at in range(count):
            weights[first + at] = truth.weight[at]
    return stop
