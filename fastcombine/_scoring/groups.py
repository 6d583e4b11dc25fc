"""Scores rows with the weights of their groups."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.dataset import Scorer
from .._inputs.groups import find_groups
from .._inputs.problem import Problem
from .._kernels.blends.blend_groups import GroupMix, blend_groups
from .._summaries.base import Floats
from .alone import gaps_by_output
from .output import blend_mode, output_into


def group_scorer(
    problem: Problem, labels: NDArray[Any], weights: Floats, biases: Floats, overall: Scorer
) -> Scorer:
    """The tables are (group, output, member), and their last entry serves the new groups.

    Rows that come without groups go to `overall`.
    """

    def alone(output: int) -> Scorer:
        own = min(output, weights.shape[1] - 1)
        return partial(score_groups, labels, weights[:, [own]].copy(), biases[:, [output]].copy())

    grouped = gaps_by_output(problem, partial(score_groups, labels, weights, biases), alone)
    return partial(score_either, grouped, overall)


def score_either(grouped: Scorer, overall: Scorer, block: Block, out: NDArray[Any]) -> None:
    (grouped if block.context and "by" in block.context else overall)(block, out)


def score_groups(
    labels: NDArray[Any], weights: Floats, biases: Floats, block: Block, out: NDArray[Any]
) -> None:
    assert block.context is not None
    by, tile_rows = block.context["by"], block.tile_rows()
    run(
        blend_groups,
        block.job(tile_rows, 20 + 5 * block.schema.n_cells),
        rows=block.rows(tile_rows),
        out=output_into(out, block, tile_rows, blend_mode(block.schema.problem)),
        codes=np.ascontiguousarray(by.codes),
        mix=GroupMix(slots=find_groups(labels, by.labels), weights=weights, biases=biases),
    )
