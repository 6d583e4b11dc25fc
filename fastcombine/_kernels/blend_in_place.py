"""The blend with classes for lanes, which needs no tile and so runs at the speed of memory."""

from .language import (
    LANES,
    Reals2,
    fetch,
    highest_bits,
    load,
    maximum,
    prefetch,
    splat,
    store,
    total,
)
from .output import NORMALISED, Output
from .tile import ADDRESS, NARROW, PREFETCH_BYTES, PROBABILITY_LIMIT, ROW_STEP, Rows, is_at

LAG = 4


def blend_in_place(rows: Rows, start: int, count: int, by_member: Reals2, out: Output) -> bool:
    """Return false if a row needs the general path.

    There are at least `LANES` classes. `by_member` has each member's weights, then the intercept,
    then a row that is 1 for the classes that only the last vector covers.
    """
    n_members, n_classes, narrow = rows.n_members, rows.n_classes, rows.runs[0, NARROW]
    size, last = (32 // LANES) >> narrow, n_classes - LANES
    peak = splat(PROBABILITY_LIMIT)
    for row in range(start, start + count):
        address = rows.runs[0, ADDRESS] + row * rows.runs[0, ROW_STEP]
        # The last vector of a row overlaps the one before it.
        for strip in range(0, n_classes, 2 * LANES):
            left_at, right_at = min(strip, last), min(strip + LANES, last)
            left, right = (
                load(by_member, (n_members, left_at)),
                load(by_member, (n_members, right_at)),
            )
            for member in range(n_members):
                at = address + member * n_classes * size
                prefetch(at + left_at * size + PREFETCH_BYTES)
                a, b = fetch(at + left_at * size, narrow), fetch(at + right_at * size, narrow)
                left += a * load(by_member, (member, left_at))
                right += b * load(by_member, (member, right_at))
                peak = highest_bits(peak, highest_bits(a, b))
            store(out.values, (row, left_at), maximum(left, splat(0)))
            store(out.values, (row, right_at), maximum(right, splat(0)))
        # Lagging behind lets the overlapping stores finish before they are read.
        if (
            out.mode == NORMALISED
            and row >= start + LAG
            and not normalise_row(out.values, row - LAG, by_member)
        ):
            return False
    for row in range(max(start, start + count - LAG), start + count):
        if out.mode == NORMALISED and not normalise_row(out.values, row, by_member):
            return False
    return is_at(peak, splat(PROBABILITY_LIMIT))


def normalise_row(values: Reals2, row: int, by_member: Reals2) -> bool:
    """False for a row of zeros."""
    last = values.shape[1] - LANES
    tail = load(values, (row, last))
    mass = tail * load(by_member, (by_member.shape[0] - 1, last))
    for at in range(0, last, LANES):
        mass += load(values, (row, at))
    divisor = total(mass)
    for at in range(0, last, LANES):
        store(values, (row, at), load(values, (row, at)) / splat(divisor))
    store(values, (row, last), tail / splat(divisor))
    return divisor > 0
