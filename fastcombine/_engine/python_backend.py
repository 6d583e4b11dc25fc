"""Runs kernels as plain Python, checking every index. It is for debuggers and for tests."""

import ctypes
import math
import threading
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.language import ArrayKind, Index, Kernel, Vec
from . import signature
from .signature import ADDRESS, ARRAY_WORDS, SPAN_STEP, WORKER_STEP, Entry
from .sources import specialise

CLAIM_LOCK = threading.Lock()


class PlainArray:
    """An array as kernels know it. One of vectors has the lanes as a last, hidden axis."""

    def __init__(self, values: NDArray[Any], ndim: int) -> None:
        self.values, self.shape = values, values.shape[:ndim]

    def __repr__(self) -> str:
        return repr(self.values)

    def __getitem__(self, index: Index) -> Any:
        item = self.values[checked(index, self.shape)]
        if item.ndim:
            return Vec(item.copy())
        return np.float64(item) if item.dtype.kind == "f" else int(item)

    def __setitem__(self, index: Index, value: Any) -> None:
        self.values[checked(index, self.shape)] = value.lanes if isinstance(value, Vec) else value

    def window(self, index: Index, count: int) -> NDArray[Any]:
        """A view of `count` values from an index on, which may run into the next row."""
        first = int(np.ravel_multi_index(checked(index, self.values.shape), self.values.shape))
        checked(first + count - 1, (self.values.size,))
        return self.values.reshape(-1)[first : first + count]


def checked(index: Index, shape: tuple[int, ...]) -> tuple[int, ...]:
    indices = index if isinstance(index, tuple) else (index,)
    if not all(0 <= at < extent for at, extent in zip(indices, shape, strict=True)):
        raise IndexError(f"The index {index} is outside the shape {shape}.")
    return indices


@cache
def plain(function: Any, precision: str) -> Any:
    return specialise(function, precision, plain)


def entry_of(kernel: Kernel, precision: str) -> Entry:
    return partial(run_spans, kernel, precision)


def run_spans(kernel: Kernel, precision: str, frame: int, worker: int) -> int:
    words: Any = ctypes.cast(frame, ctypes.POINTER(ctypes.c_int64))
    bounds = signature.places_of(kernel)[1]
    while True:
        with CLAIM_LOCK:
            span = words[signature.NEXT_SPAN]
            words[signature.NEXT_SPAN] += 1
        if span >= words[signature.STOP_SPAN]:
            return signature.DONE
        start, stop = words[bounds + span : bounds + span + 2]
        arguments = read_arguments(kernel, precision, words, span, worker)
        with np.errstate(all="ignore"):
            reached = int(plain(kernel, precision)(start, stop, **arguments))
        if reached < stop:
            return reached


def read_arguments(
    kernel: Kernel, precision: str, words: Any, span: int, worker: int
) -> dict[str, Any]:
    places = signature.places_of(kernel)[0]

    def read(name: str, kind: Any) -> Any:
        if signature.is_record(kind):
            fields = signature.fields_of(kind).items()
            return kind(*(read(f"{name}.{field}", leaf) for field, leaf in fields))
        at = places[name]
        if not isinstance(kind, ArrayKind):
            return np.int64(words[at]).view(np.float64) if kind is float else kind(words[at])
        address = words[at + ADDRESS] + words[at + WORKER_STEP] * worker
        address += words[at + SPAN_STEP] * span
        shape = words[at + ARRAY_WORDS : at + ARRAY_WORDS + kind.ndim]
        dtype = signature.dtype_of(kind, precision)
        if kind.item == "vec":
            shape, dtype = [*shape, signature.LANES[precision]], np.dtype(precision)
        memory: Any = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
        return PlainArray(np.frombuffer(memory, dtype).reshape(shape), kind.ndim)

    return {name: read(name, kind) for name, kind in signature.parameters_of(kernel).items()}
