"""Checks a kernel's arguments, and packs them into the frame that `signature` describes."""

import ctypes
import struct
from array import array
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from .._kernels.language import ArrayKind, Kernel
from . import signature
from .arguments import Borrowed, Kept, Scratch, Summed
from .signature import ADDRESS, NEXT_SPAN, SPAN_STEP, STOP_SPAN, WORKER_STEP

Results = dict[str, NDArray[np.float64]]

CACHE_LINE = 64
DOUBLE = np.dtype(np.float64)
SPARE_VALUES = 16  # keep neighbouring spans' results off each other's cache lines
WORD_AT, OBJECT_HEADER = ctypes.c_ssize_t.from_address, object.__basicsize__


def address_of(values: NDArray[Any]) -> int:
    """`values.ctypes.data` in a quarter of the time: NumPy's ABI puts it first in the object."""
    return WORD_AT(id(values) + OBJECT_HEADER).value


class Form(NamedTuple):
    """What a kernel expects at one precision. A number has no dtype."""

    leaves: list[tuple[str, np.dtype[Any] | None, int]]  # each one's name, dtype and axes
    packing: struct.Struct


@cache
def form_of(kernel: Kernel, precision: str) -> Form:
    if precision not in signature.precisions_of(kernel):
        raise TypeError(f"{kernel.__name__} is not compiled for {precision}.")
    leaves: list[tuple[str, np.dtype[Any] | None, int]] = []
    codes = "q" * signature.HEADER_WORDS
    for name, kind in signature.leaves_of(kernel).items():
        if isinstance(kind, ArrayKind):
            leaves.append((name, signature.dtype_of(kind, precision), kind.ndim))
            codes += "q" * (signature.ARRAY_WORDS + kind.ndim)
        else:
            leaves.append((name, None, 0))
            codes += "d" if kind is float else "q"
    return Form(leaves, struct.Struct(codes))


@cache
def records_of(kernel: Kernel) -> dict[str, type | None]:
    parameters = signature.parameters_of(kernel).items()
    return {name: kind if signature.is_record(kind) else None for name, kind in parameters}


def in_frame_order(kernel: Kernel, arguments: dict[str, Any]) -> list[Any]:
    """The leaves of arguments that were given by name."""
    records = records_of(kernel)
    if arguments.keys() != records.keys():
        raise TypeError(f"{kernel.__name__} takes {list(records)}, not {list(arguments)}.")
    leaves: list[Any] = []
    for name, record in records.items():
        if record is None:
            leaves.append(arguments[name])
        elif type(arguments[name]) is record:
            leaves += arguments[name]
        else:
            raise TypeError(f"{kernel.__name__} needs {name} to be a {record.__name__}.")
    return leaves


# Where a result is: its name, its first word, its part of a span's results, and its shape.
Place = tuple[str, int, int, int, tuple[int, ...]]


class Frame:
    """One wave's packed arguments. It keeps alive everything that they point to.

    `sums` has a row for each span that may be open at once.
    """

    __slots__ = ("address", "arguments", "kept", "kept_at", "scratch", "summed_at", "sums", "words")

    def __init__(
        self,
        kernel: Kernel,
        precision: str,
        arguments: list[Any],
        bounds: list[int],
        n_workers: int,
        n_open: int,
    ) -> None:
        leaves, packing = form_of(kernel, precision)
        self.arguments = arguments
        self.summed_at: list[Place] = []
        self.kept_at: list[Place] = []
        words: list[Any] = [0, n_open]
        scratch_words, scratch_bytes = [], 0
        for value, (name, dtype, ndim) in zip(arguments, leaves, strict=True):
            if dtype is None:
                words.append(value)
                continue
            role = type(value)
            if role is Scratch and len(value.extents) == ndim:
                scratch_words.append(len(words))
                words += (scratch_bytes, 0, 0, *value.extents)
                scratch_bytes += (value.size * dtype.itemsize + CACHE_LINE - 1) & -CACHE_LINE
                continue
            if (role is Summed or role is Kept) and dtype == DOUBLE and len(value.extents) == ndim:
                places = self.summed_at if role is Summed else self.kept_at
                first = places[-1][3] if places else 0
                places.append((name, len(words), first, first + value.size, value.extents))
                words += (0, 0, 0, *value.extents)
                continue
            given = value.addresses if role is Borrowed else value
            is_shaped = isinstance(given, ndarray) and given.ndim == ndim
            if is_shaped and not given.size:  # nothing is read, so its type does not matter
                words += (0, 0, 0, *given.shape)
            elif is_shaped and given.dtype == dtype and given.flags.c_contiguous:
                words += (address_of(given), 0, 0, *given.shape)
            else:
                raise TypeError(
                    f"{kernel.__name__} needs {name} to be a C-ordered array of {dtype} with "
                    f"{ndim} axes."
                )

        scratch_bytes += 2 * CACHE_LINE
        self.scratch = np.zeros(scratch_bytes * n_workers, np.uint8)
        aligned = (address_of(self.scratch) + CACHE_LINE - 1) & -CACHE_LINE
        for word in scratch_words:
            words[word + ADDRESS] += aligned
            words[word + WORKER_STEP] = scratch_bytes
        self.words = array("q", packing.pack(*words))
        self.words.extend(bounds)
        self.address = self.words.buffer_info()[0]
        if self.kept_at:
            self.kept = self._allocate(self.kept_at, len(bounds) - 1)
        if self.summed_at:
            self.sums = self._allocate(self.summed_at, n_open)

    def _allocate(self, places: list[Place], n_spans: int) -> NDArray[np.float64]:
        results = np.zeros((n_spans or 1, places[-1][3] + SPARE_VALUES))
        self._point_at(results, places, 0)
        return results

    def _point_at(self, results: NDArray[np.float64], places: list[Place], first_span: int) -> None:
        span_bytes = results.strides[0]
        origin = address_of(results) - first_span * span_bytes
        for _, word, first, _, _ in places:
            self.words[word + ADDRESS] = origin + 8 * first
            self.words[word + SPAN_STEP] = span_bytes

    def open(self, first_span: int, stop_span: int) -> None:
        """Offer these spans to the workers, in place of the first ones."""
        self.words[NEXT_SPAN], self.words[STOP_SPAN] = first_span, stop_span
        self._point_at(self.sums, self.summed_at, first_span)

    def abandon(self) -> None:
        """Leave no span to claim, so that each worker returns after its present one."""
        self.words[NEXT_SPAN] = self.words[STOP_SPAN]

    def results(self, sums: NDArray[np.float64] | None = None) -> Results:
        """`sums` is those of all the spans, if there were several."""
        results = {}
        for name, _, first, stop, shape in self.summed_at:
            results[name] = (self.sums[0] if sums is None else sums)[first:stop].reshape(shape)
        for name, _, first, stop, shape in self.kept_at:
            results[name] = self.kept[:, first:stop].reshape(len(self.kept), *shape)
        return results
