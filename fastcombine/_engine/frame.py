"""Packs a kernel's arguments into the frame that `signature` describes."""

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


class Scratch:
    """Stands for an array of which each worker has its own. It starts as zeros."""

    __slots__ = ("shape",)

    def __init__(self, *shape: int) -> None:
        self.shape = shape


class Partial:
    """Stands for a float64 result of which each span has its own. It starts as zeros."""

    __slots__ = ("shape",)

    def __init__(self, *shape: int) -> None:
        self.shape = shape


@cache
def describe(kernel: Kernel, precision: str) -> tuple[list[Any], struct.Struct]:
    """Each argument's dtype and number of axes (None for a number), and the frame's format."""
    items = {"int": "int64", "code": "int32", "double": "float64", "real": precision, "vec": VECTOR}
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

    __slots__ = ("address", "arguments", "partials", "scratch", "words")

    def __init__(
        self, kernel: Kernel, precision: str, arguments: list[Any], rows: range, n_workers: int
    ) -> None:
        """`rows` steps from span to span."""
        expected, layout = describe(kernel, precision)
        words: list[Any] = [0, rows.start, rows.stop, rows.step]
        self.arguments = arguments
        self.partials: list[NDArray[np.float64]] = []
        scratch_words, scratch_bytes = [], 0
        for value, kind in zip(arguments, expected, strict=True):
            if kind is None:
                words.append(value)
                continue
            dtype, ndim = kind
            if type(value) is Scratch:
                scratch_words.append(len(words))
                words += (scratch_bytes, 0, 0)
                scratch_bytes += -(-math.prod(value.shape) * dtype.itemsize // 64) * CACHE_LINE
            elif type(value) is Partial:
                # Spare room keeps neighbouring spans off each other's cache lines.
                size = math.prod(value.shape)
                padded = np.zeros((max(len(rows), 1), size + 16))
                self.partials.append(padded[:, :size].reshape(len(padded), *value.shape))
                words += (padded.ctypes.data, 0, padded.strides[0])
            elif value.dtype == dtype and value.ndim == ndim and value.flags.c_contiguous:
                words += (value.ctypes.data, 0, 0)
            else:
                raise TypeError(f"{kernel.__name__} needs a C-ordered {ndim}-D array of {dtype}.")
            words += value.shape

        scratch_bytes += 2 * CACHE_LINE
        self.scratch = np.zeros(scratch_bytes * n_workers, np.uint8)
        aligned = -(-self.scratch.ctypes.data // CACHE_LINE) * CACHE_LINE
        for position in scratch_words:
            words[position] += aligned
            words[position + 1] = scratch_bytes
        self.words = array("q", layout.pack(*words))
        self.address = self.words.buffer_info()[0]
