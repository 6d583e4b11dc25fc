"""The mean and the scatter of the members' errors within each group of rows."""

from ..language import Doubles, Doubles2, Ints, kernel
from ..primitives import prefetch
from ..rows.tile import ADDRESS, ROW_STEP, Rows, tile_rows
from ..rows.truth import FAR_HEAVIER, Truth, load_complete, load_picked_training
from .covariance import DIAGONAL, Sums, add_tile, take_shift


@kernel
def group_moments(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    kind: int,
    order: Ints,
    starts: Ints,
    goal: Doubles,
    errors: Doubles2,
    sums: Sums,
) -> int:
    """A span is some groups, whose rows `order` lists from `starts` on. Each is a fold of `sums`.

    Its shift ends as the mean, and its products as the whole scatter about that.
    """
    for group in range(start, stop):
        end = starts[group + 1]
        if truth.all_weights.shape[0] > 0:
            for at in range(starts[group], end):
                is_heavy = truth.all_weights[order[at]] > FAR_HEAVIER * sums.heaviest[group]
                if is_heavy and load_complete(rows, truth, order[at]):
                    take_shift(rows, truth, kind, sums, group)
        for first in range(starts[group], end, tile_rows(rows)):
            count = pick_listed(rows, truth, order, first, min(first + tile_rows(rows), end))
            if load_picked_training(rows, truth, count) < 0:
                return group
            add_tile(rows, truth, count, kind, goal, errors, sums, group)
        if sums.mass[group] > 0:
            for slot in range(group * rows.n_outputs, (group + 1) * rows.n_outputs):
                centre_sums(sums, slot, kind, sums.mass[group])
    return stop


def pick_listed(rows: Rows, truth: Truth, order: Ints, first: int, last: int) -> int:
    """Pick the rows of positive weight. They lie far apart, so each is asked for at once."""
    count = 0
    for at in range(first, last):
        row = order[at]
        prefetch(rows.runs[0, ADDRESS] + row * rows.runs[0, ROW_STEP])
        prefetch(rows.runs[0, ADDRESS] + (row + 1) * rows.runs[0, ROW_STEP] - 1)
        rows.picks[count] = row
        truth.weight[count] = truth.all_weights[row] if truth.all_weights.shape[0] > 0 else 1.0
        count += truth.weight[count] > 0
    return count


def centre_sums(sums: Sums, slot: int, kind: int, mass: float) -> None:
    for member in range(sums.shift.shape[1]):
        offset = sums.linear[slot, member] / mass
        sums.shift[slot, member] += offset
        if kind == DIAGONAL:
            sums.products[slot, 0, member] -= offset * sums.linear[slot, member]
            continue
        for other in range(member + 1):
            scatter = sums.products[slot, member, other] - offset * sums.linear[slot, other]
            sums.products[slot, member, other] = scatter
            sums.products[slot, other, member] = scatter
