"""Sums and products of the members' errors, for each output and each cross-validation fold."""

from typing import NamedTuple

from ..arithmetic.gram import add_gram
from ..language import LANES, WIDE_LANES, Doubles, Doubles2, Doubles3, Ints, kernel, never_inlined
from ..primitives import fma_wide, get_lane, load_wide, splat_wide, store_wide, total, widen_lanes
from ..rows.tile import (
    ADDRESS,
    CLASSIFICATION,
    PREFETCH_BYTES,
    ROW_STEP,
    Rows,
    count_groups,
    tile_rows,
)
from ..rows.truth import FAR_HEAVIER, Truth, load_complete, load_training

# Which products are kept. The first two are of the errors: all those within each output, or only
# the squares. The last two are of the members' values and the targets, as a regression needs them:
# within each output, or across all outputs.
FULL, DIAGONAL, PAIRED, JOINT = range(4)
MAX_AHEAD = 2**17


class Sums(NamedTuple):
    """One span's result. A slot is ``fold * n_sets + set``, with one set for each output."""

    mass: Doubles  # (fold): the weight of the rows
    heaviest: Doubles  # (fold): the weight of the row that gave the shift; 0 until one has
    shift: Doubles2  # (slot, variable): one row's values, which all sums are taken about
    linear: Doubles2  # (slot, variable)
    products: Doubles3  # (slot, variable, variable), or (slot, 1, variable) for the squares


@kernel
def error_moments(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    kind: int,
    run_stops: Ints,
    first_fold: int,
    goal: Doubles,
    errors: Doubles2,
    sums: Sums,
) -> int:
    """Runs of rows end at `run_stops` and go to the folds in rotation.

    Where values are wanted and not errors, they are errors from a goal of 0, and so negated.
    """
    if truth.all_weights.shape[0] > 0:
        shift_to_heavy_rows(start, stop, rows, truth, kind, run_stops, first_fold, sums)
    run = 0
    while start < stop:
        while run_stops[run] <= start:
            run += 1
        tile_stop = min(start + tile_rows(rows), stop, run_stops[run])
        count = load_training(rows, truth, start, tile_stop)
        if count < 0:
            return start
        start = tile_stop
        fold = (first_fold + run) % sums.mass.shape[0]
        add_tile(rows, truth, count, kind, goal, errors, sums, fold)
    return stop


@never_inlined
def add_tile(
    rows: Rows,
    truth: Truth,
    count: int,
    kind: int,
    goal: Doubles,
    errors: Doubles2,
    sums: Sums,
    fold: int,
) -> None:
    n_variables = sums.shift.shape[1]
    length = count_groups(count) * LANES
    weight = splat_wide(0)
    for at in range(0, length, WIDE_LANES):
        weight += load_wide(truth.weight, at)
    if total(weight) == 0:
        return
    if sums.heaviest[fold] == 0:
        take_shift(rows, truth, kind, sums, fold)

    sums.mass[fold] += total(weight)
    # Each output fetches its share of the next tile, if that lies in one piece and fits the cache.
    row_step = rows.runs[0, ROW_STEP]
    ahead = rows.runs[0, ADDRESS] + (rows.picks[count - 1] + 1) * row_step + PREFETCH_BYTES
    is_in_a_row = rows.picks[count - 1] - rows.picks[0] < tile_rows(rows) and row_step > 0
    share = (
        count * row_step // rows.n_outputs if is_in_a_row and count * row_step <= MAX_AHEAD else 0
    )
    for output in range(rows.n_outputs):
        slot, top = place_of(rows, kind, fold, output)
        fill_goal(rows, truth, output, length, goal)
        if kind >= PAIRED:
            weigh_goal(truth, goal, length, errors, sums, slot, top + rows.n_members)
            for at in range(length):
                goal[at] = 0.0
        weigh_errors(rows, truth, goal, output, length, errors, sums, slot, top)
        if kind == DIAGONAL:
            add_squares(errors, n_variables, length, sums.products, slot)
        elif kind != JOINT or output == rows.n_outputs - 1:
            add_gram(
                errors, 0, n_variables, length, sums.products, slot, ahead + output * share, share
            )


def place_of(rows: Rows, kind: int, fold: int, output: int) -> tuple[int, int]:
    """An output's slot, and its first variable there. A target follows its members."""
    if kind == JOINT:
        return fold, output * (rows.n_members + 1)
    return fold * rows.n_outputs + output, 0


def fill_goal(rows: Rows, truth: Truth, output: int, length: int, goal: Doubles) -> None:
    """What a perfect member would give."""
    if rows.task == CLASSIFICATION:
        for at in range(length):
            goal[at] = 1.0 if truth.target[0, at] == output else 0.0
    else:
        for at in range(length):
            goal[at] = truth.target[output, at]


def shift_to_heavy_rows(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    kind: int,
    run_stops: Ints,
    first_fold: int,
    sums: Sums,
) -> None:
    for run in range(run_stops.shape[0]):
        fold = (first_fold + run) % sums.mass.shape[0]
        bar = FAR_HEAVIER * sums.heaviest[fold]
        for row in range(start, min(run_stops[run], stop)):
            if truth.all_weights[row] > bar and load_complete(rows, truth, row):
                take_shift(rows, truth, kind, sums, fold)
                bar = FAR_HEAVIER * sums.heaviest[fold]
        start = max(start, run_stops[run])


def take_shift(rows: Rows, truth: Truth, kind: int, sums: Sums, fold: int) -> None:
    """From the tile's first row that counts."""
    at = 0
    while truth.weight[at] == 0:
        at += 1
    sums.heaviest[fold] = truth.weight[at]
    for output in range(rows.n_outputs):
        slot, top = place_of(rows, kind, fold, output)
        if rows.task == CLASSIFICATION:
            goal = 1.0 if truth.target[0, at] == output else 0.0
        else:
            goal = truth.target[output, at]
        if kind >= PAIRED:
            sums.shift[slot, top + rows.n_members] = 0.0 - goal
            goal = 0.0
        for member in range(rows.n_members):
            cell = member * rows.n_outputs + output
            value = get_lane(rows.tile, (at // LANES, cell, at % LANES))
            sums.shift[slot, top + member] = goal - value


def weigh_errors(
    rows: Rows,
    truth: Truth,
    goal: Doubles,
    output: int,
    length: int,
    errors: Doubles2,
    sums: Sums,
    slot: int,
    top: int,
) -> None:
    """Write one output's shifted errors, scaled by the root of the row weight, and sum them."""
    # Two members at a time share the loads of the goal and the scale.
    for member in range(0, rows.n_members, 2):
        step = min(1, rows.n_members - 1 - member)
        cell, variable = member * rows.n_outputs + output, top + member
        shift = splat_wide(sums.shift[slot, variable])
        next_shift = splat_wide(sums.shift[slot, variable + step])
        linear = next_linear = splat_wide(0)
        for group in range(length // LANES):
            for lane in range(0, LANES, WIDE_LANES):
                at = group * LANES + lane
                wanted, scale = load_wide(goal, at), load_wide(truth.root_weight, at)
                error = wanted - widen_lanes(rows.tile, (group, cell, lane))
                next_error = wanted - widen_lanes(
                    rows.tile, (group, cell + step * rows.n_outputs, lane)
                )
                error, next_error = (error - shift) * scale, (next_error - next_shift) * scale
                store_wide(errors, (variable, at), error)
                store_wide(errors, (variable + step, at), next_error)
                linear = fma_wide(error, scale, linear)
                next_linear = fma_wide(next_error, scale, next_linear)
        sums.linear[slot, variable] += total(linear)
        sums.linear[slot, variable + step] += step * total(next_linear)


def weigh_goal(
    truth: Truth, goal: Doubles, length: int, errors: Doubles2, sums: Sums, slot: int, variable: int
) -> None:
    linear = splat_wide(0)
    for at in range(0, length, WIDE_LANES):
        scale = load_wide(truth.root_weight, at)
        value = (0.0 - load_wide(goal, at) - sums.shift[slot, variable]) * scale
        store_wide(errors, (variable, at), value)
        linear = fma_wide(value, scale, linear)
    sums.linear[slot, variable] += total(linear)


def add_squares(errors: Doubles2, n_members: int, length: int, out: Doubles3, slot: int) -> None:
    for member in range(n_members):
        squares = splat_wide(0)
        for at in range(0, length, WIDE_LANES):
            error = load_wide(errors, (member, at))
            squares = fma_wide(error, error, squares)
        out[slot, 0, member] += total(squares)
