"""Reads the votes of members with many classes along each row as it lies, without a tile."""

from ..language import INFINITY, LANES, Reals, Reals2, Vecs, kernel
from ..primitives import (
    fetch,
    get_lane,
    highest_bits,
    load,
    maximum,
    prefetch,
    splat,
    where,
)
from ..rows.tile import ADDRESS, NARROW, PREFETCH_BYTES, PROBABILITY_LIMIT, ROW_STEP, Rows, is_at
from .tallies import ABSTAIN


@kernel
def votes_in_place(
    start: int, stop: int, rows: Rows, labels: Reals, leaders: Vecs, votes: Reals2
) -> int:
    """`labels` counts the classes. It stops at any value that is not plainly a probability."""
    narrow, n_classes = rows.runs[0, NARROW], rows.n_outputs
    size = (32 // LANES) >> narrow
    for row in range(start, stop):
        peak = splat(PROBABILITY_LIMIT)
        for member in range(rows.n_members):
            address = rows.runs[0, ADDRESS] + row * rows.runs[0, ROW_STEP]
            address += member * n_classes * size
            best, vote = splat(0), splat(ABSTAIN)
            for strip in range(0, n_classes, LANES):
                first = min(strip, n_classes - LANES)
                prefetch(address + first * size + PREFETCH_BYTES)
                supports = fetch(address + first * size, narrow)
                peak = highest_bits(peak, supports)
                vote = where(supports > best, load(labels, first), vote)
                best = maximum(supports, best)
            leaders[0], leaders[1] = best, vote
            votes[row, member] = first_of_the_best(leaders)
        if not is_at(peak, splat(PROBABILITY_LIMIT)):
            return row
    return stop


def first_of_the_best(leaders: Vecs) -> float:
    """`leaders` is each lane's best support, and then the first class that has it."""
    best, vote = 0.0, INFINITY
    for lane in range(LANES):
        best = max(best, get_lane(leaders, (0, lane)))
    for lane in range(LANES):
        is_best = get_lane(leaders, (0, lane)) == best
        vote = min(vote, get_lane(leaders, (1, lane)) if is_best else INFINITY)
    return vote
