"""The fixed rules that need no sorting: minimum, maximum, product and geometric mean."""

from ..arithmetic.elementary import exponential, logarithm
from ..language import INFINITY, Reals, Vecs2, kernel
from ..primitives import fma, maximum, minimum, splat, total, where
from ..rows.masses import load_weighted
from ..rows.output import Output, emit
from ..rows.tile import CLASSIFICATION, GAPS, REFUSED, Rows, count_groups, tile_rows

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
    """For classes, the last two rules give logarithms, which the output's softmax normalises."""
    state = GAPS
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_weighted(rows, first, count, weights, masses, state)
        if state == REFUSED:
            return first
        if rule <= MAXIMUM:
            extremes(rows, count_groups(count), state, rule, weights, masses, out.scores)
        else:
            for group in range(count_groups(count)):
                if not sum_logarithms(rows, group, rule, masses, vetoes, out.scores):
                    return first
        emit(out, first, count)
    return stop


def extremes(
    rows: Rows, n_groups: int, state: int, rule: int, weights: Reals, masses: Vecs2, scores: Vecs2
) -> None:
    tile, n_classes = rows.tile, rows.n_outputs
    neutral = splat(INFINITY if rule == MINIMUM else -INFINITY)
    for member in range(rows.n_members):
        if weights[member] != 0 and state != GAPS:
            continue
        for group in range(n_groups):
            counts = masses[member, group]
            for cell in range(member * n_classes, (member + 1) * n_classes):
                tile[group, cell] = where(counts > splat(0), tile[group, cell], neutral)
    for group in range(0, n_groups, 2):
        for label in range(n_classes):
            a = b = neutral
            if rule == MINIMUM:
                for member in range(rows.n_members):
                    cell = member * n_classes + label
                    a, b = minimum(a, tile[group, cell]), minimum(b, tile[group + 1, cell])
            else:
                for member in range(rows.n_members):
                    cell = member * n_classes + label
                    a, b = maximum(a, tile[group, cell]), maximum(b, tile[group + 1, cell])
            scores[group, label], scores[group + 1, label] = a, b
    # The cells of a member without weight are never loaded again, and must stay finite.
    for member in range(rows.n_members):
        if weights[member] != 0:
            continue
        for group in range(n_groups):
            for cell in range(member * n_classes, (member + 1) * n_classes):
                tile[group, cell] = splat(0)


def sum_logarithms(
    rows: Rows, group: int, rule: int, masses: Vecs2, vetoes: Vecs2, scores: Vecs2
) -> bool:
    """An exact zero is a veto, and the least vetoed classes stay. False for a negative number."""
    zero = splat(0)
    mass, fewest, lowest = zero, splat(INFINITY), zero
    for member in range(rows.n_members):
        mass += masses[member, group]
    power = splat(1) / mass if rule == GEOMETRIC_MEAN else splat(1)
    for label in range(rows.n_outputs):
        logs, veto = zero, zero
        for member in range(rows.n_members):
            value = rows.tile[group, member * rows.n_outputs + label]
            counted = where(value > zero, masses[member, group], zero)
            logs = fma(counted, logarithm(value), logs)
            veto += masses[member, group] - counted
            lowest = minimum(lowest, where(masses[member, group] > zero, value, zero))
        scores[group, label], vetoes[0, label] = logs * power, veto
        fewest = minimum(fewest, veto)
    if rows.task != CLASSIFICATION:
        for output in range(rows.n_outputs):
            product = exponential(scores[group, output])
            scores[group, output] = where(vetoes[0, output] > zero, zero, product)
    else:
        for label in range(rows.n_outputs):
            stays = fewest * splat(1 + 1e-6)
            scores[group, label] = where(
                vetoes[0, label] > stays, splat(-INFINITY), scores[group, label]
            )
    return total(lowest) == 0
