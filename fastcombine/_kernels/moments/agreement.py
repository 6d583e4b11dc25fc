"""How often members are right together, and how often they give the same label."""

from ..language import LANES, Doubles, Doubles2, Vecs, Vecs2, kernel
from ..primitives import fma, get_lane, load, splat, total, where
from ..rows.tile import Rows, count_groups, tile_rows
from ..rows.truth import Truth, load_training
from ..votes.tallies import vote_of


@kernel
def count_agreement(
    start: int,
    stop: int,
    rows: Rows,
    truth: Truth,
    votes: Vecs2,
    right: Vecs2,
    weights: Vecs,
    n_right: Vecs,
    both_right: Doubles2,
    differ: Doubles2,
    histogram: Doubles,
) -> int:
    """Fill two lower triangles, and the weight of the rows on which 0, 1, ... members are right."""
    zero, one = splat(0), splat(1)
    for first in range(start, stop, tile_rows(rows)):
        count = load_training(rows, truth, first, min(first + tile_rows(rows), stop))
        if count < 0:
            return first
        n_groups = count_groups(count)
        for group in range(n_groups):
            target, hits = load(truth.target, (0, group * LANES)), zero
            for member in range(rows.n_members):
                votes[member, group] = vote_of(rows, group, member)
                right[member, group] = where(votes[member, group] == target, one, zero)
                hits += right[member, group]
            weights[group], n_right[group] = load(truth.weight, group * LANES), hits
        for at in range(count):
            histogram[int(get_lane(n_right, (at // LANES, at % LANES)))] += truth.weight[at]

        for member in range(rows.n_members):
            for pair in range(0, member + 1, 2):
                other, next_other = pair, min(pair + 1, member)
                both = next_both = apart = next_apart = zero
                for group in range(n_groups):
                    vote, weight = votes[member, group], weights[group]
                    credit = right[member, group] * weight
                    both = fma(right[other, group], credit, both)
                    next_both = fma(right[next_other, group], credit, next_both)
                    apart += where(votes[other, group] == vote, zero, weight)
                    next_apart += where(votes[next_other, group] == vote, zero, weight)
                both_right[member, other] += total(both)
                differ[member, other] += total(apart)
                if next_other > other:
                    both_right[member, next_other] += total(next_both)
                    differ[member, next_other] += total(next_apart)
    return stop
