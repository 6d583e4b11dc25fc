"""Packs a kernel's arguments into the frame that `signature` describes."""

import ctypes
import math
import struct
from array import array
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.language import Kernel, Layout
from . import signature

CACHE_LINE = 64
VECTOR = np.dtype("V32")
WORD_AT, OBJECT_HEADER = ctypes.c_ssize_t.from_address, object.__basicsize__


def address_of(values: NDArray[Any]) -> int:
    """`values.ctypes.data` in a quarter of the time: NumPy's ABI puts it first in the object."""
    return WORD_AT(id(values) + OBJECT_HEADER).value


class Borrowed:
    """Stands for a table of addresses. It keeps alive the arrays that they point into."""

    __slots__ = ("addresses", "owners")

    def __init__(self, addresses: NDArray[np.int64], owners: list[NDArray[Any]]) -> None:
        self.addresses, self.owners = addresses, owners


class Zeros:
    """Stands for an array that the engine allocates."""

    __slots__ = ("shape", "size")

    def __init__(self, *shape: int) -> None:
        self.shape, self.size = shape, math.prod(shape)


class Scratch(Zeros):
    """Each worker has its own."""

    __slots__ = ()


class Partial(Zeros):
    """A float64 result of which each span has its own."""

    __slots__ = ()


@cache
def describe(kernel: Kernel, precision: str) -> tuple[list[Any], struct.Struct]:
    """Each argument's dtype and number of axes (None for a number), and the frame's format."""
    items: dict[str, Any] = {
        "int": "i8",
        "code": "i4",
        "double": "f8",
        "real": precision,
        "vec": VECTOR,
    }
    kinds = signature.leaves(signature.arguments_of(kernel))
    codes = ("d" if kind is float else "q" * signature.count_words(kind) for kind in kinds)
    arrays = [(np.dtype(items[k.item]), k.ndim) if isinstance(k, Layout) else None for k in kinds]
    return arrays, struct.Struct("q" * signature.HEADER_WORDS + "".join(codes))


def flatten(arguments: tuple[Any, ...]) -> list[Any]:
    flat: list[Any] = []
    for argument in arguments:
        if isinstance(argument, tuple):
            flat += argument
        else:
            flat.append(argument)
    return flat


class Frame:
    """One call's packed arguments. It keeps alive everything that they point to."""

    __slots__ = ("address", "arguments", "partials", "rows", "scratch", "words")

    def __init__(
        self, kernel: Kernel, precision: str, arguments: list[Any], rows: range, n_workers: int
    ) -> None:
        """`rows` steps from span to span."""
        expected, layout = describe(kernel, precision)
        words: list[Any] = [0, rows.start, rows.stop, rows.step]
        self.arguments, self.rows = arguments, rows
        scratch_words, scratch_bytes = [], 0
        partial_words, partial_size = [], 0
        for value, kind in zip(arguments, expected, strict=True):
            if kind is None:
                words.append(value)
                continue
            role = type(value)
            if role is Scratch:
                scratch_words.append(len(words))
                words += (scratch_bytes, 0, 0, *value.shape)
                scratch_bytes += (value.size * kind[0].itemsize + CACHE_LINE - 1) & -CACHE_LINE
            elif role is Partial:
                partial_words.append((len(words), partial_size, value))
                words += (8 * partial_size, 0, 0, *value.shape)
                partial_size += value.size
            else:
                given = value.addresses if role is Borrowed else value
                if not given.size:
                    words += (0, 0, 0, *given.shape)
                elif (given.dtype, given.ndim) == kind and given.flags.c_contiguous:
                    words += (address_of(given), 0, 0, *given.shape)
                else:
                    raise TypeError(f"{kernel.__name__} needs a C-ordered array of {kind}.")

        scratch_bytes += 2 * CACHE_LINE
        self.scratch = np.zeros(scratch_bytes * n_workers, np.uint8)
        aligned = (address_of(self.scratch) + CACHE_LINE - 1) & -CACHE_LINE
        for position in scratch_words:
            words[position] += aligned
            words[position + 1] = scratch_bytes

        self.partials: list[NDArray[np.float64]] = []
        if partial_words:
            # Spare room keeps neighbouring spans off each other's cache lines.
            sums = np.zeros((len(rows) or 1, partial_size + 16))
            address, span_bytes = address_of(sums), sums.strides[0]
            for position, first, value in partial_words:
                words[position] += address
                words[position + 2] = span_bytes
                part = sums[:, first : first + value.size]
                self.partials.append(part.reshape(len(sums), *value.shape))
        self.words = array("q", layout.pack(*words))
        self.address = self.words.buffer_info()[0]

    def abandon(self) -> None:
        """Leave no span to claim, so that each worker returns after its present one."""
        self.words[signature.NEXT_SPAN] = len(self.rows)
