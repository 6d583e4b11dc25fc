"""One of Lloyd's iterations: assign each row to its nearest centre, and update the sums.

Two things are carried from one iteration to the next. A row's *label* means that only rows that
change cluster touch the sums. Its *margin*, a lower bound on how much nearer its own centre is
than any other (after Hamerly), means that a row whose margin outlasts the centres' drift is not
even read.
"""

from typing import NamedTuple

from ..language import (
    INFINITY,
    LANES,
    WIDE_LANES,
    Doubles,
    Doubles2,
    Ints,
    Reals,
    Reals2,
    Reals3,
    Vecs2,
    kernel,
)
from ..moments.class_moments import add_row
from ..primitives import (
    fma_wide,
    get_lane,
    load_wide,
    maximum,
    minimum,
    root,
    splat,
    splat_wide,
    total,
    where,
)
from ..rows.output import store_rows
from ..rows.tile import GAPS, REFUSED, Rows, count_groups, load_picked, tile_rows
from .products import centre_tile, multiply

PROBE_ROWS = 16


class Centres(NamedTuple):
    """Everything is relative to `origin`, the mean row, so that distances keep their digits."""

    origin: Reals
    positions: Doubles2  # (cluster, feature)
    packed: Reals3  # -2 times the positions, as in `products`
    squares: Reals  # squared norms; inf for padding
    drift: Reals  # for each cluster, the most that its rows' margins shrank; empty to read all
    rounding: float  # a squared distance may be off by this times the sum of the squared norms


class Changes(NamedTuple):
    """What one span adds to each cluster; rows that leave count negatively."""

    sums: Doubles2
    weights: Doubles
    counts: Doubles
    totals: Doubles  # rows that changed cluster, and the inertia


@kernel
def lloyd_step(
    start: int,
    stop: int,
    rows: Rows,
    weights: Doubles,
    centres: Centres,
    labels: Reals,
    margins: Reals,
    measure: bool,
    sparse_share: float,
    scores: Vecs2,
    points: Reals2,
    movers: Ints,
    changes: Changes,
) -> int:
    """With `measure`, `margins` receives each row's exact squared distance instead.

    Only rows of weight 0 may have gaps. Measuring gives them the label -1.
    """
    for first in range(start, stop, tile_rows(rows)):
        count = pick_unsure(
            rows, first, min(first + tile_rows(rows), stop), centres, labels, margins, sparse_share
        )
        if count == 0:
            continue
        state = load_picked(rows, count)
        if state == REFUSED:
            return first
        n_groups = count_groups(count)
        centre_tile(rows, n_groups, centres.origin)
        multiply(
            rows, n_groups, centres.positions.shape[0], centres.packed, centres.squares, scores
        )
        for group in range(n_groups):
            find_nearest(rows, group, centres, scores)
        in_points = -1  # the group
        for at in range(list_movers(rows, count, scores, labels, margins, movers)):
            group, lane, row = movers[at] // LANES, movers[at] % LANES, rows.picks[movers[at]]
            if group != in_points:
                store_rows(rows.tile, group, LANES, points, 0)
                in_points = group
            label = get_lane(scores, (group, 0, lane))
            move(points, lane, weight_of(weights, row), int(labels[row]), int(label), changes)
            labels[row] = label
        if measure:
            changes.totals[1] += measure_tile(
                rows, count, state, weights, centres, labels, margins, points
            )
    return stop


def weight_of(weights: Doubles, row: int) -> float:
    return weights[row] if weights.shape[0] > 0 else 1.0


def list_movers(
    rows: Rows, count: int, scores: Vecs2, labels: Reals, margins: Reals, movers: Ints
) -> int:
    """Store the margins, and list the slots whose label changes. No branch depends on that."""
    n_movers = 0
    for group in range(count_groups(count)):
        for lane in range(min(LANES, count - group * LANES)):
            row = rows.picks[group * LANES + lane]
            margins[row] = get_lane(scores, (group, 1, lane))
            movers[n_movers] = group * LANES + lane
            n_movers += get_lane(scores, (group, 0, lane)) != labels[row]
    return n_movers


def measure_tile(
    rows: Rows,
    count: int,
    state: int,
    weights: Doubles,
    centres: Centres,
    labels: Reals,
    distances: Reals,
    points: Reals2,
) -> float:
    """Return the tile's inertia."""
    inertia = 0.0
    for group in range(count_groups(count)):
        store_rows(rows.tile, group, LANES, points, 0)
        for lane in range(min(LANES, count - group * LANES)):
            row = rows.picks[group * LANES + lane]
            distance = squared_distance(points, lane, centres.positions, int(labels[row]))
            distances[row], weight = distance, weight_of(weights, row)
            inertia += weight * distance if weight > 0 else 0.0
            if state == GAPS and has_gap(rows, group, lane):
                labels[row] = -1
    return inertia


def has_gap(rows: Rows, group: int, lane: int) -> bool:
    for feature in range(rows.n_members):
        if get_lane(rows.present, (group, feature, lane)) == 0:
            return True
    return False


def pick_unsure(
    rows: Rows,
    start: int,
    stop: int,
    centres: Centres,
    labels: Reals,
    margins: Reals,
    sparse_share: float,
) -> int:
    """Pick the rows that may change cluster, or all if they are too many to read one by one."""
    if centres.drift.shape[0] > 0:
        count = 0
        for row in range(start, stop):
            # Where the first rows are mostly unsure, checking the others is not worth its time.
            if row == start + PROBE_ROWS and count > sparse_share * PROBE_ROWS:
                count = stop - start
                break
            margin = margins[row] - centres.drift[int(labels[row])]
            margins[row] = margin
            rows.picks[count] = row
            count += margin <= 0
        if count <= sparse_share * (stop - start):
            return count
    for row in range(start, stop):
        rows.picks[row - start] = row
    return stop - start


def find_nearest(rows: Rows, group: int, centres: Centres, scores: Vecs2) -> None:
    """Replace the first two scores with the nearest centre and the margin."""
    zero = splat(0)
    best, second, winner, cluster = scores[group, 0], splat(INFINITY), zero, zero
    for column in range(1, centres.positions.shape[0]):
        score, cluster = scores[group, column], cluster + 1.0
        winner = where(score < best, cluster, winner)
        second = minimum(second, maximum(best, score))
        best = minimum(best, score)
    norm = rows.tile[group, rows.n_members]
    near, far = maximum(best + norm, zero), minimum(second + norm, splat(1e37))
    # A centre at squared distance d from x has a squared norm of at most 2(|x|² + d).
    slack = (3.0 * norm + 2.0 * far) * splat(centres.rounding)
    scores[group, 0] = winner
    scores[group, 1] = root(maximum(far - slack, zero)) - root(near + slack)
    spare = rows.n_members  # these three cells pad the points
    rows.tile[group, spare] = rows.tile[group, spare + 1] = rows.tile[group, spare + 2] = zero


def move(points: Reals2, lane: int, weight: float, old: int, new: int, changes: Changes) -> None:
    if weight == 0:
        return
    if old >= 0:
        add_row(points, lane, -weight, changes.sums, old)
        changes.weights[old] -= weight
        changes.counts[old] -= 1
    add_row(points, lane, weight, changes.sums, new)
    changes.weights[new] += weight
    changes.counts[new] += 1
    changes.totals[0] += 1


def squared_distance(points: Reals2, lane: int, positions: Doubles2, cluster: int) -> float:
    squares = splat_wide(0)
    for feature in range(0, points.shape[1], WIDE_LANES):
        gap = load_wide(points, (lane, feature)) - load_wide(positions, (cluster, feature))
        squares = fma_wide(gap, gap, squares)
    return total(squares)
