"""Minimum-variance weights that forget, pulled toward equal ones, with an intercept.

They come from a ridge regression of the mean's error on how far each member lies from the mean.
An absent member lies at no distance. A track's memory is the lower triangle of the products of
those distances, a constant and the error, and below that the number of steps.

Over all groups, each row is taken in its own unit, or large groups would speak for small ones.
"""

from ..language import INFINITY, LANES, Doubles, Doubles3, Ints, Vec, never_inlined
from ..primitives import absolute, fma, load, splat, store, total, where
from ..simplex.cholesky import factorise, solve
from .regrets import NOISE
from .rounds import UNIT, Notebook, Rounds, Rule, truth_of

LEAST_PENALTY = 1e-9  # of the mean diagonal, since the distances sum to 0


def mean_of_present(rounds: Rounds, row: int) -> tuple[float, float]:
    """The mean, and the number of members in it."""
    sums = counts = zero = splat(0)
    for member in range(0, rounds.n_members, LANES):
        value = load(rounds.values, (row, 0, member))
        sums += where(value == value, value, zero)
        counts += where(value == value, splat(1), zero)
    return total(sums) / total(counts), total(counts)


def unit_of(rounds: Rounds, row: int, rule: Rule) -> float:
    return 1.0 if rule.per_group else rounds.limits[row, UNIT]


def distances_of(rounds: Rounds, row: int, member: int, mean: float) -> Vec:
    distances = load(rounds.values, (row, 0, member)) - splat(mean)
    return where(absolute(distances) > splat(NOISE * abs(mean)), distances, splat(0))


@never_inlined
def learn_products(
    rounds: Rounds,
    lessons: Ints,
    first: int,
    last: int,
    rule: Rule,
    memory: Doubles3,
    track: int,
    line: Doubles,
) -> None:
    n_members, decay = rounds.n_members, rule.decay
    memory[track, n_members + 2, 0] = memory[track, n_members + 2, 0] * decay + 1.0
    for at in range(first, last):
        row = lessons[at]
        mean, _ = mean_of_present(rounds, row)
        counts = 1.0 if rounds.limits[row, UNIT] > 0 else 0.0
        scale = 1.0 / unit_of(rounds, row, rule) if counts > 0 else 0.0
        for member in range(0, n_members, LANES):
            store(line, member, distances_of(rounds, row, member, mean) * splat(scale))
        line[n_members], line[n_members + 1] = counts, (truth_of(rounds, row) - mean) * scale
        for variable in range(n_members + 2):
            own = splat(line[variable])
            for other in range(0, variable + 1, LANES):
                earlier = load(memory, (track, variable, other)) * splat(decay)
                store(memory, (track, variable, other), fma(load(line, other), own, earlier))
        decay = 1.0


@never_inlined
def solve_ridge(
    n_members: int, rule: Rule, memory: Doubles3, track: int, notebook: Notebook
) -> None:
    """Leave the members' coefficients in `notebook.line`, and then the intercept."""
    factor, line, n_steps = notebook.factor, notebook.line, memory[track, n_members + 2, 0]
    for variable in range(line.shape[0]):
        line[variable] = 0.0
    if n_steps == 0:
        return
    spread, n_seen, error = 0.0, 0, memory[track, n_members + 1, n_members + 1] / n_steps
    for member in range(n_members):
        spread += memory[track, member, member]
        n_seen += memory[track, member, member] > 0
    spread /= max(n_seen, 1)
    penalty = (rule.spread_penalty + LEAST_PENALTY) * spread + rule.error_penalty * error
    size = n_members + 1 if rule.bias_penalty < INFINITY else n_members
    for variable in range(size):
        for other in range(0, variable + 1, LANES):
            store(factor, (variable, other), load(memory, (track, variable, other)))
        if variable < n_members:
            factor[variable, variable] += penalty
        else:
            factor[variable, variable] *= 1.0 + rule.bias_penalty / n_steps
    if factorise(factor, 0, size):
        for variable in range(size):
            line[variable] = memory[track, n_members + 1, variable]
        solve(factor, size, line)


def forecast_by_ridge(rounds: Rounds, row: int, rule: Rule, line: Doubles) -> None:
    mean, n_present = mean_of_present(rounds, row)
    correction = coefficients = zero = splat(0)
    for member in range(0, rounds.n_members, LANES):
        value, own = load(rounds.values, (row, 0, member)), load(line, member)
        correction = fma(distances_of(rounds, row, member, mean), own, correction)
        coefficients += where(value == value, own, zero)
    intercept = line[rounds.n_members] * unit_of(rounds, row, rule)
    rounds.forecasts[row, 0, rounds.column] = mean + (total(correction) + intercept)
    if rounds.notes[row] >= 0:
        even = splat((1.0 - total(coefficients)) / n_present)
        for member in range(0, rounds.n_members, LANES):
            value, weight = load(rounds.values, (row, 0, member)), load(line, member) + even
            store(rounds.noted, (rounds.notes[row], 0, member), where(value == value, weight, zero))
