"""The fixed rules that need no sorting: minimum, maximum, product and geometric mean."""

from .elementary import exponential, logarithm
from .language import INFINITY, Reals, Vecs2, kernel, minimum, splat, total, where
from .masses import load_weighted
from .output import Output, emit
from .tile import REFUSED, Rows, count_groups, tile_rows

MINIMUM, MAXIMUM, PRODUCT, GEOMETRIC_MEAN = range(4)


@kernel
def pool(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    rule: int,
    weights: Reals,
    masses: Vecs2,
    vetoes: Vecs2,
) -> int:
    """For profiles, the last two rules give logarithms, which the output's softmax normalises."""
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if load_weighted(rows, first, count, weights, masses) == REFUSED:
            return first
        for group in range(count_groups(count)):
            if rule <= MAXIMUM:
                extreme(rows, group, 1.0 if rule == MINIMUM else -1.0, masses, out.scores)
            elif not sum_logarithms(rows, group, rule, masses, vetoes, out.scores):
                return first
        emit(out, first, count)
    return stop


def extreme(rows: Rows, group: int, sign: float, masses: Vecs2, scores: Vecs2) -> None:
    """The least of ``sign * value``, times the sign."""
    zero, flip = splat(0), splat(sign)
    for member in range(rows.n_members):
        masses[member, group] = where(masses[member, group] > zero, zero, splat(INFINITY))
    for label in range(rows.n_classes):
        least = splat(INFINITY)
        for member in range(rows.n_members):
            value = rows.tile[group, member * rows.n_classes + label]
            least = minimum(least, value * flip + masses[member, group])
        scores[group, label] = least * flip + zero


def sum_logarithms(
    rows: Rows, group: int, rule: int, masses: Vecs2, vetoes: Vecs2, scores: Vecs2
) -> bool:
    """An exact zero is a veto, and the least vetoed classes stay. False for a negative number."""
    zero = splat(0)
    mass, fewest, lowest = zero, splat(INFINITY), zero
    for member in range(rows.n_members):
        mass += masses[member, group]
    power = splat(1) / mass if rule == GEOMETRIC_MEAN else splat(1)
    for label in range(rows.n_classes):
        logs, veto = zero, zero
        for member in range(rows.n_members):
            value = rows.tile[group, member * rows.n_classes + label]
            counted = where(value > zero, masses[member, group], zero)
            logs += counted * logarithm(value)
            veto += masses[member, group] - counted
            lowest = minimum(lowest, value)
        scores[group, label], vetoes[0, label] = logs * power, veto
        fewest = minimum(fewest, veto)
    if rows.n_classes == 1:
        scores[group, 0] = where(fewest > zero, zero, exponential(scores[group, 0]))
    else:
        for label in range(rows.n_classes):
            stays = fewest * splat(1 + 1e-6)
            scores[group, label] = where(
                vetoes[0, label] > stays, splat(-INFINITY), scores[group, label]
            )
    return total(lowest) == 0
