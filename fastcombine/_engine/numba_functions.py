"""Makes a `numba.njit` function of each kernel and helper, with the types of its annotations."""

import inspect
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, get_args, get_origin

import llvmlite.binding
import numba
from numba import types
from numba.extending import intrinsic

from .._kernels.language import NEVER_INLINED, ArrayKind, Vec
from . import signature
from .numba_cache import compile_cached
from .numba_simd import Emitter
from .numba_types import Dense, Vector, call_by_name
from .sources import is_primitive, specialise


def numba_type(kind: Any, precision: str) -> Any:
    vec = Vector(getattr(types, precision))
    if isinstance(kind, ArrayKind):
        item = vec if kind.item == "vec" else numba.from_dtype(signature.dtype_of(kind, precision))
        return Dense(item, kind.ndim)
    if get_origin(kind) is tuple:
        items = [numba_type(signature.kind_of(item), precision) for item in get_args(kind)]
        return types.BaseTuple.from_types(items)
    if signature.is_record(kind):
        fields = [numba_type(field, precision) for field in signature.fields_of(kind).values()]
        return types.BaseTuple.from_types(fields, kind)
    scalars = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
    return (scalars | {Vec: vec, "wide": Vector(types.float64)})[kind]


def intrinsic_taking(names: Iterable[str], typer: Callable[..., Any]) -> Any:
    """An intrinsic whose parameters are known only at run time. `typer` gets their types."""

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    form = inspect.Signature([inspect.Parameter(name, kind) for name in ("_", *names)])

    def define(*by_position: Any, **by_name: Any) -> Any:
        return typer(*form.bind(*by_position, **by_name).args[1:])

    vars(define)["__signature__"] = form
    return intrinsic(define)


def declared_type(function: Any, precision: str) -> Any:
    parameters = (numba_type(kind, precision) for kind in signature.fields_of(function).values())
    return numba_type(signature.result_of(function), precision)(*parameters)


@cache
def jitted(function: Any, precision: str) -> Any:
    """Only compiled code calls it, and wrappers for others would add a third to the wait."""
    compiler = numba.njit(
        declared_type(function, precision),
        error_model="numpy",
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )
    return compiler(specialise(function, precision, callee))


def call_jitted(context: Any, builder: Any, function: Any, precision: str, args: Any) -> Any:
    kind = numba.typeof(jitted(function, precision))
    return context.get_function(kind, declared_type(function, precision))(builder, args)


@cache
def export(function: Any, precision: str) -> Any:
    """Compile a helper as a C function of its own, and make its name known to the linker.

    Numba would otherwise optimise it again within each function above it, which makes a kernel
    take several times as long to compile.
    """
    specialised = specialise(function, precision, callee)
    compiled = compile_cached(specialised, declared_type(function, precision))
    llvmlite.binding.add_symbol(symbol_of(function, precision), compiled.address)
    return compiled


def allow_any_address(function: Any) -> None:
    """Stop LLVM from deleting a read that seems to go through a null pointer.

    Numba inlines helpers that have been through code generation, which may rewrite a read of
    ``row + offset`` as one at `row` from the pointer `offset`. An offset of 0 is then null.
    """
    set.add(function.attributes, "null_pointer_is_valid")  # llvmlite's own `add` does not know it


def symbol_of(function: Any, precision: str) -> str:
    return f"{function.__module__}.{function.__name__}.{precision}"


@cache
def callee(function: Any, precision: str) -> Any:
    """What compiled code calls in place of a function. It compiles nothing until it is called,
    so a caller that is found in the cache costs nothing."""

    def emit(context: Any, builder: Any, called: Any, args: Any) -> Any:
        allow_any_address(builder.function)
        if is_primitive(function):
            emitter = Emitter(context, builder, Vector(getattr(types, precision)), called.args)
            return getattr(emitter, function.__name__)(*args) or context.get_dummy_value()
        if function in NEVER_INLINED:
            result = context.get_value_type(called.return_type)
            return call_by_name(builder, symbol_of(function, precision), result, *args)
        return call_jitted(context, builder, function, precision, args)

    def typer(*kinds: Any) -> Any:
        if is_primitive(function):
            return numba_type(signature.result_of(function), precision)(*kinds), emit
        return declared_type(function, precision), emit

    return intrinsic_taking(signature.fields_of(function), typer)
