"""A blend of numbers, corrected by how far each member lies from it.

With b the blend and d each member's deviation from it, the result is
``b + slope · b + Σ a |d| + Σ_k h_k(b) (c_k + Σ a_k d)``, where the h_k interpolate between knots.
"""

from typing import NamedTuple

from ..arithmetic.elementary import exponential, log_one_plus
from ..language import Reals2, Reals3, Vec, kernel
from ..primitives import absolute, fma, maximum, minimum, splat, where
from ..rows.output import Output, emit
from ..rows.tile import GAPS, REFUSED, Rows, count_groups, load_scoring, tile_rows


class Corrections(NamedTuple):
    """Each array has the output as its first axis."""

    weights: Reals2  # of the blend
    bounds: Reals3  # (output, lowest or highest, member): the deviations are clipped to these
    knots: Reals2  # ascending
    lines: Reals3  # (output, knot, member, and then the constant)
    bends: Reals2  # the weights of the absolute deviations
    slopes: Reals2  # (output, the slope and the point that it turns about)


@kernel
def stack_scores(
    start: int, stop: int, rows: Rows, out: Output, stack: Corrections, in_logs: bool
) -> int:
    for first in range(start, stop, tile_rows(rows)):
        count = min(tile_rows(rows), stop - first)
        state = load_scoring(rows, first, count)
        if state == REFUSED:
            return first
        for group in range(count_groups(count)):
            if in_logs:
                for cell in range(rows.n_members * rows.n_outputs):
                    rows.tile[group, cell] = log_one_plus(rows.tile[group, cell])
            for output in range(rows.n_outputs):
                blend = blend_of(rows, group, output, state, stack.weights)
                result = blend + correction_of(rows, group, output, state, stack, blend)
                if in_logs:
                    result = maximum(exponential(result) - 1.0, splat(0))
                out.scores[group, output] = result
        emit(out, first, count)
    return stop


def blend_of(rows: Rows, group: int, output: int, state: int, weights: Reals2) -> Vec:
    """A row that has lost every member with a weight takes the others equally."""
    zero = splat(0)
    blend, mass, plain, n_present = zero, zero, zero, zero
    for member in range(rows.n_members):
        value = rows.tile[group, member * rows.n_outputs + output]
        blend = fma(value, weights[output, member], blend)
        if state == GAPS:
            mass = fma(rows.present[group, member], weights[output, member], mass)
            plain, n_present = plain + value, n_present + rows.present[group, member]
    return where(mass > zero, blend / mass, plain / n_present) if state == GAPS else blend


def correction_of(
    rows: Rows, group: int, output: int, state: int, stack: Corrections, blend: Vec
) -> Vec:
    """The members' cells are replaced with their deviations. A missing member has none."""
    correction = (blend - stack.slopes[output, 1]) * stack.slopes[output, 0]
    for member in range(rows.n_members):
        cell = member * rows.n_outputs + output
        low, high = splat(stack.bounds[output, 0, member]), splat(stack.bounds[output, 1, member])
        deviation = minimum(maximum(rows.tile[group, cell] - blend, low), high)
        if state == GAPS:
            deviation *= rows.present[group, member]
        rows.tile[group, cell] = deviation
        correction = fma(absolute(deviation), stack.bends[output, member], correction)

    previous = splat(0)
    for knot in range(stack.knots.shape[1]):
        line = splat(stack.lines[output, knot, rows.n_members])
        for member in range(rows.n_members):
            deviation = rows.tile[group, member * rows.n_outputs + output]
            line = fma(deviation, stack.lines[output, knot, member], line)
        progress = splat(1)
        if knot > 0:
            low, high = splat(stack.knots[output, knot - 1]), splat(stack.knots[output, knot])
            progress = where(
                blend >= high, progress, maximum((blend - low) / (high - low), splat(0))
            )
        correction = fma(line - previous, progress, correction)
        previous = line
    return correction
