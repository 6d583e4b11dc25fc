"""What the online rules share: the rows, a rule's parameters, and its scratch.

All of it is float64. A vector's lanes are members here, since the rows must come one by one.
"""

from typing import NamedTuple

from ..language import LANES, Doubles, Doubles2, Doubles3, Ints, kernel
from ..primitives import get_lane
from ..rows.tile import GAPS, REFUSED, Rows, load_scoring, tile_rows

MLPOL, BOA, RECENT_LOSS, RIDGE, TAMING = range(5)
# A row's truth counts as no lower or higher than these, about the members' median. Its unit
# is how far its errors may be expected to go, or 0 if the row is too wild to learn from.
LOWEST, CENTRE, HIGHEST, UNIT, N_LIMITS = range(5)


class Rounds(NamedTuple):
    values: Doubles3  # (row, level, member), padded to whole vectors; NaN for an absent member
    n_members: int
    levels: Doubles  # empty for plain numbers, which count as one level
    truth: Doubles
    limits: Doubles2  # (row, LOWEST to UNIT); may have no columns
    forecasts: Doubles3  # (row, level, rule): old rows have theirs, and new ones receive them
    column: int  # this rule's
    notes: Ints  # for each row, where in `noted` its weights go, or -1
    noted: Doubles3  # (note, level, member)


class Rule(NamedTuple):
    kind: int
    per_group: bool
    decay: float  # what each step of lessons leaves of the earlier ones
    sharpness: float  # for RECENT_LOSS
    level_share: float  # how much of a level's regret is replaced with the mean over the levels
    spread_penalty: float  # for RIDGE, like the next two
    error_penalty: float
    bias_penalty: float


class Notebook(NamedTuple):
    """Scratch."""

    weights: Doubles2  # (level, member)
    regrets: Doubles2
    losses: Doubles2
    line: Doubles
    factor: Doubles2


def truth_of(rounds: Rounds, row: int) -> float:
    if rounds.limits.shape[1] == 0:
        return rounds.truth[row]
    return min(max(rounds.truth[row], rounds.limits[row, LOWEST]), rounds.limits[row, HIGHEST])


@kernel
def lay_out(start: int, stop: int, rows: Rows, values: Doubles3) -> int:
    """Copy the rows as `Rounds` holds them. The padding is left as it is."""
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_scoring(rows, first, count)
        if state == REFUSED:
            return first
        for member in range(rows.n_members):
            for level in range(rows.n_outputs):
                cell = member * rows.n_outputs + level
                for at in range(count):
                    value = get_lane(rows.tile, (at // LANES, cell, at % LANES))
                    if state == GAPS:  # 0 / 0 is NaN
                        value /= get_lane(rows.present, (at // LANES, member, at % LANES))
                    values[first + at, level, member] = value
    return stop
