"""The log density of each row under each class's normal distribution.

A profile is seen as `n_samples` observations of `n_variables` variables: C observations of L
members, or one of all L·C cells.
"""

from ..language import Reals, Reals2, Reals3, Vecs2, kernel
from ..primitives import fma, splat
from ..rows.output import Output, emit
from ..rows.tile import ADDRESS, REFUSED, Rows, count_groups, load_tile, tile_rows
from .products import GROUPS, add_products


@kernel
def log_densities(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    means: Reals2,
    scales: Reals2,
    whiteners: Reals3,
    constants: Reals,
    deviations: Vecs2,
    whitened: Vecs2,
) -> int:
    """A diagonal model has `scales`; any other has `whiteners`, lower-triangular and packed."""
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if load_tile(rows, first, count) == REFUSED:
            return first
        for group in range(0, count_groups(count), GROUPS):
            for label in range(rows.n_outputs):
                if scales.shape[0] > 0:
                    sum_scaled(rows.tile, group, means, scales, label, whitened)
                else:
                    deviate(rows.tile, group, means, label, whiteners.shape[1], deviations)
                    sum_whitened(deviations, whiteners, label, whitened, rows.runs[0, ADDRESS])
                for step in range(GROUPS):
                    out.scores[group + step, label] = constants[label] - 0.5 * whitened[step, 4]
        emit(out, first, count)
    return stop


def sum_scaled(
    tile: Vecs2, group: int, means: Reals2, scales: Reals2, label: int, sums: Vecs2
) -> None:
    a = b = c = splat(0)
    for cell in range(means.shape[1]):
        mean, scale = splat(means[label, cell]), splat(scales[label, cell])
        gap_a = (tile[group, cell] - mean) * scale
        gap_b = (tile[group + 1, cell] - mean) * scale
        gap_c = (tile[group + 2, cell] - mean) * scale
        a, b, c = fma(gap_a, gap_a, a), fma(gap_b, gap_b, b), fma(gap_c, gap_c, c)
    sums[0, 4], sums[1, 4], sums[2, 4] = a, b, c


def deviate(
    tile: Vecs2, group: int, means: Reals2, label: int, n_variables: int, deviations: Vecs2
) -> None:
    """Subtract a class's mean, and put each observation's variables side by side."""
    n_samples = means.shape[1] // n_variables
    for sample in range(n_samples):
        for variable in range(n_variables):
            cell = variable * n_samples + sample
            mean = splat(means[label, cell])
            for step in range(GROUPS):
                deviations[step, sample * n_variables + variable] = tile[group + step, cell] - mean


def sum_whitened(
    deviations: Vecs2, whiteners: Reals3, label: int, whitened: Vecs2, idle: int
) -> None:
    """Whiten four variables at a time into ``whitened[:, :4]``; sum squares in column 4.

    There is nothing to prefetch here; `idle` is any address that is in cache.
    """
    n_variables = whiteners.shape[1]
    n_blocks = (n_variables + 3) // 4
    for step in range(GROUPS):
        whitened[step, 4] = splat(0)
    for block in range(n_blocks):
        depth, packed = min(4 * block + 4, n_variables), label * n_blocks + block
        for offset in range(0, deviations.shape[1], n_variables):
            for step in range(GROUPS):
                for variable in range(4):
                    whitened[step, variable] = splat(0)
            add_products(deviations, 0, offset, whiteners, packed, 0, depth, whitened, 0, idle, 0)
            for step in range(GROUPS):
                a = whitened[step, 0]
                b = whitened[step, 1]
                c = whitened[step, 2]
                d = whitened[step, 3]
                whitened[step, 4] += (fma(b, b, a * a)) + (fma(d, d, c * c))
