"""The operations that kernels are made of.

Their NumPy bodies define them, and run when a kernel runs as plain Python. The compilers use
`_engine/numba_simd.py` and `_engine/simd.h` in their place. Nothing rounds differently between
those two: a multiplication and an addition are fused by `fma`, and nowhere else.
"""

import ctypes
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .language import LANES, WIDE_LANES, Array, Index, Vec, Wide


def _real(narrow: int = 0) -> np.dtype[Any]:
    return np.dtype(f"f{32 // LANES >> narrow}")


def _window(array: Any, index: Index, count: int) -> NDArray[Any]:
    values: NDArray[Any] = array.window(index, count)
    return values


def _read(address: int, count: int, narrow: int) -> NDArray[Any]:
    raw = ctypes.string_at(int(address), count * _real(narrow).itemsize)
    return np.frombuffer(raw, _real(narrow)).astype(_real())


def _zip(a: Vec, b: Vec, part: int) -> Vec:
    pairs = np.stack([a.lanes, b.lanes], axis=1)
    return Vec(pairs.reshape(2, 2, -1)[:, part].ravel())


def splat(value: float) -> Vec:
    """The value in every lane."""
    return Vec(np.full(LANES, value, _real()))


def splat_wide(value: float) -> Wide:
    """The value in four float64 lanes."""
    return Vec(np.full(WIDE_LANES, value, np.float64))


def load(array: Array[float], index: Index) -> Vec:
    """The `LANES` values that start at an index, as reals."""
    return Vec(_window(array, index, LANES).astype(_real()))


def store(array: Array[float], index: Index, value: Vec) -> None:
    """Write `LANES` reals from an index on."""
    _window(array, index, LANES)[:] = value.lanes


def load_wide(array: Array[float], index: Index) -> Wide:
    """The four values that start at an index, as float64."""
    return Vec(_window(array, index, WIDE_LANES).astype(np.float64))


def widen_lanes(array: Array[Vec], index: Index) -> Wide:
    """Four reals of an array of vectors, as float64; the last index is the first lane."""
    return Vec(_window(array, index, WIDE_LANES).astype(np.float64))


def store_wide(array: Array[float], index: Index, value: Wide) -> None:
    """Write four float64 from an index on."""
    _window(array, index, WIDE_LANES)[:] = value.lanes


def get_lane(array: Array[Vec], index: Index) -> float:
    """One real of an array of vectors; the last index is the lane."""
    return np.float64(_window(array, index, 1)[0])


def set_lane(array: Array[Vec], index: Index, value: float) -> None:
    """Write one real of an array of vectors; the last index is the lane."""
    _window(array, index, 1)[0] = value


def store_low(array: Array[float], index: Index, value: Vec) -> None:
    """Write the first half of the lanes."""
    _window(array, index, LANES // 2)[:] = value.lanes[: LANES // 2]


def store_high(array: Array[float], index: Index, value: Vec) -> None:
    """Write the second half of the lanes."""
    _window(array, index, LANES // 2)[:] = value.lanes[LANES // 2 :]


def fetch(address: int, narrow: int) -> Vec:
    """`LANES` values from the caller's memory. Narrow ones are half as wide as a real."""
    return Vec(_read(address, LANES, narrow))


def fetch_halves(low: int, high: int, narrow: int) -> Vec:
    """Half a vector from each of two addresses."""
    return Vec(np.append(_read(low, LANES // 2, narrow), _read(high, LANES // 2, narrow)))


def fetch_one(address: int, narrow: int) -> float:
    """One value from the caller's memory."""
    return np.float64(_read(address, 1, narrow)[0])


def fetch_integer(address: int, size: int, is_signed: bool) -> float:
    """An integer of 1, 2, 4 or 8 bytes from the caller's memory. The last must be signed."""
    raw = ctypes.string_at(int(address), size)
    return np.float64(int.from_bytes(raw, sys.byteorder, signed=is_signed))


def prefetch(address: int) -> None:
    """Ask for a cache line. Any address is allowed, and no result changes."""


def zip_low(a: Vec, b: Vec) -> Vec:
    """Within each half, interleave the first lanes of `a` and `b`."""
    return _zip(a, b, 0)


def zip_high(a: Vec, b: Vec) -> Vec:
    """Within each half, interleave the last lanes of `a` and `b`."""
    return _zip(a, b, 1)


def fma(a: Vec, b: Vec | float, c: Vec) -> Vec:
    """``a * b + c``, rounded once where the processor can."""
    return Vec((a.lanes.astype(np.longdouble) * a.operand(b) + c.lanes).astype(a.lanes.dtype))


def fma_wide(a: Wide, b: Wide | float, c: Wide) -> Wide:
    """The same in four float64 lanes."""
    return fma(a, b, c)


def where(mask: Any, a: Vec, b: Vec) -> Vec:
    """`a` in the lanes where a comparison of two vectors holds, else `b`."""
    return Vec(np.where(mask, a.lanes, b.lanes))


def minimum(a: Vec, b: Vec) -> Vec:
    """The smaller in each lane; `b` where either is NaN."""
    return where(a < b, a, b)


def maximum(a: Vec, b: Vec) -> Vec:
    """The larger in each lane; `b` where either is NaN."""
    return where(a > b, a, b)


def absolute(a: Vec) -> Vec:
    """Each lane without its sign."""
    return Vec(np.abs(a.lanes))


def absolute_wide(a: Wide) -> Wide:
    """The same in four float64 lanes."""
    return absolute(a)


def root(a: Vec) -> Vec:
    """The square root of each lane."""
    return Vec(np.sqrt(a.lanes))


def root_wide(a: Wide) -> Wide:
    """The same in four float64 lanes."""
    return root(a)


def highest_bits(a: Vec, b: Vec) -> Vec:
    """The larger bit pattern in each 32 bits: negatives and NaN top every positive number."""
    return Vec(np.maximum(a.lanes.view(np.uint32), b.lanes.view(np.uint32)).view(_real()))


def binary_exponent(a: Vec) -> Vec:
    """floor(log2(a)) for positive, normal lanes. Infinity counts as the next power of two."""
    exponents = np.where(np.isfinite(a.lanes), np.frexp(a.lanes)[1] - 1, np.finfo(_real()).maxexp)
    return Vec(exponents.astype(_real()))


def power_of_two(exponent: Vec) -> Vec:
    """2 ** exponent for whole exponents whose result is normal."""
    return Vec(np.exp2(exponent.lanes))


def total(a: Vec) -> float:
    """The sum of the lanes of a `Vec` or a `Wide`, in float64, by adding halves."""
    sums = a.lanes.astype(np.float64)
    while len(sums) > 1:
        sums = sums[: len(sums) // 2] + sums[len(sums) // 2 :]
    return np.float64(sums[0])


def totals(a: Wide, b: Wide, c: Wide, d: Wide) -> Wide:
    """The sums of four vectors' lanes, as one vector."""
    lanes = np.column_stack([a.lanes, b.lanes, c.lanes, d.lanes])
    return Vec((lanes[0] + lanes[1]) + (lanes[2] + lanes[3]))


# Those of the math module raise where the compiled ones give infinity or NaN.


def sqrt(value: float) -> float:
    return np.float64(np.sqrt(value))


def log(value: float) -> float:
    return np.float64(np.log(value))


def exp(value: float) -> float:
    return np.float64(np.exp(value))
