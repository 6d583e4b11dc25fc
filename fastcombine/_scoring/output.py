"""What every scoring wrapper shares: running a kernel that fills an output array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.frame import Scratch
from .._engine.launch import run
from .._inputs.block import Block
from .._kernels.language import Kernel
from .._kernels.output import LABELS, NORMALISED, RAW, SOFTMAX, Output

__all__ = ["NORMALISED", "RAW", "SOFTMAX", "Reals", "run_scorer"]

NO_LABELS = np.empty(0, np.int64)


class Reals(dict[str, NDArray[Any]]):
    """Parameters by precision, each converted when it is first needed."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values_ = values

    def __missing__(self, precision: str) -> NDArray[Any]:
        return self.setdefault(precision, np.ascontiguousarray(self.values_, precision))


def run_scorer(
    kernel: Kernel,
    block: Block,
    out: NDArray[Any],
    *arguments: Any,
    mode: int,
    row_cost: float,
    tile_rows: int,
    sharpness: float = 1.0,
    votes_as_codes: bool = False,
) -> None:
    """Fill `out` with scores in the given mode or, if it is one-dimensional, with their argmax."""
    values, labels = out, NO_LABELS
    if out.ndim == 1:
        mode, values, labels = LABELS, np.empty((0, block.schema.n_classes), block.precision), out
    scores = Scratch(tile_rows // block.lanes, (values.shape[1] + 3) // 4 * 4)
    fields: Any = mode, sharpness, values, labels, scores
    rows = block.rows(tile_rows, votes_as_codes)
    arguments = rows, Output(*fields), *arguments
    frame = run(kernel, block.precision, block.n_rows, row_cost, *arguments, granule=tile_rows)
    if block.calls is not None:
        block.calls.append((kernel, frame, rows.runs))
