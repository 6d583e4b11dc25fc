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


class Mixture(NamedTuple):
    """Scratch for the members that count in one row."""

    knots: Doubles2  # (member, level), sorted
    slopes: Doubles2  # of z between each knot and the next
    masses: Doubles
    places: Ints  # how many of each member's knots are at or below the last point tried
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
            quantile = -INFINITY
            for level in range(rows.n_outputs):
                quantile = find_quantile(normal, mixture, n_members, n_atoms, level, quantile)
                out[first + at, level] = quantile
    return stop


def gather_members(
    rows: Rows, at: int, masses: Vecs2, normal: Normal, mixture: Mixture
) -> tuple[int, int]:
    """Return how many members and atoms there are."""
    n_levels, line, n_members, n_atoms, whole = rows.n_outputs, mixture.line, 0, 0, 0.0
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
        mixture.knots[n_members, 0] = line[0]
        for level in range(1, n_levels):
            rise, run = (
                normal.scores[level] - normal.scores[level - 1],
                line[level] - line[level - 1],
            )
            mixture.knots[n_members, level] = line[level]
            mixture.slopes[n_members, level - 1] = rise / run
            if run == 0 and (n_atoms == 0 or mixture.atoms[n_atoms - 1] != line[level]):
                mixture.atoms[n_atoms] = line[level]
                n_atoms += 1
        mixture.masses[n_members], mixture.places[n_members] = mass, 0
        n_members, whole = n_members + 1, whole + mass
    for member in range(n_members):
        mixture.masses[member] /= whole
    return n_members, n_atoms


def find_quantile(
    normal: Normal, mixture: Mixture, n_members: int, n_atoms: int, level: int, previous: float
) -> float:
    """Newton's method, inside the range of the members' own quantiles. It stops at each atom."""
    goal, low, high, point = normal.levels[level], INFINITY, -INFINITY, 0.0
    for member in range(n_members):
        own = mixture.knots[member, level]
        low, high, point = min(low, own), max(high, own), point + own * mixture.masses[member]
    low, tolerance = max(low, previous), SHARE_TOLERANCE * min(goal, 1.0 - goal)
    if low >= high:
        return low
    point, is_low_tried, is_high_tried = min(max(point, low), high), False, False
    for _ in range(MAX_EVALUATIONS):
        share, density = share_below(normal, mixture, n_members, point, False)
        if abs(share - goal) <= tolerance and n_atoms == 0:
            break
        if share < goal - tolerance:
            low, is_low_tried = point, True
        else:
            if is_atom(mixture, n_atoms, point):
                share, density = share_below(normal, mixture, n_members, point, True)
            if share <= goal + tolerance:
                break
            high, is_high_tried = point, True
        step = point + (goal - share) / density
        if not (step > low and step < high):
            step = fallback_point(mixture, n_members, level, low, high)
            step = low if share > goal and not is_low_tried else step
            step = high if share < goal and not is_high_tried else step
        elif n_atoms == 0 and (goal - share) * (goal - share) <= tolerance * min(goal, 1.0 - goal):
            return step  # whose error is of the second order
        step = first_atom(mixture, n_atoms, point, step)
        if step == point:
            break
        point = step
    return point


def share_below(
    normal: Normal, mixture: Mixture, n_members: int, point: float, is_strict: bool
) -> tuple[float, float]:
    """The mixture's probability up to a point, with or without it, and its density there."""
    knots, n_levels, last = mixture.knots, mixture.knots.shape[1], normal.shares.shape[0] - 2
    per_score, share, density = 0.5 * last / normal.reach, 0.0, 0.0
    for member in range(n_members):
        place = mixture.places[member]
        while place < n_levels and knots[member, place] <= point:
            place += 1
        while place > 0 and (
            knots[member, place - 1] > point or (is_strict and knots[member, place - 1] == point)
        ):
            place -= 1
        mixture.places[member] = place
        left = min(max(place - 1, 0), n_levels - 2)
        slope = mixture.slopes[member, left]
        if slope == INFINITY:  # beyond an atom at either end
            share += mixture.masses[member] if place > 0 else 0.0
            continue
        score = normal.scores[left] + (point - knots[member, left]) * slope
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
        if mixture.knots[member, level] > low and mixture.knots[member, level] < high:
            return mixture.knots[member, level]
    return 0.5 * low + 0.5 * high
