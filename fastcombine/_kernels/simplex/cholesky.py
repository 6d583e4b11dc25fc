"""A Cholesky factorisation that can be extended by rows, and the solves that go with it.

The factor overwrites the lower triangle, but its diagonal holds reciprocals. The array has room
for the size rounded up to four.
"""

from ..arithmetic.gram import dot_block
from ..language import WIDE_LANES, Doubles, Doubles2, never_inlined
from ..primitives import fma_wide, load_wide, splat_wide, sqrt, store_wide, total


@never_inlined
def factorise(factor: Doubles2, first: int, size: int) -> bool:
    """Factorise from row `first`, a multiple of four, on. False unless positive definite."""
    padded = (size + 3) // 4 * 4
    for row in range(size, padded):
        for column in range(padded):
            factor[row, column] = 1.0 if row == column else 0.0
    for column in range(0, padded, 4):
        for row in range(max(first, column), padded, 2):
            upper, lower = dot_block(factor, row, column, column)
            store_wide(factor, (row, column), load_wide(factor, (row, column)) - upper)
            store_wide(factor, (row + 1, column), load_wide(factor, (row + 1, column)) - lower)
        if column >= first and not factorise_corner(factor, column):
            return False
        solve_panel(factor, column, max(first, column + 4), padded)
    return True


def factorise_corner(factor: Doubles2, first: int) -> bool:
    for row in range(first, first + 4):
        for column in range(first, row + 1):
            value = factor[row, column]
            for inner in range(first, column):
                value -= factor[row, inner] * factor[column, inner]
            if column < row:
                factor[row, column] = value * factor[column, column]
            elif value > 0:
                factor[row, row] = 1.0 / sqrt(value)
            else:
                return False
    return True


def solve_panel(factor: Doubles2, a: int, first: int, stop: int) -> None:
    """Finish the four columns from `a` on, in the rows below their corner."""
    b, c, d = a + 1, a + 2, a + 3
    aa, bb, cc, dd = factor[a, a], factor[b, b], factor[c, c], factor[d, d]
    ba, ca, cb = factor[b, a], factor[c, a], factor[c, b]
    da, db, dc = factor[d, a], factor[d, b], factor[d, c]
    for row in range(first, stop):
        at_a = factor[row, a] * aa
        at_b = (factor[row, b] - at_a * ba) * bb
        at_c = (factor[row, c] - at_a * ca - at_b * cb) * cc
        factor[row, d] = (factor[row, d] - at_a * da - at_b * db - at_c * dc) * dd
        factor[row, a], factor[row, b], factor[row, c] = at_a, at_b, at_c


@never_inlined
def solve(factor: Doubles2, size: int, values: Doubles) -> None:
    """Replace `values` with the factorised matrix's inverse times them."""
    for row in range(size):
        whole = row // WIDE_LANES * WIDE_LANES
        known = splat_wide(0)
        for column in range(0, whole, WIDE_LANES):
            known = fma_wide(load_wide(factor, (row, column)), load_wide(values, column), known)
        value = values[row] - total(known)
        for column in range(whole, row):
            value -= factor[row, column] * values[column]
        values[row] = value * factor[row, row]
    for row in range(size - 1, -1, -1):
        whole = row // WIDE_LANES * WIDE_LANES
        value = values[row] * factor[row, row]
        values[row] = value
        for column in range(whole, row):
            values[column] -= factor[row, column] * value
        for column in range(0, whole, WIDE_LANES):
            entries = load_wide(factor, (row, column))
            store_wide(values, column, fma_wide(entries, -value, load_wide(values, column)))
