"""What the drivers share: cutting rows into spans, and the arguments that load one."""

from typing import Any

import numba
import numpy as np
from numba import njit, types
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from .._engine.spans import KEPT_COST, WAVE_SPANS, count_spans
from .._inputs.block import TILE_BYTES, fit_tile
from .._inputs.schema import SPARE_CELLS
from .._kernels.rows import tile
from .._summaries.base import padded

Array = NDArray[Any]

for shared in count_spans, fit_tile, padded:
    register_jitable(shared)


def as_floats(values: Array, n_axes: int, max_axes: int) -> Array:
    """The same values in C order. Any other type than such an array of floats is refused."""
    check_floats(getattr(values, "dtype", None), np.ndim(values), n_axes, max_axes)
    return np.ascontiguousarray(values)


@overload(as_floats, prefer_literal=True, strict=False)
def compile_as_floats(values: Any, n_axes: Any, max_axes: Any) -> Any:
    if not isinstance(n_axes, types.IntegerLiteral):
        return None
    dtype, ndim = getattr(values, "dtype", None), getattr(values, "ndim", 0)
    check_floats(dtype, ndim, n_axes.literal_value, max_axes.literal_value)
    return lambda values, n_axes, max_axes: np.ascontiguousarray(values)


def check_floats(dtype: Any, ndim: int, n_axes: int, max_axes: int) -> None:
    if str(dtype) not in ("float32", "float64") or not n_axes <= ndim <= max_axes:
        raise numba.TypingError(
            f"Expected an array of float32 or float64 with {n_axes} axes, not {dtype} with {ndim}."
        )


@njit
def span_bounds(n_rows: int, row_cost: float, n_results: int) -> Array:
    """Spans depend on the shape alone, so the number of threads changes no bit of a result."""
    n_spans = min(count_spans(n_rows, n_rows * row_cost, n_results * KEPT_COST), WAVE_SPANS)
    bounds = np.zeros(n_spans + 1, np.int64)
    for span in range(1, n_spans + 1):
        bounds[span] = span * n_rows // n_spans
    return bounds


@njit
def vectors(n_groups: int, n_cells: int, like: Array) -> Array:
    """Zeros shaped (group, cell, lane). Numba aligns its arrays to the 32 bytes of a vector."""
    return np.zeros((n_groups, n_cells, 32 // like.itemsize), like.dtype)


@njit
def rows_of(values: Array, at_least: int, multiple: int) -> tile.Rows:
    """What loads a C-ordered matrix, which the caller must keep alive."""
    (n_rows, n_columns), size = values.shape, values.itemsize
    tile_rows = fit_tile(n_rows, n_columns, 32 // size, at_least, multiple, TILE_BYTES)
    n_groups = tile_rows * size // 32

    runs = np.zeros((1, tile.SIGNED + 1), np.int64)
    runs[0, tile.ADDRESS], runs[0, tile.N_COLUMNS] = values.ctypes.data, n_columns
    runs[0, tile.ROW_STEP], runs[0, tile.COLUMN_STEP] = n_columns * size, size
    cells = np.zeros(n_columns + SPARE_CELLS, np.int64)
    for column in range(len(cells)):
        cells[column] = min(column, n_columns)
    return tile.Rows(
        runs=runs,
        cells=cells,
        n_rows=n_rows,
        n_members=n_columns,
        n_outputs=1,
        task=tile.REGRESSION,
        form=tile.CELLS,
        scale=tile.NUMBERS,
        omit=False,
        sum_tolerance=0.0,
        ramps=np.zeros((0, 0, 0), values.dtype),
        biases=np.zeros((0, 0), values.dtype),
        picks=np.zeros(tile_rows, np.int64),
        tile=vectors(n_groups, n_columns + SPARE_CELLS, values),
        present=vectors(n_groups, n_columns, values),
    )


@njit
def expand_distances(centres: Array, like: Array) -> tuple[Array, Array, Array]:
    """The terms of |x - c|² = |x|² - 2 x·c + |c|², as the product kernel takes them.

    Return an origin, -2c in blocks of four centres, and |c|². Taking everything about a middling
    centre keeps the digits of most rows, even if another lies far out.
    """
    n_centres, n_cells = centres.shape
    origin = np.zeros(n_cells, like.dtype)
    factors = np.zeros((padded(n_centres, 4) // 4, n_cells, 4), like.dtype)
    squares = np.zeros(padded(n_centres, 4), like.dtype)
    for cell in range(n_cells):
        origin[cell] = middle_of(centres, cell)
    for centre in range(n_centres):
        square = 0.0
        for cell in range(n_cells):
            if not np.isfinite(centres[centre, cell]):
                raise ValueError("The centres or templates must be finite.")
            offset = np.float64(centres[centre, cell]) - origin[cell]
            factors[centre // 4, cell, centre % 4] = -2 * offset
            square += offset * offset
        squares[centre] = square
    return origin, factors, squares


@njit
def middle_of(centres: Array, cell: int) -> float:
    """The median of the first, the middle and the last centre."""
    a, b, c = centres[0, cell], centres[len(centres) // 2, cell], centres[-1, cell]
    return float(max(min(a, b), min(max(a, b), c)))


@njit
def squared_distance(X: Array, row: int, centres: Array, centre: int) -> float:
    """Term by term, for the rows whose digits the expansion has lost."""
    total = 0.0
    for cell in range(X.shape[1]):
        total += (np.float64(X[row, cell]) - centres[centre, cell]) ** 2
    return total
