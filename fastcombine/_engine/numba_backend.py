"""Compiles kernels with Numba, and spreads one over Numba's threads."""

import contextlib
import hashlib
import itertools
import multiprocessing
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from llvmlite import ir
from numba import prange, types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from .._kernels.language import Kernel
from .numba_lowering import declared_type, link_kernel, rebind
from .numba_types import INT64, Dense
from .signature import DONE, FIRST_ROW, HEADER_WORDS, LAST_ROW, NEXT_SPAN, SPAN_ROWS

FRAME = types.CPointer(types.int64)

run_span: Any = None  # each copy of `entry` has its own kernel here


def entry(frame: Any, worker: int) -> int:
    while True:
        span = claim_span(frame)
        start = frame[FIRST_ROW] + span * frame[SPAN_ROWS]
        stop = min(start + frame[SPAN_ROWS], frame[LAST_ROW])
        if start >= stop:
            return DONE
        reached: int = run_span(frame, span, worker, start, stop)
        if reached < stop:
            return reached


def spread(address: int, frame: int, statuses: Any) -> None:
    for worker in prange(len(statuses)):
        statuses[worker] = call_entry(address, frame, np.int64(worker))


def address_of(kernel: Kernel, precision: str) -> int:
    return int(compile_entry(kernel, precision).address)


@cache
def compile_entry(kernel: Kernel, precision: str) -> Any:
    scope = globals() | {"run_span": span_runner(kernel, precision)}
    function = rebind(entry, scope, f"{kernel.__name__}_{precision}")
    return compile_cached(numba.cfunc, function, types.int64(FRAME, types.int64))


@cache
def compile_spread() -> Any:
    """The one parallel loop. It calls a kernel by address, so that each is compiled once."""
    function = rebind(spread, globals(), "spread")
    kinds = types.void(types.int64, types.int64, types.int64[::1])
    with start_method_kept():
        numba.get_num_threads()  # starts the threading layer
        return compile_cached(numba.njit, function, kinds, parallel=True, nogil=True)


def threading_layer() -> tuple[str, int]:
    """Start Numba's threads; return the layer's name and their number."""
    compile_spread()
    return numba.threading_layer(), numba.get_num_threads()


@contextlib.contextmanager
def start_method_kept() -> Iterator[None]:
    """Starting the threading layer fixes multiprocessing's start method; undo that."""
    before = multiprocessing.get_start_method(allow_none=True)
    try:
        yield
    finally:
        multiprocessing.set_start_method(before, force=True)


def compile_cached(decorator: Any, function: FunctionType, kinds: Any, **options: Any) -> Any:
    # Numba's cache sees neither options nor edits to other files, and processes that write
    # different signatures under one name can cross-link them. A name for each cures all three.
    function.__qualname__ += f"_{fingerprint()}"
    try:
        return decorator(kinds, cache=True, **options)(function)
    except Exception:  # a damaged cache can raise anything; a real fault will raise again below
        with contextlib.suppress(OSError, RuntimeError):
            FunctionCache(function).flush()
        return decorator(kinds, **options)(function)


@cache
def fingerprint() -> str:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for path in sorted([*package.glob("_kernels/*.py"), *package.glob("_engine/*.py")]):
        digest.update(path.read_bytes())
    config: Any = numba.config
    target = llvmlite.binding.get_host_cpu_name(), config.CPU_NAME, config.CPU_FEATURES
    digest.update(repr((numba.__version__, config.BOUNDSCHECK, config.OPT, target)).encode())
    return digest.hexdigest()[:16]


def span_runner(kernel: Kernel, precision: str) -> Any:
    """An intrinsic that reads a kernel's arguments out of the frame and calls it."""
    declared = declared_type(kernel, precision)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        frame, span, worker, start, stop = args
        positions = itertools.count(HEADER_WORDS)

        def word() -> Any:
            return builder.load(builder.gep(frame, [INT64(next(positions))]))

        def read(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [read(field) for field in kind])
            if not isinstance(kind, Dense):
                return builder.bitcast(word(), context.get_value_type(kind))
            address = builder.add(word(), builder.mul(word(), worker))
            address = builder.add(address, builder.mul(word(), span))
            array = cgutils.create_struct_proxy(kind)(context, builder)
            array.data = builder.inttoptr(address, array.data.type)
            array.shape = cgutils.pack_array(builder, [word() for _ in range(kind.ndim)])
            return array._getvalue()

        function = link_kernel(kernel, precision, context.active_code_library)
        arguments = [start, stop, *map(read, declared.args[2:])]
        return context.call_internal(builder, function, declared, arguments)

    kinds = types.int64(FRAME, *[types.int64] * 4)
    return intrinsic(lambda _, frame, span, worker, start, stop: (kinds, generate))


@intrinsic
def claim_span(_: Any, frame: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        counter = builder.gep(args[0], [INT64(NEXT_SPAN)])
        return builder.atomic_rmw("add", counter, INT64(1), "monotonic")

    return types.int64(frame), generate


@intrinsic
def call_entry(_: Any, address: Any, frame: Any, worker: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = ir.FunctionType(INT64, [INT64, INT64]).as_pointer()
        return builder.call(builder.inttoptr(args[0], pointer), args[1:])

    return types.int64(address, frame, worker), generate
