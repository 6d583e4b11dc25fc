"""Scores rows with weights for the members."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.signature import LANES
from .._inputs.block import Block
from .._kernels.blend import blend
from .._summaries.base import Floats
from .output import Reals, run_scorer


class Blend:
    """``weights @ outputs + intercept``, with `weights` shaped (class, member)."""

    def __init__(self, weights: Floats, intercept: Floats, mode: int) -> None:
        self.weights, self.mode = Reals(weights), mode
        self.intercept = Reals(intercept if intercept.any() else intercept[:0])
        self.by_member = {
            precision: np.vstack(
                [
                    weights.T,
                    intercept,
                    np.arange(len(weights)) >= (len(weights) - 1) // lanes * lanes,
                ]
            ).astype(precision, order="C")
            for precision, lanes in LANES.items()
            if len(weights) >= lanes
        }
        self.anchor = int(np.abs(weights[0]).argmax())
        # Weights that sum to 1 but for rounding must return a value that all members agree on.
        total = float(weights[0].sum())
        self.anchor_weight = 1.0 if abs(total - 1) < 1e-14 else total

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        by_member = self.by_member.get(block.precision)
        if by_member is None or out.ndim == 1 or not block.is_in_order:
            by_member = np.empty((0, 0), block.precision)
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
