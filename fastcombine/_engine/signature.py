"""Reads a kernel's annotations, and fixes the layout of the frame that carries its arguments.

On every backend a kernel is entered as ``entry(frame, worker)``, where `frame` is the address of
some 64-bit words. It claims spans until none is left, and returns `DONE` or the row that stopped
it. The frame is a header, then each argument in order, then the rows that bound the spans:

- a number takes one word;
- an array takes its address, the bytes to add per worker and per span, then its shape;
- a named tuple takes its fields.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any, get_args

import numpy as np

from .._kernels.language import ArrayKind, Kernel

Entry = Callable[[int, int], int]
C_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)

NEXT_SPAN, STOP_SPAN, HEADER_WORDS = range(3)
ADDRESS, WORKER_STEP, SPAN_STEP, ARRAY_WORDS = range(4)
DONE = 2**63 - 1
LANES = {"float32": 8, "float64": 4}


def kind_of(annotation: Any) -> Any:
    """An `ArrayKind` for an array, "wide" for `Wide`, and anything else as it is."""
    return get_args(annotation)[1] if hasattr(annotation, "__metadata__") else annotation


def is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple)


@cache
def fields_of(owner: Any) -> dict[str, Any]:
    """The kinds of a function's parameters or of a named tuple's fields."""
    return {name: kind_of(note) for name, note in owner.__annotations__.items() if name != "return"}


def result_of(function: Any) -> Any:
    return kind_of(function.__annotations__["return"])


@cache
def parameters_of(kernel: Kernel) -> dict[str, Any]:
    """The kinds of a kernel's parameters after `start` and `stop`."""
    return dict(list(fields_of(kernel).items())[2:])


@cache
def leaves_of(kernel: Kernel) -> dict[str, Any]:
    """The kinds of the numbers and arrays in a frame. A field is named "parameter.field"."""
    leaves: dict[str, Any] = {}
    for name, kind in parameters_of(kernel).items():
        if is_record(kind):
            leaves |= {f"{name}.{field}": leaf for field, leaf in fields_of(kind).items()}
        else:
            leaves[name] = kind
    return leaves


@cache
def places_of(kernel: Kernel) -> tuple[dict[str, int], int]:
    """The first word of each leaf, and that of the spans' bounds."""
    places, place = {}, HEADER_WORDS
    for name, kind in leaves_of(kernel).items():
        places[name] = place
        place += ARRAY_WORDS + kind.ndim if isinstance(kind, ArrayKind) else 1
    return places, place


def dtype_of(kind: ArrayKind, precision: str) -> np.dtype[Any]:
    names = {"int": "i8", "code": "i4", "double": "f8", "real": precision, "vec": "V32"}
    return np.dtype(names[kind.item])


def precisions_of(kernel: Kernel) -> tuple[str, ...]:
    """A kernel that takes no reals is compiled once."""
    items = {kind.item for kind in leaves_of(kernel).values() if isinstance(kind, ArrayKind)}
    return tuple(LANES) if items & {"real", "vec"} else ("float64",)
