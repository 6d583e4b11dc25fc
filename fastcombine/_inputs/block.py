"""A block of rows in this process's memory, ready to hand to a kernel."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.frame import Scratch, address_of
from .._engine.signature import LANES
from .._kernels import tile
from .._kernels.tile import Rows
from .._kernels.truth import Truth
from .schema import SPARE_CELLS, Schema

FORM_CODES = {
    "numbers": tile.NUMBERS,
    "profiles": tile.PROFILES,
    "flat": tile.FLAT,
    "binary": tile.BINARY,
    "votes": tile.VOTES,
}
ITEM_SIZES = {"float32": 4, "float64": 8}
NOTHING = np.empty(0)

TILE_BYTES = 64 * 1024  # well inside level 2, and long enough for the prefetcher
MAX_TILE_ROWS = 256


@dataclass(slots=True)
class Block:
    schema: Schema
    arrays: list[NDArray[Any]]  # floats of `precision` or half as wide; votes as class indices
    cells: NDArray[np.int64]
    precision: str
    n_rows: int
    offset: int  # the number of rows before this block in the input
    position: int  # the same, counting the inputs of earlier calls to `partial_fit` too
    omit: bool
    target: NDArray[Any]  # float32 or float64; empty if there is no truth
    weight: NDArray[np.float64]  # empty if every row counts once
    calls: list[Any] | None = None  # if given, a scorer that is one kernel call notes it here

    @property
    def lanes(self) -> int:
        return LANES[self.precision]

    @property
    def is_columnar(self) -> bool:
        first = self.arrays[0]
        return first.strides[0] == first.itemsize

    @property
    def is_in_order(self) -> bool:
        """Whether it is one C-ordered array of plain values, each cell in its place or unused."""
        n_cells, cells = self.schema.n_cells, self.cells[:-SPARE_CELLS]
        if (
            self.schema.form not in ("profiles", "numbers")
            or len(self.arrays) > 1
            or len(cells) < n_cells
        ):
            return False
        return self.arrays[0].flags.c_contiguous and bool(
            ((cells == np.arange(n_cells)) | (cells == n_cells)).all()
        )

    @property
    def vote_width(self) -> int:
        """Cells in a tile for which votes stay as class indices."""
        return self.schema.n_members if self.schema.form == "votes" else self.schema.n_cells

    def tile_rows(self, at_least: int = 0, multiple: int = 1, width: int = 0) -> int:
        """Rows in a tile: `multiple` groups at a time, as many as stay in cache."""
        step = multiple * self.lanes
        # Each column is a stream of its own, and needs a longer run to be prefetched.
        budget = 4 * TILE_BYTES if self.is_columnar else TILE_BYTES
        fitting = budget // ((width or self.schema.n_cells) * ITEM_SIZES[self.precision])
        wanted = max(min(fitting, MAX_TILE_ROWS) // step * step, at_least, 2 * self.lanes)
        return -(-min(wanted, max(self.n_rows, 1)) // step) * step

    def rows(self, tile_rows: int, votes_as_codes: bool = False) -> Rows:
        """The kernel argument that loads this block. Votes may stay as one index a member."""
        schema, cells = self.schema, self.cells
        form, n_classes = FORM_CODES[schema.form], schema.n_classes
        if votes_as_codes and form == tile.VOTES:
            form, n_classes, cells = tile.NUMBERS, 1, cells // n_classes
        runs, cells = self._runs(cells)
        n_groups = tile_rows // self.lanes
        fields: Any = (
            runs,
            cells,
            self.n_rows,
            schema.n_members,
            n_classes,
            form,
            self.omit,
            schema.sum_tolerance,
            Scratch(tile_rows),
            Scratch(n_groups, schema.n_members * n_classes + SPARE_CELLS),
            Scratch(n_groups, schema.n_members),
        )
        return Rows(*fields)

    def truth(self, tile_rows: int) -> Truth:
        no_reals = np.empty(0, self.precision)
        is_real = self.target.dtype == no_reals.dtype
        targets = (
            (NOTHING, self.target) if is_real else (np.asarray(self.target, np.float64), no_reals)
        )
        fields: Any = *targets, self.weight, *[Scratch(tile_rows)] * 3
        return Truth(*fields)

    def _runs(self, cells: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Describe the arrays as runs of evenly spaced columns, in the order of `cells`."""
        runs, first = [], 0
        for array in self.arrays:
            if array.ndim == 3 and array.strides[1] < array.strides[2]:
                by_class = cells[:-SPARE_CELLS].reshape(array.shape[1:]).T
                array, cells = array.swapaxes(1, 2), np.append(by_class, cells[-SPARE_CELLS:])
            address, steps, size = address_of(array), array.strides, array.itemsize
            starts, width = [address], 1 if array.ndim == 1 else array.shape[-1]
            if array.ndim == 3 and steps[1] == width * steps[2]:
                width *= array.shape[1]
            elif array.ndim == 3:
                starts = [address + index * steps[1] for index in range(array.shape[1])]
            narrow = size < ITEM_SIZES[self.precision]
            for start in starts:
                runs.append(
                    (start, steps[0], steps[-1] if width > 1 else size, width, first, narrow)
                )
                first += width
        return np.array(runs, np.int64), cells

    def take(self, rows: NDArray[np.intp] | slice) -> "Block":
        """Some of the rows. Their positions in the input are forgotten."""
        arrays = [array[rows] for array in self.arrays]
        target, weight = (x[rows] if x.size else x for x in (self.target, self.weight))
        return replace(self, arrays=arrays, n_rows=len(arrays[0]), target=target, weight=weight)

    def counted_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.weight) if self.weight.size else np.arange(self.n_rows)

    def row_weights(self) -> NDArray[np.float64]:
        return self.weight if self.weight.size else np.ones(self.n_rows)


def profile_block(
    profiles: NDArray[Any],
    target: NDArray[np.float64] = NOTHING,
    weight: NDArray[np.float64] = NOTHING,
) -> Block:
    """A block over a plain array: (rows, members, classes), or (rows, members) numbers."""
    if profiles.ndim == 2 or profiles.shape[2] == 1:
        schema = Schema("numbers", profiles.shape[1])
    else:
        classes = np.arange(profiles.shape[2])
        schema = Schema("profiles", profiles.shape[1], None, classes, tuple(classes.tolist()))
    precision, n_rows = profiles.dtype.name, len(profiles)
    return Block(
        schema, [profiles], schema.plain_cells, precision, n_rows, 0, 0, False, target, weight
    )
