"""Cuts a batch into blocks, converting only what the kernels cannot read where it lies."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import progress
from .arrays import read_rows
from .block import NO_TARGET, NOTHING, READABLE, Block, is_readable
from .context import read_context
from .faults import BadValueError
from .floats import as_doubles, as_floats
from .labels import UNKNOWN, are_indices, encode_rows
from .matching import cells_of, in_output_order
from .schema import SPARE_CELLS, Schema
from .source import Batch
from .table import Table

MIN_BLOCK_ROWS, MAX_BLOCK_ROWS = 64, 2**22
MAX_TRAINING_ROWS = 2**20  # the truth and the weights are converted a block at a time
VIEWED_CELLS = 2**27  # a second kernel finds a memory-mapped block still in the page cache
CONVERTED_CELLS = 2**21
# Wide rows have large sums, and only a long block of them has spans for every core.
LONG_BLOCK_ROWS, LONG_BLOCK_CELLS = 2**16, 2**29
ADVISE_OMIT = "Use nan_policy='omit' to go on without it."


def precision_of(table: Table) -> str:
    for dtype in table.dtypes:
        if dtype.kind not in "fiub" or dtype.itemsize > (4 if dtype.kind == "f" else 2):
            return "float64"
    return "float32"


def count_block_rows(n_cells: int, in_place: bool) -> int:
    if not in_place:
        return max(CONVERTED_CELLS // n_cells, MIN_BLOCK_ROWS)
    return max(VIEWED_CELLS // n_cells, min(LONG_BLOCK_ROWS, LONG_BLOCK_CELLS // n_cells), 4096)


@dataclass(slots=True)
class Reader:
    schema: Schema
    omit: bool = False
    unused: NDArray[np.bool_] | None = None  # members without weight, which need not be there
    missing_advice: str = ADVISE_OMIT
    refuses_negatives: bool = False  # only says why a kernel may stop
    max_rows: int = MAX_BLOCK_ROWS  # in a block

    def blocks(self, batch: Batch) -> Iterator[Block]:
        """Yield at least one block, even if it is empty."""
        table, schema = batch.table, self.schema
        (cells, fillers), precision = self._place(table), precision_of(table)
        readable = READABLE[precision]
        in_place = all(
            type(source) is np.ndarray and is_readable(source.dtype, precision)
            for source in table.sources
        )
        if in_place and schema.form == "votes":
            assert schema.problem.classes is not None
            in_place = all(are_indices(x, schema.problem.classes) for x in table.sources)
        # Each block's sums for groups cost as much to merge as many rows do to read.
        is_long = batch.y is None or schema.has_groups
        step = self.max_rows if is_long else min(self.max_rows, MAX_TRAINING_ROWS)
        if table.n_rows > MIN_BLOCK_ROWS:
            step = min(step, count_block_rows(len(cells), in_place))
        for start in range(0, max(table.n_rows, 1), step):
            rows = slice(start, min(start + step, table.n_rows))
            n_rows, offset = rows.stop - start, batch.offset + start
            target, weight = self._truth(batch, rows)
            if in_place:
                arrays = [source[rows] for source in table.sources]
            elif schema.form == "votes":
                arrays = self._votes(batch, rows, cells, weight)
            else:
                arrays = [
                    as_floats(read_rows(x, rows), readable, "P", weight) for x in table.sources
                ]
            if fillers.size:
                arrays.append(np.broadcast_to(fillers.astype(precision), (n_rows, len(fillers))))
            context = batch.context and read_context(batch.context, rows, offset)
            yield Block(
                schema, arrays, cells, precision, n_rows, target, weight, offset, self.omit, context
            )
            progress.advance(n_rows)

    def _place(self, table: Table) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each column's cell, and the values of made-up columns for the cells that have none.

        An absent member is missing, and a class that a member lacks gets no support from it.
        """
        schema, fillers = self.schema, NOTHING
        # Under "omit", a member without weight stands in where all the others are missing.
        unused = None if self.omit else self.unused
        cells = cells_of(schema, table, np.ones(schema.n_members, bool) if self.omit else unused)
        if len(cells) < len(schema.plain_cells):
            lacking = np.setdiff1d(schema.plain_cells, cells)
            is_absent = ~np.isin(lacking // schema.n_outputs, cells // schema.n_outputs)
            no_support = 0 if schema.problem.inputs == "probabilities" else -np.inf
            fillers = np.where(is_absent, np.nan, no_support)
            cells = np.concatenate([cells[:-SPARE_CELLS], lacking, cells[-SPARE_CELLS:]])
        if unused is not None:
            is_unused = np.append(unused, True)[cells // schema.n_outputs]
            cells = np.where(is_unused, schema.n_cells, cells)
        return cells, fillers

    def _votes(
        self, batch: Batch, rows: slice, cells: NDArray[np.int64], weight: NDArray[np.float64]
    ) -> list[NDArray[Any]]:
        schema, arrays, first = self.schema, [], 0
        assert schema.problem.classes is not None
        for source in batch.table.sources:
            codes = encode_rows(source, rows, schema.problem.classes)
            codes = codes[:, None] if codes.ndim == 1 else codes
            if np.fmin.reduce(codes, axis=None, initial=0) == UNKNOWN:
                unknown = (codes == UNKNOWN) & (cells[first:][: codes.shape[1]] < schema.n_cells)
                unknown &= weight[:, None] > 0 if weight.size else True
                for row, column in np.argwhere(unknown)[:1]:
                    title = schema.member_title(cells[first + column] // schema.n_outputs)
                    vote = read_rows(source, rows)[row : row + 1].ravel().tolist()[column]
                    raise ValueError(
                        f"In row {batch.offset + rows.start + row}, member {title}: the vote "
                        f"{vote!r} {not_a_class(schema)} If these are ranks or percentages, pass "
                        "inputs='scores'."
                    )
            arrays.append(codes)
            first += codes.shape[1]
        return arrays

    def _truth(self, batch: Batch, rows: slice) -> tuple[NDArray[Any], NDArray[np.float64]]:
        offset, problem = batch.offset + rows.start, self.schema.problem
        weight = NOTHING if batch.weight is None else read_weights(batch.weight, rows, offset)
        if batch.y is None:
            return NO_TARGET, weight
        target = self._target(batch.y, rows, weight)
        lowest = UNKNOWN if problem.is_classification else -np.inf
        if problem.is_multilabel:
            valid = (target == 0) | (target == 1)
            if valid.all():
                return target, weight
        elif target.min(initial=0) > lowest if problem.is_classification else is_finite(target):
            return target, weight
        else:
            valid = np.isfinite(target) & (target > lowest)

        is_faulty = ~valid & (np.isfinite(target) if self.omit else True)
        is_faulty &= weight[:, None] > 0 if weight.size else True
        for row, column in np.argwhere(is_faulty)[:1]:
            value = target[row, column]
            if not np.isfinite(value):
                fault = f"the value is {name_of(value)}. {self.missing_advice}"
            elif problem.is_multilabel:
                fault = f"{value:g} is neither 0 nor 1, as each of several labels must be."
            else:
                fault = f"{batch.y.matrix(rows)[row].tolist()[0]!r} {not_a_class(self.schema)}"
            raise BadValueError(offset + int(row), None, "y", fault)
        return np.where(valid, target, 0), keep_only(weight, valid.all(axis=1))

    def _target(self, y: Table, rows: slice, weight: NDArray[np.float64]) -> NDArray[Any]:
        """The truth as C-ordered floats, (rows, columns)."""
        problem = self.schema.problem
        if y.widths[0] != problem.n_truth_columns:
            wanted = f"(rows, {problem.n_outputs})" if problem.n_truth_columns > 1 else "(rows,)"
            raise ValueError(f"y has {y.widths[0]} column(s), but the shape {wanted} is expected.")
        if problem.classes is not None:
            return encode_rows(y.sources[0], rows, problem.classes).reshape(-1, 1)
        readable = READABLE["float32"][:1] if problem.is_multilabel else READABLE["float64"]
        target = as_floats(y.matrix(rows), readable, "y", weight)
        return np.ascontiguousarray(in_output_order(self.schema, y, target))


def read_weights(weights: Table, rows: slice, offset: int) -> NDArray[np.float64]:
    values = as_doubles(weights.matrix(rows), "sample_weight")
    weight = np.ascontiguousarray(values[:, 0])
    if weight.size and not 0 <= weight.min() <= weight.max() < np.inf:
        row = int(np.argmin(np.isfinite(weight) & (weight >= 0)))
        fault = f"the value is {weight[row]}; weights must be finite and not negative."
        raise BadValueError(offset + row, None, "sample_weight", fault)
    return weight


def is_finite(values: NDArray[Any]) -> bool:
    """In one pass. It errs only toward no, where the sum overflows."""
    is_short = values.size < 8192  # beyond that, BLAS would wake its own threads
    return math.isfinite(np.vdot(values, values) if is_short else np.einsum("nk->", values))


def keep_only(weight: NDArray[np.float64], keep: NDArray[np.bool_]) -> NDArray[np.float64]:
    return weight * keep if weight.size else keep.astype(np.float64)


def name_of(value: float) -> str:
    return "NaN or missing" if np.isnan(value) else "infinity"


def not_a_class(schema: Schema) -> str:
    assert schema.problem.classes is not None
    shown = np.array2string(schema.problem.classes, threshold=12, separator=", ")
    return f"is not among the classes {shown}. Give classes= at the first fit to name them all."
