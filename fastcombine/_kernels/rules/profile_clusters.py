"""Lloyd's k-means on each row's support vectors, and the mean of the centres."""

from ..language import INFINITY, Ints, Reals, Vec, Vecs2, kernel
from ..primitives import fma, minimum, splat, total, where
from ..rows.masses import load_weighted
from ..rows.output import Output, emit
from ..rows.tile import GAPS, REFUSED, Rows, count_groups, tile_rows

MAX_ITERATIONS = 100
MASS, LABEL, DISTANCE, SHARE, FILLED = range(5)


@kernel
def cluster_profiles(
    start: int,
    stop: int,
    rows: Rows,
    out: Output,
    weights: Reals,
    levels: Ints,
    masses: Vecs2,
    centres: Vecs2,
    notes: Vecs2,
) -> int:
    """`notes` is scratch, (MASS to FILLED, member or cluster)."""
    state = GAPS
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_weighted(rows, first, count, weights, masses, state)
        if state == REFUSED:
            return first
        for group in range(count_groups(count)):
            n_points = rows.n_members
            for member in range(n_points):
                notes[MASS, member] = masses[member, group]
            for level in range(levels.shape[0]):
                run_lloyd(rows.tile, group, n_points, levels[level], centres, notes)
                n_points = levels[level]
                for cluster in range(n_points):
                    notes[MASS, cluster] = notes[FILLED, cluster]
                    for label in range(rows.n_outputs):
                        rows.tile[group, cluster * rows.n_outputs + label] = centres[cluster, label]
            average(rows.tile, group, n_points, centres, notes)
            for label in range(rows.n_outputs):
                out.scores[group, label] = centres[0, label]
        emit(out, first, count)
    return stop


def run_lloyd(
    tile: Vecs2, group: int, n_points: int, n_clusters: int, centres: Vecs2, notes: Vecs2
) -> None:
    """Start from the point farthest from the mean, and add the farthest from those chosen."""
    average(tile, group, n_points, centres, notes)
    for point in range(n_points):
        notes[DISTANCE, point] = distance(tile, group, point, centres, 0)
    for cluster in range(n_clusters):
        seed_farthest(tile, group, n_points, cluster, centres, notes)
        for point in range(n_points):
            gap = distance(tile, group, point, centres, cluster)
            nearest = notes[DISTANCE, point] if cluster > 0 else splat(INFINITY)
            notes[LABEL, point] = where(gap < nearest, splat(cluster), notes[LABEL, point])
            notes[DISTANCE, point] = minimum(gap, nearest)
    for _ in range(MAX_ITERATIONS):
        for cluster in range(n_clusters):
            move_centre(tile, group, n_points, cluster, centres, notes)
        if not reassign(tile, group, n_points, n_clusters, centres, notes):
            break


def average(tile: Vecs2, group: int, n_points: int, centres: Vecs2, notes: Vecs2) -> None:
    """Make centre 0 the mean of all points."""
    for point in range(n_points):
        notes[LABEL, point] = splat(0)
    move_centre(tile, group, n_points, 0, centres, notes)


def distance(tile: Vecs2, group: int, point: int, centres: Vecs2, cluster: int) -> Vec:
    squares = splat(0)
    for label in range(centres.shape[1]):
        gap = tile[group, point * centres.shape[1] + label] - centres[cluster, label]
        squares = fma(gap, gap, squares)
    return squares


def seed_farthest(
    tile: Vecs2, group: int, n_points: int, cluster: int, centres: Vecs2, notes: Vecs2
) -> None:
    """If every point is on a centre already, the seed repeats one, and will attract nothing."""
    farthest, chosen = splat(-1), splat(0)
    for point in range(n_points):
        gap = where(notes[MASS, point] > splat(0), notes[DISTANCE, point], splat(-1))
        chosen = where(gap > farthest, splat(point), chosen)
        farthest = where(gap > farthest, gap, farthest)
    for point in range(n_points):
        for label in range(centres.shape[1]):
            value = tile[group, point * centres.shape[1] + label]
            centres[cluster, label] = where(chosen == splat(point), value, centres[cluster, label])


def move_centre(
    tile: Vecs2, group: int, n_points: int, cluster: int, centres: Vecs2, notes: Vecs2
) -> None:
    zero = splat(0)
    mass = zero
    for point in range(n_points):
        notes[SHARE, point] = where(notes[LABEL, point] == splat(cluster), notes[MASS, point], zero)
        mass += notes[SHARE, point]
    notes[FILLED, cluster] = where(mass > zero, splat(1), zero)
    for label in range(centres.shape[1]):
        moment = zero
        for point in range(n_points):
            moment = fma(notes[SHARE, point], tile[group, point * centres.shape[1] + label], moment)
        centres[cluster, label] = where(mass > zero, moment / mass, zero)


def reassign(
    tile: Vecs2, group: int, n_points: int, n_clusters: int, centres: Vecs2, notes: Vecs2
) -> bool:
    """Return whether any point changed cluster."""
    zero = splat(0)
    moved = zero
    for point in range(n_points):
        nearest, chosen = splat(INFINITY), zero
        for cluster in range(n_clusters):
            gap = distance(tile, group, point, centres, cluster)
            gap = where(notes[FILLED, cluster] > zero, gap, splat(INFINITY))
            chosen = where(gap < nearest, splat(cluster), chosen)
            nearest = minimum(gap, nearest)
        moved += where(chosen == notes[LABEL, point], zero, notes[MASS, point])
        notes[LABEL, point] = chosen
    return total(moved) > 0
