"""Scores rows with weights for the members."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.block import Block
from .._kernels.blend import blend
from .output import as_reals, run_scorer


class Blend:
    """``weights @ outputs + intercept``, with `weights` shaped (class, member)."""

    def __init__(
        self, weights: NDArray[np.float64], intercept: NDArray[np.float64], mode: int
    ) -> None:
        self.weights, self.mode = weights, mode
        self.intercept = intercept if intercept.any() else intercept[:0]
        self.anchor = int(np.abs(weights[0]).argmax())
        self.anchor_weight = float(weights[0].sum())

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        run_scorer(
            blend,
            block,
            out,
            as_reals(block, self.weights),
            as_reals(block, self.intercept),
            self.anchor,
            self.anchor_weight,
            mode=self.mode,
            row_cost=self.weights.size + 4,
            tile_rows=block.tile_rows(multiple=2),
        )
