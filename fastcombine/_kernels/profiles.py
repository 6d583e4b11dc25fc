"""Copies rows out as plain decision profiles, for methods that keep a sample of them."""

from .language import LANES, Reals2, kernel
from .output import store_rows
from .tile import COMPLETE, Rows, count_groups, load_tile, tile_rows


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
