"""Scores rows of quantiles."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.dataset import Scorer
from .._inputs.problem import Problem
from .._kernels.forecasts.linear_pool import Mixture, Normal, linear_pool
from .._summaries.base import Floats
from .output import ByPrecision
from .rules import by_member

GRID = np.linspace(-6.5, 6.5, 1025)  # between these z, a line is within 5e-6 of Φ


def score_sorted(scorer: Scorer, block: Block, out: NDArray[Any]) -> None:
    scorer(block, out)
    out.sort(axis=1)


@cache
def normal_shares() -> Floats:
    """Φ on the grid, flat at both ends, so that it has no density beyond them."""
    shares = [math.erfc(-z / math.sqrt(2)) / 2 for z in GRID[2:-1]]
    return np.array([0.0, 0.0, *shares, 1.0, 1.0])


class LinearPool:
    def __init__(self, weights: Floats, problem: Problem) -> None:
        levels = np.array(problem.levels)
        if len(levels) < 2:
            raise ValueError("The linear pool needs at least two levels to rebuild a distribution.")
        self.weights, shares = ByPrecision(weights / weights.max()), normal_shares()
        scores = np.interp(levels, shares[:-1], GRID)
        densities = np.exp(-(scores**2) / 2) / math.sqrt(2 * math.pi)
        strides = np.append(0, np.diff(scores) * densities[:-1])
        self.normal = Normal(shares, GRID[-1], levels, scores, strides)

    def __call__(self, block: Block, out: NDArray[Any]) -> None:
        schema, tile_rows = block.schema, block.tile_rows()
        run(
            linear_pool,
            block.job(tile_rows, 80 * schema.n_cells),
            rows=block.rows(tile_rows),
            weights=self.weights[block.precision],
            masses=by_member(block, tile_rows),
            normal=self.normal,
            mixture=Mixture(
                knots=Scratch(schema.n_members, schema.n_outputs + 2),
                slopes=Scratch(schema.n_members, schema.n_outputs + 2),
                masses=Scratch(schema.n_members),
                places=Scratch(schema.n_members),
                atoms=Scratch(schema.n_cells),
                line=Scratch(schema.n_outputs),
            ),
            out=out,
        )
