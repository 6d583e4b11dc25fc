"""The weighted sum of the members' values, by the weights of each row's group."""

from typing import NamedTuple

from ..language import LANES, Doubles3, Ints, kernel
from ..primitives import get_lane, set_lane
from ..rows.output import Output, emit, level_ties
from ..rows.tile import (
    CLASSIFICATION,
    GAPS,
    REFUSED,
    VOTES,
    Rows,
    count_groups,
    load_scoring,
    tile_rows,
)

# The weights that a row with gaps tries in turn, as in `blend`.
OWN, ALL_CLASSES, EVEN = range(3)


class GroupMix(NamedTuple):
    slots: Ints  # for each code of a group, its place in the two tables
    weights: Doubles3  # (slot, output or 1, member)
    biases: Doubles3  # (slot, output, member): what is added to each member; may be empty


@kernel
def blend_groups(start: int, stop: int, rows: Rows, out: Output, codes: Ints, mix: GroupMix) -> int:
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_scoring(rows, first, count)
        if state == REFUSED:
            return first
        for at in range(count):
            slot = mix.slots[codes[first + at]]
            for output in range(rows.n_outputs):
                if state == GAPS:
                    score = blend_row_with_gaps(rows, at, output, mix, slot)
                else:
                    score = blend_row(rows, at, output, mix, slot)
                set_lane(out.scores, (at // LANES, output, at % LANES), score)
        if rows.form == VOTES:
            level_ties(out, count_groups(count))
        emit(out, first, count)
    return stop


def unbiased(rows: Rows, at: int, output: int, member: int, mix: GroupMix, slot: int) -> float:
    value = get_lane(rows.tile, (at // LANES, member * rows.n_outputs + output, at % LANES))
    return value + mix.biases[slot, output, member] if mix.biases.shape[0] > 0 else value


def blend_row(rows: Rows, at: int, output: int, mix: GroupMix, slot: int) -> float:
    score, own = 0.0, min(output, mix.weights.shape[1] - 1)
    for member in range(rows.n_members):
        score += mix.weights[slot, own, member] * unbiased(rows, at, output, member, mix, slot)
    return score


def blend_row_with_gaps(rows: Rows, at: int, output: int, mix: GroupMix, slot: int) -> float:
    score, mass = 0.0, 0.0
    for source in range(EVEN + 1):
        if mass > 0 or (source == ALL_CLASSES and rows.task != CLASSIFICATION):
            continue
        for member in range(rows.n_members):
            weight = mix.weights[slot, min(output, mix.weights.shape[1] - 1), member]
            if source == ALL_CLASSES:
                for other in range(mix.weights.shape[1]):
                    weight += mix.weights[slot, other, member]
            present = get_lane(rows.present, (at // LANES, member, at % LANES))
            share = present if source == EVEN else present * weight
            score += share * unbiased(rows, at, output, member, mix, slot)
            mass += share
    return score / mass
