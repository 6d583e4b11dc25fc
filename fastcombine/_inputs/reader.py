"""Cuts a batch into blocks, converting only what the kernels cannot read where it lies."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import progress
from .arrays import read_rows
from .block import NOTHING, Block
from .labels import UNKNOWN, encode_rows
from .schema import Schema
from .source import Batch
from .table import Table

READABLE: dict[str, tuple[np.dtype[Any], ...]] = {
    "float32": (np.dtype(np.float32), np.dtype(np.float16)),
    "float64": (np.dtype(np.float64), np.dtype(np.float32)),
}
MAX_BLOCK_ROWS = 2**20
VIEWED_CELLS = 2**27  # a second kernel finds a memory-mapped block still in the page cache
CONVERTED_CELLS = 2**21
ADVISE_OMIT = "Use nan_policy='omit' to go on without it."

# Given a block's offset and number of rows, which of them to use.
Selector = Callable[[int, int], NDArray[np.bool_]]


class BadValueError(ValueError):
    """Keeps its parts, so that a reader of files can say the same in its own terms."""

    def __init__(self, row: int, member: int | None, subject: str, fault: str) -> None:
        super().__init__(row, member, subject, fault)
        self.row, self.member, self.subject, self.fault = row, member, subject, fault

    def __str__(self) -> str:
        return f"In row {self.row}, {self.subject}: {self.fault}"


def precision_of(table: Table) -> str:
    for dtype in table.dtypes:
        if dtype.kind not in "fiub" or dtype.itemsize > (4 if dtype.kind == "f" else 2):
            return "float64"
    return "float32"


@dataclass(slots=True)
class Reader:
    schema: Schema
    omit: bool = False
    unused: NDArray[np.bool_] | None = None  # members that may be absent or not finite
    selector: Selector | None = None
    missing_advice: str = ADVISE_OMIT
    refuses_negatives: bool = False  # only says why a kernel may stop
    rows_before: int = 0

    def blocks(self, batch: Batch) -> Iterator[Block]:
        """Yield at least one block, even if it is empty."""
        table, schema = batch.table, self.schema
        cells, precision = schema.cells_of(table, self.unused), precision_of(table)
        readable = READABLE[precision]
        in_place = schema.form != "votes" and all(
            type(source) is np.ndarray and source.dtype in readable for source in table.sources
        )
        step = (VIEWED_CELLS if in_place else CONVERTED_CELLS) // len(cells)
        step = min(max(step, 4096 if in_place else 64), MAX_BLOCK_ROWS)
        for start in range(0, max(table.n_rows, 1), step):
            rows = slice(start, min(start + step, table.n_rows))
            n_rows, offset = rows.stop - start, batch.offset + start
            target, weight = self._truth(batch, rows)
            if in_place:
                arrays = (
                    table.sources if n_rows == table.n_rows else [x[rows] for x in table.sources]
                )
            elif schema.form == "votes":
                arrays = self._votes(batch, rows, cells, weight)
            else:
                arrays = [as_floats(read_rows(x, rows), readable, "P") for x in table.sources]
            places = n_rows, offset, self.rows_before + offset
            yield Block(schema, arrays, cells, precision, *places, self.omit, target, weight)
            progress.advance(n_rows)

    def _votes(
        self, batch: Batch, rows: slice, cells: NDArray[np.int64], weight: NDArray[np.float64]
    ) -> list[NDArray[Any]]:
        schema, arrays, first = self.schema, [], 0
        assert schema.classes is not None
        for source in batch.table.sources:
            codes = encode_rows(source, rows, schema.classes)
            codes = codes[:, None] if codes.ndim == 1 else codes
            if np.fmin.reduce(codes, axis=None, initial=0) == UNKNOWN:
                unknown = (codes == UNKNOWN) & (cells[first:][: codes.shape[1]] < schema.n_cells)
                unknown &= weight[:, None] > 0 if weight.size else True
                for row, column in np.argwhere(unknown)[:1]:
                    title = schema.member_title(cells[first + column] // schema.n_classes)
                    vote = read_rows(source, rows)[row : row + 1].ravel().tolist()[column]
                    raise ValueError(
                        f"In row {batch.offset + rows.start + row}, member {title}: the vote "
                        f"{vote!r} {not_a_class(schema)} Probabilities must be floats in [0, 1], "
                        "not percentages."
                    )
            arrays.append(codes)
            first += codes.shape[1]
        return arrays

    def _truth(self, batch: Batch, rows: slice) -> tuple[NDArray[Any], NDArray[np.float64]]:
        offset, weight = batch.offset + rows.start, NOTHING
        if batch.weight is not None:
            weight = as_doubles(read_rows(batch.weight, rows), "sample_weight")
            if weight.size and not 0 <= weight.min() <= weight.max() < np.inf:
                row = np.argmin(np.isfinite(weight) & (weight >= 0))
                raise ValueError(
                    f"In row {offset + row}, sample_weight is {weight[row]}; weights must be "
                    "finite and not negative."
                )
        if self.selector is not None:
            weight = keep_only(weight, self.selector(offset, rows.stop - rows.start))
        if batch.y is None:
            return NOTHING, weight

        classes = self.schema.classes
        if classes is None:
            target = np.ascontiguousarray(
                as_floats(read_rows(batch.y, rows), READABLE["float64"], "y")
            )
        else:
            target = encode_rows(batch.y, rows, classes)
        lowest = -np.inf if classes is None else UNKNOWN
        if target.min(initial=0) > lowest and (
            classes is not None or target.max(initial=0) < np.inf
        ):
            return target, weight

        finite = np.isfinite(target)
        usable = finite & (target > lowest)
        faulty = ~usable & (finite if self.omit else True) & (weight > 0 if weight.size else True)
        for row in np.flatnonzero(faulty)[:1]:
            label = read_rows(batch.y, rows)[row : row + 1].tolist()[0]
            if finite[row]:
                raise ValueError(f"In row {offset + row}, y: {label!r} {not_a_class(self.schema)}")
            found = "NaN or missing" if np.isnan(target[row]) else "infinity"
            raise BadValueError(
                offset + int(row), None, "y", f"the value is {found}. {self.missing_advice}"
            )
        return np.where(usable, target, 0), keep_only(weight, usable)


def keep_only(weight: NDArray[np.float64], keep: NDArray[np.bool_]) -> NDArray[np.float64]:
    return weight * keep if weight.size else keep.astype(np.float64)


def not_a_class(schema: Schema) -> str:
    assert schema.classes is not None
    shown = np.array2string(schema.classes, threshold=12, separator=", ")
    return f"is not among the classes {shown}. Give classes= at the first fit to name them all."


def as_doubles(values: NDArray[Any], name: str) -> NDArray[np.float64]:
    return np.ascontiguousarray(as_floats(values, READABLE["float64"][:1], name))


def as_floats(values: NDArray[Any], readable: tuple[np.dtype[Any], ...], name: str) -> NDArray[Any]:
    if values.dtype in readable:
        return values
    if values.dtype.kind not in "fiubO":
        raise ValueError(f"{name} must hold real numbers, not {values.dtype}.")
    try:
        return values.astype(readable[0])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
