"""Scores rows with a logarithmic pool."""

from typing import Any

from numpy.typing import NDArray

from .._engine.frame import Scratch
from .._inputs.block import Block
from .._kernels.log_pool import log_pool_scores
from .._summaries.base import Floats
from .output import SOFTMAX, Reals, run_scorer


class LogPool:
    def __init__(self, parameters: Floats) -> None:
        self.parameters = Reals(parameters)

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        schema = block.schema
        run_scorer(
            log_pool_scores,
            block,
            out,
            self.parameters[block.precision],
            Scratch(schema.n_cells + schema.n_classes),
            mode=SOFTMAX,
            row_cost=4 * schema.n_cells,
            tile_rows=block.tile_rows(),
        )
