"""The log pool's parameters as one vector, and the kernels that take it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch, Summed
from .._engine.launch import run
from .._inputs.block import Block
from .._kernels.blends.log_pool import Pool, log_pool_loss, log_pool_scores
from .._summaries.base import Floats
from .output import SIGMOID, SOFTMAX, output_into


@dataclass(frozen=True)
class Terms:
    """Which terms a pool has. In order: w, v, u, b, the deviations and the mixing."""

    n_members: int
    n_outputs: int
    has_deviations: bool
    has_mixing: bool

    @cached_property
    def parts(self) -> list[slice]:
        n_members, n_outputs = self.n_members, self.n_outputs
        own = n_outputs * n_members * self.has_deviations, 2 * n_outputs**2 * self.has_mixing
        stops = np.cumsum([0, n_members, n_members, 1, n_outputs, *own]).tolist()
        return list(map(slice, stops, stops[1:]))

    @property
    def size(self) -> int:
        return int(self.parts[-1].stop)

    @property
    def row_cost(self) -> float:
        return 4 * self.n_members * self.n_outputs + self.size / 2

    def as_pool(self, parameters: Floats, precision: str) -> Pool:
        values, (*_, deviations, mixing) = parameters.astype(precision), self.parts
        return Pool(
            shared=values[: deviations.start],
            deviations=values[deviations].reshape(self.n_outputs, -1),
            mixing=values[mixing].reshape(self.n_outputs, -1),
            terms=Scratch((self.n_members + 2) * self.n_outputs),
        )

    def score(self, parameters: Floats, block: Block, out: NDArray[Any]) -> None:
        tile_rows = block.tile_rows()
        mode = SOFTMAX if block.schema.problem.is_classification else SIGMOID
        run(
            log_pool_scores,
            block.job(tile_rows, self.row_cost),
            rows=block.rows(tile_rows),
            out=output_into(out, block, tile_rows, mode),
            pool=self.as_pool(parameters, block.precision),
        )

    def loss(self, parameters: Floats, block: Block) -> Floats:
        """The summed log loss's gradient, its second derivative in each intercept, and the loss."""
        # Each tile ends by adding up the lanes of every sum, which a long one repays.
        tile_rows, n_sums = block.tile_rows(at_least=32), self.size + self.n_outputs + 1
        return run(
            log_pool_loss,
            block.job(tile_rows, 1.5 * self.row_cost),
            rows=block.rows(tile_rows),
            truth=block.truth(tile_rows),
            pool=self.as_pool(parameters, block.precision),
            scores=Scratch(1, self.n_outputs),
            tile_sums=Scratch(n_sums),
            sums=Summed(n_sums),
        )["sums"]
