"""Scores rows with weights for the members."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.signature import LANES
from .._inputs.block import Block
from .._kernels.blend import blend
from .._summaries.base import Floats
from .output import Reals, run_scorer


def along_rows(weights: Floats, intercept: Floats, lanes: int) -> Floats:
    """The parameters as the in-place kernels take them; empty if the rows are too short."""
    is_numbers = len(weights) == 1
    length = weights.shape[is_numbers]
    if length < (2 * lanes if is_numbers else lanes):
        return np.empty((0, 0))
    is_fresh = np.arange(length) >= (length - 1) // lanes * lanes
    if is_numbers:
        return np.vstack([weights, weights * is_fresh, intercept.repeat(length)])
    return np.vstack([weights.T, intercept, is_fresh])


class Blend:
    """``weights @ outputs + intercept``, with `weights` shaped (class, member)."""

    def __init__(self, weights: Floats, intercept: Floats, mode: int) -> None:
        self.weights, self.mode = Reals(weights), mode
        self.intercept = Reals(intercept if intercept.any() else intercept[:0])
        self.by_member = {
            precision: along_rows(weights, intercept, lanes).astype(precision, order="C")
            for precision, lanes in LANES.items()
        }
        self.anchor = int(np.abs(weights[0]).argmax())
        # Weights that sum to 1 but for rounding must return a value that all members agree on.
        total = float(weights[0].sum())
        self.anchor_weight = 1.0 if abs(total - 1) < 1e-14 else total

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        by_member = self.by_member[block.precision]
        if out.ndim == 1 or not (by_member.size and block.is_in_order):
            by_member = by_member[:0]
        run_scorer(
            blend,
            block,
            out,
            self.weights[block.precision],
            by_member,
            self.intercept[block.precision],
            self.anchor,
            self.anchor_weight,
            mode=self.mode,
            row_cost=block.schema.n_cells + 4,
            tile_rows=block.tile_rows(multiple=2),
        )
