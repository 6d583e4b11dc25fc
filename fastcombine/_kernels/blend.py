"""The weighted sum of the members' outputs, with one set of weights for each class."""

from .blend_in_place import blend_in_place, dot_in_place
from .language import LANES, Reals, Reals2, Vec, kernel, splat, total, where
from .output import Output, emit
from .tile import GAPS, REFUSED, Rows, count_groups, load_tile, tile_rows


@kernel
def blend(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    weights: Reals2,
    by_member: Reals2,
    intercept: Reals,
    anchor: int,
    anchor_weight: float,
) -> int:
    """`weights` is (class, member). `intercept` may be empty.

    Where the rows lie in order in memory, `by_member` is as the in-place loops take it; otherwise
    it is empty. Regressors' outputs are summed as differences from the member `anchor`, which then
    counts with `anchor_weight`, so that large weights of both signs cost no precision.
    """
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if by_member.shape[0] > 0 and (
            blend_in_place(rows, first, count, by_member, out)
            if rows.n_classes > 1
            else count >= 4
            and dot_in_place(rows, first, count, by_member, anchor, anchor_weight, out)
        ):
            continue
        state = load_tile(rows, first, count)
        if state == REFUSED:
            return first
        n_groups = count_groups(count)
        if rows.n_classes == 1:
            blend_numbers(rows, out, n_groups, weights, anchor, anchor_weight)
        else:
            blend_profiles(rows, out, n_groups, weights)
        for group in range(n_groups if state == GAPS else 0):
            if not renormalise(rows, out, group, weights):
                return first + group * LANES
        for label in range(intercept.shape[0]):
            for group in range(n_groups):
                out.scores[group, label] += intercept[label]
        emit(out, first, count)
    return stop


def blend_numbers(
    rows: Rows, out: Output, n_groups: int, weights: Reals2, anchor: int, anchor_weight: float
) -> None:
    tile = rows.tile
    for group in range(0, n_groups, 2):
        base, next_base = tile[group, anchor], tile[group + 1, anchor]
        offset = next_offset = splat(0)
        for member in range(rows.n_members):
            offset += (tile[group, member] - base) * weights[0, member]
            next_offset += (tile[group + 1, member] - next_base) * weights[0, member]
        out.scores[group, 0] = base * splat(anchor_weight) + offset
        out.scores[group + 1, 0] = next_base * splat(anchor_weight) + next_offset


def blend_profiles(rows: Rows, out: Output, n_groups: int, weights: Reals2) -> None:
    """Two groups and two classes at a time: four sums that need not wait for each other."""
    tile = rows.tile
    for group in range(0, n_groups, 2):
        for pair in range(0, rows.n_classes, 2):
            label = min(pair, rows.n_classes - 2)
            left = right = next_left = next_right = splat(0)
            for member in range(rows.n_members):
                cell = member * rows.n_classes + label
                left += tile[group, cell] * weights[label, member]
                right += tile[group, cell + 1] * weights[label + 1, member]
                next_left += tile[group + 1, cell] * weights[label, member]
                next_right += tile[group + 1, cell + 1] * weights[label + 1, member]
            out.scores[group, label], out.scores[group, label + 1] = left, right
            out.scores[group + 1, label], out.scores[group + 1, label + 1] = next_left, next_right


def renormalise(rows: Rows, out: Output, group: int, weights: Reals2) -> bool:
    """Rescale to the weight of the members that are present; false if a row has none.

    A class whose own members are all missing takes the weights summed over the classes.
    """
    zero = splat(0)
    for label in range(rows.n_classes):
        mass = zero
        for member in range(rows.n_members):
            mass += rows.present[group, member] * weights[label, member]
        support = out.scores[group, label]
        if total(where(mass > zero, zero, splat(1))) > 0:
            borrowed, borrowed_mass = blend_with_any(rows, group, label, weights)
            support, mass = (
                where(mass > zero, support, borrowed),
                where(mass > zero, mass, borrowed_mass),
            )
            if total(where(mass > zero, zero, splat(1))) > 0:
                return False
        out.scores[group, label] = support / mass
    return True


def blend_with_any(rows: Rows, group: int, label: int, weights: Reals2) -> tuple[Vec, Vec]:
    support, mass = splat(0), splat(0)
    for member in range(rows.n_members):
        weight = 0.0
        for other in range(rows.n_classes):
            weight += weights[other, member]
        support += rows.tile[group, member * rows.n_classes + label] * splat(weight)
        mass += rows.present[group, member] * splat(weight)
    return support, mass
