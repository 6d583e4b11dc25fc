"""Losses at given parameters, for the methods that read the rows several times."""

import tempfile
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch, Summed
from .._engine.launch import run
from .._inputs.block import NO_TARGET, NOTHING, Block, plain_block
from .._inputs.problem import REGRESSION, Problem
from .._inputs.schema import Schema
from .._kernels.blends import greedy
from .base import Floats, padded

LOGARITHM_COST = 3


def candidate_losses(kind: int, weights: Floats, new_weight: float, block: Block) -> Floats:
    """The summed loss of the blend `weights` with each member added; then the total weight."""
    schema, tile_rows = block.schema, block.tile_rows()
    n_logarithms = schema.n_members * schema.problem.n_truth_columns
    return run(
        greedy.candidate_losses,
        block.job(tile_rows, schema.n_cells + LOGARITHM_COST * n_logarithms),
        rows=block.rows(tile_rows),
        truth=block.truth(tile_rows),
        kind=kind,
        weights=weights.astype(block.precision),
        new_weight=new_weight,
        current=Scratch(tile_rows // block.lanes),
        row_weights=Scratch(tile_rows // block.lanes),
        goals=Scratch(tile_rows // block.lanes),
        losses=Summed(schema.n_members + 1),
    )["losses"]


def true_class_supports(block: Block) -> list[Block]:
    """All that the log loss of a blend needs, as a block of numbers."""
    schema, tile_rows = block.schema, block.tile_rows()
    # The spare room keeps the members' columns out of each other's cache sets.
    supports = np.zeros((schema.n_members, padded(block.n_rows, 32) + 16), block.precision)
    weights = np.zeros(block.n_rows)
    run(
        greedy.true_class_supports,
        block.job(tile_rows, schema.n_cells + 2 * schema.n_members),
        rows=block.rows(tile_rows),
        truth=block.truth(tile_rows),
        supports=supports,
        weights=weights,
    )
    numbers = Schema(Problem(REGRESSION), "numbers", schema.n_members)
    kept = plain_block(numbers, supports[:, : block.n_rows].T, NO_TARGET, weights)
    if not weights.all():
        rows = np.flatnonzero(weights)
        kept = plain_block(numbers, supports.take(rows, axis=1).T, NO_TARGET, weights[rows])
    if (kept.weight == 1).all():
        kept.weight = NOTHING
    return [kept]


def supports_on_disk(block: Block) -> list[Block]:
    """The same in a nameless file, whose pages the system may drop and read again."""
    (kept,) = true_class_supports(block)

    def mapped(values: NDArray[Any]) -> NDArray[Any]:
        if not values.size:
            return values
        with tempfile.TemporaryFile() as file:
            file.writelines(np.atleast_2d(values))
            file.flush()
            return np.asarray(np.memmap(file, values.dtype, "r", shape=values.shape))

    return [replace(kept, arrays=[mapped(kept.arrays[0].T).T], weight=mapped(kept.weight))]
