"""Scores rows with weights for the members."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._kernels.blend import blend
from .._summaries.base import Floats
from .output import Reals, run_scorer


class Blend:
    """``weights @ outputs + intercept``, with `weights` shaped (class, member)."""

    def __init__(self, weights: Floats, intercept: Floats, mode: int) -> None:
        self.weights, self.mode = Reals(weights), mode
        self.intercept = Reals(intercept if intercept.any() else intercept[:0])
        self.anchor = int(np.abs(weights[0]).argmax())
        # Weights that sum to 1 but for rounding must return a value that all members agree on.
        total = float(weights[0].sum())
        self.anchor_weight = 1.0 if abs(total - 1) < 1e-14 else total

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        run_scorer(
            blend,
            block,
            out,
            self.weights[block.precision],
            self.intercept[block.precision],
            self.anchor,
            self.anchor_weight,
            mode=self.mode,
            row_cost=block.schema.n_cells + 4,
            tile_rows=block.tile_rows(multiple=2),
        )
