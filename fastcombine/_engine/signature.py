"""Reads a kernel's annotations, and fixes the layout of the frame that carries its arguments.

Every compiled kernel is a C function ``int64 entry(int64 *frame, int64 worker)``, on either
backend. It claims spans until none is left, and returns `DONE` or the row that stopped it.
The frame is a header, then each argument in order:

- a number takes one word;
- an array takes its address, the bytes to add per worker and per span, then its shape;
- a named tuple takes its fields.
"""

import inspect
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, get_args

from .._kernels import language
from .._kernels.language import Layout

NEXT_SPAN, FIRST_ROW, LAST_ROW, SPAN_ROWS, HEADER_WORDS = range(5)
DONE = 2**63 - 1
LANES = {"float32": 8, "float64": 4}


def kind_of(annotation: Any) -> Any:
    """A `Layout` for an array, "wide" for `Wide`, and anything else as it is."""
    return get_args(annotation)[1] if hasattr(annotation, "__metadata__") else annotation


def is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple)


@cache
def fields_of(owner: Any) -> dict[str, Any]:
    """The kinds of a function's parameters or of a named tuple's fields."""
    annotations = inspect.get_annotations(owner)
    return {name: kind_of(note) for name, note in annotations.items() if name != "return"}


def arguments_of(kernel: Callable[..., int]) -> list[Any]:
    """The kinds of a kernel's parameters after `start` and `stop`."""
    return list(fields_of(kernel).values())[2:]


def leaves(kinds: list[Any]) -> list[Any]:
    """The numbers and arrays of a frame, in order."""
    nested = (leaves(list(fields_of(k).values())) if is_record(k) else [k] for k in kinds)
    return [leaf for group in nested for leaf in group]


def count_words(kind: Any) -> int:
    return 3 + kind.ndim if isinstance(kind, Layout) else 1


def is_primitive(value: object) -> bool:
    return isinstance(value, FunctionType) and value.__module__ == language.__name__


def globals_used(function: Any) -> dict[str, Any]:
    """The constants, primitives and helpers that a function names."""
    scope = function.__globals__
    return {name: scope[name] for name in function.__code__.co_names if name in scope}


def call_order(*roots: Any) -> list[Any]:
    """The functions and every helper that they reach, each after those that it calls."""
    order: dict[Any, None] = {}
    for root in roots:
        called = (value for value in globals_used(root).values() if isinstance(value, FunctionType))
        order |= dict.fromkeys([*call_order(*(f for f in called if not is_primitive(f))), root])
    return list(order)
