"""Exact k-means on each row's sorted outputs, and the mean of the centres."""

from typing import NamedTuple

from ..arithmetic.elementary import smallest_real
from ..language import INFINITY, Ints, Vec, Vecs2
from ..primitives import fma, maximum, minimum, splat, where

VALUE, MASS, CENTRE, FILLED = range(4)


class Partitions(NamedTuple):
    """Scratch for one group of rows."""

    points: Vecs2  # (VALUE to FILLED, rank)
    costs: Vecs2  # (clusters, ranks covered): the least sum of squares
    starts: Vecs2  # (clusters, ranks covered): where the last cluster then starts


def cluster_scalars(
    line: Vecs2, masses: Vecs2, group: int, levels: Ints, partitions: Partitions
) -> Vec:
    zero, points, n_points = splat(0), partitions.points, line.shape[0]
    # Working in [0, 1] keeps the squares in range and the differences exact.
    low, high = splat(INFINITY), splat(-INFINITY)
    for rank in range(n_points):
        low = where(masses[rank, group] > zero, minimum(low, line[rank, group]), low)
        high = where(masses[rank, group] > zero, line[rank, group], high)
    half_range = 0.5 * high - 0.5 * low  # the whole range might overflow
    scale = splat(1) / maximum(half_range, smallest_real())
    for rank in range(n_points):
        place = (0.5 * line[rank, group] - 0.5 * low) * scale
        points[VALUE, rank] = minimum(maximum(place, zero), splat(1))
        points[MASS, rank] = masses[rank, group]

    if levels.shape[0] == 1 and levels[0] == 2:
        return 2.0 * (0.5 * low + half_range * best_split(points, n_points))
    for level in range(levels.shape[0]):
        merge_equal(points, n_points)
        find_costs(partitions, n_points, levels[level])
        take_centres(partitions, n_points, levels[level])
        n_points = levels[level]
    centres, n_filled = zero, zero
    for cluster in range(n_points):
        centres += points[VALUE, cluster] * points[MASS, cluster]
        n_filled += points[MASS, cluster]
    return 2.0 * (0.5 * low + half_range * (centres / n_filled))


def best_split(points: Vecs2, n_points: int) -> Vec:
    """Two clusters need only one scan."""
    zero = splat(0)
    mass, moment = zero, zero
    for rank in range(n_points):
        mass += points[MASS, rank]
        moment = fma(points[MASS, rank], points[VALUE, rank], moment)
    left_mass, left_moment = zero, zero
    best_gain, best_mass, best_moment = zero, zero, zero
    for rank in range(n_points - 1):
        left_mass += points[MASS, rank]
        left_moment = fma(points[MASS, rank], points[VALUE, rank], left_moment)
        contrast = moment * left_mass - left_moment * mass
        balance = left_mass * (mass - left_mass)
        gain = where(balance > zero, contrast * contrast / balance, zero)
        best_mass = where(gain > best_gain, left_mass, best_mass)
        best_moment = where(gain > best_gain, left_moment, best_moment)
        best_gain = maximum(gain, best_gain)
    centres = best_moment / best_mass + (moment - best_moment) / (mass - best_mass)
    return where(best_gain > zero, 0.5 * centres, moment / mass)


def merge_equal(points: Vecs2, n_points: int) -> None:
    """Gather equal values into one point, so that no cluster boundary can part them."""
    for rank in range(1, n_points):
        earlier = points[MASS, rank - 1]
        moved = where(points[VALUE, rank - 1] == points[VALUE, rank], earlier, splat(0))
        points[MASS, rank - 1] = earlier - moved
        points[MASS, rank] += moved


def find_costs(partitions: Partitions, n_points: int, n_clusters: int) -> None:
    """Dynamic programming over prefixes. A cluster may be empty."""
    zero, points, costs = splat(0), partitions.points, partitions.costs
    for cluster in range(n_clusters):
        costs[cluster, 0], partitions.starts[cluster, 0] = zero, zero
    for stop in range(1, n_points + 1):
        for cluster in range(n_clusters):
            costs[cluster, stop], partitions.starts[cluster, stop] = splat(INFINITY), zero
        mass, mean, squares = zero, zero, zero
        for start in range(stop - 1, -1, -1):
            # Welford's update keeps a tight cluster's small cost accurate.
            added, gap = points[MASS, start], points[VALUE, start] - mean
            share = added / maximum(mass + added, smallest_real())
            squares = fma(gap * gap, share * mass, squares)
            mean = fma(gap, share, mean)
            mass += added
            for cluster in range(1, n_clusters):
                cost = costs[cluster - 1, start] + squares
                known = partitions.starts[cluster, stop]
                partitions.starts[cluster, stop] = where(
                    cost <= costs[cluster, stop], splat(start), known
                )
                costs[cluster, stop] = minimum(cost, costs[cluster, stop])
        costs[0, stop] = squares


def take_centres(partitions: Partitions, n_points: int, n_clusters: int) -> None:
    """Replace the points with the centres of the best partition, each of mass 1."""
    zero, points = splat(0), partitions.points
    stop = splat(n_points)
    for cluster in range(n_clusters - 1, -1, -1):
        start, mass, moment = zero, zero, zero
        for rank in range(1, n_points + 1):
            start = where(stop == splat(rank), partitions.starts[cluster, rank], start)
        for rank in range(n_points):
            inside = where(splat(rank) < stop, points[MASS, rank], zero)
            inside = where(splat(rank) >= start, inside, zero)
            mass += inside
            moment += inside * points[VALUE, rank]
        points[CENTRE, cluster] = where(mass > zero, moment / mass, zero)
        points[FILLED, cluster] = where(mass > zero, splat(1), zero)
        stop = start
    for cluster in range(n_clusters):
        points[VALUE, cluster], points[MASS, cluster] = (
            points[CENTRE, cluster],
            points[FILLED, cluster],
        )
