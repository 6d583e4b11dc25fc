"""The weighted sum of the members' values, with one set of weights for each output."""

from typing import NamedTuple

from ..language import LANES, Doubles, Ints, Reals, Reals2, Vec, kernel
from ..primitives import absolute, fma, highest_bits, splat, total, where
from ..rows.output import Output, emit, level_ties
from ..rows.tile import (
    CLASSIFICATION,
    GAPS,
    REFUSED,
    VOTES,
    Rows,
    count_groups,
    is_at,
    largest_real,
    load_scoring,
    tile_rows,
)
from .blend_in_place import blend_in_place, columns_in_place, dot_in_place, outputs_in_place

# What a row takes in place of weights that its gaps have left it without.
SUMMED, EQUAL = range(2)


class Mix(NamedTuple):
    """Numbers are summed as differences from an anchor, the member of the largest weight, so that
    large weights of both signs cost no precision."""

    weights: Reals2  # (output, member)
    intercept: Reals  # may be empty
    offsets: Reals2  # what each member adds to the intercept when others are missing; may be empty
    anchors: Ints
    totals: Doubles  # each output's sum of weights
    by_member: Reals2  # as the in-place loops take them; empty unless the rows lie in order


@kernel
def blend(start: int, stop: int, rows: Rows, out: Output, mix: Mix) -> int:
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        if mix.by_member.shape[0] > 0 and blend_without_tile(rows, first, count, mix, out):
            continue
        state = load_scoring(rows, first, count)
        if state == REFUSED:
            return first
        n_groups = count_groups(count)
        if rows.task == CLASSIFICATION:
            blend_profiles(rows, out, n_groups, mix.weights)
        elif not blend_numbers(rows, out, n_groups, mix):
            blend_huge_numbers(rows, out, n_groups, mix.weights)
        if state == GAPS:
            for group in range(n_groups):
                blend_present(rows, out, group, mix)
        for output in range(mix.intercept.shape[0]):
            for group in range(n_groups):
                out.scores[group, output] += mix.intercept[output]
        if rows.form == VOTES:
            level_ties(out, n_groups)
        emit(out, first, count)
    return stop


def blend_without_tile(rows: Rows, first: int, count: int, mix: Mix, out: Output) -> bool:
    if rows.task == CLASSIFICATION:
        return blend_in_place(rows, first, count, mix.by_member, out)
    if count < 4:
        return False
    if rows.n_outputs > 1:
        return outputs_in_place(rows, first, count, mix.by_member, out)
    anchor, whole = mix.anchors[0], mix.totals[0]
    if rows.n_members < 2 * LANES:
        return columns_in_place(rows, first, count, mix.by_member, anchor, whole, out)
    return dot_in_place(rows, first, count, mix.by_member, anchor, whole, out)


def blend_numbers(rows: Rows, out: Output, n_groups: int, mix: Mix) -> bool:
    """False if a difference overflowed."""
    tile, n_outputs, peak = rows.tile, rows.n_outputs, largest_real()
    for output in range(n_outputs):
        anchor, whole = mix.anchors[output] * n_outputs + output, splat(mix.totals[output])
        for group in range(0, n_groups, 2):
            base, next_base = tile[group, anchor], tile[group + 1, anchor]
            offset = next_offset = splat(0)
            for member in range(rows.n_members):
                cell, weight = member * n_outputs + output, splat(mix.weights[output, member])
                offset = fma(tile[group, cell] - base, weight, offset)
                next_offset = fma(tile[group + 1, cell] - next_base, weight, next_offset)
            peak = highest_bits(peak, absolute(offset + next_offset))
            out.scores[group, output] = fma(base, whole, offset)
            out.scores[group + 1, output] = fma(next_base, whole, next_offset)
    return is_at(peak, largest_real())


def blend_huge_numbers(rows: Rows, out: Output, n_groups: int, weights: Reals2) -> None:
    """The plain sum, for the rows whose differences overflowed."""
    for group in range(n_groups):
        for output in range(rows.n_outputs):
            plain, score = splat(0), out.scores[group, output]
            for member in range(rows.n_members):
                value = rows.tile[group, member * rows.n_outputs + output]
                plain += value * weights[output, member]
            out.scores[group, output] = where(absolute(score) <= largest_real(), score, plain)


def blend_profiles(rows: Rows, out: Output, n_groups: int, weights: Reals2) -> None:
    """Two groups and two classes at a time: four sums that need not wait for each other."""
    tile = rows.tile
    for group in range(0, n_groups, 2):
        for pair in range(0, rows.n_outputs, 2):
            label = min(pair, rows.n_outputs - 2)
            left = right = next_left = next_right = splat(0)
            for member in range(rows.n_members):
                cell = member * rows.n_outputs + label
                left = fma(tile[group, cell], weights[label, member], left)
                right = fma(tile[group, cell + 1], weights[label + 1, member], right)
                next_left = fma(tile[group + 1, cell], weights[label, member], next_left)
                next_right = fma(tile[group + 1, cell + 1], weights[label + 1, member], next_right)
            out.scores[group, label], out.scores[group, label + 1] = left, right
            out.scores[group + 1, label], out.scores[group + 1, label + 1] = next_left, next_right


def blend_present(rows: Rows, out: Output, group: int, mix: Mix) -> None:
    """Rescale the rows with gaps to the weight of the members that are present.

    A class whose own members are all missing takes the weights summed over the classes. Where no
    member that has a weight is left, those that are present count equally.
    """
    zero, is_complete = splat(0), splat(1)
    for member in range(rows.n_members):
        is_complete *= rows.present[group, member]
    if total(is_complete) == LANES:
        return
    for output in range(rows.n_outputs):
        support, mass = out.scores[group, output], zero
        for member in range(rows.n_members):
            share = rows.present[group, member] * mix.weights[output, member]
            mass += share
            if mix.offsets.shape[0] > 0:
                support += share * mix.offsets[output, member]
        if rows.task == CLASSIFICATION:
            support, mass = fill_in(rows, group, output, mix, SUMMED, support, mass)
        support, mass = fill_in(rows, group, output, mix, EQUAL, support, mass)
        score = out.scores[group, output]
        out.scores[group, output] = where(is_complete > zero, score, support / mass)


def fill_in(
    rows: Rows, group: int, output: int, mix: Mix, source: int, support: Vec, mass: Vec
) -> tuple[Vec, Vec]:
    """Blend by the weights of `source` in the rows that have no mass so far."""
    zero = splat(0)
    if total(where(mass > zero, zero, splat(1))) == 0:
        return support, mass
    new_support, new_mass = zero, zero
    for member in range(rows.n_members):
        weight = 1.0 / rows.n_members
        if source == SUMMED:
            weight = 0.0
            for other in range(rows.n_outputs):
                weight += mix.weights[other, member]
        value = rows.tile[group, member * rows.n_outputs + output]
        if mix.offsets.shape[0] > 0:
            value += mix.offsets[output, member]
        share = rows.present[group, member] * splat(weight)
        new_support += value * share
        new_mass += share
    return where(mass > zero, support, new_support), where(mass > zero, mass, new_mass)
