"""Sums and products of the members' errors, for each class and each cross-validation fold."""

from typing import NamedTuple

from .gram import add_gram
from .language import (
    LANES,
    WIDE_LANES,
    Doubles,
    Doubles2,
    Doubles3,
    Ints,
    get_lane,
    kernel,
    load_wide,
    splat_wide,
    store_wide,
    total,
    widen_lanes,
)
from .tile import Rows, count_groups, tile_rows
from .truth import Truth, load_training

# Which products are kept: those within each class, only the squares, or those between all
# errors of all classes and the targets themselves.
FULL, DIAGONAL, JOINT = range(3)


class Sums(NamedTuple):
    """One span's result. A slot is ``fold * n_sets + set``, with one set for each class."""

    mass: Doubles  # (fold): the weight of the rows
    shift: Doubles2  # (set, variable): the span's first errors, which all sums are taken about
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
    """Runs of rows end at `run_stops` and go to the folds in rotation."""
    n_sets = sums.shift.shape[0]
    run = 0
    shifted = False
    while start < stop:
        while run_stops[run] <= start:
            run += 1
        tile_stop = min(start + tile_rows(rows), stop, run_stops[run])
        count = load_training(rows, truth, start, tile_stop)
        if count < 0:
            return start
        start = tile_stop
        length = count_groups(count) * LANES
        weight = splat_wide(0)
        for at in range(0, length, WIDE_LANES):
            weight += load_wide(truth.weight, at)
        if total(weight) == 0:
            continue
        if not shifted:
            take_shift(rows, truth, kind, sums.shift)
            shifted = True

        fold = (first_fold + run) % sums.mass.shape[0]
        sums.mass[fold] += total(weight)
        for label in range(rows.n_classes):
            for at in range(length):
                goal[at] = goal_of(rows, truth, at, label)
            if kind == JOINT:
                weigh_errors(rows, truth, goal, label, length, errors, sums, fold, label)
                weigh_goal(rows, truth, goal, label, length, errors, sums, fold)
                continue
            slot = fold * n_sets + label
            weigh_errors(rows, truth, goal, label, length, errors, sums, slot, 0)
            if kind == FULL:
                add_gram(errors, 0, rows.n_members, length, sums.products, slot)
            else:
                add_squares(errors, rows.n_members, length, sums.products, slot)
        if kind == JOINT:
            add_gram(errors, 0, sums.shift.shape[1], length, sums.products, fold)
    return stop


def goal_of(rows: Rows, truth: Truth, at: int, label: int) -> float:
    """What a perfect member would output."""
    if rows.n_classes == 1:
        return truth.target[at]
    return 1.0 if truth.target[at] == label else 0.0


def take_shift(rows: Rows, truth: Truth, kind: int, shift: Doubles2) -> None:
    at = 0
    while truth.weight[at] == 0:
        at += 1
    for label in range(rows.n_classes):
        goal = goal_of(rows, truth, at, label)
        for member in range(rows.n_members):
            cell = member * rows.n_classes + label
            error = goal - get_lane(rows.tile, (at // LANES, cell, at % LANES))
            if kind == JOINT:
                shift[0, label * rows.n_members + member] = error
            else:
                shift[label, member] = error
        if kind == JOINT:
            shift[0, rows.n_members * rows.n_classes + label] = goal


def weigh_errors(
    rows: Rows,
    truth: Truth,
    goal: Doubles,
    label: int,
    length: int,
    errors: Doubles2,
    sums: Sums,
    slot: int,
    position: int,
) -> None:
    """Write one class's shifted errors, scaled by the root of the row weight, and sum them."""
    # Two members at a time share the loads of the goal and the scale.
    for member in range(0, rows.n_members, 2):
        step = min(1, rows.n_members - 1 - member)
        cell, variable = member * rows.n_classes + label, position * rows.n_members + member
        shift = splat_wide(sums.shift[label - position, variable])
        next_shift = splat_wide(sums.shift[label - position, variable + step])
        linear = next_linear = splat_wide(0)
        for group in range(length // LANES):
            for lane in range(0, LANES, WIDE_LANES):
                at = group * LANES + lane
                wanted, scale = load_wide(goal, at), load_wide(truth.root_weight, at)
                error = wanted - widen_lanes(rows.tile, (group, cell, lane))
                next_error = wanted - widen_lanes(
                    rows.tile, (group, cell + step * rows.n_classes, lane)
                )
                error, next_error = (error - shift) * scale, (next_error - next_shift) * scale
                store_wide(errors, (variable, at), error)
                store_wide(errors, (variable + step, at), next_error)
                linear, next_linear = linear + error * scale, next_linear + next_error * scale
        sums.linear[slot, variable] += total(linear)
        sums.linear[slot, variable + step] += step * total(next_linear)


def weigh_goal(
    rows: Rows,
    truth: Truth,
    goal: Doubles,
    label: int,
    length: int,
    errors: Doubles2,
    sums: Sums,
    slot: int,
) -> None:
    variable = rows.n_members * rows.n_classes + label
    linear = splat_wide(0)
    for at in range(0, length, WIDE_LANES):
        scale = load_wide(truth.root_weight, at)
        value = (load_wide(goal, at) - sums.shift[0, variable]) * scale
        store_wide(errors, (variable, at), value)
        linear += value * scale
    sums.linear[slot, variable] += total(linear)


def add_squares(errors: Doubles2, n_members: int, length: int, out: Doubles3, slot: int) -> None:
    for member in range(n_members):
        squares = splat_wide(0)
        for at in range(0, length, WIDE_LANES):
            error = load_wide(errors, (member, at))
            squares += error * error
        out[slot, 0, member] += total(squares)
