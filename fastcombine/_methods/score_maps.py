"""Fits, for each member, a monotone map from its scores to logits.

The map is linear between knots at quantiles of the member's scores, which crowd toward both ends,
and flat beyond them. With a bias for each column, it minimises that member's own log loss on a
bounded sample of rows, through the softmax or the sigmoid.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.dataset import Dataset
from .._inputs.faults import require_rows
from .._inputs.schema import Schema, ScoreMaps
from .._summaries.base import Floats
from .._summaries.counted import count
from .._summaries.limits import Size, refuse_oversized
from .._summaries.sample import Sample

SAMPLE_ROWS, SAMPLE_CELLS = 2**15, 2**21
KNOT_LOGITS = np.linspace(-6, 6, 13)
KNOT_LEVELS = np.concatenate([[0], 1 / (1 + np.exp(-KNOT_LOGITS)), [1]])
N_RAMPS = len(KNOT_LEVELS) - 1
NARROWEST_RAMP, LARGEST_SCORE = 1e-30, 1e30  # so that slopes and products stay within float32

OUT_OF_RANGE = "A member's scores must be on a scale between 1e-30 and 1e30: rescale them."

# Penalties on the summed loss: on the change in rise from ramp to ramp, and on rises and biases.
BEND_PENALTY, SIZE_PENALTY = 1.0, 0.02
MAX_STEPS = 30


def with_score_maps(data: Dataset) -> Dataset:
    """The data with maps fitted to its rows, if it holds scores that have none yet."""
    schema = data.schema
    if schema.problem.inputs != "scores" or schema.score_maps is not None:
        return data
    size = N_RAMPS + schema.member_width
    refuse_oversized(
        Size(size**2, "inputs='logits'", schema.n_cells), 20 * schema.n_members * size**3
    )
    counted = count(
        data.numbered(), partial(Sample.of, max_rows=SAMPLE_ROWS, max_cells=SAMPLE_CELLS)
    )
    require_rows(counted.n_rows)
    block = counted.in_rows().block(schema)
    scores = block.arrays[0][..., -schema.member_width :].astype(np.float64)
    truth, is_softmax = block.target, schema.problem.is_classification and schema.member_width > 1
    if is_softmax:
        truth = truth == np.arange(schema.n_outputs)
    maps = [
        fit_map(scores[:, member], truth, block.weight, is_softmax)
        for member in range(schema.n_members)
    ]
    ramps, biases = map(np.array, zip(*maps, strict=True))
    return data.with_schema(replace(schema, score_maps=ScoreMaps(ramps, biases)))


def refuse_flat_maps(schema: Schema) -> None:
    """Later batches would keep maps under which every score means the same."""
    if (maps := schema.score_maps) is not None:
        lows, highs, slopes = np.moveaxis(maps.ramps, -1, 0)
        if np.abs((highs - lows) * slopes).max() < 1e-6:
            raise ValueError(
                "The first batch fixes the maps from scores to probabilities, and this one shows "
                "nothing of them. Begin with a fair sample of the rows, which has every class."
            )


def fit_map(
    scores: Floats, truth: NDArray[Any], weight: Floats, is_softmax: bool
) -> tuple[Floats, Floats]:
    """One member's ramps, (ramp, 3), and its biases. `scores` and `truth` are (row, column)."""
    knots = knots_of(scores, weight)
    lows, widths = knots[:-1], np.diff(knots)
    # How far up each ramp a score lies, from 0 to 1: (ramp, row, column).
    heights = np.clip(scores, knots[:-1, None, None], knots[1:, None, None]) - lows[:, None, None]
    heights /= widths[:, None, None]
    # A member that is more often wrong than right gets a falling map.
    residuals = (truth - np.average(truth, axis=0, weights=weight)) * weight[:, None]
    sign = 1.0 if np.vdot(heights.sum(axis=0), residuals) >= 0 else -1.0
    rises, biases = minimise_loss(sign * heights, truth, weight, is_softmax)
    ramps = np.zeros((N_RAMPS, 3))
    ramps[: len(lows)] = np.column_stack([lows, knots[1:], sign * rises / widths])
    return ramps, biases


def knots_of(scores: Floats, weight: Floats) -> Floats:
    is_ordinary = np.abs(scores) < LARGEST_SCORE
    if len(np.unique(scores[~is_ordinary])) > max(2, is_ordinary.sum()):
        raise ValueError(OUT_OF_RANGE)
    if not is_ordinary.any():
        return np.array([-1.0, 1.0])
    weights = np.broadcast_to(weight[:, None], scores.shape)[is_ordinary]
    knots = np.quantile(scores[is_ordinary], KNOT_LEVELS, weights=weights, method="inverted_cdf")
    apart = np.asarray(knots[np.diff(knots, prepend=-np.inf) > NARROWEST_RAMP])
    if len(apart) == 1 and knots[0] != knots[-1]:
        raise ValueError(OUT_OF_RANGE)
    return apart


def minimise_loss(
    heights: Floats, truth: NDArray[Any], weight: Floats, is_softmax: bool
) -> tuple[Floats, Floats]:
    """Each ramp's rise, which is never negative, and the biases, by Newton's method."""
    n_ramps, n_columns = len(heights), truth.shape[1]
    bends = np.diff(np.eye(n_ramps), axis=0)
    stiffness = 2 * SIZE_PENALTY * np.eye(n_ramps + n_columns)
    stiffness[:n_ramps, :n_ramps] += 2 * BEND_PENALTY * bends.T @ bends
    centres = np.einsum("rnc,n->r", heights, weight) / (weight.sum() * n_columns)
    heights = heights - centres[:, None, None]

    def evaluate(point: Floats) -> tuple[float, Floats]:
        logits = np.tensordot(point[:n_ramps], heights, 1) + point[n_ramps:]
        if is_softmax:
            logits -= logits.max(axis=1, keepdims=True)
            log_masses = np.log(np.exp(logits).sum(axis=1, keepdims=True))
        else:
            log_masses = np.logaddexp(0, logits)
        losses = log_masses.sum(axis=1) - (logits * truth).sum(axis=1)
        return float(weight @ losses + point @ stiffness @ point / 2), np.exp(logits - log_masses)

    point = np.zeros(n_ramps + n_columns)
    value, shares = evaluate(point)
    for _ in range(MAX_STEPS):
        gradient, hessian = derivatives(heights, shares, truth, weight, is_softmax)
        gradient, hessian = gradient + stiffness @ point, hessian + stiffness
        step = bounded_minimum(hessian, gradient - hessian @ point, n_ramps) - point
        if -gradient @ step <= 1e-10 * value:
            point = point + step
            break
        for _ in range(30):
            new_value, shares = evaluate(point + step)
            if new_value <= value:
                break
            step /= 2
        point, value = point + step, new_value
    return point[:n_ramps], point[n_ramps:] - point[:n_ramps] @ centres


def derivatives(
    heights: Floats, shares: Floats, truth: NDArray[Any], weight: Floats, is_softmax: bool
) -> tuple[Floats, Floats]:
    """The gradient and the Hessian of the summed log loss."""
    residuals = (shares - truth) * weight[:, None]
    gradient = np.append(np.tensordot(heights, residuals, 2), residuals.sum(axis=0))
    if is_softmax:
        variances = shares * weight[:, None]
        heights = heights - np.einsum("rnc,nc->rn", heights, shares)[..., None]
        between = np.diag(variances.sum(axis=0)) - variances.T @ shares
    else:
        variances = shares * (1 - shares) * weight[:, None]
        between = np.diag(variances.sum(axis=0))
    weighted = heights * variances
    mixed, within = weighted.sum(axis=1), np.tensordot(weighted, heights, ((1, 2), (1, 2)))
    return gradient, np.block([[within, mixed], [mixed.T, between]])


def bounded_minimum(hessian: Floats, linear: Floats, n_bounded: int) -> Floats:
    """Minimise ``x @ hessian @ x / 2 + linear @ x``, with the first entries of x at 0 or above."""
    from scipy.optimize import nnls

    bounded, free = slice(n_bounded), slice(n_bounded, None)
    right = np.column_stack([hessian[free, bounded], linear[free]])
    solved = np.linalg.lstsq(hessian[free, free], right)[0]
    rises = np.zeros(n_bounded)
    if n_bounded:
        reduced = hessian[bounded, bounded] - hessian[bounded, free] @ solved[:, :-1]
        pull = hessian[bounded, free] @ solved[:, -1] - linear[bounded]
        values, vectors = np.linalg.eigh(reduced)
        roots = np.sqrt(np.maximum(values, 1e-14 * values[-1]))
        rises = nnls(roots[:, None] * vectors.T, vectors.T @ pull / roots, maxiter=1000)[0]
    return np.append(rises, -solved[:, :-1] @ rises - solved[:, -1])
