"""What every scoring wrapper shares: the array that a kernel fills, and its parameters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._inputs.block import Block
from .._inputs.problem import Problem
from .._kernels.rows.output import CLIPPED, LABELS, NORMALISED, RAW, SIGMOID, SOFTMAX, Output

__all__ = ["NORMALISED", "RAW", "SIGMOID", "SOFTMAX", "ByPrecision", "blend_mode", "output_into"]

NO_LABELS = np.empty(0, np.int64)


class ByPrecision(dict[str, NDArray[Any]]):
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


def output_into(
    out: NDArray[Any], block: Block, tile_rows: int, mode: int, sharpness: float = 1.0
) -> Output:
    """The kernel argument that fills `out` with scores or, if it has one axis, their argmax."""
    if out.shape != (block.n_rows, block.schema.n_outputs)[: out.ndim]:
        raise ValueError(f"The result, shaped {out.shape}, does not fit its {block.n_rows} rows.")
    values, labels = out, NO_LABELS
    if out.ndim == 1:
        mode, values, labels = LABELS, np.empty((0, block.schema.n_outputs), block.precision), out
    scores = Scratch(tile_rows // block.lanes, (values.shape[1] + 3) // 4 * 4)
    return Output(mode=mode, sharpness=sharpness, values=values, labels=labels, scores=scores)
