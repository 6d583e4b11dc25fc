"""Dot products between the rows of a float64 matrix, in register-sized blocks."""

from ..language import WIDE_LANES, Doubles2, Doubles3, Wide, never_inlined
from ..primitives import fma_wide, load_wide, prefetch, splat_wide, store_wide, totals

BAND = 104  # rows of 256 values that stay in half of a level 2 cache


@never_inlined
def add_gram(
    values: Doubles2,
    top: int,
    n_variables: int,
    length: int,
    gram: Doubles3,
    slot: int,
    ahead: int,
    n_bytes: int,
) -> None:
    """Add the products of the rows from `top` on to the lower triangle of ``gram[slot]``.

    Both arrays have room for `n_variables` rounded up to four; `length` is a multiple of four.
    Memory would stand idle meanwhile, so `n_bytes` from the address `ahead` on are fetched.
    """
    n_blocks = (n_variables + 3) // 4
    pace = n_bytes // (n_blocks * n_blocks)
    for band in range(0, n_variables, BAND):
        band_stop = min(band + BAND, n_variables)
        for column in range(0, band_stop, 4):
            if column >= band:
                ahead = prefetch_run(ahead, pace)
                add_diagonal_block(values, top, column, length, gram, slot)
            for row in range(max(column + 4, band), band_stop, 2):
                ahead = prefetch_run(ahead, pace)
                upper, lower = dot_block(values, top + row, top + column, length)
                add_four(gram, slot, row, column, upper)
                add_four(gram, slot, row + 1, column, lower)


def prefetch_run(address: int, n_bytes: int) -> int:
    for at in range(0, n_bytes, 64):
        prefetch(address + at)
    return address + n_bytes


def add_four(gram: Doubles3, slot: int, row: int, column: int, sums: Wide) -> None:
    store_wide(gram, (slot, row, column), load_wide(gram, (slot, row, column)) + sums)


def dot_block(values: Doubles2, row: int, column: int, length: int) -> tuple[Wide, Wide]:
    """Two rows times four. Eight running sums keep both multiply-add units busy."""
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat_wide(0)
    for at in range(0, length, WIDE_LANES):
        a, b = load_wide(values, (row, at)), load_wide(values, (row + 1, at))
        other = load_wide(values, (column, at))
        a0, b0 = fma_wide(a, other, a0), fma_wide(b, other, b0)
        other = load_wide(values, (column + 1, at))
        a1, b1 = fma_wide(a, other, a1), fma_wide(b, other, b1)
        other = load_wide(values, (column + 2, at))
        a2, b2 = fma_wide(a, other, a2), fma_wide(b, other, b2)
        other = load_wide(values, (column + 3, at))
        a3, b3 = fma_wide(a, other, a3), fma_wide(b, other, b3)
    return totals(a0, a1, a2, a3), totals(b0, b1, b2, b3)


def add_diagonal_block(
    values: Doubles2, top: int, first: int, length: int, gram: Doubles3, slot: int
) -> None:
    """Four rows times themselves: ten products, not sixteen."""
    aa = ba = bb = ca = cb = cc = da = db = dc = dd = zero = splat_wide(0)
    for at in range(0, length, WIDE_LANES):
        a, b = load_wide(values, (top + first, at)), load_wide(values, (top + first + 1, at))
        c, d = load_wide(values, (top + first + 2, at)), load_wide(values, (top + first + 3, at))
        aa = fma_wide(a, a, aa)
        ba, bb = fma_wide(b, a, ba), fma_wide(b, b, bb)
        ca, cb, cc = fma_wide(c, a, ca), fma_wide(c, b, cb), fma_wide(c, c, cc)
        da = fma_wide(d, a, da)
        db = fma_wide(d, b, db)
        dc = fma_wide(d, c, dc)
        dd = fma_wide(d, d, dd)
    add_four(gram, slot, first, first, totals(aa, zero, zero, zero))
    add_four(gram, slot, first + 1, first, totals(ba, bb, zero, zero))
    add_four(gram, slot, first + 2, first, totals(ca, cb, cc, zero))
    add_four(gram, slot, first + 3, first, totals(da, db, dc, dd))
