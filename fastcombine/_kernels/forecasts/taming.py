"""Keeps wild values from the other rules, by clipping each row about its members' median.

The reach allows for the members' spread, and for the median's recent error in this track, so that
a good member may stand apart from the rest. A track's memory is that error's sum and count.
"""

from ..arithmetic.sorting import sort_values
from ..language import INFINITY, LANES, Doubles, Doubles3, Ints, never_inlined
from ..primitives import load, maximum, minimum, splat, store
from .rounds import CENTRE, HIGHEST, LOWEST, Rounds, Rule, truth_of

SPREAD_REACH = 3.0  # in median absolute deviations
ERROR_REACH = 4.0
TRUTH_REACH = 2.0  # times the members' reach
FIRST_TRUTH_REACH = 10.0  # while only the spread is known


def learn_typical_error(
    rounds: Rounds, lessons: Ints, first: int, last: int, rule: Rule, memory: Doubles3, track: int
) -> None:
    errors = 0.0
    for at in range(first, last):
        errors += abs(truth_of(rounds, lessons[at]) - rounds.limits[lessons[at], CENTRE])
    memory[track, 0, 0] = memory[track, 0, 0] * rule.decay + errors
    memory[track, 0, 1] = memory[track, 0, 1] * rule.decay + (last - first)


@never_inlined
def tame(rounds: Rounds, row: int, memory: Doubles3, track: int, line: Doubles) -> None:
    """Clip the row's values where they lie, and set the limits of its truth."""
    n_levels, error = rounds.values.shape[1], memory[track, 0, 0] / max(memory[track, 0, 1], 1.0)
    lowest, centre, highest = INFINITY, 0.0, -INFINITY
    for level in range(n_levels):
        count = 0
        for member in range(rounds.n_members):
            line[count] = rounds.values[row, level, member]
            count += line[count] == line[count]
        median = median_of(line, count)
        for at in range(count):
            line[at] = abs(line[at] - median)
        reach = SPREAD_REACH * median_of(line, count) + ERROR_REACH * error
        for member in range(0, rounds.n_members, LANES):
            value = load(rounds.values, (row, level, member))
            value = minimum(splat(median + reach), maximum(splat(median - reach), value))
            store(rounds.values, (row, level, member), value)
        reach *= TRUTH_REACH if error > 0 else FIRST_TRUTH_REACH
        lowest, highest = min(lowest, median - reach), max(highest, median + reach)
        centre += median / n_levels
    if lowest == highest:  # nothing gives a scale
        lowest, highest = -INFINITY, INFINITY
    rounds.limits[row, LOWEST], rounds.limits[row, HIGHEST] = lowest, highest
    rounds.limits[row, CENTRE] = centre


def median_of(values: Doubles, count: int) -> float:
    sort_values(values, count)
    return 0.5 * values[(count - 1) // 2] + 0.5 * values[count // 2]
