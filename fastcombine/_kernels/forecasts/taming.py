"""Keeps wild values from the other rules, by clipping each row about its members' median.

The reach allows for the members' spread, and for the median's recent error in this track, so that
a good member may stand apart from the rest. A track's memory is that error's sum and count.
"""

from ..arithmetic.sorting import sort_values
from ..language import INFINITY, LANES, Doubles, Doubles3, Ints, never_inlined
from ..primitives import load, maximum, minimum, splat, store
from .rounds import CENTRE, HIGHEST, LOWEST, UNIT, Rounds, Rule, truth_of

SPREAD_REACH = 3.0  # in median absolute deviations
ERROR_REACH = 4.0
TRUTH_REACH = 2.0  # times the members' reach
FIRST_TRUTH_REACH = 10.0  # while only the spread is known
MAX_ERROR_GROWTH = 10.0  # in one lesson, unless every member erred by more
WILD_SPREAD = 30.0  # times the recent error; then most members are wild, and clipping cannot help


def recent_error(memory: Doubles3, track: int) -> float:
    return memory[track, 0, 0] / max(memory[track, 0, 1], 1.0)


def learn_typical_error(
    rounds: Rounds, lessons: Ints, first: int, last: int, rule: Rule, memory: Doubles3, track: int
) -> None:
    errors, ceiling = 0.0, MAX_ERROR_GROWTH * recent_error(memory, track)
    for at in range(first, last):
        row, least = lessons[at], INFINITY
        truth, middle = truth_of(rounds, row), rounds.values.shape[1] // 2
        for member in range(rounds.n_members):
            own = abs(truth - rounds.values[row, middle, member])
            least = own if own < least else least
        errors += min(abs(truth - rounds.limits[row, CENTRE]), max(ceiling, least))
    memory[track, 0, 0] = memory[track, 0, 0] * rule.decay + errors
    memory[track, 0, 1] = memory[track, 0, 1] * rule.decay + (last - first)


@never_inlined
def tame(rounds: Rounds, row: int, memory: Doubles3, track: int, line: Doubles) -> None:
    """Clip the row's values where they lie, and set the limits of its truth."""
    n_levels, error = rounds.values.shape[1], recent_error(memory, track)
    lowest, centre, highest, mean_spread = INFINITY, 0.0, -INFINITY, 0.0
    for level in range(n_levels):
        count = 0
        for member in range(rounds.n_members):
            line[count] = rounds.values[row, level, member]
            count += line[count] == line[count]
        median = median_of(line, count)
        for at in range(count):
            line[at] = abs(line[at] - median)
        spread = median_of(line, count)
        reach, mean_spread = (
            SPREAD_REACH * spread + ERROR_REACH * error,
            mean_spread + spread / n_levels,
        )
        for member in range(0, rounds.n_members, LANES):
            value = load(rounds.values, (row, level, member))
            value = minimum(splat(median + reach), maximum(splat(median - reach), value))
            store(rounds.values, (row, level, member), value)
        reach = reach if reach > 0 else line[count - 1]  # most members may be copies
        reach *= TRUTH_REACH if error > 0 else FIRST_TRUTH_REACH
        lowest, highest = min(lowest, median - reach), max(highest, median + reach)
        centre += median / n_levels
    unit = error if error > 0 else (highest - lowest) / FIRST_TRUTH_REACH
    rounds.limits[row, UNIT] = 0.0 if error > 0 and mean_spread > WILD_SPREAD * error else unit
    if lowest == highest:  # nothing gives a scale
        lowest, highest = -INFINITY, INFINITY
    rounds.limits[row, LOWEST], rounds.limits[row, HIGHEST] = lowest, highest
    rounds.limits[row, CENTRE] = centre


def median_of(values: Doubles, count: int) -> float:
    sort_values(values, count)
    return 0.5 * values[(count - 1) // 2] + 0.5 * values[count // 2]
