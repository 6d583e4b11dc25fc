"""Each member's ranks over the rows, which need all the rows at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.frame import Scratch
from .._engine.launch import run
from .._inputs.block import Block
from .._inputs.dataset import Dataset
from .._kernels.ranks import N_BUCKETS, ROW_MASK, copy_to_columns, rank_columns
from .._summaries.base import padded


def ranks_of(data: Dataset) -> NDArray[Any]:
    """Ranks from 0 to 1, shaped (rows, members, classes); a missing member's are infinite."""
    schema, precision, n_rows = data.schema, data.precision, data.source.count_rows()
    if n_rows > ROW_MASK:
        raise ValueError(f"rank_mean takes at most {ROW_MASK:,} rows.")
    columns = np.empty((schema.n_cells, padded(n_rows, 32) + 16), precision)

    def copy(block: Block) -> int:
        tile_rows = block.tile_rows(at_least=64)
        arguments = block.rows(tile_rows), columns, block.offset
        run(
            copy_to_columns,
            precision,
            block.n_rows,
            2 * schema.n_cells,
            *arguments,
            granule=tile_rows,
        )
        return block.n_rows

    data.reduce(copy)
    scratch = Scratch(2, n_rows), Scratch(N_BUCKETS)
    column_cost = 40 * n_rows + 20 * N_BUCKETS
    run(
        rank_columns,
        precision,
        schema.n_cells,
        column_cost,
        columns,
        columns.view(np.int32),
        *scratch,
    )
    return (
        columns[:, :n_rows].reshape(schema.n_members, schema.n_classes, n_rows).transpose(2, 0, 1)
    )
