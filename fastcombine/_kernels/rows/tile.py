"""Loads a few rows of any layout into a tile, and checks them on the way.

``tile[group, cell]`` is a vector that holds one cell of `LANES` rows, where
``cell = member * n_outputs + output``. Since the lanes are rows, a kernel is written as the
formula for one row, and never learns how its input was stored.
"""

from typing import NamedTuple

from ..arithmetic.shares import softmax
from ..language import INFINITY, LANES, Ints, Ints2, Reals2, Reals3, Vec, Vecs2, never_inlined
from ..primitives import (
    absolute,
    fetch,
    fetch_halves,
    fetch_integer,
    fetch_one,
    highest_bits,
    maximum,
    minimum,
    prefetch,
    set_lane,
    splat,
    total,
    where,
    zip_high,
    zip_low,
)
from .links import scores_to_logits, sigmoid

# What the outputs are: numbers, the classes of which a row has one, or labels of which it has any.
REGRESSION, CLASSIFICATION, MULTILABEL = range(3)

# A member gives a value for each output; the same, which must sum to 1; a value for the second of
# two classes; a vote, to be spread over the classes; or a vote that stays as it is.
CELLS, FLAT, BINARY, VOTES, CODES = range(5)

# What those values are. Scores without ramps stay as they are.
NUMBERS, PROBABILITIES, LOGITS, SCORES = range(4)

# What loading found.
COMPLETE, GAPS, REFUSED = range(3)

# A run is a set of evenly spaced columns in the caller's memory. Steps are in bytes. Its values
# are floats, perhaps half as wide as a real, unless it has an integer size.
ADDRESS, ROW_STEP, COLUMN_STEP, N_COLUMNS, FIRST_COLUMN, NARROW, INTEGER_SIZE, SIGNED = range(8)

# Rounding may leave a probability this far outside [0, 1].
SLACK = 2.0**-20
# The bit test compares 32 bits at a time, so the low half of a float64 limit must be all ones.
PROBABILITY_LIMIT = 1 + SLACK - 2.0**-52
PREFETCH_BYTES = 4096
FLOAT32_MAX = 3.4028234663852886e38
FLOAT64_MAX = 1.7976931348623157e308


class Rows(NamedTuple):
    runs: Ints2
    cells: Ints  # each input column's cell; unwanted ones go to a spare one after the last
    n_rows: int
    n_members: int
    n_outputs: int
    task: int
    form: int
    scale: int
    omit: bool  # whether a missing member is allowed
    sum_tolerance: float  # how far from 1 a member of the flat form may sum
    ramps: Reals3  # for scores: (member, ramp, LOW to SLOPE)
    biases: Reals2  # for scores: (member, column)
    picks: Ints  # scratch: the rows in the tile, ascending
    tile: Vecs2  # scratch
    present: Vecs2  # scratch (group, member): 1 or 0, set only when loading gives GAPS


def tile_rows(rows: Rows) -> int:
    return rows.picks.shape[0]


def count_groups(count: int) -> int:
    return (count + LANES - 1) // LANES


def load_tile(rows: Rows, start: int, count: int) -> int:
    """Load consecutive rows. Missing members become zeros."""
    for slot in range(count):
        rows.picks[slot] = start + slot
    return load_picked(rows, count)


@never_inlined
def load_picked(rows: Rows, count: int) -> int:
    """Load the rows in `rows.picks`. Spare lanes repeat the last row."""
    n_groups = count_groups(count)
    for slot in range(count, n_groups * LANES):
        rows.picks[slot] = rows.picks[count - 1]

    # The peak of all bit patterns shows, at one instruction a vector, whether any is odd.
    limit = splat(PROBABILITY_LIMIT) if rows.scale == PROBABILITIES else largest_real()
    peak = limit
    for run in range(rows.runs.shape[0]):
        size = (32 // LANES) >> rows.runs[run, NARROW]
        if rows.runs[run, INTEGER_SIZE] > 0:
            peak = copy_integers(rows, run, n_groups, peak)
        elif rows.runs[run, COLUMN_STEP] == size and rows.runs[run, ROW_STEP] > size:
            peak = copy_row_major(rows, run, size, n_groups, peak)
        else:
            peak = copy_columns(rows, run, size, 0, count, peak)

    state = COMPLETE
    if not is_at(peak, limit):
        state = screen(rows, n_groups)
    if state == REFUSED:
        return REFUSED
    if rows.scale == LOGITS or rows.ramps.shape[0] > 0:
        to_probabilities(rows, n_groups, state)
    elif rows.form == BINARY or rows.form == VOTES:
        expand(rows, n_groups, state)
    if rows.form == FLAT and not sums_to_one(rows, n_groups):
        return REFUSED
    return state


def is_at(peak: Vec, limit: Vec) -> bool:
    return total(where(peak == limit, splat(0), splat(1))) == 0


def largest_real() -> Vec:
    return splat(FLOAT32_MAX if LANES == 8 else FLOAT64_MAX)


def copy_row_major(rows: Rows, run: int, size: int, n_groups: int, peak: Vec) -> Vec:
    """Transpose four columns at a time.

    The last step may read on into the next row. What it finds lands in the cells of a later run,
    which overwrites it, or in the spare cell.
    """
    tile, cells, picks = rows.tile, rows.cells, rows.picks
    address, row_step = rows.runs[run, ADDRESS], rows.runs[run, ROW_STEP]
    n_columns, first = rows.runs[run, N_COLUMNS], rows.runs[run, FIRST_COLUMN]
    narrow = rows.runs[run, NARROW]
    signed = rows.scale != PROBABILITIES
    distance = max(LANES * row_step, PREFETCH_BYTES)
    for group in range(n_groups):
        slot = group * LANES
        if n_columns % 4 and picks[slot + LANES - 1] + 4 > rows.n_rows:
            return copy_columns(rows, run, size, group, n_groups * LANES, peak)
        row0, row1 = address + picks[slot] * row_step, address + picks[slot + 1] * row_step
        row2, row3 = address + picks[slot + 2] * row_step, address + picks[slot + 3] * row_step
        row4 = address + picks[slot + LANES - 4] * row_step
        row5 = address + picks[slot + LANES - 3] * row_step
        row6 = address + picks[slot + LANES - 2] * row_step
        row7 = address + picks[slot + LANES - 1] * row_step
        column, at = first, 0
        while column < first + n_columns:
            prefetch(row0 + distance + at * LANES)
            prefetch(row0 + distance + at * LANES + 64)
            a, b, c, d = four_columns(row0, row1, row2, row3, row4, row5, row6, row7, at, narrow)
            tile[group, cells[column]], tile[group, cells[column + 1]] = a, b
            tile[group, cells[column + 2]], tile[group, cells[column + 3]] = c, d
            if signed:
                a, b, c, d = absolute(a), absolute(b), absolute(c), absolute(d)
            peak = highest_bits(peak, highest_bits(highest_bits(a, b), highest_bits(c, d)))
            column, at = column + 4, at + 4 * size
    return peak


def four_columns(
    row0: int,
    row1: int,
    row2: int,
    row3: int,
    row4: int,
    row5: int,
    row6: int,
    row7: int,
    at: int,
    narrow: int,
) -> tuple[Vec, Vec, Vec, Vec]:
    """Those from `at` bytes into the rows at these addresses. Four lanes use only four rows."""
    if LANES == 8:
        a, b = (
            fetch_halves(row0 + at, row4 + at, narrow),
            fetch_halves(row1 + at, row5 + at, narrow),
        )
        c, d = (
            fetch_halves(row2 + at, row6 + at, narrow),
            fetch_halves(row3 + at, row7 + at, narrow),
        )
        a, b, c, d = zip_low(a, c), zip_low(b, d), zip_high(a, c), zip_high(b, d)
    else:
        far = at + (16 >> narrow)
        a, b = (
            fetch_halves(row0 + at, row2 + at, narrow),
            fetch_halves(row1 + at, row3 + at, narrow),
        )
        c = fetch_halves(row0 + far, row2 + far, narrow)
        d = fetch_halves(row1 + far, row3 + far, narrow)
    return zip_low(a, b), zip_high(a, b), zip_low(c, d), zip_high(c, d)


def copy_columns(rows: Rows, run: int, size: int, first_group: int, count: int, peak: Vec) -> Vec:
    """Copy whole vectors where a column's rows are adjacent, and single values elsewhere."""
    tile, picks = rows.tile, rows.picks
    row_step, narrow = rows.runs[run, ROW_STEP], rows.runs[run, NARROW]
    signed = rows.scale != PROBABILITIES
    n_adjacent = 0
    if row_step == size and picks[count - 1] - picks[0] == count - 1:
        n_adjacent = count // LANES
    distance = tile_rows(rows) * size
    for column in range(rows.runs[run, N_COLUMNS]):
        address = rows.runs[run, ADDRESS] + column * rows.runs[run, COLUMN_STEP]
        cell = rows.cells[rows.runs[run, FIRST_COLUMN] + column]
        at = address + picks[first_group * LANES] * size
        for group in range(first_group, n_adjacent):
            prefetch(at + distance)
            value = fetch(at, narrow)
            tile[group, cell] = value
            peak = highest_bits(peak, absolute(value) if signed else value)
            at += LANES * size
        for group in range(max(first_group, n_adjacent), count_groups(count)):
            for lane in range(LANES):
                at = address + picks[group * LANES + lane] * row_step
                set_lane(tile, (group, cell, lane), fetch_one(at, narrow))
            value = tile[group, cell]
            peak = highest_bits(peak, absolute(value) if signed else value)
    return peak


def copy_integers(rows: Rows, run: int, n_groups: int, peak: Vec) -> Vec:
    size, is_signed = rows.runs[run, INTEGER_SIZE], rows.runs[run, SIGNED] > 0
    n_columns, first = rows.runs[run, N_COLUMNS], rows.runs[run, FIRST_COLUMN]
    row_step, column_step = rows.runs[run, ROW_STEP], rows.runs[run, COLUMN_STEP]
    for group in range(n_groups):
        for lane in range(LANES):
            at = rows.runs[run, ADDRESS] + rows.picks[group * LANES + lane] * row_step
            for column in range(first, first + n_columns):
                value = fetch_integer(at, size, is_signed)
                set_lane(rows.tile, (group, rows.cells[column], lane), value)
                at += column_step
    if rows.scale == PROBABILITIES:  # any integer will do as a number
        for group in range(n_groups):
            for column in range(first, first + n_columns):
                peak = highest_bits(peak, rows.tile[group, rows.cells[column]])
    return peak


def values_per_member(rows: Rows) -> int:
    return 1 if rows.form == BINARY or rows.form == VOTES else rows.n_outputs


def screen(rows: Rows, n_groups: int) -> int:
    """Look closely at a tile that holds an odd value: find and zero the missing members.

    An infinite logit or score is certainty. Any other value that is not finite is missing.
    """
    zero, one = splat(0), splat(1)
    is_probability, width = rows.scale == PROBABILITIES, values_per_member(rows)
    low = zero if is_probability else 0.0 - largest_real()
    high = one if is_probability else largest_real()
    widest = splat(INFINITY) if rows.scale >= LOGITS else largest_real()
    absences, excess = zero, zero
    for group in range(n_groups):
        for member in range(rows.n_members):
            first = member * rows.n_outputs
            present = one
            for cell in range(first, first + width):
                present = where(absolute(rows.tile[group, cell]) <= widest, present, zero)
            for cell in range(first, first + width):
                value = where(present > zero, rows.tile[group, cell], zero)
                rows.tile[group, cell] = minimum(maximum(value, low), high)
                excess = maximum(excess, absolute(value - rows.tile[group, cell]))
            rows.present[group, member] = present
            absences = maximum(absences, one - present)
    if is_probability and total(where(excess > splat(SLACK), one, zero)) > 0:
        return REFUSED
    if total(absences) > 0:
        return GAPS if rows.omit else REFUSED
    return COMPLETE


def to_probabilities(rows: Rows, n_groups: int, state: int) -> None:
    tile = rows.tile
    for group in range(n_groups):
        for member in range(rows.n_members):
            first = member * rows.n_outputs
            if rows.scale == SCORES:
                scores_to_logits(tile, group, member, first, rows.ramps, rows.biases)
            if rows.form == BINARY:  # 1 - p would lose the first class's digits
                tile[group, first + 1] = tile[group, first]
                tile[group, first] = splat(0)
            if rows.task == CLASSIFICATION:
                softmax(tile, group, first, rows.n_outputs, 1.0)
            else:
                for cell in range(first, first + rows.n_outputs):
                    tile[group, cell] = sigmoid(tile[group, cell])
            if state == GAPS:
                for cell in range(first, first + rows.n_outputs):
                    tile[group, cell] *= rows.present[group, member]


def expand(rows: Rows, n_groups: int, state: int) -> None:
    """Turn each member's one value, a probability or a vote, into a support for every class."""
    zero = splat(0)
    for group in range(n_groups):
        for member in range(rows.n_members):
            first = member * rows.n_outputs
            value = rows.tile[group, first]
            full = rows.present[group, member] if state == GAPS else splat(1)
            if rows.form == BINARY:
                rows.tile[group, first] = maximum(full - value, zero)
                rows.tile[group, first + 1] = value
            else:
                for label in range(rows.n_outputs):
                    rows.tile[group, first + label] = where(value == splat(label), full, zero)


def sums_to_one(rows: Rows, n_groups: int) -> bool:
    """Whether every member's supports sum to 1 or are all zero."""
    zero = splat(0)
    worst = zero
    for group in range(n_groups):
        for member in range(rows.n_members):
            mass = zero
            for label in range(rows.n_outputs):
                mass += rows.tile[group, member * rows.n_outputs + label]
            worst = maximum(worst, where(mass > zero, absolute(mass - 1.0), zero))
    return total(where(worst > splat(rows.sum_tolerance), splat(1), zero)) == 0


def load_scoring(rows: Rows, start: int, count: int) -> int:
    """Load rows that each need a result, and so at least one member."""
    state = load_tile(rows, start, count)
    return REFUSED if state == GAPS and has_empty_row(rows, count) else state


def has_empty_row(rows: Rows, count: int) -> bool:
    fewest = splat(1)
    for group in range(count_groups(count)):
        any_present = splat(0)
        for member in range(rows.n_members):
            any_present = maximum(any_present, rows.present[group, member])
        fewest = minimum(fewest, any_present)
    return total(fewest) < LANES
