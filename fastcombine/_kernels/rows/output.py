"""Turns a tile of scores into what the caller asked for, and writes it out row by row."""

from typing import NamedTuple

from ..arithmetic.shares import clip_and_normalise, softmax
from ..language import LANES, Ints, Reals2, Vecs2, never_inlined
from ..primitives import (
    absolute,
    get_lane,
    maximum,
    minimum,
    splat,
    store,
    store_high,
    store_low,
    where,
    zip_high,
    zip_low,
)
from .links import sigmoid
from .tile import count_groups

# Scores as they are; clipped at 0 and divided by their sum; through a softmax; their argmax;
# each clipped to [0, 1]; each through a sigmoid.
RAW, NORMALISED, SOFTMAX, LABELS, CLIPPED, SIGMOID = range(6)
FLOAT32_TIE, FLOAT64_TIE = 2.0**-21, 2.0**-46  # what rounding may leave between equal sums


class Output(NamedTuple):
    mode: int
    sharpness: float  # what a softmax multiplies the scores by
    values: Reals2  # (row, column); has no rows when labels are wanted
    labels: Ints
    scores: Vecs2  # scratch (group, column), filled by the kernel


@never_inlined
def emit(out: Output, start: int, count: int) -> None:
    n_columns = out.values.shape[1]
    n_written = 0
    if n_columns == 1 and out.mode == RAW:  # whole vectors can go as they are
        n_written = count // LANES
        for group in range(n_written):
            store(out.values, (start + group * LANES, 0), out.scores[group, 0])
    for group in range(n_written, count_groups(count)):
        first = start + group * LANES
        n_lanes = min(LANES, count - group * LANES)
        if out.mode == LABELS:
            keep_best(out.scores, group, n_columns)
            for lane in range(n_lanes):
                out.labels[first + lane] = int(get_lane(out.scores, (group, 0, lane)))
        else:
            apply_mode(out, group, n_columns)
            store_rows(out.scores, group, n_lanes, out.values, first)


def apply_mode(out: Output, group: int, n_columns: int) -> None:
    if out.mode == SOFTMAX:
        softmax(out.scores, group, 0, n_columns, out.sharpness)
    elif out.mode == NORMALISED:
        clip_and_normalise(out.scores, group, n_columns)
    elif out.mode != RAW:
        for column in range(n_columns):
            score = out.scores[group, column]
            clipped = minimum(maximum(score, splat(0)), splat(1))
            out.scores[group, column] = clipped if out.mode == CLIPPED else sigmoid(score)


def level_ties(out: Output, n_groups: int) -> None:
    """Raise to the best score those that only rounding keeps from it, as 0.3 from 0.1 + 0.2."""
    tolerance = splat(FLOAT32_TIE if LANES == 8 else FLOAT64_TIE)
    for group in range(n_groups):
        best = out.scores[group, 0]
        for column in range(1, out.values.shape[1]):
            best = maximum(out.scores[group, column], best)
        tied = best - absolute(best) * tolerance
        for column in range(out.values.shape[1]):
            score = out.scores[group, column]
            out.scores[group, column] = where(score >= tied, best, score)


def keep_best(scores: Vecs2, group: int, n_columns: int) -> None:
    """Replace the first two scores with the best column and its score. Ties go to the first."""
    best, winner = scores[group, 0], splat(0)
    for column in range(1, n_columns):
        winner = where(scores[group, column] > best, splat(column), winner)
        best = maximum(scores[group, column], best)
    scores[group, 0], scores[group, 1] = winner, best


def store_rows(tile: Vecs2, group: int, n_lanes: int, out: Reals2, first: int) -> None:
    """Transpose a group of a tile back into rows."""
    n_columns = out.shape[1]
    if n_lanes == LANES and n_columns >= LANES // 2:
        for strip in range(0, n_columns, LANES // 2):
            column = min(strip, n_columns - LANES // 2)
            a, b = tile[group, column], tile[group, column + 1]
            if LANES == 8:
                c, d = tile[group, column + 2], tile[group, column + 3]
                a, b, c, d = zip_low(a, c), zip_low(b, d), zip_high(a, c), zip_high(b, d)
                store_low(out, (first + 2, column), zip_low(c, d))
                store_low(out, (first + 3, column), zip_high(c, d))
                store_high(out, (first + 6, column), zip_low(c, d))
                store_high(out, (first + 7, column), zip_high(c, d))
            store_low(out, (first, column), zip_low(a, b))
            store_low(out, (first + 1, column), zip_high(a, b))
            store_high(out, (first + LANES // 2, column), zip_low(a, b))
            store_high(out, (first + LANES // 2 + 1, column), zip_high(a, b))
    else:
        for column in range(n_columns):
            for lane in range(n_lanes):
                out[first + lane, column] = get_lane(tile, (group, column, lane))
