"""The log loss of an ensemble after adding each member to it, for greedy selection."""

from .elementary import logarithm
from .language import (
    LANES,
    Doubles,
    Reals,
    Reals2,
    Vecs,
    get_lane,
    kernel,
    load,
    maximum,
    set_lane,
    splat,
    total,
)
from .tile import Rows, count_groups, tile_rows
from .truth import Truth, load_training

LOWEST_PROBABILITY = 1e-15


@kernel
def candidate_losses(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    weights: Reals,
    new_weight: float,
    current: Vecs,
    row_weights: Vecs,
    losses: Doubles,
) -> int:
    """Rows are profiles, or the true class's supports. The total weight follows the losses."""
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        n_groups = count_groups(count)
        if rows.n_classes > 1:
            keep_true_class(rows, truth, n_groups)
        for group in range(n_groups):
            blend = splat(0)
            for member in range(rows.n_members):
                blend += rows.tile[group, member * rows.n_classes] * weights[member]
            current[group], row_weights[group] = blend, load(truth.weight, group * LANES)
        for member in range(rows.n_members):
            loss = splat(0)
            for group in range(n_groups):
                added = rows.tile[group, member * rows.n_classes] * splat(new_weight)
                support = maximum(current[group] + added, splat(LOWEST_PROBABILITY))
                loss -= logarithm(support) * row_weights[group]
            losses[member] += total(loss)
        for group in range(n_groups):
            losses[rows.n_members] += total(row_weights[group])
    return stop


def keep_true_class(rows: Rows, truth: Truth, n_groups: int) -> None:
    """Move each member's support for the true class into its first cell."""
    for group in range(n_groups):
        for lane in range(LANES):
            label = int(truth.target[group * LANES + lane])
            for cell in range(0, rows.n_members * rows.n_classes, rows.n_classes):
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
                cell = member * rows.n_classes + int(truth.target[at])
                supports[member, rows.picks[at]] = get_lane(
                    rows.tile, (at // LANES, cell, at % LANES)
                )
        for at in range(count):
            weights[rows.picks[at]] = truth.weight[at]
    return stop
