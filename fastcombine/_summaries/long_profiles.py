"""A short cut for methods that need only each member's vote among many classes."""

from dataclasses import replace

import numpy as np

from .._engine.arguments import Scratch
from .._engine.launch import StoppedError, run
from .._inputs.block import Block
from .._kernels.votes.long_profiles import votes_in_place

MANY_CLASSES = 192  # with fewer, a tile is quicker


def as_votes(block: Block) -> Block:
    """The same rows as votes, if they are long, plain and sound. Else it is the block itself."""
    schema = block.schema
    is_long = schema.problem.is_classification and schema.n_outputs >= MANY_CLASSES
    if not (is_long and block.is_in_order):
        return block
    votes = np.empty((block.n_rows, schema.n_members), block.precision)
    try:
        run(
            votes_in_place,
            block.job(1, schema.n_cells),
            rows=block.rows(0),
            labels=np.arange(schema.n_outputs, dtype=block.precision),
            leaders=Scratch(2),
            votes=votes,
        )
    except StoppedError:
        return block
    schema = replace(schema, form="votes")
    return replace(block, schema=schema, arrays=[votes], cells=schema.plain_cells)
