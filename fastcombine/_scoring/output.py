"""What every scoring wrapper shares: running a kernel that fills an output array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.frame import Scratch
from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.problem import Problem
from .._kernels.language import Kernel
from .._kernels.output import CLIPPED, LABELS, NORMALISED, RAW, SIGMOID, SOFTMAX, Output

__all__ = ["NORMALISED", "RAW", "SIGMOID", "SOFTMAX", "Reals", "blend_mode", "run_scorer"]

NO_LABELS = np.empty(0, np.int64)


class Reals(dict[str, NDArray[Any]]):
    """Parameters by precision, each converted when it is first needed."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values_ = values

    def __missing__(self, precision: str) -> NDArray[Any]:
        return self.setdefault(precision, np.ascontiguousarray(self.values_, precision))


def blend_mode(problem: Problem) -> int:
    """What turns a weighted sum of the members' outputs into a result."""
    if problem.is_classification:
        return NORMALISED
    return CLIPPED if problem.is_multilabel else RAW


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
    if out.shape != (block.n_rows, block.schema.n_outputs)[: out.ndim]:
        raise ValueError(f"The result, shaped {out.shape}, does not fit its {block.n_rows} rows.")
    values, labels = out, NO_LABELS
    if out.ndim == 1:
        mode, values, labels = LABELS, np.empty((0, block.schema.n_outputs), block.precision), out
    scores = Scratch(tile_rows // block.lanes, (values.shape[1] + 3) // 4 * 4)
    fields: Any = mode, sharpness, values, labels, scores
    arguments = block.rows(tile_rows, votes_as_codes), Output(*fields), *arguments
    run(kernel, block.precision, block.n_rows, row_cost, *arguments, granule=tile_rows)
