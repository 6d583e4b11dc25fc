"""Scores rows by some of their members."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import StoppedError
from .._inputs.block import Block
from .._inputs.dataset import Scorer
from .blend import blend_scorer


def score_members(
    members: NDArray[np.bool_], scorer: Scorer, block: Block, out: NDArray[Any]
) -> None:
    """`scorer` knows only `members`. A row that lacks them all takes the others equally."""
    try:
        scorer(block.only(members), out)
    except StoppedError:
        if members.all() or not block.omit:
            raise
        blend_scorer(block.schema.problem, np.full(len(members), 1 / len(members)))(block, out)
        is_served = np.zeros(block.n_rows, bool)
        for member in np.flatnonzero(members):
            is_served[block.only(np.arange(len(members)) == member).checked().counted_rows()] = True
        rows = np.flatnonzero(is_served)
        served = np.empty_like(out[rows])
        scorer(block.take(rows).only(members), served)
        out[rows] = served
