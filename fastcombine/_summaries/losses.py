"""Log losses at given parameters, for the methods that read the rows several times."""

import numpy as np

from .._engine.frame import Partial, Scratch
from .._engine.launch import launch, run
from .._inputs.block import NO_TARGET, NOTHING, Block, plain_block
from .._inputs.problem import REGRESSION, Problem
from .._inputs.schema import Schema
from .._kernels import greedy, log_pool
from .base import Floats, padded, sum_spans

LOGARITHM_COST = 3


def candidate_losses(weights: Floats, new_weight: float, block: Block) -> Floats:
    """The summed log loss of the blend `weights` with each member added; then the total weight."""
    schema, tile_rows = block.schema, block.tile_rows()
    waves = launch(
        greedy.candidate_losses,
        block.precision,
        block.n_rows,
        schema.n_cells + LOGARITHM_COST * schema.n_members * schema.problem.n_truth_columns,
        block.rows(tile_rows),
        block.truth(tile_rows),
        weights.astype(block.precision),
        new_weight,
        *[Scratch(tile_rows // block.lanes)] * 2,
        Partial(schema.n_members + 1),
        granule=tile_rows,
    )
    return sum_spans(waves)[0]


def true_class_supports(block: Block) -> list[Block]:
    """All that the log loss of a blend needs, as a block of numbers."""
    schema, tile_rows = block.schema, block.tile_rows()
    # The spare room keeps the members' columns out of each other's cache sets.
    supports = np.zeros((schema.n_members, padded(block.n_rows, 32) + 16), block.precision)
    weights = np.zeros(block.n_rows)
    arguments = block.rows(tile_rows), block.truth(tile_rows), supports, weights
    row_cost = schema.n_cells + 2 * schema.n_members
    run(
        greedy.true_class_supports,
        block.precision,
        block.n_rows,
        row_cost,
        *arguments,
        granule=tile_rows,
    )
    numbers = Schema(Problem(REGRESSION), "numbers", schema.n_members)
    kept = plain_block(numbers, supports[:, : block.n_rows].T, NO_TARGET, weights)
    if not weights.all():
        rows = np.flatnonzero(weights)
        kept = plain_block(numbers, supports.take(rows, axis=1).T, NO_TARGET, weights[rows])
    if (kept.weight == 1).all():
        kept.weight = NOTHING
    return [kept]


def log_pool_loss(parameters: Floats, block: Block) -> Floats:
    """The summed log loss's gradient, its second derivative in each intercept, and the loss."""
    schema, tile_rows = block.schema, block.tile_rows()
    waves = launch(
        log_pool.log_pool_loss,
        block.precision,
        block.n_rows,
        (2 + LOGARITHM_COST) * schema.n_cells,
        block.rows(tile_rows),
        block.truth(tile_rows),
        parameters.astype(block.precision),
        Scratch(schema.n_cells + schema.n_outputs),
        Scratch(1, schema.n_outputs),
        Scratch(len(parameters) + schema.n_outputs + 1),
        Partial(len(parameters) + schema.n_outputs + 1),
        granule=tile_rows,
    )
    return sum_spans(waves)[0]
