"""The columns that say where and when a row stands: `by`, `time` and `known_at`."""

from collections.abc import Mapping
from typing import Any

from .arrays import as_source, dtype_of
from .frames import as_frame, columns_of, common_index, index_of
from .groups import read_groups
from .table import Table
from .times import read_times

# By name, each column that there is: as the user gave it, as a `Table`, or as read for a block.
Context = Mapping[str, Any]
NO_CONTEXT: Context = {}


def context_of(**columns: Any) -> Context:
    return {name: values for name, values in columns.items() if values is not None}


def context_table(table: Table, values: Any, name: str) -> Table:
    """A column that belongs to a table's rows."""
    if (frame := as_frame(values)) is not None and frame.shape[1] == 1:
        (values,) = columns_of(frame)
    source = values if as_frame(values) is not None else as_source(values)
    if tuple(source.shape) != (table.n_rows,):
        raise ValueError(
            f"{name} must hold one value for each of the {table.n_rows} rows, but it has shape "
            f"{tuple(source.shape)}."
        )
    table.index = common_index(table.index, index_of(values), name)
    return Table([source], [dtype_of(source)], table.n_rows, (1,), has_output_axis=False)


def read_context(tables: Context, rows: slice, offset: int) -> Context:
    """`Groups` for "by", and `Times` for the others."""
    return {
        name: read_groups(table.sources[0], rows, offset)
        if name == "by"
        else read_times(table.sources[0], rows, name)
        for name, table in tables.items()
    }
