"""Scores independent outputs one at a time, where one pass over all of them will not do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.launch import StoppedError
from .._inputs.block import Block
from .._inputs.dataset import Scorer
from .._inputs.problem import CLASSIFICATION, Problem
from .._inputs.schema import Schema


def gaps_by_output(problem: Problem, together: Scorer, alone: Callable[[int], Scorer]) -> Scorer:
    """A member that lacks one of several independent outputs still counts for the others."""
    if not problem.are_outputs_apart or problem.n_outputs == 1:
        return together
    return partial(score_around_gaps, together, alone)


def score_around_gaps(
    together: Scorer, alone: Callable[[int], Scorer], block: Block, out: NDArray[Any]
) -> None:
    try:
        together(replace(block, omit=False), out)
    except StoppedError:
        if not block.omit:
            raise
        score_each(alone, one_output(block.schema), block, out)


def one_output(schema: Schema) -> Schema:
    problem = Problem(schema.problem.task, inputs=schema.problem.inputs)
    return Schema(problem, "numbers", schema.n_members)


def two_classes(schema: Schema) -> Schema:
    """One label of several, as a choice between 0 and 1."""
    problem = Problem(CLASSIFICATION, 2, np.arange(2), inputs=schema.problem.inputs)
    return Schema(problem, "binary", schema.n_members)


def score_as_classes(scorer: Scorer, block: Block, out: NDArray[Any]) -> None:
    """Give each label the probability that a scorer of two classes gives the second."""
    score_each(lambda _: scorer, two_classes(block.schema), block, out)


def score_each(
    scorer_of: Callable[[int], Scorer], schema: Schema, block: Block, out: NDArray[Any]
) -> None:
    result, stops = np.empty((block.n_rows, schema.n_outputs), out.dtype), []
    for output in range(block.schema.n_outputs):
        try:
            scorer_of(output)(block.output(output, schema), result)
        except StoppedError as stopped:
            stops.append(stopped.row)
        out[:, output] = result[:, -1]
    if stops:
        raise StoppedError(min(stops))
