"""Moments of the members' errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.frame import Partial, Scratch
from .._engine.launch import launch
from .._inputs.block import Block
from .._inputs.schema import Schema
from .._kernels import covariance
from .base import add_up, padded, refuse_oversized
from .folds import deal
from .moments import Moments

KINDS = {"full": covariance.FULL, "diagonal": covariance.DIAGONAL, "joint": covariance.JOINT}
CHEAPER = {
    "full": "covariance='diagonal', or fewer members",
    "diagonal": "fewer members",
    "joint": "MinVarianceClassifier, which keeps one small matrix for each class",
}


@dataclass(frozen=True)
class ErrorMoments:
    """Summarises a block as `Moments` stacked (fold, set).

    There is a set of L errors for each class. The "joint" kind has one set instead: the errors,
    class after class, and then the targets.
    """

    kind: str = "full"
    n_folds: int = 1

    def shape(self, schema: Schema) -> tuple[int, int]:
        if self.kind == "joint":
            return 1, schema.n_cells + schema.n_classes
        return schema.n_classes, schema.n_members

    def check_size(self, schema: Schema) -> None:
        n_sets, size = self.shape(schema)
        n_values = self.n_folds * n_sets * size * (1 if self.kind == "diagonal" else size)
        refuse_oversized(n_values, CHEAPER[self.kind])

    def __call__(self, block: Block) -> Moments:
        n_sets, size = self.shape(block.schema)
        n_slots, room = self.n_folds * n_sets, padded(size)
        matrix = (1, size) if self.kind == "diagonal" else (room, room)
        run_stops, first_run = np.array([block.n_rows]), 0
        if self.n_folds > 1:
            run_stops, first_run = deal(block.position, block.n_rows, block.schema.n_classes)

        # Long tiles repay the horizontal sums that end each block of the Gram matrix.
        tile_rows = block.tile_rows(at_least=256 if size > 24 else 128)
        partials: Any = (
            Partial(self.n_folds),
            Partial(n_sets, size),
            Partial(n_slots, size),
            Partial(n_slots, *matrix),
        )
        waves = launch(
            covariance.error_moments,
            block.precision,
            block.n_rows,
            n_sets * size * (2 + matrix[0] / 8),
            block.rows(tile_rows),
            block.truth(tile_rows),
            KINDS[self.kind],
            run_stops,
            first_run,
            Scratch(tile_rows),
            Scratch(room, tile_rows + 8),  # the odd length spreads the rows over the cache's sets
            covariance.Sums(*partials),
            granule=tile_rows,
        )
        stack = -1, self.n_folds, n_sets
        parts = (
            Moments.from_spans(
                count[..., None].repeat(n_sets, axis=-1),
                shift[:, None, ..., None],
                linear.reshape(*stack, size, 1),
                raw.reshape(*stack, *matrix),
            )
            for count, shift, linear, raw in waves
        )
        moments: Moments = add_up(parts)
        return moments
