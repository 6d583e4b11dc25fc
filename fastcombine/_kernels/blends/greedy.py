"""The loss of an ensemble after adding each member to it, for greedy selection."""

from ..arithmetic.elementary import log_one_plus, logarithm
from ..language import LANES, Doubles, Reals, Reals2, Vec, Vecs, kernel
from ..primitives import absolute, fma, get_lane, load, maximum, set_lane, splat, total, where
from ..rows.tile import CLASSIFICATION, MULTILABEL, Rows, count_groups, tile_rows
from ..rows.truth import Truth, load_training

LOWEST_PROBABILITY = 1e-15

LOG_LOSS, ABSOLUTE_ERROR, SQUARED_LOG_ERROR = range(3)


@kernel
def candidate_losses(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    kind: int,
    weights: Reals,
    new_weight: float,
    current: Vecs,
    row_weights: Vecs,
    goals: Vecs,
    losses: Doubles,
) -> int:
    """For the log loss, numbers are the true class's supports. The total weight comes last."""
    n_truths = 1 if rows.task == CLASSIFICATION else rows.n_outputs
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        n_groups = count_groups(count)
        if rows.task == CLASSIFICATION:
            keep_true_class(rows, truth, n_groups)
        elif rows.task == MULTILABEL:
            keep_true_sides(rows, truth, n_groups)
        for group in range(n_groups):
            row_weights[group] = load(truth.weight, group * LANES)
            losses[rows.n_members] += total(row_weights[group])
        for output in range(n_truths):
            for group in range(n_groups):
                blend = splat(0)
                for member in range(rows.n_members):
                    blend = fma(
                        rows.tile[group, member * rows.n_outputs + output], weights[member], blend
                    )
                current[group] = blend
                goal = load(truth.target, (output, group * LANES))
                goals[group] = log_one_plus(goal) if kind == SQUARED_LOG_ERROR else goal
            for member in range(rows.n_members):
                cell, sums = member * rows.n_outputs + output, splat(0)
                if kind == LOG_LOSS:  # a loop of its own, so that it has no branch
                    for group in range(n_groups):
                        blend = fma(rows.tile[group, cell], new_weight, current[group])
                        support = maximum(blend, splat(LOWEST_PROBABILITY))
                        sums = fma(logarithm(support), row_weights[group], sums)
                    sums = 0.0 - sums
                else:
                    for group in range(n_groups):
                        blend = fma(rows.tile[group, cell], new_weight, current[group])
                        sums = fma(error_of(blend, goals[group], kind), row_weights[group], sums)
                losses[member] += total(sums)
    return stop


def error_of(blend: Vec, goal: Vec, kind: int) -> Vec:
    if kind == ABSOLUTE_ERROR:
        return absolute(blend - goal)
    error = log_one_plus(blend) - goal
    return error * error


def keep_true_sides(rows: Rows, truth: Truth, n_groups: int) -> None:
    """Replace each label's probability with that of what happened."""
    for group in range(n_groups):
        for label in range(rows.n_outputs):
            target = load(truth.target, (label, group * LANES))
            for cell in range(label, rows.n_members * rows.n_outputs, rows.n_outputs):
                value = rows.tile[group, cell]
                rows.tile[group, cell] = where(target > splat(0), value, 1.0 - value)


def keep_true_class(rows: Rows, truth: Truth, n_groups: int) -> None:
    """Move each member's support for the true class into its first cell."""
    for group in range(n_groups):
        for lane in range(LANES):
            label = int(truth.target[0, group * LANES + lane])
            for cell in range(0, rows.n_members * rows.n_outputs, rows.n_outputs):
                set_lane(
                    rows.tile, (group, cell, lane), get_lane(rows.tile, (group, cell + label, lane))
                )


@kernel
def true_class_supports(
    start: int, stop: int, rows: Rows, truth: Truth, supports: Reals2, weights: Doubles
) -> int:
    """Fill `supports` (member, row) and `weights`, which both start as zeros."""
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        for member in range(rows.n_members):
            for at in range(count):
                cell = member * rows.n_outputs + int(truth.target[0, at])
                supports[member, rows.picks[at]] = get_lane(
                    rows.tile, (at // LANES, cell, at % LANES)
                )
        for at in range(count):
            weights[rows.picks[at]] = truth.weight[at]
    return stop
