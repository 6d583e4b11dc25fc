"""The Borda count: each member gives a class one point for every class that it ranks lower."""

from ..arithmetic.sorting import sort_lines_with
from ..language import LANES, Ints2, Reals, Vecs2, kernel
from ..primitives import fma, get_lane, set_lane, splat, where
from ..rows.masses import load_weighted
from ..rows.output import Output, emit, level_ties
from ..rows.tile import GAPS, REFUSED, Rows, count_groups, tile_rows

FEW_CLASSES = 24  # up to here, comparing all pairs beats sorting and scattering


@kernel
def borda(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    weights: Reals,
    network: Ints2,
    masses: Vecs2,
    line: Vecs2,
    labels: Vecs2,
    points: Vecs2,
) -> int:
    """Tied classes share their points."""
    state = GAPS
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_weighted(rows, first, count, weights, masses, state)
        if state == REFUSED:
            return first
        n_groups = count_groups(count)
        for group in range(n_groups):
            for label in range(rows.n_outputs):
                out.scores[group, label] = splat(0)
        for member in range(rows.n_members):
            if rows.n_outputs <= FEW_CLASSES:
                for group in range(n_groups):
                    compare_pairs(rows, group, member, masses, out.scores)
                continue
            for label in range(rows.n_outputs):
                for group in range(n_groups):
                    line[label, group] = rows.tile[group, member * rows.n_outputs + label]
                    labels[label, group] = splat(label)
            sort_lines_with(line, labels, n_groups, network)
            for group in range(n_groups):
                award_ranks(line, labels, group, member, masses, points, out.scores)
        level_ties(out, n_groups)
        emit(out, first, count)
    return stop


def compare_pairs(rows: Rows, group: int, member: int, masses: Vecs2, scores: Vecs2) -> None:
    zero, one = splat(0), splat(1)
    first = member * rows.n_outputs
    for label in range(rows.n_outputs):
        value = rows.tile[group, first + label]
        lower, higher = zero, zero
        for other in range(first, first + rows.n_outputs):
            lower += where(rows.tile[group, other] < value, one, zero)
            higher += where(rows.tile[group, other] > value, one, zero)
        scores[group, label] = fma(
            masses[member, group], lower - higher + splat(rows.n_outputs - 1), scores[group, label]
        )


def award_ranks(
    line: Vecs2, labels: Vecs2, group: int, member: int, masses: Vecs2, points: Vecs2, scores: Vecs2
) -> None:
    """A run of equal supports gets the sum of its first and last rank: twice their mean."""
    last_rank = line.shape[0] - 1
    run_start, run_end = splat(0), splat(last_rank)
    for rank in range(last_rank + 1):
        run_start = where(line[rank, group] > line[max(rank - 1, 0), group], splat(rank), run_start)
        points[0, rank] = run_start
    for rank in range(last_rank, -1, -1):
        run_end = where(
            line[rank, group] < line[min(rank + 1, last_rank), group], splat(rank), run_end
        )
        points[0, rank] = (points[0, rank] + run_end) * masses[member, group]
    for rank in range(last_rank + 1):
        for lane in range(LANES):
            label = int(get_lane(labels, (rank, group, lane)))
            award = get_lane(points, (0, rank, lane))
            set_lane(scores, (group, label, lane), get_lane(scores, (group, label, lane)) + award)
