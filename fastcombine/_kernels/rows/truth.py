"""Loads a tile of training rows together with their targets and weights."""

from typing import NamedTuple

from ..language import LANES, WIDE_LANES, Doubles, Doubles2, Reals2, never_inlined
from ..primitives import get_lane, load_wide, minimum, root_wide, store_wide
from .tile import GAPS, REFUSED, Rows, count_groups, load_picked

# Sums keep their digits when they are taken about a row that carries much of the weight. One that
# is this many times heavier than the last takes its place.
FAR_HEAVIER = 4


class Truth(NamedTuple):
    # The truth is in one of these two, (row, column); both are empty if there is none. It is a
    # class index, or a column for each output.
    all_targets: Doubles2
    all_real_targets: Reals2
    all_weights: Doubles  # empty if every row counts once
    target: Doubles2  # scratch: (column, row of the tile)
    weight: Doubles  # scratch: 0 for spare lanes and for rows with a missing member
    root_weight: Doubles  # scratch


def load_training(rows: Rows, truth: Truth, start: int, stop: int) -> int:
    """Load the rows of positive weight. Return how many there are, or -1 for bad data."""
    count = stop - start
    if truth.all_weights.shape[0] == 0:
        for slot in range(count):
            rows.picks[slot] = start + slot
            truth.weight[slot] = 1.0
    else:
        count = 0
        for row in range(start, stop):
            rows.picks[count] = row
            truth.weight[count] = truth.all_weights[row]
            count += truth.all_weights[row] > 0
    return load_picked_training(rows, truth, count)


@never_inlined
def load_picked_training(rows: Rows, truth: Truth, count: int) -> int:
    """The same for the rows in `rows.picks`, whose weights are in `truth.weight`."""
    if count == 0:
        return 0
    if truth.all_weights.shape[0] == 0:
        for slot in range(count):
            truth.root_weight[slot] = 1.0
    else:
        for slot in range(0, count, WIDE_LANES):
            store_wide(truth.root_weight, slot, root_wide(load_wide(truth.weight, slot)))

    state = load_picked(rows, count)
    if state == REFUSED:
        return -1
    n_slots = count_groups(count) * LANES
    first, n_copied = rows.picks[0], 0
    if truth.target.shape[0] == 1 and rows.picks[count - 1] - first == count - 1:
        n_copied = count // WIDE_LANES * WIDE_LANES
        copy_adjacent_targets(truth, first, n_copied)
    copy_picked_targets(rows, truth, n_copied, count)
    for slot in range(count, n_slots):
        truth.weight[slot] = 0.0
        truth.root_weight[slot] = 0.0
    if state == GAPS:
        drop_incomplete(rows, truth, count)
    return count


def copy_adjacent_targets(truth: Truth, first: int, count: int) -> None:
    for slot in range(0, count, WIDE_LANES):
        if truth.all_targets.shape[0] > 0:
            store_wide(truth.target, (0, slot), load_wide(truth.all_targets, (first + slot, 0)))
        elif truth.all_real_targets.shape[0] > 0:
            values = load_wide(truth.all_real_targets, (first + slot, 0))
            store_wide(truth.target, (0, slot), values)


def copy_picked_targets(rows: Rows, truth: Truth, first_slot: int, count: int) -> None:
    for column in range(truth.target.shape[0]):
        if truth.all_targets.shape[0] > 0:
            for slot in range(first_slot, count):
                truth.target[column, slot] = truth.all_targets[rows.picks[slot], column]
        elif truth.all_real_targets.shape[0] > 0:
            for slot in range(first_slot, count):
                truth.target[column, slot] = truth.all_real_targets[rows.picks[slot], column]


def load_complete(rows: Rows, truth: Truth, row: int) -> bool:
    """Load one row on its own. False if it has a gap or a bad value."""
    return load_training(rows, truth, row, row + 1) > 0 and truth.weight[0] > 0


def drop_incomplete(rows: Rows, truth: Truth, count: int) -> None:
    for group in range(count_groups(count)):
        for member in range(1, rows.n_members):
            rows.present[group, 0] = minimum(rows.present[group, 0], rows.present[group, member])
        for lane in range(LANES):
            complete = get_lane(rows.present, (group, 0, lane))
            truth.weight[group * LANES + lane] *= complete
            truth.root_weight[group * LANES + lane] *= complete
