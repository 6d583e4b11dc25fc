"""Compiles a kernel's entry point with Numba."""

from functools import cache
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .._kernels.language import NEVER_INLINED, Kernel
from .._kernels.primitives import fma_wide, splat_wide, total
from . import signature
from .numba_cache import CONFIG, cache_files, compile_cached
from .numba_functions import call_jitted, export, numba_type
from .numba_types import DATA, INT64, SHAPE, Dense
from .signature import ADDRESS, ARRAY_WORDS, DONE, NEXT_SPAN, SPAN_STEP, STOP_SPAN, WORKER_STEP
from .sources import call_order, renamed

if CONFIG.DISABLE_JIT:
    raise ImportError("NUMBA_DISABLE_JIT is set")

FRAME = types.CPointer(types.int64)

# Each copy of `entry` has its own.
BOUNDS = 0
run_span: Any = None


def entry(frame: Any, worker: int) -> int:
    while True:
        span = claim_span(frame)
        if span >= frame[STOP_SPAN]:
            return DONE
        start, stop = frame[BOUNDS + span], frame[BOUNDS + span + 1]
        reached: int = run_span(frame, span, worker, start, stop)
        if reached < stop:
            return reached


def entry_of(kernel: Kernel, precision: str) -> signature.Entry:
    entry: signature.Entry = signature.C_ENTRY(compile_entry(kernel, precision).address)
    return entry


@cache
def compile_entry(kernel: Kernel, precision: str) -> Any:
    # A cached entry point calls these by name, so they must be loaded before it is.
    for helper in call_order(kernel):
        if helper in NEVER_INLINED:
            export(helper, precision)
    return compile_cached(entry_function(kernel, precision), types.int64(FRAME, types.int64))


def entry_function(kernel: Kernel, precision: str) -> FunctionType:
    own = {"run_span": span_runner(kernel, precision), "BOUNDS": signature.places_of(kernel)[1]}
    return renamed(entry, globals() | own, f"{kernel.__name__}_{precision}")


def is_cached(kernel: Kernel, precision: str) -> bool:
    return bool(cache_files(entry_function(kernel, precision)))


def rounding_left(small: float) -> float:
    return total(fma_wide(splat_wide(1.0 + small), 1.0 - small, splat_wide(-1.0)))


@cache
def fuses() -> bool:
    """Whether `fma` rounds once. Numba may have been told to compile for an older processor."""
    return bool(export(rounding_left, "float64").ctypes(2.0**-30) != 0)


def span_runner(kernel: Kernel, precision: str) -> Any:
    """An intrinsic that reads a kernel's arguments out of the frame and calls it."""
    places = signature.places_of(kernel)[0]

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        frame, span, worker, start, stop = args

        def word(place: int) -> Any:
            return builder.load(builder.gep(frame, [INT64(place)]))

        def read(name: str, kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                fields = zip(kind.fields, kind, strict=True)
                values = [read(f"{name}.{field}", leaf) for field, leaf in fields]
                return context.make_tuple(builder, kind, values)
            at = places[name]
            if kind == types.boolean:
                return builder.icmp_signed("!=", word(at), INT64(0))
            if not isinstance(kind, Dense):
                return builder.bitcast(word(at), context.get_value_type(kind))
            address = builder.add(word(at + ADDRESS), builder.mul(word(at + WORKER_STEP), worker))
            address = builder.add(address, builder.mul(word(at + SPAN_STEP), span))
            array = ir.Constant(context.get_value_type(kind), ir.Undefined)
            data = builder.inttoptr(address, array.type.elements[DATA])
            array = builder.insert_value(array, data, DATA)
            for axis in range(kind.ndim):
                array = builder.insert_value(array, word(at + ARRAY_WORDS + axis), [SHAPE, axis])
            return array

        parameters = signature.parameters_of(kernel).items()
        arguments = [read(name, numba_type(kind, precision)) for name, kind in parameters]
        return call_jitted(context, builder, kernel, precision, [start, stop, *arguments])

    kinds = types.int64(FRAME, *[types.int64] * 4)
    return intrinsic(lambda _, frame, span, worker, start, stop: (kinds, generate))


@intrinsic
def claim_span(_: Any, frame: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        counter = builder.gep(args[0], [INT64(NEXT_SPAN)])
        return builder.atomic_rmw("add", counter, INT64(1), "monotonic")

    return types.int64(frame), generate
