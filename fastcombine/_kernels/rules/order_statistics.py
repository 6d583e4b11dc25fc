"""The fixed rules that sort each row's members: median, trimmed mean and clusters of scalars."""

from typing import NamedTuple

from ..arithmetic.sorting import sort_lines, sort_lines_with
from ..language import INFINITY, Ints, Ints2, Reals, Vec, Vecs2, kernel
from ..primitives import fma, maximum, minimum, splat, where
from ..rows.masses import load_weighted
from ..rows.output import Output, emit
from ..rows.tile import GAPS, REFUSED, Rows, count_groups, tile_rows
from .scalar_clusters import Partitions, cluster_scalars

MEDIAN, TRIMMED_MEAN, CLUSTER = range(3)


class Order(NamedTuple):
    rule: int
    network: Ints2
    plain_network: Ints2  # for equal weights and no gaps, where a median needs only the middle
    weights: Reals
    equal_weights: bool
    cuts: Reals  # how many members to trim at each end, by the number that are present
    levels: Ints  # the number of clusters at each level


@kernel
def order_statistic(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    order: Order,
    masses: Vecs2,
    line: Vecs2,
    line_masses: Vecs2,
    partitions: Partitions,
) -> int:
    """A missing member sorts anywhere, since it has no mass."""
    state = GAPS
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_weighted(rows, first, count, order.weights, masses, state)
        if state == REFUSED:
            return first
        n_groups = count_groups(count)
        is_plain = order.equal_weights and state != GAPS
        for label in range(rows.n_outputs):
            for member in range(rows.n_members):
                for group in range(n_groups):
                    line[member, group] = rows.tile[group, member * rows.n_outputs + label]
            if is_plain:
                sort_lines(line, n_groups, order.plain_network)
            else:
                for member in range(rows.n_members):
                    for group in range(n_groups):
                        line_masses[member, group] = masses[member, group]
                sort_lines_with(line, line_masses, n_groups, order.network)
            for group in range(n_groups):
                sorted_masses = masses if is_plain else line_masses
                if order.rule == CLUSTER:
                    result = cluster_scalars(line, sorted_masses, group, order.levels, partitions)
                elif order.rule == TRIMMED_MEAN:
                    result = trimmed_mean(line, sorted_masses, group, order.cuts)
                elif is_plain:
                    middle = rows.n_members // 2
                    result = midpoint(line[rows.n_members - 1 - middle, group], line[middle, group])
                else:
                    result = weighted_median(line, sorted_masses, group)
                out.scores[group, label] = result
        emit(out, first, count)
    return stop


def midpoint(a: Vec, b: Vec) -> Vec:
    return 0.5 * a + 0.5 * b


def weighted_median(line: Vecs2, masses: Vecs2, group: int) -> Vec:
    """Where half of the mass lies on either side of a gap, take the middle of the gap."""
    half = splat(0)
    for rank in range(line.shape[0]):
        half += 0.5 * masses[rank, group]
    just_under, just_over = half * splat(1 - 2.0**-20), half * splat(1 + 2.0**-20)
    below, lower, upper = splat(0), splat(INFINITY), splat(INFINITY)
    for rank in range(line.shape[0]):
        below += masses[rank, group]
        lower = where(below > just_under, minimum(lower, line[rank, group]), lower)
        upper = where(below > just_over, minimum(upper, line[rank, group]), upper)
    return midpoint(lower, upper)


def trimmed_mean(line: Vecs2, masses: Vecs2, group: int, cuts: Reals) -> Vec:
    zero = splat(0)
    mass, n_present, cut = zero, zero, zero
    for rank in range(line.shape[0]):
        mass += masses[rank, group]
        n_present += where(masses[rank, group] > zero, splat(1), zero)
    for count in range(1, cuts.shape[0]):
        cut = where(n_present == splat(count), splat(cuts[count]), cut)
    # Dividing last keeps the bounds whole where the masses are, so outliers leave no trace.
    low = cut * mass / n_present
    high = mass - low
    below, kept = zero, zero
    for rank in range(line.shape[0]):
        above = below + masses[rank, group]
        kept = fma(
            line[rank, group], maximum(minimum(above, high) - maximum(below, low), zero), kept
        )
        below = above
    return kept / (high - low)
