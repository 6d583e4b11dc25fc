"""The blend along each row as it lies, which needs no tile and so runs at the speed of memory."""

from ..arithmetic.shares import share_of
from ..language import LANES, Reals2, Vec
from ..primitives import (
    absolute,
    fetch,
    fetch_halves,
    fetch_one,
    fma,
    highest_bits,
    load,
    maximum,
    minimum,
    prefetch,
    splat,
    store,
    total,
    zip_high,
    zip_low,
)
from ..rows.output import CLIPPED, NORMALISED, Output
from ..rows.tile import (
    ADDRESS,
    NARROW,
    PREFETCH_BYTES,
    PROBABILITIES,
    PROBABILITY_LIMIT,
    ROW_STEP,
    Rows,
    four_columns,
    is_at,
    largest_real,
)

LAG = 4  # rows by which normalising trails, so that the overlapping stores have finished


def blend_in_place(rows: Rows, start: int, count: int, by_member: Reals2, out: Output) -> bool:
    """Return false if a row needs the general path.

    There are at least `LANES` classes. `by_member` has each member's weights, then the intercept,
    then a row that is 1 for the classes that only the last vector covers.
    """
    peak, stop = splat(PROBABILITY_LIMIT), start + count
    # Rows of up to two vectors are normalised while they are still in registers.
    is_early = out.mode == NORMALISED and rows.n_outputs <= 2 * LANES
    is_late = out.mode == NORMALISED and rows.n_outputs > 2 * LANES
    for row in range(start, stop + LAG, 2):
        if row < stop:
            peak = blend_two_rows(
                rows, row, min(row + 1, stop - 1), by_member, out.values, is_early, peak
            )
        if is_late:
            for behind in range(max(row - LAG, start), min(row - LAG + 2, stop)):
                normalise_row(out.values, behind, by_member)
    return is_at(peak, splat(PROBABILITY_LIMIT))


def blend_two_rows(
    rows: Rows,
    upper: int,
    lower: int,
    by_member: Reals2,
    values: Reals2,
    is_normalised: bool,
    peak: Vec,
) -> Vec:
    """Two vectors of two rows at a time. A row's last vector overlaps the one before it."""
    n_members, n_classes, narrow = rows.n_members, rows.n_outputs, rows.runs[0, NARROW]
    size, last, zero = (32 // LANES) >> narrow, n_classes - LANES, splat(0)
    below = (lower - upper) * rows.runs[0, ROW_STEP]
    address = rows.runs[0, ADDRESS] + upper * rows.runs[0, ROW_STEP]
    ahead = address + max(PREFETCH_BYTES, 2 * below)
    for strip in range(0, n_classes, 2 * LANES):
        left, right = min(strip, last), min(strip + LANES, last)
        a = c = load(by_member, (n_members, left))
        b = d = load(by_member, (n_members, right))
        at, across = address + left * size, (right - left) * size
        for member in range(n_members):
            prefetch(ahead)
            prefetch(ahead + 64)
            ahead += 2 * min(2 * LANES, n_classes - strip) * size
            on_left, on_right = load(by_member, (member, left)), load(by_member, (member, right))
            p, q = fetch(at, narrow), fetch(at + across, narrow)
            r, s = fetch(at + below, narrow), fetch(at + below + across, narrow)
            a = fma(p, on_left, a)
            b = fma(q, on_right, b)
            c = fma(r, on_left, c)
            d = fma(s, on_right, d)
            peak = highest_bits(peak, highest_bits(highest_bits(p, q), highest_bits(r, s)))
            at += n_classes * size
        a, b, c, d = maximum(a, zero), maximum(b, zero), maximum(c, zero), maximum(d, zero)
        if is_normalised:
            on_left = splat(1.0 if right > 0 else 0.0)
            on_right = load(by_member, (n_members + 1, right))
            upper_mass = splat(total(fma(b, on_right, a * on_left)))
            lower_mass = splat(total(fma(d, on_right, c * on_left)))
            a, b = share_of(a, upper_mass, n_classes), share_of(b, upper_mass, n_classes)
            c, d = share_of(c, lower_mass, n_classes), share_of(d, lower_mass, n_classes)
        store(values, (upper, left), a)
        store(values, (upper, right), b)
        store(values, (lower, left), c)
        store(values, (lower, right), d)
    return peak


def normalise_row(values: Reals2, row: int, by_member: Reals2) -> None:
    n_classes = values.shape[1]
    last = n_classes - LANES
    tail = load(values, (row, last))
    sums = tail * load(by_member, (by_member.shape[0] - 1, last))
    for at in range(0, last, LANES):
        sums += load(values, (row, at))
    mass = splat(total(sums))
    for at in range(0, last, LANES):
        store(values, (row, at), share_of(load(values, (row, at)), mass, n_classes))
    store(values, (row, last), share_of(tail, mass, n_classes))


def outputs_in_place(rows: Rows, start: int, count: int, by_member: Reals2, out: Output) -> bool:
    """The same for at least `LANES` outputs that are each on their own, four rows at a time.

    A number that is not finite shows in its sum, so only probabilities need a check of their own.
    """
    n_members, n_outputs, narrow = rows.n_members, rows.n_outputs, rows.runs[0, NARROW]
    size, row_step = (32 // LANES) >> narrow, rows.runs[0, ROW_STEP]
    peak, sums_peak = splat(PROBABILITY_LIMIT), largest_real()
    low = splat(0) if out.mode == CLIPPED else 0.0 - largest_real()
    high = splat(1) if out.mode == CLIPPED else largest_real()
    for first in range(start, start + count, 4):
        row = min(first, start + count - 4)
        address = rows.runs[0, ADDRESS] + row * row_step
        ahead = address + max(PREFETCH_BYTES, 4 * row_step)
        for strip in range(0, n_outputs, LANES):
            output = min(strip, n_outputs - LANES)
            a = b = c = d = load(by_member, (n_members, output))
            at = address + output * size
            for member in range(n_members):
                prefetch(ahead)
                prefetch(ahead + 64)
                ahead += 4 * min(LANES, n_outputs - strip) * size
                weights = load(by_member, (member, output))
                p, q = fetch(at, narrow), fetch(at + row_step, narrow)
                r, s = fetch(at + 2 * row_step, narrow), fetch(at + 3 * row_step, narrow)
                a = fma(p, weights, a)
                b = fma(q, weights, b)
                c = fma(r, weights, c)
                d = fma(s, weights, d)
                peak = highest_bits(peak, highest_bits(highest_bits(p, q), highest_bits(r, s)))
                at += n_outputs * size
            sums_peak = highest_bits(sums_peak, absolute((a + b) + (c + d)))
            store(out.values, (row, output), minimum(maximum(a, low), high))
            store(out.values, (row + 1, output), minimum(maximum(b, low), high))
            store(out.values, (row + 2, output), minimum(maximum(c, low), high))
            store(out.values, (row + 3, output), minimum(maximum(d, low), high))
    if rows.scale == PROBABILITIES:
        return is_at(peak, splat(PROBABILITY_LIMIT))
    return is_at(sums_peak, largest_real())


def dot_in_place(
    rows: Rows,
    start: int,
    count: int,
    by_member: Reals2,
    anchor: int,
    anchor_weight: float,
    out: Output,
) -> bool:
    """The same for at least `LANES` regressors, four rows at a time.

    `by_member` is the weights, then the weights that only the last vector covers, then the
    intercept. A value that is not finite shows in the sum, so it needs no check of its own.
    """
    narrow, row_step, last = rows.runs[0, NARROW], rows.runs[0, ROW_STEP], rows.n_members - LANES
    size, poison = (32 // LANES) >> narrow, 0.0
    for first in range(start, start + count, 4):
        row = min(first, start + count - 4)
        row_a = rows.runs[0, ADDRESS] + row * row_step
        row_b, row_c, row_d = row_a + row_step, row_a + 2 * row_step, row_a + 3 * row_step
        at = anchor * size
        base_a, base_b = fetch_one(row_a + at, narrow), fetch_one(row_b + at, narrow)
        base_c, base_d = fetch_one(row_c + at, narrow), fetch_one(row_d + at, narrow)
        ahead = row_a + max(PREFETCH_BYTES, 4 * row_step)
        a = b = c = d = splat(0)
        for strip in range(0, rows.n_members, LANES):
            member = min(strip, last)
            weights, at = load(by_member, (int(strip > last), member)), member * size
            prefetch(ahead + 4 * at)
            prefetch(ahead + 4 * at + 64)
            a = fma(fetch(row_a + at, narrow) - splat(base_a), weights, a)
            b = fma(fetch(row_b + at, narrow) - splat(base_b), weights, b)
            c = fma(fetch(row_c + at, narrow) - splat(base_c), weights, c)
            d = fma(fetch(row_d + at, narrow) - splat(base_d), weights, d)
        sum_a, sum_b, sum_c, sum_d = total(a), total(b), total(c), total(d)
        poison += (sum_a + sum_b + sum_c + sum_d) * 0.0
        out.values[row, 0] = base_a * anchor_weight + by_member[2, 0] + sum_a
        out.values[row + 1, 0] = base_b * anchor_weight + by_member[2, 0] + sum_b
        out.values[row + 2, 0] = base_c * anchor_weight + by_member[2, 0] + sum_c
        out.values[row + 3, 0] = base_d * anchor_weight + by_member[2, 0] + sum_d
    return poison == 0


def columns_in_place(
    rows: Rows,
    start: int,
    count: int,
    by_member: Reals2,
    anchor: int,
    anchor_weight: float,
    out: Output,
) -> bool:
    """The same for a few regressors, whose rows become the lanes without a stop in the tile.

    The weights are padded with zeros, for the columns that a fetch takes from the next row.
    """
    if count % LANES or start + count + 4 > rows.n_rows:  # a fetch may run on into later rows
        return False
    narrow, step, n_members = rows.runs[0, NARROW], rows.runs[0, ROW_STEP], rows.n_members
    size, peak = (32 // LANES) >> narrow, largest_real()
    whole, intercept = splat(anchor_weight), splat(by_member[2, 0])
    if step == 2 * size and n_members == 2:
        weight = splat(by_member[0, 1 - anchor])
        return pair_in_place(rows, start, count, anchor, weight, whole, intercept, out)
    first, second = splat(by_member[0, 0]), splat(by_member[0, 1])
    third, fourth = splat(by_member[0, 2]), splat(by_member[0, 3])
    for row in range(start, start + count, LANES):
        address = rows.runs[0, ADDRESS] + row * step
        a, b, c, d = even_columns(address, step, 0, narrow)
        base = a if anchor == 0 else b if anchor == 1 else c if anchor == 2 else d
        if anchor > 3:
            base, _, _, _ = even_columns(address, step, anchor * size, narrow)
        prefetch(address + PREFETCH_BYTES)
        prefetch(address + PREFETCH_BYTES + 64)
        offset = fma(b - base, second, (a - base) * first)
        offset = fma(d - base, fourth, fma(c - base, third, offset))
        for member in range(4, n_members, 4):
            prefetch(address + PREFETCH_BYTES + member * size * LANES)
            prefetch(address + PREFETCH_BYTES + member * size * LANES + 64)
            a, b, c, d = even_columns(address, step, member * size, narrow)
            offset = fma(a - base, by_member[0, member], offset)
            offset = fma(b - base, by_member[0, member + 1], offset)
            offset = fma(c - base, by_member[0, member + 2], offset)
            offset = fma(d - base, by_member[0, member + 3], offset)
        peak = highest_bits(peak, absolute(offset))
        store(out.values, (row, 0), fma(base, whole, offset) + intercept)
    return is_at(peak, largest_real())


def pair_in_place(
    rows: Rows,
    start: int,
    count: int,
    anchor: int,
    other_weight: Vec,
    whole: Vec,
    intercept: Vec,
    out: Output,
) -> bool:
    narrow, step, peak = rows.runs[0, NARROW], rows.runs[0, ROW_STEP], largest_real()
    for row in range(start, start + count, LANES):
        address = rows.runs[0, ADDRESS] + row * step
        prefetch(address + PREFETCH_BYTES)
        a, b = two_columns(address, step, narrow)
        base, other = a if anchor == 0 else b, b if anchor == 0 else a
        offset = (other - base) * other_weight
        peak = highest_bits(peak, absolute(offset))
        store(out.values, (row, 0), fma(base, whole, offset) + intercept)
    return is_at(peak, largest_real())


def two_columns(first: int, step: int, narrow: int) -> tuple[Vec, Vec]:
    """Those of adjacent rows that hold nothing else."""
    quarter = LANES // 4 * step
    a = fetch_halves(first, first + 2 * quarter, narrow)
    b = fetch_halves(first + quarter, first + 3 * quarter, narrow)
    if LANES == 8:
        a, b = zip_low(a, b), zip_high(a, b)
    return zip_low(a, b), zip_high(a, b)


def even_columns(first: int, step: int, at: int, narrow: int) -> tuple[Vec, Vec, Vec, Vec]:
    """Four columns of evenly spaced rows."""
    a, b, c, d = first, first + step, first + 2 * step, first + 3 * step
    far = 4 * step
    return four_columns(a, b, c, d, a + far, b + far, c + far, d + far, at, narrow)
