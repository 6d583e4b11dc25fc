"""The quantiles of a mixture of the members' distributions.

A member's distribution is Φ(z(x)), where z runs in straight lines through its quantiles, and on
beyond the outermost. So it has normal tails and a point mass at repeats, and is exact for a normal.
"""

from typing import NamedTuple

from ..arithmetic.sorting import sort_values
from ..language import INFINITY, LANES, Doubles, Doubles2, Ints, Reals, Reals2, Vecs2, kernel
from ..primitives import get_lane
from ..rows.masses import load_weighted
from ..rows.tile import GAPS, REFUSED, Rows, tile_rows

MAX_EVALUATIONS = 200
SHARE_TOLERANCE = 1e-6  # of a level's distance from 0 or 1


class Normal(NamedTuple):
    shares: Doubles  # Φ on an even grid about 0, and the last once more
    reach: float  # the grid's half width
    levels: Doubles
    scores: Doubles  # the z of each level
    strides: Doubles  # for a normal, the way from the level before, times its density there


class Mixture(NamedTuple):
    """Scratch for the members that count in one row."""

    knots: Doubles2  # (member, 1 + level), sorted, between two infinities
    slopes: Doubles2  # of z from each knot to the next
    masses: Doubles
    places: Ints  # each member's last knot at or below the last point tried
    atoms: Doubles  # the values that a member repeats
    line: Doubles


@kernel
def linear_pool(
    start: int,
    stop: int,
    rows: Rows,
    weights: Reals,
    masses: Vecs2,
    normal: Normal,
    mixture: Mixture,
    out: Reals2,
) -> int:
    state = GAPS
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_weighted(rows, first, count, weights, masses, state)
        if state == REFUSED:
            return first
        for at in range(count):
            n_members, n_atoms = gather_members(rows, at, masses, normal, mixture)
            quantile, density = -INFINITY, 0.0
            for level in range(rows.n_outputs):
                guess = quantile + normal.strides[level] / density
                quantile, density = find_quantile(
                    normal, mixture, n_members, n_atoms, level, quantile, guess
                )
                out[first + at, level] = quantile
    return stop


def gather_members(
    rows: Rows, at: int, masses: Vecs2, normal: Normal, mixture: Mixture
) -> tuple[int, int]:
    """Return how many members and atoms there are."""
    n_levels, line, knots, slopes = rows.n_outputs, mixture.line, mixture.knots, mixture.slopes
    n_members, n_atoms, whole = 0, 0, 0.0
    for member in range(rows.n_members):
        mass = get_lane(masses, (member, at // LANES, at % LANES))
        if mass == 0:
            continue
        is_sorted = True
        for level in range(n_levels):
            line[level] = get_lane(rows.tile, (at // LANES, member * n_levels + level, at % LANES))
            is_sorted &= line[level] >= line[max(level - 1, 0)]
        if not is_sorted:
            sort_values(line, n_levels)
        knots[n_members, 0], knots[n_members, 1] = -INFINITY, line[0]
        for level in range(1, n_levels):
            run = line[level] - line[level - 1]
            knots[n_members, 1 + level] = line[level]
            slopes[n_members, level] = (normal.scores[level] - normal.scores[level - 1]) / run
            if run == 0 and (n_atoms == 0 or mixture.atoms[n_atoms - 1] != line[level]):
                mixture.atoms[n_atoms] = line[level]
                n_atoms += 1
        knots[n_members, 1 + n_levels] = INFINITY
        slopes[n_members, 0] = slopes[n_members, 1]
        slopes[n_members, n_levels] = slopes[n_members, n_levels - 1]
        mixture.masses[n_members], mixture.places[n_members] = mass, 0
        n_members, whole = n_members + 1, whole + mass
    for member in range(n_members):
        mixture.masses[member] /= whole
    return n_members, n_atoms


def find_quantile(
    normal: Normal,
    mixture: Mixture,
    n_members: int,
    n_atoms: int,
    level: int,
    previous: float,
    guess: float,
) -> tuple[float, float]:
    """Newton's method, inside the range of the members' own quantiles. It stops at each atom.

    Return the quantile, and about the density there.
    """
    goal, low, high, mean = normal.levels[level], INFINITY, -INFINITY, 0.0
    for member in range(n_members):
        own = mixture.knots[member, 1 + level]
        low, high, mean = min(low, own), max(high, own), mean + own * mixture.masses[member]
    low, tolerance = max(low, previous), SHARE_TOLERANCE * min(goal, 1.0 - goal)
    if low >= high:
        return low, 0.0
    point = guess if guess > low and guess < high else min(max(mean, low), high)
    density, is_low_tried, is_high_tried = 0.0, False, False
    for turn in range(MAX_EVALUATIONS):
        share, density = share_below(normal, mixture, n_members, point, False)
        if share < goal - tolerance:
            low, is_low_tried = point, True
        else:
            if is_atom(mixture, n_atoms, point):
                share, density = share_below(normal, mixture, n_members, point, True)
            if share <= goal + tolerance:
                break
            high, is_high_tried = point, True
        step = point + (goal - share) / density
        if turn == 3 and mean > low and mean < high:  # the middle of a gap between members
            step = mean
        elif not (step > low and step < high):
            step = fallback_point(mixture, n_members, level, low, high)
            step = low if share > goal and not is_low_tried else step
            step = high if share < goal and not is_high_tried else step
        elif n_atoms == 0 and (goal - share) * (goal - share) <= tolerance * min(goal, 1.0 - goal):
            return step, density  # whose error is of the second order
        step = first_atom(mixture, n_atoms, point, step)
        if step == point:
            break
        point = step
    return point, density


def share_below(
    normal: Normal, mixture: Mixture, n_members: int, point: float, is_strict: bool
) -> tuple[float, float]:
    """The mixture's probability up to a point, with or without it, and its density there."""
    knots, last = mixture.knots, normal.shares.shape[0] - 2
    per_score, share, density = 0.5 * last / normal.reach, 0.0, 0.0
    for member in range(n_members):
        place = mixture.places[member]
        # Most moves are of one knot, and taking that without a branch is quicker.
        place += int(knots[member, place + 1] <= point) - int(knots[member, place] > point)
        while knots[member, place + 1] <= point:
            place += 1
        while knots[member, place] > point or (is_strict and knots[member, place] == point):
            place -= 1
        mixture.places[member] = place
        slope, anchor = mixture.slopes[member, place], max(place, 1)
        if slope == INFINITY:  # beyond an atom at either end
            share += mixture.masses[member] if place > 0 else 0.0
            continue
        score = normal.scores[anchor - 1] + (point - knots[member, anchor]) * slope
        position = min(max((score + normal.reach) * per_score, 0.0), 1.0 * last)
        cell = int(position)
        rise = normal.shares[cell + 1] - normal.shares[cell]
        share += (normal.shares[cell] + (position - cell) * rise) * mixture.masses[member]
        density += rise * slope * mixture.masses[member]
    return share, density * per_score


def is_atom(mixture: Mixture, n_atoms: int, point: float) -> bool:
    for atom in range(n_atoms):
        if mixture.atoms[atom] == point:
            return True
    return False


def first_atom(mixture: Mixture, n_atoms: int, origin: float, goal: float) -> float:
    """The first on the way from `origin` to `goal`, or else `goal`."""
    for atom in range(n_atoms):
        value = mixture.atoms[atom]
        if value > min(origin, goal) and value < max(origin, goal):
            goal = value
    return goal


def fallback_point(mixture: Mixture, n_members: int, level: int, low: float, high: float) -> float:
    """A member's own quantile, which soon leaves a wild member behind; or else the middle."""
    for member in range(n_members):
        if mixture.knots[member, 1 + level] > low and mixture.knots[member, 1 + level] < high:
            return mixture.knots[member, 1 + level]
    return 0.5 * low + 0.5 * high
