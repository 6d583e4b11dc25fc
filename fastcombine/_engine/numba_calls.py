"""Lets a `numba.njit` function run a kernel on NumPy arrays of its own."""

from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types

from .._kernels.language import ArrayKind, Kernel
from . import backends, signature
from .frame import Frame, in_frame_order
from .numba_cache import CONFIG
from .numba_functions import intrinsic_taking
from .numba_types import INT64
from .signature import DONE


def span_function(kernel: Kernel) -> Any:
    """``function(n_rows, **arguments)``, which runs one span and says if it accepted every row.

    An array of vectors is given as one of reals, with the lanes as a last axis, at an address that
    is a multiple of 32. With ``NUMBA_DISABLE_JIT`` the kernel runs as plain Python.
    """
    if CONFIG.DISABLE_JIT:
        return partial(run_plain, kernel)
    names = "n_rows", *signature.parameters_of(kernel)
    return intrinsic_taking(names, partial(type_call, kernel))


def precision_of(kernel: Kernel, leaves: list[Any]) -> str:
    """From the first array of reals, or from its Numba type."""
    for kind, leaf in zip(signature.leaves_of(kernel).values(), leaves, strict=True):
        if isinstance(kind, ArrayKind) and kind.item == "real":
            return str(leaf.dtype)
    return "float64"


def run_plain(kernel: Kernel, n_rows: int, **arguments: Any) -> bool:
    leaves = in_frame_order(kernel, arguments)
    precision = precision_of(kernel, leaves)
    for at, kind in enumerate(signature.leaves_of(kernel).values()):
        if isinstance(kind, ArrayKind) and kind.item == "vec":
            leaves[at] = leaves[at].view(signature.dtype_of(kind, precision))[..., 0]
    frame = Frame(kernel, precision, leaves, [0, n_rows], n_workers=1, n_open=1)
    return backends.entry_on("python", kernel, precision)(frame.address, 0) == DONE


def type_call(kernel: Kernel, n_rows: Any, *given: Any) -> Any:
    kinds = signature.leaves_of(kernel)
    leaves = [leaf for kind in given for leaf in (kind if is_tuple(kind) else [kind])]
    precision = precision_of(kernel, leaves)
    for (name, kind), leaf in zip(kinds.items(), leaves, strict=True):
        if isinstance(kind, ArrayKind) and not is_array_of(leaf, kind, precision):
            raise numba.TypingError(f"{kernel.__name__} cannot take {leaf} as {name}.")

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        from .numba_backend import compile_entry

        values = []
        for kind, value in zip(given, args[1:], strict=True):
            fields = range(len(kind)) if is_tuple(kind) else ()
            values += [builder.extract_value(value, field) for field in fields] or [value]
        words = [INT64(0), INT64(1)]  # the header offers one span
        for kind, leaf, value in zip(kinds.values(), leaves, values, strict=True):
            words += as_words(context, builder, kind, leaf, value)
        words += INT64(0), args[0]

        with builder.goto_entry_block():
            frame = builder.alloca(INT64, len(words))
        for place, word in enumerate(words):
            builder.store(word, builder.gep(frame, [INT64(place)]))
        # Calling by address spares compiling the kernel again within each function above it.
        address = compile_entry(kernel, precision).address
        entry = context.add_dynamic_addr(builder, address, info=kernel.__name__)
        entry = builder.bitcast(entry, ir.FunctionType(INT64, [frame.type, INT64]).as_pointer())
        return builder.icmp_signed("==", builder.call(entry, [frame, INT64(0)]), INT64(DONE))

    return types.boolean(types.int64, *given), generate


def is_tuple(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple)


def is_array_of(leaf: Any, kind: ArrayKind, precision: str) -> bool:
    is_vectors = kind.item == "vec"
    dtype = np.dtype(precision) if is_vectors else signature.dtype_of(kind, precision)
    wanted = numba.from_dtype(dtype), kind.ndim + is_vectors, "C"
    return isinstance(leaf, types.Array) and (leaf.dtype, leaf.ndim, leaf.layout) == wanted


def as_words(context: Any, builder: Any, kind: Any, given: Any, value: Any) -> list[Any]:
    if not isinstance(kind, ArrayKind):
        wanted = types.float64 if kind is float else types.int64
        return [builder.bitcast(context.cast(builder, value, given, wanted), INT64)]
    array = context.make_array(given)(context, builder, value)
    shape = [builder.extract_value(array.shape, axis) for axis in range(kind.ndim)]
    return [builder.ptrtoint(array.data, INT64), INT64(0), INT64(0), *shape]
