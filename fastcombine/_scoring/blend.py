"""Scores rows with weights for the members."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import run
from .._engine.signature import LANES
from .._inputs.block import Block
from .._inputs.dataset import Scorer
from .._inputs.problem import Problem
from .._kernels.blends.blend import Mix, blend
from .._summaries.base import Floats, padded
from .alone import gaps_by_output
from .output import blend_mode, output_into


def blend_scorer(
    problem: Problem,
    weights: Floats,
    intercept: Floats | float | None = None,
    biases: Floats | None = None,
    mode: int | None = None,
) -> Scorer:
    """``weights @ values + intercept``; `weights` is (L,) or (outputs, L).

    If the intercept removes the members' `biases`, a row with gaps removes those of the members
    that are present.
    """
    by_output = np.empty((problem.n_outputs, weights.shape[-1]))
    by_output[:] = weights
    shifts = np.zeros(problem.n_outputs)
    if intercept is not None:
        shifts[:] = intercept
    offsets = by_output[:0]
    if biases is not None:
        offsets = biases - (by_output * biases).sum(axis=1, keepdims=True)

    def scorer_of(outputs: slice) -> Blend:
        parts = by_output[outputs], shifts[outputs], offsets[outputs]
        return Blend(*parts, blend_mode(problem) if mode is None else mode)

    return gaps_by_output(problem, scorer_of(slice(None)), lambda at: scorer_of(slice(at, at + 1)))


class Blend:
    def __init__(self, weights: Floats, intercept: Floats, offsets: Floats, mode: int) -> None:
        self.weights, self.intercept, self.offsets, self.mode = weights, intercept, offsets, mode
        self.mixes: dict[tuple[str, bool], Mix] = {}

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        key = block.precision, out.ndim == 2 and block.is_in_order
        if key not in self.mixes:
            self.mixes[key] = self._mix(*key, block.schema.problem)
        tile_rows = block.tile_rows(multiple=2)
        run(
            blend,
            block.job(tile_rows, block.schema.n_cells + 4),
            rows=block.rows(tile_rows),
            out=output_into(out, block, tile_rows, self.mode),
            mix=self.mixes[key],
        )

    def _mix(self, precision: str, is_in_order: bool, problem: Problem) -> Mix:
        weights = self.weights
        # Weights that sum to 1 but for rounding must return a value that all members agree on.
        totals = weights.sum(axis=1)
        totals[np.abs(totals - 1) < 1e-14] = 1
        by_member = self._along_rows(LANES[precision], problem) if is_in_order else None
        intercept = self.intercept if self.intercept.any() else self.intercept[:0]
        return Mix(
            weights=weights.astype(precision, "C"),
            intercept=intercept.astype(precision),
            offsets=self.offsets.astype(precision, "C"),
            anchors=np.abs(weights).argmax(axis=1),
            totals=totals,
            by_member=(weights[:0] if by_member is None else by_member).astype(precision, "C"),
        )

    def _along_rows(self, lanes: int, problem: Problem) -> Floats | None:
        """The parameters as the in-place loops take them, if one of those applies."""
        weights, is_single = self.weights, problem.n_outputs == 1
        length = weights.shape[is_single]
        is_fresh = np.arange(length) >= (length - 1) // lanes * lanes
        if is_single:
            parts = np.zeros((3, padded(length)))
            parts[0, :length], parts[1, :length] = weights, weights * is_fresh
            parts[2] = self.intercept
            return parts if problem.is_regression else None
        # Several numbers are summed without an anchor, which weights of both signs need.
        if length < lanes or (problem.is_regression and weights.min() < 0):
            return None
        return np.vstack([weights.T, self.intercept, is_fresh])
