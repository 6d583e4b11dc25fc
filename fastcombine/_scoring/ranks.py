"""Each member's ranks over the rows, which need all the rows at once."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Scratch
from .._engine.launch import StoppedError, run
from .._engine.spans import Job
from .._inputs.block import Block
from .._inputs.dataset import Dataset
from .._kernels.rules.ranks import N_BUCKETS, N_DIGITS, ROW_MASK, copy_to_columns, rank_columns
from .._summaries.base import padded
from .alone import one_output


def ranks_of(data: Dataset) -> NDArray[Any]:
    """Ranks from 0 to 1, shaped (rows, members, classes); a missing member's are infinite."""
    schema, precision, n_rows = data.schema, data.precision, data.source.count_rows()
    if n_rows > ROW_MASK:
        raise ValueError(f"rank_mean takes at most {ROW_MASK:,} rows.")
    columns = np.empty((schema.n_cells, padded(n_rows, 32) + 16), precision)

    by_output = columns.reshape(schema.n_members, schema.n_outputs, -1)

    def copy(block: Block, out: NDArray[Any], offset: int) -> None:
        if block.precision != precision or offset + block.n_rows > n_rows:
            raise ValueError("The rows have changed since they were first read.")
        tile_rows = block.tile_rows(at_least=64)
        job = block.job(tile_rows, 2 * len(out))
        run(copy_to_columns, job, rows=block.rows(tile_rows), columns=out, offset=offset)

    def copy_block(block: Block) -> int:
        is_alone = block.omit and not schema.problem.is_classification and schema.n_outputs > 1
        try:
            copy(replace(block, omit=False) if is_alone else block, columns, block.offset)
        except StoppedError:
            if not is_alone:
                raise
            part = np.empty((schema.n_members, block.n_rows + 8), precision)
            for output in range(schema.n_outputs):
                copy(block.output(output, one_output(schema)), part, 0)
                by_output[:, output, block.offset :][:, : block.n_rows] = part[:, : block.n_rows]
        return block.n_rows

    data.reduce(copy_block)
    run(
        rank_columns,
        Job(precision, schema.n_cells, row_cost=40 * n_rows + 20 * N_BUCKETS),
        columns=columns,
        words=columns.view(np.int32),
        entries=Scratch(2, n_rows),
        counts=Scratch(N_DIGITS, N_BUCKETS),
    )
    return by_output[..., :n_rows].transpose(2, 0, 1)
