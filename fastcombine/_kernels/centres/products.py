"""Dot products between a tile's rows and a small matrix, at the processor's peak rate.

The matrix is packed as ``(block, cell, 4)``: each block holds four outputs side by side.
"""

from ..language import LANES, Reals, Reals3, Vec, Vecs2, fills_registers, kernel, never_inlined
from ..primitives import fma, maximum, prefetch, splat
from ..rows.output import Output, emit
from ..rows.tile import (
    ADDRESS,
    PREFETCH_BYTES,
    REFUSED,
    ROW_STEP,
    Rows,
    count_groups,
    load_tile,
    tile_rows,
)

GROUPS = 3  # three groups by four outputs fill twelve of the sixteen vector registers
CHUNK = 256  # cells at a time, so that three groups stay in the level 1 cache


@kernel
def affine(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    matrix: Reals3,
    origin: Reals,
    bias: Reals,
    adds_norm: bool,
) -> int:
    """``matrix @ x + bias``, where x is the profile less `origin`, which may be empty.

    `adds_norm` adds |x|², which makes the rows -2t with the biases |t|² give |x - t|².
    """
    n_cells, n_outputs = origin.shape[0], out.values.shape[1]
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if load_tile(rows, first, count) == REFUSED:
            return first
        n_groups = count_groups(count)
        if n_cells > 0:
            centre_tile(rows, n_groups, origin)
        multiply(rows, n_groups, n_outputs, matrix, bias, out.scores)
        if adds_norm:
            for group in range(n_groups):
                for output in range(n_outputs):
                    distance = out.scores[group, output] + rows.tile[group, n_cells]
                    out.scores[group, output] = maximum(splat(0), distance)
        emit(out, first, count)
    return stop


def centre_tile(rows: Rows, n_groups: int, origin: Reals) -> None:
    """Subtract the origin, and leave each row's squared norm in the spare cell."""
    tile, n_cells = rows.tile, origin.shape[0]
    for group in range(0, n_groups, GROUPS):
        norm_a = norm_b = norm_c = splat(0)
        for cell in range(n_cells):
            shift = splat(origin[cell])
            a, b = tile[group, cell] - shift, tile[group + 1, cell] - shift
            c = tile[group + 2, cell] - shift
            tile[group, cell], tile[group + 1, cell], tile[group + 2, cell] = a, b, c
            norm_a, norm_b, norm_c = fma(a, a, norm_a), fma(b, b, norm_b), fma(c, c, norm_c)
        tile[group, n_cells], tile[group + 1, n_cells] = norm_a, norm_b
        tile[group + 2, n_cells] = norm_c


@never_inlined
def multiply(
    rows: Rows, n_groups: int, n_outputs: int, matrix: Reals3, bias: Reals, scores: Vecs2
) -> None:
    tile, n_blocks, n_cells = rows.tile, matrix.shape[0], matrix.shape[1]
    for group in range(0, n_groups, GROUPS):
        for output in range(4 * n_blocks):
            start = splat(bias[output])
            for step in range(GROUPS):
                scores[group + step, output] = start
    # Memory would stand idle during the arithmetic, so the next tile is fetched meanwhile.
    ahead = (
        rows.runs[0, ADDRESS]
        + (rows.picks[0] + n_groups * LANES) * rows.runs[0, ROW_STEP]
        + PREFETCH_BYTES
    )
    pace = min(GROUPS * LANES * rows.runs[0, ROW_STEP] // (n_cells * n_blocks), 64)
    for first in range(0, n_cells, CHUNK):
        last = min(first + CHUNK, n_cells)
        for group in range(0, n_groups, GROUPS):
            for block in range(n_blocks):
                if 4 * block + 2 < n_outputs:
                    add_products(
                        tile, group, 0, matrix, block, first, last, scores, 4 * block, ahead, pace
                    )
                    ahead += (last - first) * pace
                else:
                    add_half_block(tile, group, matrix, block, first, last, scores)


@fills_registers
def add_products(
    tile: Vecs2,
    group: int,
    offset: int,
    matrix: Reals3,
    block: int,
    first: int,
    last: int,
    scores: Vecs2,
    output: int,
    ahead: int,
    pace: int,
) -> None:
    """Add the cells from ``offset + first`` to ``offset + last`` into four scores of 3 groups.

    Each step prefetches the address `ahead`, and moves it on by `pace` bytes.
    """
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = splat(0)
    for cell in range(first, last):
        at = offset + cell
        prefetch(ahead)
        ahead += pace
        a, b, c = tile[group, at], tile[group + 1, at], tile[group + 2, at]
        factor = splat(matrix[block, cell, 0])
        a0, b0, c0 = fma(a, factor, a0), fma(b, factor, b0), fma(c, factor, c0)
        factor = splat(matrix[block, cell, 1])
        a1, b1, c1 = fma(a, factor, a1), fma(b, factor, b1), fma(c, factor, c1)
        factor = splat(matrix[block, cell, 2])
        a2, b2, c2 = fma(a, factor, a2), fma(b, factor, b2), fma(c, factor, c2)
        factor = splat(matrix[block, cell, 3])
        a3, b3, c3 = fma(a, factor, a3), fma(b, factor, b3), fma(c, factor, c3)
    add_scores(scores, group, output, a0, a1, a2, a3)
    add_scores(scores, group + 1, output, b0, b1, b2, b3)
    add_scores(scores, group + 2, output, c0, c1, c2, c3)


def add_half_block(
    tile: Vecs2, group: int, matrix: Reals3, block: int, first: int, last: int, scores: Vecs2
) -> None:
    """A last block that has at most two outputs."""
    a0 = a1 = b0 = b1 = c0 = c1 = zero = splat(0)
    for cell in range(first, last):
        a, b, c = tile[group, cell], tile[group + 1, cell], tile[group + 2, cell]
        left, right = splat(matrix[block, cell, 0]), splat(matrix[block, cell, 1])
        a0, b0, c0 = fma(a, left, a0), fma(b, left, b0), fma(c, left, c0)
        a1, b1, c1 = fma(a, right, a1), fma(b, right, b1), fma(c, right, c1)
    add_scores(scores, group, 4 * block, a0, a1, zero, zero)
    add_scores(scores, group + 1, 4 * block, b0, b1, zero, zero)
    add_scores(scores, group + 2, 4 * block, c0, c1, zero, zero)


def add_scores(scores: Vecs2, group: int, output: int, a: Vec, b: Vec, c: Vec, d: Vec) -> None:
    scores[group, output] += a
    scores[group, output + 1] += b
    scores[group, output + 2] += c
    scores[group, output + 3] += d


def add_distances(
    tile: Vecs2, group: int, first: int, n_cells: int, centres: Reals3, sums: Vecs2
) -> None:
    """Add the squared distance to each centre, over some cells, to ``sums[0]``."""
    for block in range(centres.shape[0]):
        a = b = c = d = splat(0)
        for cell in range(first, first + n_cells):
            value = tile[group, cell]
            gap_a, gap_b = value - centres[block, cell, 0], value - centres[block, cell, 1]
            gap_c, gap_d = value - centres[block, cell, 2], value - centres[block, cell, 3]
            a = fma(gap_a, gap_a, a)
            b = fma(gap_b, gap_b, b)
            c = fma(gap_c, gap_c, c)
            d = fma(gap_d, gap_d, d)
        add_scores(sums, 0, 4 * block, a, b, c, d)
