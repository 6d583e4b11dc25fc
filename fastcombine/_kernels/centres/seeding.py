"""The pass behind each step of k-means++."""

from ..language import LANES, Reals, Reals2, Reals3, Vecs2, kernel
from ..primitives import load, minimum, splat, store
from ..rows.tile import REFUSED, Rows, count_groups, load_tile, tile_rows
from .products import add_distances


@kernel
def try_seeds(
    start: int,
    stop: int,
    rows: Rows,
    seeds: Reals3,
    nearest: Reals,
    offset: int,
    sums: Vecs2,
    out: Reals2,
) -> int:
    """Each row's squared distance to its nearest centre, if each seed were added.

    `out` is (seed, row). It and `nearest` cover all blocks, and have a vector of spare room.
    """
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if load_tile(rows, first, count) == REFUSED:
            return first
        for group in range(count_groups(count)):
            for seed in range(sums.shape[1]):
                sums[0, seed] = splat(0)
            add_distances(rows.tile, group, 0, rows.n_members, seeds, sums)
            row = offset + first + group * LANES
            for seed in range(out.shape[0]):
                store(out, (seed, row), minimum(sums[0, seed], load(nearest, row)))
    return stop
