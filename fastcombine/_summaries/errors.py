"""Moments of the members' errors, or of their values beside the targets."""

from dataclasses import dataclass

import numpy as np

from .._engine.arguments import Kept, Scratch, Summed
from .._engine.frame import Results
from .._engine.launch import launch
from .._inputs.block import Block
from .._inputs.faults import OVERFLOW
from .._inputs.schema import Schema
from .._kernels.moments import covariance
from .base import Summariser, add_up, padded
from .folds import runs_of
from .limits import Size
from .moments import Moments

KINDS = {
    "full": covariance.FULL,
    "diagonal": covariance.DIAGONAL,
    "paired": covariance.PAIRED,
    "joint": covariance.JOINT,
}
LARGEST_SQUARE = 1e270  # leaves room for any number of rows
CHEAPER = {
    "full": "covariance='diagonal', or fewer members",
    "diagonal": "fewer members",
    "paired": "fewer members",
    "joint": "MinVarianceClassifier, which keeps one small matrix for each class",
}


@dataclass(frozen=True)
class ErrorMoments(Summariser):
    """Summarises a block as `Moments` stacked (fold, set).

    "full" and "diagonal" have a set of L errors for each output. "paired" has in its place the L
    values and then the target, all negated, and "joint" has those of all outputs in one set.
    """

    kind: str = "full"
    n_folds: int = 1

    @property
    def goes_by_position(self) -> bool:
        return self.n_folds > 1

    def shape(self, schema: Schema) -> tuple[int, int]:
        if self.kind == "joint":
            return 1, schema.n_cells + schema.n_outputs
        return schema.n_outputs, schema.n_members + (self.kind == "paired")

    def size(self, schema: Schema) -> Size:
        n_sets, size = self.shape(schema)
        n_values = self.n_folds * n_sets * size * (2 if self.kind == "diagonal" else size)
        return Size(n_values, CHEAPER[self.kind], schema.n_cells)

    def __call__(self, block: Block) -> Moments:
        n_sets, size = self.shape(block.schema)
        n_slots, room = self.n_folds * n_sets, padded(size)
        matrix = (1, size) if self.kind == "diagonal" else (room, room)
        run_stops, first_run = runs_of(block) if self.n_folds > 1 else (np.array([block.n_rows]), 0)

        # Long tiles repay the horizontal sums that end each block of the Gram matrix.
        tile_rows = block.tile_rows(at_least=256 if size > 24 else 128)
        waves = launch(
            covariance.error_moments,
            block.job(tile_rows, n_sets * size * (2 + matrix[0] / 8)),
            rows=block.rows(tile_rows),
            truth=block.truth(tile_rows),
            kind=KINDS[self.kind],
            run_stops=run_stops,
            first_fold=first_run,
            goal=Scratch(tile_rows),
            # The odd length spreads the rows over the cache's sets.
            errors=Scratch(room, tile_rows + 8),
            sums=covariance.Sums(
                mass=Kept(self.n_folds),
                heaviest=Kept(self.n_folds),
                shift=Kept(n_slots, size),
                linear=Kept(n_slots, size),
                products=Summed(n_slots, *matrix),
            ),
        )
        stack = self.n_folds, n_sets

        def as_moments(wave: Results) -> Moments:
            shift, products = wave["sums.shift"], wave["sums.products"]
            if not (products.max() < LARGEST_SQUARE and np.vdot(shift, shift) < LARGEST_SQUARE):
                raise ValueError(OVERFLOW)
            return Moments.from_spans(
                wave["sums.mass"][..., None].repeat(n_sets, axis=-1),
                shift.reshape(-1, *stack, size, 1),
                wave["sums.linear"].reshape(-1, *stack, size, 1),
                products.reshape(*stack, *matrix),
            )

        moments: Moments = add_up(map(as_moments, waves))
        return moments
