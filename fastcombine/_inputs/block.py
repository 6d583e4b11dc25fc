"""A block of rows in this process's memory, and the boundary at which a kernel is shown it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine.arguments import Borrowed, Scratch
from .._engine.frame import address_of
from .._engine.launch import run
from .._engine.signature import LANES
from .._engine.spans import Job
from .._kernels.rows import tile
from .._kernels.rows.copies import weigh_complete
from .._kernels.rows.tile import Rows
from .._kernels.rows.truth import Truth
from .context import Context
from .problem import CLASSIFICATION, MULTILABEL, REGRESSION
from .schema import SPARE_CELLS, Schema

TASK_CODES = {
    REGRESSION: tile.REGRESSION,
    CLASSIFICATION: tile.CLASSIFICATION,
    MULTILABEL: tile.MULTILABEL,
}
FORM_CODES = {
    "numbers": tile.CELLS,
    "profiles": tile.CELLS,
    "flat": tile.FLAT,
    "binary": tile.BINARY,
    "votes": tile.VOTES,
}
SCALE_CODES = {"probabilities": tile.PROBABILITIES, "logits": tile.LOGITS, "scores": tile.SCORES}

# What a kernel of each precision can read where it lies: its own floats, or ones half as wide.
READABLE: dict[str, tuple[np.dtype[Any], ...]] = {
    "float32": (np.dtype(np.float32), np.dtype(np.float16)),
    "float64": (np.dtype(np.float64), np.dtype(np.float32)),
}
INTEGERS = frozenset(map(np.dtype, ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8"]))
NOTHING = np.empty(0)
NO_TARGET = np.empty((0, 1))
NO_MAPS = {name: (np.empty((0, 0, 3), name), np.empty((0, 0), name)) for name in READABLE}

TILE_BYTES = 64 * 1024  # well inside level 2, and long enough for the prefetcher
MAX_TILE_ROWS = 256


@dataclass(slots=True)
class Block:
    schema: Schema
    arrays: list[NDArray[Any]]  # what `is_readable`; votes as class indices
    cells: NDArray[np.int64]  # for each of their columns, and then the spare ones
    precision: str
    n_rows: int
    target: NDArray[Any]  # floats, (row, column); empty if there is no truth
    weight: NDArray[np.float64]  # empty if every row counts once
    offset: int = 0  # the number of rows before this block in the input
    omit: bool = False  # whether members may be missing
    context: Context | None = None
    # Folds and samples go by position among the rows that exist, those of earlier batches included.
    position: int = 0
    existing: NDArray[np.intp] | None = None  # which rows those are, unless all of them

    @property
    def lanes(self) -> int:
        return LANES[self.precision]

    @property
    def is_columnar(self) -> bool:
        first = self.arrays[0]
        return first.strides[0] == first.itemsize

    @property
    def is_in_order(self) -> bool:
        """Whether it is one C-ordered array of plain floats, each cell in its place or unused."""
        schema, cells = self.schema, self.cells[:-SPARE_CELLS]
        if (
            schema.form not in ("profiles", "numbers")
            or schema.problem.inputs != "probabilities"
            or len(self.arrays) > 1
            or len(cells) < schema.n_cells
            or not self.arrays[0].flags.c_contiguous
            or self.arrays[0].dtype.kind != "f"
        ):
            return False
        if self.cells is schema.plain_cells:
            return schema.column_outputs is None
        return bool(((cells == np.arange(len(cells))) | (cells == schema.n_cells)).all())

    @property
    def vote_width(self) -> int:
        """Cells in a tile for which votes stay as class indices."""
        return self.schema.n_members if self.schema.form == "votes" else self.schema.n_cells

    def tile_rows(self, at_least: int = 0, multiple: int = 1, width: int = 0) -> int:
        """Rows in a tile: `multiple` groups at a time, as many as stay in cache."""
        # Each column is a stream of its own, and needs a longer run to be prefetched.
        budget = 4 * TILE_BYTES if self.is_columnar else TILE_BYTES
        width = width or self.schema.n_cells
        return fit_tile(self.n_rows, width, self.lanes, at_least, multiple, budget)

    def job(self, tile_rows: int, row_cost: float) -> Job:
        return Job(self.precision, self.n_rows, row_cost, tile_rows)

    def rows(self, tile_rows: int, votes_as_codes: bool = False) -> Rows:
        """The kernel argument that loads this block. Votes may stay as one index a member."""
        schema, problem, cells = self.schema, self.schema.problem, self.cells
        form = FORM_CODES[schema.form]
        n_outputs = problem.n_outputs
        scale = SCALE_CODES[problem.inputs]
        if form == tile.VOTES or problem.is_regression:
            scale = tile.NUMBERS
        if form == tile.FLAT and scale != tile.PROBABILITIES:
            form = tile.CELLS
        if form == tile.VOTES and votes_as_codes:
            form, n_outputs, cells = tile.CODES, 1, cells // n_outputs
        maps = NO_MAPS[self.precision]
        if (given := schema.score_maps) is not None:
            maps = given.ramps.astype(self.precision, "C"), given.biases.astype(self.precision, "C")
        n_groups = tile_rows // self.lanes
        runs, cells = self._runs(cells)
        return Rows(
            runs=runs,
            cells=cells,
            n_rows=self.n_rows,
            n_members=schema.n_members,
            n_outputs=n_outputs,
            task=TASK_CODES[problem.task],
            form=form,
            scale=scale,
            omit=self.omit,
            sum_tolerance=schema.sum_tolerance,
            ramps=maps[0],
            biases=maps[1],
            picks=Scratch(tile_rows),
            tile=Scratch(n_groups, schema.n_members * n_outputs + SPARE_CELLS),
            present=Scratch(n_groups, schema.n_members),
        )

    def truth(self, tile_rows: int) -> Truth:
        target, n_columns = self.target, self.schema.problem.n_truth_columns
        if target.size and target.shape != (self.n_rows, n_columns):
            raise mismatch("the truth", target.shape)
        if self.weight.size and self.weight.shape != (self.n_rows,):
            raise mismatch("the weights", self.weight.shape)
        no_reals = NO_MAPS[self.precision][1]
        is_real = target.dtype == no_reals.dtype
        return Truth(
            all_targets=NO_TARGET if is_real else np.asarray(target, np.float64),
            all_real_targets=target if is_real else no_reals,
            all_weights=self.weight,
            target=Scratch(n_columns, tile_rows),
            weight=Scratch(tile_rows),
            root_weight=Scratch(tile_rows),
        )

    def _runs(self, cells: NDArray[np.int64]) -> tuple[Borrowed, NDArray[np.int64]]:
        """Describe the arrays as runs of evenly spaced columns, in the order of `cells`.

        This is the only place where an address is taken from the caller's memory. Everything that
        a kernel will assume of an array is read from it, or checked against it, here.
        """
        real_size = READABLE[self.precision][0].itemsize
        runs, first = [], 0
        for array in self.arrays:
            dtype = array.dtype
            if (
                len(array) != self.n_rows
                or array.ndim > 3
                or not is_readable(dtype, self.precision)
            ):
                raise mismatch(f"an array of {dtype}", array.shape)
            if array.ndim == 3 and array.strides[1] < array.strides[2]:
                own = slice(first, first + math.prod(array.shape[1:]))
                cells = cells.copy()
                cells[own] = cells[own].reshape(array.shape[1:]).T.flatten()
                array = array.swapaxes(1, 2)
            address, steps, size = address_of(array), array.strides, array.itemsize
            starts, width = [address], 1 if array.ndim == 1 else array.shape[-1]
            if array.ndim == 3 and steps[1] == width * steps[2]:
                width *= array.shape[1]
            elif array.ndim == 3:
                starts = [address + index * steps[1] for index in range(array.shape[1])]
            column_step = steps[-1] if width > 1 else size
            encoding = (
                (size < real_size, 0, 0) if dtype.kind == "f" else (0, size, dtype.kind == "i")
            )
            for start in starts:
                runs.append((start, steps[0], column_step, width, first, *encoding))
                first += width
        if first != len(cells) - SPARE_CELLS:
            raise mismatch("the columns", (first,))
        is_own = self.cells is self.schema.plain_cells
        if not is_own and not 0 <= self.cells.min() <= self.cells.max() <= self.schema.n_cells:
            raise mismatch("the cells", cells.shape)
        return Borrowed(np.array(runs, np.int64), list(self.arrays)), cells

    def without_gaps(self) -> "Block":
        """The same rows, with weight 0 for those in which a member is missing."""
        return self.checked() if self.omit else self

    def checked(self) -> "Block":
        """The same, having looked at every value even if none may be missing."""
        tile_rows, weights = self.tile_rows(width=self.vote_width), np.zeros(self.n_rows)
        run(
            weigh_complete,
            self.job(tile_rows, self.vote_width + 2),
            rows=self.rows(tile_rows, votes_as_codes=True),
            truth=self.truth(tile_rows),
            weights=weights,
        )
        is_plain = not self.weight.size and weights.all()
        return replace(self, weight=NOTHING if is_plain else weights, omit=False)

    def take(self, rows: NDArray[np.intp]) -> "Block":
        """Some of the rows. Their positions in the input are forgotten."""
        arrays = [array[rows] for array in self.arrays]
        target, weight = (x[rows] if x.size else x for x in (self.target, self.weight))
        context = self.context and {name: x[rows] for name, x in self.context.items()}
        return replace(
            self,
            arrays=arrays,
            n_rows=len(rows),
            target=target,
            weight=weight,
            context=context,
            existing=None,
        )

    def output(self, output: int, schema: Schema) -> "Block":
        """One of several independent outputs, as a block of `schema`: a column for each member."""
        n_outputs, cells = self.schema.n_outputs, self.cells[:-SPARE_CELLS]
        wanted = np.flatnonzero((cells % n_outputs == output) & (cells < self.schema.n_cells))
        firsts = np.cumsum([0, *(math.prod(array.shape[1:]) for array in self.arrays)])
        columns = []
        for column, at in zip(wanted, np.searchsorted(firsts, wanted, "right") - 1, strict=True):
            array = self.arrays[at]
            inside = np.unravel_index(column - firsts[at], array.shape[1:] or (1,))
            columns.append(array[:, *inside] if array.ndim > 1 else array)
        own_cells = cells[wanted] // n_outputs * schema.n_outputs
        if (maps := self.schema.score_maps) is not None:
            schema = replace(schema, score_maps=replace(maps, biases=maps.biases[:, [output]]))
        return replace(
            self,
            schema=schema,
            arrays=columns,
            cells=np.append(own_cells, schema.plain_cells[-SPARE_CELLS:]),
            target=self.target[:, [output]] if self.target.size else self.target,
        )

    def only(self, members: NDArray[np.bool_]) -> "Block":
        """The same rows, as if they had no other members."""
        schema, n_outputs, n_kept = self.schema, self.schema.n_outputs, int(members.sum())
        if n_kept == schema.n_members:
            return self
        if (maps := schema.score_maps) is not None:
            maps = replace(maps, ramps=maps.ramps[members], biases=maps.biases[members])
        cells = np.full(schema.n_cells + 1, n_kept * n_outputs)
        cells[:-1][members.repeat(n_outputs)] = np.arange(n_kept * n_outputs)
        schema = replace(schema, n_members=n_kept, names=None, flat_columns=None, score_maps=maps)
        return replace(self, schema=schema, cells=cells[self.cells])

    def counted_rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.weight) if self.weight.size else np.arange(self.n_rows)


def fit_tile(n_rows: int, width: int, lanes: int, at_least: int, multiple: int, budget: int) -> int:
    step = multiple * lanes
    fitting = budget // (width * (32 // lanes))
    wanted = max(min(fitting, MAX_TILE_ROWS) // step * step, at_least, 2 * lanes)
    return -(-min(wanted, max(n_rows, 1)) // step) * step


def is_readable(dtype: np.dtype[Any], precision: str) -> bool:
    """Whether a kernel can read such values where they lie."""
    return dtype in READABLE[precision] or dtype in INTEGERS


def mismatch(subject: str, shape: tuple[int, ...]) -> ValueError:
    return ValueError(f"The input is not what it declared itself to be: {subject}, shaped {shape}.")


def plain_block(
    schema: Schema,
    values: NDArray[Any],
    target: NDArray[Any] = NO_TARGET,
    weight: NDArray[np.float64] = NOTHING,
) -> Block:
    """A block over one array of floats whose columns are as `schema` takes unnamed ones."""
    precision, n_rows = values.dtype.name, len(values)
    return Block(schema, [values], schema.plain_cells, precision, n_rows, target, weight)
