"""Scores rows by a corrected blend of numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import run
from .._inputs.block import Block
from .._kernels.blends.stack import Corrections, stack_scores
from .._summaries.base import Floats
from .output import RAW, ByPrecision, output_into


class CorrectedBlend:
    """`arrays` has the fields of `Corrections`."""

    def __init__(self, arrays: dict[str, Floats], in_logs: bool) -> None:
        self.arrays = {name: ByPrecision(np.asarray(values)) for name, values in arrays.items()}
        self.n_knots, self.in_logs = arrays["knots"].shape[1], in_logs

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        tile_rows = block.tile_rows()
        run(
            stack_scores,
            block.job(tile_rows, block.schema.n_cells * (3 + self.n_knots / 2)),
            rows=block.rows(tile_rows),
            out=output_into(out, block, tile_rows, RAW),
            stack=Corrections(**{name: x[block.precision] for name, x in self.arrays.items()}),
            in_logs=self.in_logs,
        )
